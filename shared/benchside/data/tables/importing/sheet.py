"""A grid of text from any format: where its header is, and which of its rows are data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from benchside.data.tables.importing import headers
from benchside.data.tables.options import Options, Type
from benchside.errors import BadArguments

HEAD_ROWS = 300
_BATCH_CELLS = 200_000
_NUMBER = re.compile(r"[-+]?[\d.,/-]*\d([eE][-+]?\d+)?")
_UNSEEN = {0xA0: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None}
_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum)( \(.*\))?:?")

Batch = list[pa.Array]
"""Some rows, as one array of text for each column. An empty cell is an empty string."""


@dataclass
class Sheet:
    stem: str
    origin: str
    """What messages call it."""
    headers: list[str]
    batches: Iterator[Batch]
    above: list[list[str]] = field(default_factory=list)
    """The rows before the header."""
    declared: dict[int, Type] = field(default_factory=dict)
    """Types that the file states. They give way to values that do not fit."""
    decimal: Literal["point", "unknown", "certain"] = "point"
    """What 1.234 is, unless other values say otherwise. `certain` is for formats that store numbers as numbers."""
    typed: bool = False
    """The format has its own missing value, so no text stands for one."""
    units: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    gaps: list[tuple[str, str]] = field(default_factory=list)
    """Each text that was read as missing, with its column."""


def clean(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).translate(_UNSEEN).split())


def find_header(head: Sequence[Sequence[str]], origin: str, options: Options) -> tuple[int, list[str]]:
    """How many rows come before the data, and the headers."""
    rows = {n: cells for n, row in enumerate(head) if any(cells := [clean(cell) for cell in row])}
    if not rows:
        raise BadArguments(f"{origin} is empty.")
    if options.header_row == 0:
        return 0, [""] * max(map(len, rows.values()))
    if options.header_row:
        if options.header_row - 1 not in rows:
            raise BadArguments(f"{origin} has nothing in row {options.header_row}, which --header-row names.")
        return options.header_row, rows[options.header_row - 1]
    plain = {n: row for n, row in rows.items() if not row[0].startswith("#")} or rows
    filled = {n: sum(map(bool, row)) for n, row in rows.items()}
    common = Counter(filled[n] for n in plain)
    width = max(size for size, times in common.items() if times > 1 or len(plain) < 4 or len(common) == len(plain))
    wide = [n for n in plain if filled[n] > width / 2 or (filled[n] == width - 1 and not rows[n][0])]
    at = wide[0]
    for later in wide[1:10]:
        below = [rows[n] for n in wide if n > later]
        apart = later - 1 not in rows or len(rows[at]) < len(rows[later]) - 1 or rows[at][0].endswith(":")
        if filled[later] > filled[at] and not any(map(_NUMBER.fullmatch, rows[later])):
            if apart or _heads_numbers(rows[later], below):
                at = later
            break
    below = [rows[n] for n in wide if n > at]
    if filled.get(at - 1, 0) >= filled[at] > 1 and _is_data(rows[at], below):
        at -= 1  # The header itself starts with #.
    elif _is_data(rows[at], below):
        raise BadArguments(
            f"Row {at + 1} of {origin} looks like data, not a header: {', '.join(rows[at][:5])[:100]}. "
            f"Give --header-row 0 if there is no header, or --header-row {at + 1} if this is it."
        )
    return at + 1, rows[at]


def _numeric_columns(rows: Sequence[Sequence[str]], width: int) -> list[int]:
    columns = ([row[i] for row in rows[:50] if i < len(row) and row[i]] for i in range(width))
    return [i for i, cells in enumerate(columns) if sum(bool(_NUMBER.fullmatch(c)) for c in cells) > len(cells) * 0.7]


def _heads_numbers(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    numeric = _numeric_columns(below, len(row))
    return bool(numeric) and all(len(row[i]) and row[i].upper() not in ("NA", "N/A") for i in numeric)


def _is_data(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Numbers above all the numbers, unless they rise as years or doses do."""
    cells = [row[i] for i in _numeric_columns(below, len(row)) if row[i]]
    if not cells or not all(map(_NUMBER.fullmatch, cells)):
        return False
    rising = all(c.isdecimal() for c in cells) and [int(c) for c in cells] == sorted({int(c) for c in cells})
    return not (rising and len(cells) > 1 and row[0].replace(" ", "").replace("_", "").isalpha())


