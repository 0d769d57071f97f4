"""Streams a user's table as rows of text: CSV, TSV, gzip or Excel. It needs no Arrow, which workers lack. Public."""

import codecs
import csv
import gzip
import io
import re
import shutil
import tempfile
import warnings
import zlib
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from itertools import chain, islice
from typing import IO, Any, cast

from benchside.errors import BadArguments, Problem, TooLarge

__all__ = ["Opener", "Row", "Rows", "as_text", "cells", "is_number", "lines", "plain", "sheets", "table"]

MOST_BYTES = 1_000_000_000
"""Of a table, unpacked. It is converted while the user waits for the plan."""
LONGEST_LINE = 10_000_000
_HEAD = 60
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")

Row = list[str]
Rows = Generator[Row, None, None]
Opener = Callable[[], AbstractContextManager[IO[bytes]]]


def plain(name: str) -> str:
    """`Gene ID`, `gene_id` and `Geneid` all give `geneid`."""
    return re.sub(r"[\W_]+", "", name).casefold()


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _start(opener: Opener) -> bytes:
    with opener() as content:
        return content.read(4)


def sheets(opener: Opener, name: str) -> list[str]:
    """A workbook's visible sheets. A text file has one, with no name."""
    if _start(opener) != b"PK\x03\x04":
        return [""]
    with _workbook(opener, name) as book:
        return [page.title for page in book.worksheets if page.sheet_state == "visible"]


def cells(opener: Opener, name: str, sheet: str = "") -> Rows:
    """Every row that is not blank, trimmed."""
    for row in _excel(opener, name, sheet) if sheet else _delimited(lines(opener, name), name):
        if any(trimmed := list(map(str.strip, row))):
            yield trimmed


def lines(opener: Opener, name: str) -> Generator[str, None, None]:
    start, size = _start(opener), 0
    if start == b"\xd0\xcf\x11\xe0":
        raise BadArguments(f"{name} is in Excel's old format, or has a password. Save it as .xlsx or CSV.")
    try:
        with opener() as raw:
            data = io.BufferedReader(
                cast(io.RawIOBase, gzip.GzipFile(fileobj=raw) if start[:2] == b"\x1f\x8b" else raw)
            )
            wide = data.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            with io.TextIOWrapper(data, "utf-16" if wide else "utf-8-sig") as text:
                while line := text.readline(LONGEST_LINE):
                    if "\x00" in line:
                        raise UnicodeError
                    if (size := size + len(line)) > MOST_BYTES or len(line) == LONGEST_LINE:
                        raise TooLarge(f"{name} is over the limit of 1 GB, unpacked, or of 10 MB in a line.")
                    yield line.removesuffix("\x1a")
    except UnicodeError:
        raise BadArguments(f"{name} is not UTF-8 text. Save it as CSV or TSV in UTF-8, or as .xlsx.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise BadArguments(f"{name} is a damaged or incomplete gzip file.") from None


def _delimited(text: Iterator[str], name: str) -> Iterator[Row]:
    head = [line for line in islice(text, _HEAD) if not re.fullmatch(r'"?sep=.?"?\s*', line)]
    sample = [line for line in head if line.strip() and not line.startswith("#")]

    def parts(delimiter: str, share: float) -> bool:
        return sum(delimiter in line.strip(" ") for line in sample) > len(sample) * share

    # R's write.table parts cells with spaces.
    delimiter = next((each for each in "\t;,|" if parts(each, 0.5)), " " if parts(" ", 0.9) else "\t")
    reader = csv.reader(chain(head, text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any("\n" in cell for cell in row[-1:]) and row[-1].count(delimiter) > len(row):
                raise csv.Error("a quote is never closed")
            yield row
    except csv.Error as error:
        raise BadArguments(f"{name} cannot be read near line {reader.line_num:,}: {error}. Check its quotes.") from None


@contextmanager
def _workbook(opener: Opener, name: str) -> Iterator[Any]:
    import openpyxl

    with opener() as stored, tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stored, copy)
        try:
            with warnings.catch_warnings(action="ignore"):
                book = openpyxl.load_workbook(copy, read_only=True, data_only=True, keep_links=False)
            yield book
        except Problem:
            raise
        except Exception as error:  # openpyxl has no exception of its own for a damaged file.
            raise BadArguments(f"{name} is not a workbook that can be read: {str(error)[:200]}.") from None


def _excel(opener: Opener, name: str, sheet: str) -> Iterator[Row]:
    with _workbook(opener, name) as book:
        page = book[sheet]
        page.reset_dimensions()  # Some programs write a wrong size, which would cut the rows short.
        for values in page.iter_rows(values_only=True):
            yield [as_text(value) for value in values]


def as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _width(row: Row) -> int:
    return max(place for place, cell in enumerate(row) if cell) + 1


def table(rows: Iterable[Row], name: str) -> Rows:
    """The header, then rows of its width. Titles and comments above it, and empty columns, are left out."""
    stream = iter(rows)
    head = list(islice(stream, _HEAD))
    if not head:
        raise BadArguments(f"{name} is empty.")
    margin = min(next(place for place, cell in enumerate(row) if cell) for row in head)
    filled = [sum(map(bool, row)) for row in head]
    usual = max(Counter(filled).items(), key=lambda item: (item[0] > 1, item[1], item[0]))[0]

    def heads(at: int) -> bool:
        if head[at][0].startswith("#"):
            return filled[at] >= usual > 1
        lacks_corner = filled[at] == usual - 1 and not head[at][margin]
        return filled[at] > usual / 2 or lacks_corner

    start = next((at for at in range(len(head)) if heads(at)), 0)
    if not any(head[start][margin:]):
        raise BadArguments(f"{name} has no header.")
    named = head[start][margin : _width(head[start])]
    header = [named[0].lstrip("# "), *named[1:]]
    body = [row[margin:] for row in head[start + 1 :]]
    # R writes no name above its row names.
    if body and header[0] and sum(_width(row) == len(header) + 1 for row in body) > len(body) / 2:
        header.insert(0, "")
    yield header
    width = len(header)
    for row in chain(body, (row[margin:] for row in stream) if margin else stream):
        if len(row) != width:
            if any(row[width:]):
                raise BadArguments(
                    f"In {name}, the row that starts with “{row[0][:60]}” has more cells than the header's {width}."
                )
            row = row[:width] + [""] * (width - len(row))
        if row[: len(named)] != named and not (row[0].startswith("#") and not any(row[1:])):
            yield row
