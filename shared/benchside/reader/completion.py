"""Finishes the name that a message ends in, from the graphs and atlases that its writer may see."""

import re
from dataclasses import dataclass
from functools import lru_cache

from benchside.data.entities import keys
from benchside.data.graphs import layout as graphs
from benchside.data.tables import layout as atlases
from benchside.platform.protocol.catalogue import Completion, Connected
from benchside.platform.store import catalogues
from benchside.platform.store.database import Database
from benchside.reader import grammar

MOST = 8
_SHORTEST = 3
_MOST_WORDS = 6
# A short prefix matches thousands of names. Only this many are read from the index and ranked.
_SCANNED = 400


@dataclass(frozen=True)
class _Words:
    columns: list[tuple[str, str]]
    """A key that finds each column, and the column as it is shown."""
    nouns: frozenset[str]
    """The words that questions use for its kinds of things and links."""


def complete(db: Database, user: str, typed: str) -> list[Completion]:
    """The longest run of last words that begins any name decides. A name that is already whole is not offered."""
    sources = catalogues.connected(db, user)
    known = {key: _words(db, key) for key, source in sources.items() if source.kind in (graphs.KIND, atlases.KIND)}
    ordinary = grammar.FILLER.union(*(words.nouns for words in known.values()))
    for word in list(re.finditer(r"[^\W_][^\s,;(\"“]*", typed))[-_MOST_WORDS:]:
        tail = typed[word.start() :]
        words = keys.tokens(tail)
        prefix = " ".join(words)
        is_symbol = tail.isupper()
        if len(prefix) < _SHORTEST or (not is_symbol and all({w, keys.singular(w)} & ordinary for w in words)):
            continue
        columns = [
            Completion(text=shown, replaces=tail, type="column", source=sources[key].name, synonym=None)
            for key, own in known.items()
            for shown in dict.fromkeys(shown for found, shown in own.columns if found.startswith(prefix))
        ]
        names = _names(db, sources, prefix, tail)
        if found := columns[: max(MOST // 2, MOST - len(names))] + names:
            return [each for each in found[:MOST] if each.text != tail]
    return []


def _names(db: Database, sources: dict[str, Connected], prefix: str, tail: str) -> list[Completion]:
    rows = db.all(
        """SELECT * FROM (
             SELECT source, type, name, term, kind, key, aliases FROM entity_terms
             WHERE key >= %(prefix)s AND key < %(prefix)s || chr(1114111) AND source = ANY(%(sources)s::uuid[])
               AND kind IN ('name', 'exact', 'related')
             ORDER BY key LIMIT %(scanned)s) found
           ORDER BY key <> %(prefix)s, kind <> 'name', aliases DESC, length(key), key""",
        {"prefix": prefix, "sources": list(sources), "scanned": _SCANNED},
    )
    found: dict[tuple[str, str], Completion] = {}
    for row in rows:
        if len(found) < MOST and (row["name"], row["type"]) not in found:
            found[row["name"], row["type"]] = Completion(
                text=row["name"],
                replaces=tail,
                type=row["type"],
                source=sources[row["source"]].name,
                synonym=None if row["kind"] == "name" else row["term"],
            )
    return list(found.values())


@lru_cache(256)
def _words(db: Database, source: str) -> _Words:
    [row] = db.all("SELECT kind, layout FROM sources WHERE id = %s", [source])
    columns: list[tuple[str, str]] = []
    if row["kind"] == graphs.KIND:
        graph = graphs.GraphLayout.model_validate(row["layout"])
        nouns = [noun for node in graph.nodes for noun in (node.label, *node.words)]
        nouns += [phrase for edge in graph.edges for phrase in (*edge.forward, *edge.backward)]
    else:
        tables = [table for table in atlases.AtlasLayout.model_validate(row["layout"]).tables if not table.auxiliary]
        nouns = [table.row for table in tables]
        columns = [
            (keys.key(name), column.shown)
            for table in tables
            for column in table.columns
            for name in (column.shown, column.name, *column.words)
        ]
    return _Words(columns, frozenset(word for noun in nouns for word in keys.tokens(noun)))
