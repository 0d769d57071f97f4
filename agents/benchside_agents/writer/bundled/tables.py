"""CSV that keeps each cell's type: text is always quoted, and numbers, true, false and missing values never are."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

Cell = str | int | float | bool | None

# A spreadsheet would run such text, so it gets an apostrophe. Signs alone, -5 and -/G are strands, scores and alleles.
# Text that has apostrophes there already gets one more, so that taking one away always restores it.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*(?:[=@]|(?![+-]+\Z|-\d+(?:\.\d+)?\Z|[+-]/[A-Za-z+-]+\Z)[+-]))")
_CELL = re.compile(r'(?:"([^"]*(?:""[^"]*)*)"|([^,"]*)),')


def line(row: Iterable[Cell]) -> str:
    return ",".join(map(_written, row)) + "\r\n"


def _written(cell: Cell) -> str:
    if isinstance(cell, str):
        return '"' + ("'" + cell if _FORMULA.match(cell) else cell).replace('"', '""') + '"'
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return "" if cell is None else repr(cell)


def read(path: Path) -> Iterator[list[Cell]]:
    """The header, then each row."""
    with path.open(encoding="utf-8-sig", newline="\n") as file:
        pieces, quotes = [], 0
        for piece in file:
            pieces.append(piece)
            quotes += piece.count('"')
            if quotes % 2 == 0:
                yield [_parsed(found) for found in _CELL.finditer("".join(pieces).removesuffix("\r\n") + ",")]
                pieces = []


def _parsed(found: re.Match[str]) -> Cell:
    if found[1] is None:
        value: Cell = json.loads(found[2]) if found[2] else None
        return value
    text = found[1].replace('""', '"')
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
