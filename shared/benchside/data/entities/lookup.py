"""Searches the index. It finds and ranks; `linking` decides what may be assumed."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice, product
from typing import Any

from rapidfuzz import fuzz

from benchside.data.entities import keys
from benchside.data.entities.spelling import SHORTEST_ALONE, Respelling, respell
from benchside.platform.store.database import Database, storable

MOST_RESPELLED = 2
MOST_SPELLINGS = 12


class How(IntEnum):
    """Why a term matched, best first. From RELATED on, a match may be offered but never assumed."""

    ID = 0
    NAME = 1
    IDENTIFIER = 2
    FORM = 3
    SYNONYM = 4
    TYPO = 5
    RELATED = 6
    NEAR = 7


_EPONYM = re.compile(r"[^\W\d]+['’]s|[^\W\d]{6,}|(?:[A-Z][a-zé]+[- ]){1,2}[A-Z][a-zé]+")
_SYMBOLIC = re.compile(r"gene(?![a-z])|protein|transcript", re.IGNORECASE)
_BY_KIND = {"id": How.ID, "name": How.NAME, "identifier": How.IDENTIFIER, "exact": How.SYNONYM}


@dataclass(frozen=True)
class Node:
    id: str
    type: str
    name: str


@dataclass(frozen=True)
class Match:
    node: Node
    term: str
    kind: str
    how: How
    score: float
    """From 0 to 100: how like the term the mention is."""

    @property
    def confidence(self) -> float:
        """From 0 to 1, in the order of the ranking. It is no probability."""
        return 0.7 * self.score / 100 if self.how == How.NEAR else 1 - 0.04 * self.how


@dataclass(frozen=True)
class _Spelling:
    words: tuple[str, ...]
    changes: tuple[Respelling, ...] = ()
    completed: bool = False


def find(db: Database, source: str, mentions: Iterable[str]) -> dict[str, list[Match]]:
    """The entities that each whole mention may name, best first. Two queries, however many mentions."""
    split = {mention: keys.tokens(storable(mention)) for mention in mentions}
    respelled = respell(db, source, (word for words in split.values() for word in words))
    spellings = {
        mention: [*_spellings(mention, words, respelled), *_completions(mention, words)]
        for mention, words in split.items()
    }
    every = [spelling.words for own in spellings.values() for spelling in own]
    by_key: dict[str, list[Mapping[str, Any]]] = {}
    by_loose: dict[str, list[Mapping[str, Any]]] = {}
    for row in db.all(
        """SELECT * FROM entity_terms WHERE source = %(source)s AND key = ANY(%(keys)s)
           UNION SELECT * FROM entity_terms WHERE source = %(source)s AND loose = ANY(%(loose)s)""",
        {"source": source, "keys": [" ".join(words) for words in every], "loose": list(map(keys.loose, every))},
    ):
        by_key.setdefault(row["key"], []).append(row)
        by_loose.setdefault(row["loose"], []).append(row)
    return {
        mention: ranked(
            _match(mention, row, _how(mention, spelling, row))
            for spelling in own
            for row in (*by_key.get(" ".join(spelling.words), ()), *by_loose.get(keys.loose(spelling.words), ()))
        )
        for mention, own in spellings.items()
    }


def by_id(db: Database, source: str, label: str, ids: Iterable[str]) -> dict[str, list[Node]]:
    """The entities with exactly these ids. One query, for thousands."""
    return _exactly(db, source, label, "id", ids)


def by_name(db: Database, source: str, label: str, names: Iterable[str]) -> dict[str, list[Node]]:
    """The same by name. In a name of one word case counts, since the mouse's Trp53 is not a human symbol."""
    return _exactly(db, source, label, "name", names)


def by_longer_name(db: Database, source: str, label: str, name: str) -> list[Node]:
    """The entities whose names start with this one and go on, as those of a disease's numbered forms do."""
    key = keys.key(storable(name))
    # Keys are words joined by spaces, and "!" is the next character after a space.
    rows = db.all(
        """SELECT id, type, name FROM entity_terms
           WHERE source = %s AND type = %s AND kind = 'name' AND key > %s AND key < %s ORDER BY length(key), key, id""",
        [source, label, f"{key} ", f"{key}!"],
    )
    return [Node(**row) for row in rows]


def of_type(db: Database, source: str, label: str) -> list[Node]:
    query = "SELECT id, type, name FROM entity_terms WHERE source = %s AND type = %s AND kind = 'name' ORDER BY key, id"
    return [Node(**row) for row in db.all(query, [source, label])]


def case_counts(label: str, name: str) -> bool:
    """The mouse's Fbn1 is not the human FBN1."""
    return " " not in name and bool(_SYMBOLIC.search(label))