def batched(rows: Iterable[Sequence[str]], width: int) -> Iterator[Batch]:
    pending: list[Sequence[str]] = []
    for row in rows:
        pending.append(row)
        if len(pending) * width >= _BATCH_CELLS:
            yield [pa.array(cells, pa.string()) for cells in zip(*pending, strict=True)]
            pending = []
    if pending:
        yield [pa.array(cells, pa.string()) for cells in zip(*pending, strict=True)]


def data_rows(sheet: Sheet, options: Options) -> Iterator[Batch]:
    """Trimmed cells, without empty rows, repeats of the header, and totals or remarks at the end."""
    held: Batch | None = None
    for batch in sheet.batches:
        batch = [_tidy(cells) for cells in batch]
        if not sheet.typed:
            batch, _ = _without(batch, [""] * len(batch))
            batch, repeats = _without(batch, sheet.headers) if len(batch) > 1 else (batch, 0)
            if repeats:
                sheet.notes.append("Rows that repeat the header were left out.")
            if held is None and len(batch[0]) > 1:
                batch = _without_units(sheet, batch)
        if held and len(batch[0]) < HEAD_ROWS:
            held = [pa.concat_arrays(pair) for pair in zip(held, batch, strict=True)]
        elif len(batch[0]):
            if held:
                yield held
            held = batch
    if held:
        yield held if sheet.typed else _without_footer(sheet, held, options)


def _tidy(cells: pa.Array) -> pa.Array:
    """Text that looks the same must be the same value: one form of each accent, and one kind of space."""
    text = cells.buffers()[2]
    if text and not text.to_pybytes().isascii():
        coded = cells.dictionary_encode()
        same = (unicodedata.normalize("NFC", cell).translate(_UNSEEN) for cell in coded.dictionary.to_pylist())
        cells = pa.array(same, pa.string()).take(coded.indices)
    return pc.utf8_trim_whitespace(cells)


def _without_units(sheet: Sheet, batch: Batch) -> Batch:
    """A row under the header that has nothing but dashes, and units above numbers."""
    said = {n: text for n, cells in enumerate(batch) if (text := cells[0].as_py()) not in ("", "-")}
    said = {n: text for n, text in said.items() if text.lower() not in ("unit", "units")}
    if not all(map(headers.as_unit, said.values())) or (not said and len(batch) == 1):
        return batch
    below = list(zip(*(cells.slice(1, 50).to_pylist() for cells in batch), strict=True))
    if not said.keys() <= set(_numeric_columns(below, len(batch))):
        return batch
    sheet.units = {n: headers.as_unit(text) for n, text in said.items()}
    sheet.notes.append("The row under the header was read as units.")
    return [cells.slice(1) for cells in batch]


def _without(batch: Batch, row: Sequence[str]) -> tuple[Batch, int]:
    same = None
    for cells, text in zip(batch, row, strict=True):
        here = pc.equal(cells, text)
        same = here if same is None else pc.and_(same, here)
        if not same.true_count:
            return batch, 0
    return [cells.filter(pc.invert(same)) for cells in batch], pc.sum(same).as_py()


def _without_footer(sheet: Sheet, batch: Batch, options: Options) -> Batch:
    end = len(batch[0])
    while end > 1 and len(batch) > 1:
        filled = [(i, text) for i, cells in enumerate(batch) if (text := cells[end - 1].as_py())]
        at, first = filled[0]
        above = batch[at].slice(0, end - 1)
        if first in options.keep or pc.equal(above, first).true_count:
            break
        total = _TOTAL.fullmatch(first) and not any(text.isalpha() for _, text in filled[1:])
        spaced = pc.match_substring(above, " ").true_count > len(above) / 2
        remark = (
            len(filled) == 1
            and at == 0
            and (first[0] in "#*" or ": " in first or (first.count(" ") > 2 and not spaced))
        )
        if not (total or remark):
            break
        sheet.notes.append(f"The closing row “{first[:80]}” was left out as not data. --keep with that text keeps it.")
        end -= 1
    return [cells.slice(0, end) for cells in batch]
