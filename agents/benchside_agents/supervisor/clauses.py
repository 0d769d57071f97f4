"""Splits a message into its requests, and says when a split may have changed their meaning."""

import json
import re
from collections.abc import Iterator, Sequence

from benchside.reader import grammar, words
from benchside.reader.choose import Candidate
from benchside.reader.clause import Clause
from benchside.reader.proposal import Proposal
from benchside_agents.supervisor.plan import Step

_BREAK = re.compile(
    f'(?P<quoted>"[^"]*"|“[^”]*”)|(?P<then>{grammar.THEN.pattern})|{grammar.AND_ALSO.pattern}', re.IGNORECASE
)


def _breaks(text: str) -> Iterator[re.Match[str]]:
    return (match for match in _BREAK.finditer(text) if not match["quoted"])


def split(text: str) -> list[tuple[str, bool]]:
    """Each clause, and whether "then" came before it."""
    found, start, follows = [], 0, False
    for match in _breaks(text):
        found.append((text[start : match.start()].strip(), follows))
        start, follows = match.end(), bool(match["then"])
    found.append((text[start:].strip(), follows))
    return [(clause, follows) for clause, follows in found if re.search(r"\w", clause)] or [(text, False)]


def is_one(message: Clause, proposal: Proposal) -> bool:
    """Whether every break lies within a name or a typed query. If not, the proposal has merged two requests."""
    given = json.dumps(proposal.arguments, ensure_ascii=False, default=repr).casefold()

    def inside(match: re.Match[str]) -> bool:
        before = [i for i, word in enumerate(message.words) if word.end <= match.start()]
        after = [i for i, word in enumerate(message.words) if word.start >= match.end()]
        if not before or not after:
            return True
        across = grammar.Span(before[-1], after[0] + 1)
        quoted = json.dumps(message.quote(across), ensure_ascii=False)[1:-1].casefold()
        return quoted in given or any(across.words <= span.words for span in proposal.masks)

    return all(map(inside, _breaks(message.text)))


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
