"""Finds every span of a clause that names an entity, with one look at the index."""

from collections.abc import Iterator, Sequence
from itertools import product

from benchside import entities
from benchside.entities import How, Match
from benchside.reader import Clause
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.query.covering import numbered_forms
from benchside_agents.kg.reader.words import english
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.tags import Tag, Token, is_symbol

LONGEST_NAME = 16
# In a pasted list, no name is sought across a comma.
_LIST_COMMAS = 8
_NAME_COST = {How.ID: 1.0, How.NAME: 1.0, How.IDENTIFIER: 1.0, How.FORM: 1.2, How.SYNONYM: 1.2, How.TYPO: 2.5}
_DOUBTFUL_NAME_COST = 3.6


def find(graph: Graph, clause: Clause, tokens: Sequence[Token], plain: Sequence[Tag]) -> list[Tag]:
    known = {token for tag in plain if tag.kind is not Kind.NUMBER for token in tag.tokens}
    numbers = {token for tag in plain if tag.kind is Kind.NUMBER for token in tag.tokens}
    known -= {token for token in tokens if is_symbol(clause, token) and len(token.text) > 1}
    small = {t for tag in plain if tag.kind in english.SMALL | {Kind.AND, Kind.OR, Kind.WH} for t in tag.tokens}
    small &= {token for token in known if (token.folded,) in english.PHRASES}
    nouns = {tag.tokens[0] for tag in plain if tag.kind in (Kind.NOUN, Kind.ROLE, Kind.VERB)}
    idle = {tag.tokens for tag in plain if tag.kind in (Kind.FILLER, Kind.CLAIM)}
    # Stems join "colon" to "colonizes".
    verbs = {tag.tokens for tag in plain if tag.kind is Kind.VERB and len(tag.tokens) == 1}
    small -= {own[0] for own in idle if len(own) == 1 and len(own[0].text) > 4}
    commas = 0 if sum("," in token.before for token in tokens) > _LIST_COMMAS else 3
    spans = {}
    for first, opening in enumerate(tokens):
        if opening in small:
            continue
        for last in range(first, min(first + (LONGEST_NAME if commas else 6), len(tokens))):
            own = tuple(tokens[first : last + 1])
            if sum("," in t.before for t in own[1:]) > commas or (last > first and "?" in own[-1].before):
                break
            if own[-1] in small and len(own[-1].text) > 1:
                continue
            may_name = own in idle or own in verbs or (1 < len(own) < 5 and opening not in numbers)
            if may_name or not (known | numbers).issuperset(own):
                spans[own] = _quoted(clause, own)
    shortened = list(_shortened(tokens, small))
    texts = {*spans.values(), *(text for _, text in shortened)}
    found = entities.find(graph, texts) if texts else {}
    tags = [
        Tag(Kind.NAME, own, 0.9, _labels(found[text]), text, found[text][0].how)
        for own, text in shortened
        if found[text] and found[text][0].how <= How.SYNONYM
    ]
    for own, text in spans.items():
        if not (matches := found[text]):
            continue
        how = matches[0].how
        if all(_near_synonym(text, match) for match in matches if match.how is how):
            continue
        cost = _NAME_COST.get(how, _DOUBTFUL_NAME_COST)
        if known.issuperset(own):
            if how > How.NAME and text.casefold().removesuffix("s") != matches[0].term.casefold():
                continue
            # "Human" is idle only until a graph has something of that name. A symbol such as SO is no such name.
            plainly = len(matches[0].term) > 4 and matches[0].term[1:].islower()
            if len(own) == 1 and not (plainly and how <= (How.SYNONYM if own in idle else How.NAME)):
                continue
            cost = 0.9 if own in idle and plainly else cost + 1.6
        elif how > How.NAME and own[0] in nouns and matches[0].term.casefold() != text.casefold():
            # Word order is free in a name, so "diseases of the lung" matches "lung disease".
            cost += len(own) + 0.5
        ids = frozenset(match.node.id for match in matches)
        families = _families(graph, text) if how is How.SYNONYM and len(own) > 1 and own[-1] in nouns else ()
        tags.append(Tag(Kind.NAME, own, cost, (*dict.fromkeys([*_labels(matches), *families]),), text, how, ids=ids))
    return tags


def _near_synonym(text: str, match: Match) -> bool:
    """Brand names are so many that an everyday word is often a letter or an ending away from one."""
    if match.how not in (How.SYNONYM, How.TYPO) or match.kind == "name":
        return False
    term = match.term
    short, long = sorted((text.casefold(), term.casefold()), key=len)
    return text.isalpha() and term.isalpha() and long not in (short, f"{short}s", f"{short}es", f"{short[:-1]}ies")


def _families(graph: Graph, name: str) -> list[str]:
    """A disease may be there only as its numbered forms, while its bare name is the synonym of a sign."""
    diseases = filter(graph.is_disease, graph.labels)
    return [label for label in diseases if numbered_forms(name, entities.by_longer_name(graph, label, name))]


def _shortened(tokens: Sequence[Token], small: set[Token]) -> Iterator[tuple[tuple[Token, ...], str]]:
    """The first name of "lung or breast cancer" borrows its ending from the second."""
    for at in (i for i, token in enumerate(tokens) if token.folded in ("and", "or")):
        for size, more in product((1, 2), (1, 2)):
            own, ending = tokens[max(at - size, 0) : at], tokens[at + 1 + size : at + 1 + size + more]
            if len(own) == size and len(ending) == more and small.isdisjoint([*own, *ending]):
                yield tuple(own), " ".join(token.text for token in (*own, *ending))


def _quoted(clause: Clause, own: Sequence[Token]) -> str:
    text = clause.text[own[0].start : own[-1].end]
    return text + ")" if text.count("(") > text.count(")") and clause.text[own[-1].end :].startswith(")") else text


def _labels(matches: Sequence[Match]) -> tuple[str, ...]:
    # Between types, a name and a synonym are equally good: the rest of the question decides.
    close = max(matches[0].how, How.SYNONYM)
    return tuple(dict.fromkeys(match.node.type for match in matches if match.how <= close))
