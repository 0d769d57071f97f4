"""Other names of nodes, and how far each can be trusted."""

from collections.abc import Container, Iterator
from functools import lru_cache
from pathlib import Path

from benchside.data.graphs.tabular.cells import items
from benchside.data.graphs.tabular.report import Report
from benchside.data.graphs.tabular.sheet import Sheet, plain

Synonym = tuple[str, str, str]

_ROLES = {
    "id": ("id", "node_id", "node", "entity_id", "identifier", "curie", "subject"),
    "synonym": ("synonym", "alias", "name", "term", "synonyms", "aliases", "text", "label", "xref"),
    "kind": ("type", "kind", "scope", "synonym_type", "match", "predicate"),
}
_NAMING = {"synonym", "synonyms", "alias", "aliases"}
# The first that shares a word with the kind decides, so the less sure come first.
_KINDS = {
    "subtype": {"subtype", "narrow", "narrower", "child", "subclass", "descendant", "hyponym"},
    "broad": {"broad", "broader", "parent", "supertype", "superclass", "ancestor", "hypernym"},
    "related": {"related", "close", "former", "previous", "old", "obsolete", "deprecated", "withdrawn", "not", "non"},
    "identifier": {"identifier", "identifiers", "id", "ids", "xref", "xrefs", "dbxref", "dbxrefs", "accession"},
    "exact": {"exact", "name", "label", "preferred", "symbol", "title", "abbreviation", "acronym", *_NAMING},
}
_OTHER_HOLDERS = {"xref", "xrefs", "dbxref", "dbxrefs", "equivalent_identifiers", "full_name", "symbol"}


@lru_cache(maxsize=1024)
def kind_of(given: str) -> str:
    """The entity index's kind for what a file calls one. Unless it claims the same meaning, it is related."""
    words = set(plain(given).split("_"))
    return next((kind for kind, signs in _KINDS.items() if words & signs), "related")


def held_by(key: str) -> str | None:
    """The kind of synonym that a node's property of this name holds, if it holds any."""
    name = plain(key)
    return kind_of(name) if name in _OTHER_HOLDERS or name.rpartition("_")[2] in _NAMING else None


def read_synonyms(path: Path, ids: Container[str], report: Report) -> Iterator[Synonym]:
    sheet = Sheet(path, _ROLES, ["id", "synonym"])
    column = sheet.roles["synonym"]
    kinds: dict[str, str] = {}
    for line, row in sheet.rows(report):
        node, text, given = sheet.cell(row, "id"), row[column.place], sheet.cell(row, "kind")
        if node not in ids:
            report.reject(path, line, "its id is not among the nodes", node)
        elif not text:
            report.reject(path, line, "it has no synonym", node)
        else:
            kind = kind_of(given) if given else held_by(column.name) or "exact"
            if given and given != kind:
                kinds[given] = kind
            for synonym in items(text, column) if plain(column.name).endswith("s") else [text]:
                yield node, synonym, kind
    if kinds:
        read = ", ".join(f"{given} as {kind}" for given, kind in sorted(kinds.items())[:20])
        report.note(f"Kinds of synonym in {path} were read so: {read}.")