def _exactly(db: Database, source: str, label: str, kind: str, terms: Iterable[str]) -> dict[str, list[Node]]:
    def same(term: str) -> str:
        return term.casefold() if " " in term else term

    wanted = list(terms)
    found: dict[str, list[Node]] = {}
    for row in db.all(
        "SELECT * FROM entity_terms WHERE source = %s AND type = %s AND kind = %s AND key = ANY(%s) ORDER BY id",
        [source, label, kind, [keys.key(storable(term)) for term in wanted]],
    ):
        found.setdefault(same(row["term"]), []).append(Node(row["id"], row["type"], row["name"]))
    return {term: found[same(term)] for term in wanted if same(term) in found}


def _spellings(mention: str, words: Sequence[str], respelled: Mapping[str, list[Respelling]]) -> Iterator[_Spelling]:
    if not keys.loose(words):
        return
    yield _Spelling(tuple(words))
    if len(words) == 2 and words[0].isalpha() and words[1][0].isdigit():
        yield _Spelling(("".join(words),))
    elif len(words) == 1 and (parts := re.fullmatch(r"([a-z]+)(\d+)", words[0])):
        yield _Spelling(parts.groups())
    yield from (_Spelling(variant) for variant in keys.variants(words))
    unknown = [word for word in dict.fromkeys(words) if word in respelled]
    if any(len(word) < SHORTEST_ALONE for word in unknown):
        # A short word is corrected only where it is no symbol, and the rest of the name is there and spelt right.
        backed = len(unknown) == 1 and sum(map(len, words)) >= 2 * SHORTEST_ALONE
        if not backed or unknown[0].upper() in mention:
            return
    if 0 < len(unknown) <= MOST_RESPELLED:
        for changes in islice(product(*(respelled[word] for word in unknown)), MOST_SPELLINGS):
            new = {change.typed: change.word for change in changes}
            yield _Spelling(tuple(new.get(word, word) for word in words), changes)


def _completions(mention: str, words: Sequence[str]) -> Iterator[_Spelling]:
    """A condition that is named after someone is often called by that name alone."""
    if words and words[-1].isalpha() and _EPONYM.fullmatch(mention):
        for name, noun in product({words[-1], words[-1].removesuffix("s")}, ("disease", "syndrome")):
            yield _Spelling((*words[:-1], name, noun), completed=True)


def _how(mention: str, spelling: _Spelling, row: Mapping[str, Any]) -> How:
    how = _BY_KIND.get(row["kind"], How.RELATED)
    same = row["key"] == keys.key(mention)
    if _symbols(row["term"]) - {*keys.tokens(mention), *re.findall(r"[a-z]+", mention.lower())}:
        return How.NEAR
    if spelling.completed:
        # Only a name that the source itself writes as somebody's.
        eponym = re.search(r"\w['’]s\b", row["term"]) or (mention[0].isupper() and row["term"][0].isupper())
        return max(how, How.TYPO) if eponym else How.NEAR
    if spelling.changes:
        slips = all(change.is_slip(alone=len(spelling.words) == 1) for change in spelling.changes)
        return max(how, How.TYPO) if slips and how not in (How.ID, How.IDENTIFIER) else How.NEAR
    if not same and " " not in mention and mention.isupper() and mention.isalpha():
        return How.NEAR
    rodent = len(mention) > 1 and mention == mention.capitalize() != mention.upper() == row["term"]
    if rodent and case_counts(row["type"], mention):
        return How.RELATED
    return how if same else max(how, How.FORM)


def _symbols(term: str) -> set[str]:
    """A term's abbreviations. With a letter changed or an s added, each would be another abbreviation."""
    if term.isupper() and " " in term:
        return set()
    capitals = (word for word in re.findall(r"[^\W_]+", term) if word.isalpha() and sum(map(str.isupper, word)) > 1)
    return {keys.key(word) for word in capitals if word.strip("IVX")}


def _match(mention: str, row: Mapping[str, Any], how: How) -> Match:
    typed = keys.key(mention)
    score = (fuzz.token_sort_ratio(typed, row["key"]) + fuzz.token_set_ratio(typed, row["key"])) / 2
    return Match(Node(row["id"], row["type"], row["name"]), row["term"], row["kind"], how, score)


def ranked(matches: Iterable[Match]) -> list[Match]:
    best: dict[Node, Match] = {}
    for match in sorted(matches, key=lambda m: (m.how, -m.score, m.kind != "name", m.node.name, m.node.id, m.term)):
        best.setdefault(match.node, match)
    return list(best.values())


def known_names(db: Database, wanted: list[str]) -> list[str]:
    """Those of these keys that some index has as a name, other than a symbol in capitals."""
    query = "SELECT DISTINCT key FROM entity_terms WHERE key = ANY(%s) AND kind = 'name' AND term <> upper(term)"
    return sorted(row["key"] for row in db.all(query, [wanted], prepare=True))
