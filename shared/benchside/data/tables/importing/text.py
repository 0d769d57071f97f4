"""Reads delimited text. Arrow reads regular files; at the first irregular row, a strict reader takes over."""

import codecs
import csv
import io
import re
import uuid
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from benchside.data.tables.importing.gather import Found
from benchside.data.tables.importing.sheet import HEAD_ROWS, Batch, Sheet, batched, find_header
from benchside.data.tables.options import Options
from benchside.errors import BadArguments, TooLarge

LONGEST_CELL = 10_000_000
LONGEST_LINE = 2 * LONGEST_CELL
_CHUNK = 1 << 21
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))


def read(file: Found, scratch: Path, options: Options) -> Sheet:
    notes: list[str] = []
    path = as_utf8(file, scratch, options, notes)
    with path.open(encoding="utf-8-sig", newline="") as content:
        lines = list(islice(_within(content, 4 * _CHUNK), HEAD_ROWS))
    delimiter = _delimiter(lines, file.name, options)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")
    head, ends = [], [0]
    for row in reader:
        head.append([] if re.fullmatch(r"sep=.?", "".join(row)) else row)
        ends.append(reader.line_num)
    start, headers = find_header(head, file.name, options)
    body = [row for row in head[start:] if any(row)]
    if body and all(len(row) == len(headers) + 1 for row in body):
        # R writes no header above its row names. Other programs end each row with a delimiter.
        if all(row[-1] == "" for row in body):
            headers = [*headers, ""]
        elif len({row[0] for row in body}) == len(body) and (delimiter != "," or lines[ends[start]].startswith('"')):
            headers = ["", *headers]
            notes.append("The header is one cell short, so the first column was read as row names.")
    above = head[: max(start - 1, 0)]
    sheet = Sheet(file.stem, file.name, headers, iter(()), above, notes=notes)
    sheet.decimal = "unknown" if delimiter == ";" else "point"
    # cBioPortal's files often drop the empty cells at the end of a row.
    pad = options.pad or (delimiter == "\t" and bool(re.fullmatch(r"data_.*\.txt", file.name)))
    sheet.batches = _Body(path, sheet, delimiter, lines[: ends[start]], pad).batches()
    return sheet


def _within(content: io.TextIOBase, size: int) -> Iterator[str]:
    while size > 0 and (line := content.readline(LONGEST_CELL)):
        size -= len(line)
        yield line


def as_utf8(file: Found, scratch: Path, options: Options, notes: list[str]) -> Path:
    """The file itself, or a copy in UTF-8."""
    with file.path.open("rb") as content:
        start = content.read(4096)
    encoding = next((name for mark, name in _MARKS.items() if start.startswith(mark)), options.encoding)
    if start.startswith(codecs.BOM_UTF8) or encoding in (None, "utf-8"):
        try:
            for _ in _decoded(file, "utf-8"):
                pass
            return file.path
        except UnicodeDecodeError as error:
            before, near = error.object[: error.start], error.object[max(error.start - 20, 0) : error.end + 20]
            # Western text has an accent here and there. Runs of other bytes are another script, or mixed encodings.
            if encoding or not (before.isascii() and start[:3].isascii()) or re.search(rb"[\x80-\xff]{4}", near):
                raise _undecodable(file, "UTF-8", error) from None
            word = re.search(r"\w*[^\x00-\x7f]\w*", near.decode("cp1252", "replace"))
            notes.append(f"Read as Windows-1252, with “{word and word[0]}” in it. If that is wrong, give --encoding.")
            encoding = "cp1252"
    copy = scratch / uuid.uuid4().hex
    try:
        with copy.open("w", encoding="utf-8", newline="") as target:
            target.writelines(_decoded(file, str(encoding)))
    except UnicodeError as error:
        raise _undecodable(file, str(encoding), error) from None
    return copy


def _undecodable(file: Found, encoding: str, error: UnicodeError) -> BadArguments:
    near = ""
    if isinstance(error, UnicodeDecodeError):
        near = f" near {ascii(error.object[max(error.start - 20, 0) : error.end + 10])[1:]}"
    return BadArguments(f"{file.name} is not {encoding} text{near}. Save it as UTF-8, or give --encoding.")


def _decoded(file: Found, encoding: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)()
    with file.path.open("rb") as content:
        while chunk := content.read(_CHUNK):
            if "\x00" in (text := decoder.decode(chunk)):
                raise BadArguments(
                    f"{file.name} has NUL bytes, so it is not a text table. If it is UTF-16, give --encoding utf-16-le."
                )
            yield text
    yield decoder.decode(b"", final=True)


