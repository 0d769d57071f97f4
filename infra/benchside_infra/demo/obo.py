"""Reads the terms of an ontology in OBO format."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"\s*([A-Z]*)\s*([^\s\[]*)')


@dataclass(frozen=True)
class Term:
    id: str
    name: str
    definition: str
    parents: list[str]
    other_ids: list[str]
    synonyms: list[tuple[str, str, str]]  # text, scope, type


def read(path: Path) -> dict[str, Term]:
    """The terms that are not obsolete, by id."""
    terms = {}
    for stanza in path.read_text(encoding="utf-8").split("\n\n"):
        heading, *lines = stanza.strip().split("\n")
        tags = defaultdict(list)
        for line in lines:
            tag, _, value = line.partition(": ")
            tags[tag].append(value)
        if heading == "[Term]" and tags["is_obsolete"] != ["true"]:
            terms[tags["id"][0]] = Term(
                id=tags["id"][0],
                name=_unescape(tags["name"][0]),
                definition=_quoted(tags["def"][0])[0] if tags["def"] else "",
                parents=list(dict.fromkeys(value.split()[0] for value in tags["is_a"])),
                other_ids=tags["alt_id"],
                synonyms=[_quoted(value) for value in tags["synonym"]],
            )
    return terms


def branch(terms: dict[str, Term], root: str) -> set[str]:
    """A term and all that lie under it."""
    children = defaultdict(list)
    for term in terms.values():
        for parent in term.parents:
            children[parent].append(term.id)
    found: set[str] = set()
    level = {root}
    while level:
        found |= level
        level = {child for parent in level for child in children[parent]} - found
    return found


def _quoted(value: str) -> tuple[str, str, str]:
    match = _QUOTED.match(value)
    if not match:
        raise ValueError(f"Expected quoted text, not {value[:80]!r}.")
    return _unescape(match[1]), match[2] or "RELATED", match[3]


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: " " if match[1] in "ntW" else match[1], text)
