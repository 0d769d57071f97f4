"""Cuts a clause into tagged spans. A word may be read in several ways, so the few cheapest cuts are all kept."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from rapidfuzz import process
from rapidfuzz.distance import OSA

from benchside.entities import How
from benchside.reader import Clause
from benchside.wording import fold
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.reader.words import english
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.lexicon import Key, Lexicon, key, stems
from benchside_agents.kg.reader.words.names import find as find_names
from benchside_agents.kg.reader.words.tags import Tag, Token, is_symbol

LONGEST_PHRASE = 9
MOST_CUTS = 10
_STRAY_COST = 6.0
_WORTH_TRYING = 5.0
_WHOLE = (Kind.BEYOND, Kind.DEEP, Kind.SHARE, Kind.COUNT, Kind.EXCEPT)
# These may be part of a name that the graph lacks. Any other known word keeps its meaning.
_MAY_STRAY = {Kind.ROLE, Kind.PROPERTY, Kind.VALUE, Kind.MATCHING, Kind.PATH, Kind.HOPS, Kind.DEFINE, Kind.SCHEMA}


@dataclass(frozen=True)
class Cut:
    tags: tuple[Tag, ...]
    cost: float
    doubt: str = ""
    notes: tuple[str, ...] = ()


def cuts(graph: Graph, lexicon: Lexicon, clause: Clause) -> list[Cut]:
    tokens = _tokens(lexicon, clause)
    tags = list(_plain(graph, lexicon, clause, tokens))
    names = find_names(graph, clause, tokens, tags)
    spoken = {
        token for tag in [*tags, *names] if (tag.how or 0) < How.TYPO for token in tag.tokens if len(tag.tokens) < 2
    }
    roles = {tag.tokens[0].word for tag in tags if tag.kind is Kind.ROLE}
    names += [
        Tag(Kind.NAME, (token,), 1.3, lexicon.classes[token.folded], token.text, How.SYNONYM)
        for token in tokens
        if token.folded in lexicon.classes and token not in spoken and (token.word + 1) not in roles
    ]
    explained = {token for tag in [*tags, *names] if (tag.how or 0) < How.TYPO for token in tag.tokens}
    fixes = {t: word for t in tokens if t not in explained and (word := _respelled(lexicon, t))}
    if fixes:
        fixed = {t: replace(t, folded=fixes[t]) if t in fixes else t for t in tokens}
        tokens = list(fixed.values())
        tags = list(_plain(graph, lexicon, clause, tokens))
        names = [replace(name, tokens=tuple(fixed[t] for t in name.tokens)) for name in names]
    plainly = {name.tokens for name in names if name.cost < 1}
    tags = [tag for tag in tags if tag.kind not in (Kind.FILLER, Kind.CLAIM) or tag.tokens not in plainly]
    alone = {tag.tokens for tag in tags if tag.kind not in _MAY_STRAY}
    alone |= {name.tokens for name in names if name.cost <= 1}
    # An operator of several words is never taken apart into harmless ones.
    opening = {tag.tokens[:1] for tag in tags if len(tag.tokens) > 1 and tag.kind in _WHOLE}
    tags = [tag for tag in tags if tag.tokens not in opening or tag.kind not in english.SMALL]
    strays = [Tag(Kind.STRAY, (token,), _STRAY_COST) for token in tokens if (token,) not in alone]
    pointed = clause.reference.span.words if clause.reference else frozenset()
    usable = [tag for tag in [*tags, *names, *strays] if tag.kind is Kind.REFERENCE or not tag.words & pointed]
    found = (cut for cut in _cheapest(tokens, usable) if not _verb_as_noun(lexicon, cut.tags))
    return [_explained(cut, names) for cut in islice(found, MOST_CUTS)]


def _verb_as_noun(lexicon: Lexicon, tags: Sequence[Tag]) -> bool:
    """ "Targets" and "causes" are nouns only where a noun could stand."""
    for before, tag, after in zip([None, *tags], tags, [*tags[1:], None], strict=False):
        owned = after is not None and after.said in ("of", "for")
        if tag.kind is Kind.VALUE and owned and key(tag.said) in lexicon.roles:
            return True
        # "Is a type of" makes no verb of the "types" in "seizure types".
        nominal = tag.kind is Kind.VERB and key(tag.said) in lexicon.roles and all(m.stative for m in tag.meanings)
        if nominal and before is not None and before.kind is Kind.NAME and tag.plural:
            return True
        if tag.kind is not Kind.ROLE or owned or stems(key(tag.said)) not in lexicon.verbs or before is None:
            continue
        if before.kind in (Kind.DO, Kind.AND, Kind.OR, Kind.GRAPH) or before.said in ("that", "to", "also"):
            return True
        acts = after is not None and after.kind in english.THINGS | {
            Kind.WH,
            Kind.ARTICLE,
            Kind.BOTH,
            Kind.ANY,
            Kind.NUMBER,
        }
        if (
            before.kind in (Kind.NOUN, Kind.REFERENCE, Kind.WH, Kind.NOT)
            and acts
            and (tag.plural or before.kind is not Kind.WH)
        ):
            return True
        if before.kind is Kind.NAME and any(each.kind is Kind.DO for each in tags) and not tag.plural:
            return True
    return False


def _tokens(lexicon: Lexicon, clause: Clause) -> list[Token]:
    found: list[Token] = []
    for index, word in enumerate(clause.words):
        parts = key(word.text)
        ends = [match.start() for match in re.finditer("-", word.text)]
        known = parts in lexicon.nouns or parts in lexicon.roles or parts in lexicon.properties
        if ends and not (known or stems(parts) in lexicon.verbs or _is_valued(lexicon, parts)):
            tails = (stems(parts[-size:]) in lexicon.verbs for size in (2, 1))
            ends = next((ends[-size:][:1] for size, is_verb in zip((2, 1), tails, strict=True) if is_verb), [])
            ends = [i for i, c in enumerate(word.text) if c == "-" and ends and i >= ends[0]]
        for start, end in zip([0, *(end + 1 for end in ends)], [*ends, len(word.text)], strict=True):
            text, at = word.text[start:end], word.start + start
            before = clause.text[found[-1].end : at].replace("\n", ",").strip() if found else ""
            folded = fold(text)
            folded = folded if (folded,) in english.PHRASES else folded.removesuffix("'s")
            found.append(Token(text, folded, index, at, word.start + end, before))
    return found


def _is_valued(lexicon: Lexicon, parts: Key) -> bool:
    """As "gram-negative" is, a property and then its value, and "non-retired"."""
    if parts[:1] == ("non",) and stems(parts[1:]) in lexicon.values:
        return True
    return any(name == lexicon.properties.get(parts[:-1]) for name, _ in lexicon.values.get(stems(parts[-1:]), ()))


def _plain(graph: Graph, lexicon: Lexicon, clause: Clause, tokens: Sequence[Token]) -> Iterator[Tag]:
    places = {key(graph.source.name), key(graph.source.title)}
    for first, opening in enumerate(tokens):
        for last in range(first, min(first + LONGEST_PHRASE, len(tokens))):
            own = tuple(tokens[first : last + 1])
            if last > first and (opening.folded in english.ARTICLES or own[-1].before not in ("", "-")):
                break
            if last > first and own[-1].folded in english.ARTICLES:
                continue
            said = tuple(t.folded for t in own if last == first or t.folded not in english.ARTICLES)
            if said in places:
                yield Tag(Kind.GRAPH, own, 0.5)
            extra = 2.0 if last == first and is_symbol(clause, opening) else 0
            yield from (replace(tag, cost=tag.cost + extra) for tag in _phrase(lexicon, said, own))
    for found in clause.comparisons:
        own = tuple(token for token in tokens if token.word in found.span.words)
        yield Tag(Kind.NUMBER, own, 1.7 if own[0].folded == "one" else 1, number=found)
        if found.operator is None and (at := tokens.index(own[0])) and tokens[at - 1].folded in ("only", "just"):
            yield Tag(Kind.NUMBER, (tokens[at - 1], *own), number=replace(found, operator="="))
    if reference := clause.reference:
        own = tuple(token for token in tokens if token.word in reference.span.words)
        yield Tag(Kind.REFERENCE, own, labels=lexicon.labels(reference.type))


def _phrase(lexicon: Lexicon, said: tuple[str, ...], own: tuple[Token, ...]) -> Iterator[Tag]:
    closed = english.PHRASES.get(said, [])
    if said in lexicon.own_words or any((word,) in lexicon.nouns for word in said):
        closed = [kind for kind in closed if kind not in (Kind.FILLER, Kind.CLAIM, Kind.VARIANT)]
    root = stems(said)
    is_noun = said in lexicon.nouns
    cost = 1.7 if is_noun or root in lexicon.own_verbs else 1
    yield from (Tag(kind, own, cost, name=english.CLAIMS[said] if kind is Kind.CLAIM else "") for kind in closed)
    if is_noun:
        yield Tag(Kind.NOUN, own, labels=lexicon.nouns[said])
    second = 0.7 if is_noun or (closed and root not in lexicon.own_verbs) else 0
    values = frozenset(lexicon.values.get(root, ()))
    if said in lexicon.roles:
        yield Tag(Kind.ROLE, own, 1 + second, meanings=frozenset(lexicon.roles[said]))
    # Stems join "treatment" to "treat" and "inheritance" to "inherited", but those are no verbs.
    meanings = frozenset(meaning for meaning in lexicon.verbs.get(root, ()) if meaning.adjective in ("", said[0]))
    if meanings and not re.search(r"(ion|ment|[ae]nce|or)s?$", said[0]):
        yield Tag(Kind.VERB, own, 1 + second, meanings=meanings)
    # A flag's name is its value: "not withdrawn" asks for false, not for an empty cell.
    is_flag = (lexicon.properties.get(said), True) in values
    if said in lexicon.properties and not is_flag:
        yield Tag(Kind.PROPERTY, own, 1.1 + second, name=lexicon.properties[said])
    if values and not closed:
        yield Tag(Kind.VALUE, own, (1.1 if is_flag else 1.6) + second, values=values)


def _respelled(lexicon: Lexicon, token: Token) -> str | None:
    """The one known word that this is a slip for. The start must agree: "unregulated" is not "upregulated"."""
    typed = token.folded
    if len(typed) < 4 or not token.text[1:].islower() or not typed.isalpha():
        return None
    known = [*lexicon.spellings, "which", "what", "many"]
    near = [word for word, _, _ in process.extract(typed, known, scorer=OSA.distance, score_cutoff=1, limit=None)]
    near = [w for w in near if sorted(w) == sorted(typed) or (w[:2] == typed[:2] and len(w) > 5)]
    return min(near, key=lambda w: (-len(w), w)) if len(set(stems(near))) == 1 else None


def _cheapest(tokens: Sequence[Token], tags: Sequence[Tag]) -> list[Cut]:
    ending: dict[Token, list[Tag]] = {}
    for tag in tags:
        ending.setdefault(tag.tokens[-1], []).append(tag)
    best = [[Cut((), 0)]]
    for position, token in enumerate(tokens, 1):
        longer = [
            Cut((*cut.tags, tag), cut.cost + tag.cost)
            for tag in ending.get(token, ())
            for cut in best[position - len(tag.tokens)]
        ]
        distinct: dict[object, Cut] = {}
        for cut in sorted(longer, key=lambda cut: cut.cost):
            distinct.setdefault(tuple((t.kind, t.tokens[0].start) for t in cut.tags if t.kind not in english.IDLE), cut)
        kept = list(distinct.values())[: 3 * MOST_CUTS]
        best.append([cut for cut in kept if cut.cost <= kept[0].cost + _WORTH_TRYING])
    return best[-1] if tokens else []


def _explained(cut: Cut, names: Sequence[Tag]) -> Cut:
    """Say which words were corrected, and doubt a cut that breaks up an exact name."""
    notes = tuple(
        f"Read “{token.text}” as “{token.folded}”."
        for tag in cut.tags
        for token in tag.tokens
        if tag.kind is not Kind.NAME and not fold(token.text).startswith((f"{token.folded}'", token.folded))
    )
    used = [tag for tag in cut.tags if tag.kind is Kind.NAME]
    for name in names:
        inside = [tag for tag in used if set(tag.tokens) < set(name.tokens)]
        if name.cost <= 1 and inside and not set(inside[0].labels) & set(name.labels):
            return replace(cut, notes=notes, doubt=f"“{name.name}” is also one name in this graph.")
    return replace(cut, notes=notes)