def _delimiter(lines: list[str], name: str, options: Options) -> str:
    if options.delimiter:
        return "\t" if options.delimiter == "tab" else options.delimiter
    if lines and (stated := re.fullmatch(r'"?sep=([\t -~])"?\s*', lines[0])):
        return stated[1]
    sample = [line for line in lines if line.strip() and not line.startswith("#")]

    def fit(delimiter: str) -> float:
        """The share of rows that have the usual number of cells, less if the first such row comes late."""
        rows = list(csv.reader(sample, delimiter=delimiter, skipinitialspace=delimiter != "\t"))
        sizes = [len(row) for row in rows]
        if not (split := [size for size in sizes if size > 1]):
            return 0
        usual, times = Counter(split).most_common(1)[0]
        first = next(n for n, size in enumerate(sizes) if size > 1)
        # In a single column of 1,5 and 2,5 the header has no comma.
        if first and delimiter != "\t" and all(re.fullmatch(r"[-\d.]+", cell) for cell in rows[first]):
            return 0
        return (len(split) + times) / len(sizes) / 2 + min(usual, 10) / 1000 if len(split) >= len(sizes) * 0.3 else 0

    best = max("\t;,|", key=lambda each: fit(each) and fit(each) + {"\t": 0.05, ";": 0.02}.get(each, 0))
    if fit(best):
        return best
    if len(sample) > 2 and all(re.search(r"\s[-\d.]+(\s|$)", line.strip()) for line in sample[1:]):
        raise BadArguments(
            f"{name} has no commas, semicolons or tabs. If spaces part its columns, give --delimiter ' '; "
            "if it has one column, --delimiter tab."
        )
    return "\t"


class _Body:
    def __init__(self, path: Path, sheet: Sheet, delimiter: str, before: list[str], pad: bool) -> None:
        self._path, self._sheet, self._delimiter, self._pad = path, sheet, delimiter, pad
        with path.open("rb") as content:
            mark = 3 if content.read(3) == codecs.BOM_UTF8 else 0
        self._offset, self._line = mark + len("".join(before).encode()), len(before)
        self._width = len(sheet.headers)

    def batches(self) -> Iterator[Batch]:
        with self._path.open("rb") as content:
            content.seek(self._offset)
            while chunk := content.read(max(_CHUNK, self._width * 2000)) + content.readline(LONGEST_CELL):
                whole = chunk.endswith(b"\n") or not content.peek(1)
                if (batch := self._regular(chunk) if whole else None) is None:
                    content.seek(-len(chunk), io.SEEK_CUR)
                    rest = io.TextIOWrapper(content, "utf-8", newline="")
                    yield from batched(self._strictly(rest), self._width)
                    return
                self._line += chunk.count(b"\n")
                yield batch

    def _regular(self, chunk: bytes) -> Batch | None:
        """None unless each line is one whole row. Arrow would pass over a quote that is misplaced or never closed."""
        if b'"' in chunk:
            mark = f"\\x{ord(self._delimiter):02x}"
            cell = rf'(?:"(?:[^"\r\n]|"")*"|[^"{mark}\r\n]*)'
            whole = rf"\A(?:{cell}[{mark}\r\n])*{cell}\z"
            if not pa.compute.match_substring_regex(pa.array([chunk]), whole)[0].as_py():
                return None
        names = [str(n) for n in range(self._width)]
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(chunk),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(chunk) + 1),
                pyarrow.csv.ParseOptions(delimiter=self._delimiter),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        return [cells.combine_chunks() for cells in table.columns] if self._delimiter != " " else None

    def _lines(self, content: io.TextIOBase) -> Iterator[str]:
        for number, line in enumerate(iter(lambda: content.readline(LONGEST_LINE + 1), ""), self._line + 1):
            if len(line) > LONGEST_LINE:
                raise TooLarge(f"Line {number:,} of {self._sheet.origin} has over {LONGEST_LINE:,} characters.")
            yield line

    def _strictly(self, content: io.TextIOBase) -> Iterator[list[str]]:
        lines = self._lines(content)
        reader = csv.reader(lines, delimiter=self._delimiter, strict=True, skipinitialspace=self._delimiter != "\t")
        width, line, padded = self._width, self._line + 1, False
        remarks: list[tuple[int, str]] = []
        try:
            for row in reader:
                filled = [n for n, cell in enumerate(row) if cell.strip()]
                if len(row) < width and filled == [0] and row[0].startswith("#"):
                    self._sheet.notes.append("Lines of comment, which start with #, were left out.")
                elif len(row) == 1 < width and " " in row[0].strip() and not self._pad and len(remarks) < 20:
                    remarks.append((line, row[0]))
                elif filled and row != ["\x1a"]:
                    if remarks:
                        raise self._ragged(remarks[0][0], 1)
                    if filled[-1] >= width or (any(self._sheet.headers[len(row) :]) and not self._pad):
                        raise self._ragged(line, len(row))
                    if len(row) < width and not padded and any(self._sheet.headers[len(row) :]):
                        padded = True
                        self._sheet.notes.append(f"Short rows, from line {line:,} on, lack their last values.")
                    yield row[:width] + [""] * (width - len(row))
                line = self._line + reader.line_num + 1
        except csv.Error as error:
            raise BadArguments(
                f"The row at line {line:,} of {self._sheet.origin} has a quote that is not closed, or text after one "
                f'({error}). Put the whole cell in quotes, and write a quote inside it as "".'
            ) from None
        self._sheet.notes += [f"The closing line “{text[:80]}” was left out as not data." for _, text in remarks]

    def _ragged(self, line: int, size: int) -> BadArguments:
        fix = "If it only lacks its last cells, give --pad." if size < self._width else "Quote cells that hold one."
        shown = "tab" if self._delimiter == "\t" else f"“{self._delimiter}”"
        return BadArguments(
            f"Line {line:,} of {self._sheet.origin} has {size} {'cell' if size == 1 else 'cells'} where the header has "
            f"{self._width}, with {shown} as the delimiter. {fix}"
        )
