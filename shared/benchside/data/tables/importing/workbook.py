"""Reads every sheet of an Excel workbook, as the values that were last calculated."""

import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from benchside.data.tables.importing.gather import Found
from benchside.data.tables.importing.sheet import HEAD_ROWS, Sheet, batched, find_header
from benchside.data.tables.options import Options
from benchside.errors import BadArguments, Problem

_LAST_ROW = 2**20
_UNCALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')


def read(file: Found, options: Options) -> Iterator[Sheet]:
    """A lone sheet is named after the file, and each of several after itself."""
    with file.path.open("rb") as content:
        try:
            if _has_uncalculated(file.path):
                raise BadArguments(f"{file.name} has formulas without values. Open it in Excel and save it again.")
            with warnings.catch_warnings(action="ignore"):
                book = openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False)
        except Problem:
            raise
        except Exception as error:  # openpyxl has no exception of its own for a damaged file.
            raise _damaged(file, error) from None
        grids = []
        for page in book.worksheets:
            page.reset_dimensions()  # Some programs write a wrong size, which would cut the rows short.
            rows = _rows(page, file)
            if any(map(any, head := list(islice(rows, HEAD_ROWS)))):
                grids.append((page, head, rows))
            elif any(map(any, rows)):
                raise BadArguments(f"The sheet {page.title} of {file.name} starts with over {HEAD_ROWS} empty rows.")
        if not grids:
            raise BadArguments(f"{file.name} is empty.")
        for page, head, rows in grids:
            origin = file.name if len(grids) == 1 else f"{file.name} (sheet {page.title})"
            start, headers = find_header(head, origin, options)
            width = max(len(headers), *map(len, head[start:]), 0)
            batches = batched(_even(chain(head[start:], rows), width, start, origin), width)
            name = file.stem if len(grids) == 1 else page.title
            sheet = Sheet(name, origin, headers + [""] * (width - len(headers)), batches, head[: max(start - 1, 0)])
            sheet.decimal = "certain"
            if page.sheet_state != "visible":
                sheet.notes.append("This sheet is hidden in the workbook.")
            yield sheet


def _damaged(file: Found, error: Exception) -> BadArguments:
    return BadArguments(f"{file.name} is not a workbook that can be read: {str(error)[:200]}.")


def _has_uncalculated(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(name) as part:
                while chunk := part.read(1 << 22):
                    if b"<f" in chunk and _UNCALCULATED.search(chunk):
                        return True
    return False


def _rows(page: Any, file: Found) -> Iterator[list[str]]:
    try:
        for number, cells in enumerate(page.iter_rows(), 1):
            if number > _LAST_ROW:  # openpyxl makes up every row before the next one that is stored.
                raise ValueError(f"it has a row beyond Excel's last, {_LAST_ROW:,}")
            row = [_text(cell) for cell in cells]
            while row and not row[-1]:
                row.pop()
            yield row
    except Exception as error:
        raise _damaged(file, error) from None


def _even(rows: Iterable[list[str]], width: int, start: int, origin: str) -> Iterator[list[str]]:
    for number, row in enumerate(rows, start + 1):
        if len(row) > width:
            raise BadArguments(f"Row {number:,} of {origin} has “{row[-1][:60]}” in a column without a header.")
        yield row + [""] * (width - len(row))


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return str(unescape(value)).replace("\x00", "").encode(errors="replace").decode()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, int | float) and value == int(value) and abs(value) < 1e15:
        # An id that is shown as 007 is stored as 7, with the format 000.
        return str(int(value)).zfill(len(cell.number_format) if re.fullmatch("0+", cell.number_format or "") else 0)
    return str(value)
