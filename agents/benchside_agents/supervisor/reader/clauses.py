"""Splits a message into its requests, and says when a split may have changed their meaning."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache

from benchside.platform.store.plans import Step
from benchside.reader import grammar, words
from benchside.reader.choose import Candidate
from benchside.reader.clause import Clause
from benchside.reader.proposal import Proposal

_REQUEST = re.compile(r"[.?;\"“]|\b(?:which|what|who|how|list|show|find|give|count|then)\b", re.IGNORECASE)
_TELLING = re.compile(r"(?:i|i'm|i've|we|we're|we've|my|our|his|her|he|she|it's|its|this is|an?|the)\s", re.IGNORECASE)
_LONGEST_WITH_BACKGROUND = 2000
_OBJECT = r"(?:an?|the|them|th[eo]se|this|that|it|its|their|me|up|everything|a\d+)\b"


@cache
def _pattern(verbs: frozenset[str]) -> re.Pattern[str]:
    order = rf"(?:[,.]\s*(?:and\s+)?|\s+and\s+)(?=(?:{'|'.join(map(re.escape, sorted(verbs))) or '$^'})\s+{_OBJECT})"
    quoted = '"[^"]*"|“[^”]*”'
    return re.compile(
        f"(?P<quoted>{quoted})|(?P<then>{grammar.THEN.pattern})|{grammar.AND_ALSO.pattern}|(?P<order>{order})",
        re.IGNORECASE,
    )


def _breaks(text: str, verbs: frozenset[str]) -> Iterator[re.Match[str]]:
    """An opening such as "In GBSG2," is no request of its own."""
    scope = grammar.SCOPE.match(text)
    start = scope.end() if scope and not _REQUEST.search(scope[0]) else 0
    return (match for match in _pattern(verbs).finditer(text, start) if not match["quoted"])


def split(text: str, verbs: frozenset[str] = frozenset()) -> list[tuple[str, bool]]:
    """Each clause, and whether it follows in order. One of `verbs` starts a clause where an object comes after it."""
    found, start, follows = [], 0, False
    for match in _breaks(text, verbs):
        found.append((text[start : match.start()].strip(), follows))
        start, follows = match.end(), bool(match["then"] or match["order"])
    found.append((text[start:].strip(), follows))
    return [(clause, follows) for clause, follows in found if re.search(r"\w", clause)] or [(text, False)]


def apart_from_background(text: str) -> tuple[str, str]:
    """A message's sentences that ask for something or could limit it, and those that only tell of its circumstances."""
    asking, telling = list[str](), list[str]()
    for sentence in re.split(r"(?<=[a-z\d)][.?!])\s+", text.strip()) if len(text) < _LONGEST_WITH_BACKGROUND else ():
        clause = Clause(sentence)
        limits = clause.comparisons or clause.find([*grammar.NEGATION, *grammar.EXCEPT, "only", "just"], exact=True)
        told = _TELLING.match(sentence) and "?" not in sentence and not limits
        (telling if told else asking).append(sentence)
    return " ".join(asking), " ".join(telling)


def is_one(message: Clause, proposal: Proposal, verbs: frozenset[str]) -> bool:
    """Whether every break lies within a name or a typed query. If not, the proposal has merged two requests.

    It may also carry out a second order itself, as in "compare survival and plot the curves".
    """
    given = json.dumps(proposal.arguments, ensure_ascii=False, default=repr).casefold()

    def inside(match: re.Match[str]) -> bool:
        before = [i for i, word in enumerate(message.words) if word.end <= match.start()]
        after = [i for i, word in enumerate(message.words) if word.start >= match.end()]
        if not before or not after:
            return True
        across = grammar.Span(before[-1], after[0] + 1)
        quoted = json.dumps(message.quote(across), ensure_ascii=False)[1:-1].casefold()
        if match["order"]:
            return quoted not in given
        return quoted in given or any(across.words <= span.words for span in proposal.masks)

    return all(map(inside, _breaks(message.text, verbs)))


def may_continue(clause: Clause, candidate: Candidate, first: str, before: Sequence[Step]) -> bool:
    """Whether a later clause that refers to nothing may still be meant within the ones before it."""
    if not before or grammar.SCOPE.match(clause.text):
        return False
    if grammar.SCOPE.match(first) and candidate.agent == before[0].agent:
        return True
    kinds = candidate.proposal.yields[:1]
    if not kinds or kinds[0] not in before[-1].yields:
        return False
    also = any(word.folded == "also" for word in clause.words[1:])
    # "Look up R-105" has a subject of its own, though it does not say of what kind. "Which are in Oslo?" has none.
    stands_alone = candidate.proposal.masks and not clause.find(["which", "what", "who", "how many"], exact=True)
    return also or not (stands_alone or clause.find([words.spell_out(kinds[0])]))
