"""One delimited file: finds its header, says what each column is for, and streams its rows."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from benchside.data.graphs.tabular.report import Report
from benchside.errors import Problem

LONGEST_CELL = 1_000_000
LONGEST_LINE = 4_000_000
MOST_COLUMNS = 2000
_LONGEST_NAME = 500
_HEADER_WITHIN = 100
_CELL_LINES = 50
_TICK = 5000
# neo4j-admin's headers: `name:type[]`, `name:ID(group)`, `:LABEL`.
_TYPED = re.compile(
    r"(?P<name>.*?):(?P<type>id|start_id|end_id|label|type|ignore|int|long|short|byte|float|double|boolean|string|char"
    r"|date|(?:local)?(?:date)?time|duration|point)(?P<list>\[\])?(?:\((?P<group>.*)\))?(?:\{.*\})?",
    re.IGNORECASE,
)


def plain(name: str) -> str:
    """`Source ID`, `sourceId` and `source-id` all give `source_id`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).strip("_").lower()


@dataclass(frozen=True)
class Column:
    place: int
    name: str
    declared: str = ""
    is_list: bool = False
    group: str = ""

    @classmethod
    def of(cls, place: int, header: str) -> "Column":
        header = header.strip().lstrip("#").strip()
        if len(header) <= _LONGEST_NAME and (typed := _TYPED.fullmatch(header)):
            return cls(place, typed["name"], typed["type"].lower(), bool(typed["list"]), typed["group"] or "")
        return cls(place, header)


class Sheet:
    """`roles` gives the headers that each role may have, best first. One like `:id` stands for a declared type."""

    def __init__(self, path: Path, roles: Mapping[str, Sequence[str]], required: Sequence[str]) -> None:
        self.path = path
        self.stem = path.name.partition(".")[0]
        with self._open() as file:
            top = [text[:LONGEST_CELL] for text in islice(file, _HEADER_WITHIN)]
        found = [
            (line, delimiter, columns, _assign(columns, roles))
            for line, text in enumerate(top, 1)
            for delimiter in "\t,;| "
            if (columns := _columns(text, delimiter)) and (delimiter != " " or line == 1)
        ]
        fitting = [each for each in found if set(required) <= each[3].keys()]
        if not fitting:
            if not any(text.strip() for text in top):
                raise Problem(f"{path} is empty.")
            *_, columns, known = max(found, key=lambda each: len(each[3]), default=(0, "", [], {}))
            role = next(role for role in required if role not in known)
            names = ", ".join(name.upper() if name[0] == ":" else name for name in roles[role][:6])
            seen = ", ".join(column.name for column in columns)[:200]
            raise Problem(f"{path} needs a header with a column for the {role}, such as {names}. It has: {seen!r}.")
        self._line, self.delimiter, self.columns, self.roles = max(fitting, key=lambda each: len(each[3]))
        if len(self.columns) > MOST_COLUMNS:
            raise Problem(f"{path} has more than {MOST_COLUMNS:,} columns.")
        used = Counter(column.name for column in self.columns if column.name and column.declared != "ignore")
        if long := [name for name in used if len(name) > _LONGEST_NAME]:
            raise Problem(f"{path} has a column whose name is over {_LONGEST_NAME} characters: {long[0][:60]}…")
        if twice := [name for name, times in used.items() if times > 1]:
            raise Problem(f"{path} has two columns named {twice[0]}. Rename one of them.")
        self.others = [c for c in self.columns if c not in self.roles.values() and c.name and c.declared != "ignore"]

    def cell(self, row: list[str], role: str) -> str:
        column = self.roles.get(role)
        return row[column.place] if column else ""

    def rows(self, report: Report) -> Iterator[tuple[int, list[str]]]:
        """Each row's first line, and its trimmed cells. Blank lines, comments and repeated headers are skipped."""
        width, count = len(self.columns), 0
        with self._open() as file:
            header = _split(next(islice(file, self._line - 1, None)), self.delimiter)
            header = [cell.strip() for cell in header]
            for line, cells in self._records(file):
                row = [cell.strip() for cell in cells]
                if not any(row) or row == header or (row[0].startswith("#") and not any(row[1:])):
                    continue
                count += 1
                if not count % _TICK:
                    report.advance(_TICK)
                if any(row[width:]):
                    report.reject(self.path, line, "it has more cells than the header", self.delimiter.join(row))
                else:
                    yield line, row + [""] * (width - len(row))
        report.rows[self.path] += count
        if not count:
            report.note(f"{self.path} has a header and no rows.")

    def _records(self, file: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
        if self.delimiter == "\t":
            yield from _tabbed(enumerate(file, self._line + 1), len(self.columns))
            return
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
        reader = csv.reader(file, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        line = self._line + 1
        try:
            for cells in reader:
                yield line, cells
                line = self._line + reader.line_num + 1
        except csv.Error as error:
            raise Problem(f"{self.path}, line {line}: {error}. Check the quotes in that row.") from None

    def _lines(self, file: TextIO) -> Iterator[str]:
        for line, text in enumerate(iter(lambda: file.readline(LONGEST_LINE + 1), ""), 1):
            if len(text) > LONGEST_LINE:
                raise Problem(f"{self.path}, line {line} has more than {LONGEST_LINE:,} characters.")
            if "\0" in text:
                raise Problem(f"{self.path}, line {line} has a NUL character. Save it as CSV or TSV in UTF-8.")
            yield text

    @contextmanager
    def _open(self) -> Iterator[Iterator[str]]:
        try:
            with self.path.open("rb") as raw:
                data = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
                wide = data.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
                with io.TextIOWrapper(data, "utf-16" if wide else "utf-8-sig") as text:
                    yield self._lines(text)
        except UnicodeError:
            raise Problem(f"{self.path} is not UTF-8 text. Save it as CSV or TSV in UTF-8.") from None
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise Problem(f"{self.path} is a damaged or incomplete gzip file.") from None
        except OSError as error:
            raise Problem(f"Cannot read {self.path}: {error.strerror}.") from None


def _tabbed(lines: Iterator[tuple[int, str]], width: int) -> Iterator[tuple[int, list[str]]]:
    """Most TSV is written without quoting, so a quote joins lines only if they make exactly one row."""
    ahead: deque[tuple[int, str]] = deque()
    while current := ahead.popleft() if ahead else next(lines, None):
        line, text = current
        if text.count('"') % 2 and (text.startswith('"') or '\t"' in text):
            ahead.extend(islice(lines, _CELL_LINES - len(ahead)))
            joined = text
            for taken, (_, more) in enumerate(list(ahead), 1):
                joined += more
                if not joined.count('"') % 2:
                    if joined.count("\t") == width - 1:
                        text = joined
                        ahead = deque(islice(ahead, taken, None))
                    break
        yield line, _split(text, "\t")


def _split(text: str, delimiter: str) -> list[str]:
    if '"' in text:
        try:
            return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            pass
    return text.split(delimiter)


def _columns(text: str, delimiter: str) -> list[Column]:
    cells = _split(text, delimiter)[: MOST_COLUMNS + 1] if text.strip() else []
    return [Column.of(*each) for each in enumerate(cells)]


def _assign(columns: list[Column], roles: Mapping[str, Sequence[str]]) -> dict[str, Column]:
    headers = {plain(column.name): column for column in reversed(columns) if column.declared != "ignore"}
    headers |= {f":{column.declared}": column for column in columns}
    assigned: dict[str, Column] = {}
    for role, names in roles.items():
        free = (headers[name] for name in names if name in headers and headers[name] not in assigned.values())
        if column := next(free, None):
            assigned[role] = column
    return assigned
