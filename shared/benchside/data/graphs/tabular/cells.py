"""Gives each property one type, once all of its cells have been seen."""

import math
import re
from collections import defaultdict
from functools import lru_cache
from typing import Any

from benchside.data.graphs.tabular.report import Report
from benchside.data.graphs.tabular.sheet import Column, Sheet, plain

Cells = dict[str, str | list[str]]

PROSE = frozenset({"description", "definition", "comment", "note", "notes", "summary", "text", "title", "smiles"})
_MISSING = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "#div/0!", "#value!", "\\n"})
_MINUS = "\N{MINUS SIGN}"
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
# A leading zero, or more digits than 64 bits hold, marks a code.
_INTEGER = re.compile(r"[+-]?(0|[1-9][0-9]{0,17})")
_FLOAT = re.compile(r"[+-]?((0|[1-9][0-9]*)(\.[0-9]*|(?=[eE]))|\.[0-9]+)([eE][+-]?[0-9]+)?")
_TEXT_TYPES = frozenset({"string", "char", "id"})


def items(text: str, column: Column) -> list[str]:
    """A list's items are parted by `|`, or by `;` under a Neo4j header."""
    parts = re.split("[;|]", text) if column.is_list or column.declared == "label" else text.split("|")
    return [item for part in parts if (item := part.strip())]


class _Seen:
    def __init__(self) -> None:
        self.kinds: set[str] = set()
        self.is_list = False
        self.numbers = self.texts = 0
        self.odd = ""

    @property
    def kind(self) -> str:
        if self.kinds == {"integer", "float"}:
            return "float"
        return next(iter(self.kinds)) if len(self.kinds) == 1 else "string"


class Typing:
    """Properties are typed for each owner, which is a label or a relationship type."""

    def __init__(self) -> None:
        self._seen: dict[tuple[str, str], _Seen] = defaultdict(_Seen)

    def cells(self, sheet: Sheet, line: int, row: list[str], columns: dict[str, Column], owner: str) -> Cells:
        found: Cells = {}
        for key, column in columns.items():
            if not (text := row[column.place]):
                continue
            seen = self._seen[owner, key]
            listed = column.is_list or ("|" in text and not column.declared and plain(key) not in PROSE)
            values = items(text, column) if listed else [text]
            seen.is_list |= listed
            found[key] = values if listed else text
            for value in values:
                if column.declared in _TEXT_TYPES or (not column.declared and _holds_codes(key)):
                    seen.kinds.add("string")
                elif value.lower() not in _MISSING:
                    seen.kinds.add(kind := _kind(value))
                    seen.numbers += kind in ("integer", "float")
                    seen.texts += kind == "string"
                    if kind == "string" and not seen.odd:
                        seen.odd = f"{sheet.path}, line {line} has {value[:40]!r}"
                    # Such as 1,5 or 1,234, which is a different number in different countries.
                    seen.numbers += 2 * (kind == "string" and bool(re.fullmatch(r"-?[0-9.]+,[0-9.,]+", value)))
        return found

    def typed(self, cells: Cells, owner: str) -> dict[str, Any]:
        properties = {}
        for key, cell in cells.items():
            seen = self._seen[owner, key]
            kind = seen.kind
            texts = [cell] if isinstance(cell, str) else cell
            values = [_value(text, kind) for text in texts if kind == "string" or text.lower() not in _MISSING]
            if values:
                properties[key] = values if seen.is_list else values[0]
        return properties

    def explain(self, report: Report) -> None:
        for (owner, key), seen in self._seen.items():
            if seen.odd and seen.numbers >= seen.texts:
                report.note(f"{key} of {owner} is kept as text, and cannot be compared as a number: {seen.odd}.")


@lru_cache(maxsize=1024)
def _holds_codes(key: str) -> bool:
    return plain(key).rpartition("_")[2] in ("id", "ids", "code", "codes", "xref", "xrefs")


def _kind(text: str) -> str:
    text = text.replace(_MINUS, "-")
    if _INTEGER.fullmatch(text):
        return "integer"
    if _FLOAT.fullmatch(text) and math.isfinite(float(text)):
        return "float"
    return "boolean" if text.lower() in _TRUTH else "string"


def _value(text: str, kind: str) -> Any:
    if kind == "boolean":
        return _TRUTH[text.lower()]
    if kind == "string":
        return text
    return (int if kind == "integer" else float)(text.replace(_MINUS, "-"))


def agree(first: dict[str, Any], second: dict[str, Any]) -> bool:
    return all(first.get(key, value) == value for key, value in second.items())
