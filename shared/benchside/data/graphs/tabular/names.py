"""The names that labels and relationship types get in the graph, and the table that explains the types."""

import re
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from benchside.data.graphs.tabular.report import Report
from benchside.data.graphs.tabular.sheet import Sheet, plain
from benchside.errors import Problem

LONGEST = 100
_ROLES = {
    "pattern": ("metaedge", "pattern", "name"),
    "code": ("abbreviation", "abbrev", "code", "rel_type", "type", "id"),
    "description": ("description", "definition"),
}
_PATTERN = re.compile(r"(.+?) ([-><]) (.+?) \2 (.+)")


@lru_cache(maxsize=4096)
def type_name(given: str) -> str:
    """`biolink:Gene` gives `Gene`. The graph server names files after types, so most punctuation becomes `_`."""
    local = (
        re.split("[/#]", given.rstrip("/"))[-1] if "://" in given else re.sub(r"^[A-Za-z]\w*:(?=[A-Za-z])", "", given)
    )
    return re.sub(r"[^\w -]+", "_", " ".join(unicodedata.normalize("NFKC", local).split())).strip("_ ")


class Spellings:
    """Names that differ only in case are one name, spelt as it first was."""

    def __init__(self, report: Report) -> None:
        self._first: dict[str, str] = {}
        self._report = report

    def of(self, name: str) -> str:
        first = self._first.setdefault(name.casefold(), name)
        if first != name:
            self._report.note(f"{name} was read as {first}.")
        return first


class Relation(NamedTuple):
    source: str
    verb: str
    target: str
    mutual: bool
    code: str
    description: str
    type: str


def read_types(path: Path, report: Report) -> dict[str, Relation]:
    """By code and by pattern. In `A - verb - A` the order of the ends means nothing; in `A > verb > A` it does."""
    sheet = Sheet(path, _ROLES, ["pattern"])
    relations: dict[str, Relation] = {}
    for line, row in sheet.rows(report):
        pattern, code = " ".join(sheet.cell(row, "pattern").split()), sheet.cell(row, "code")
        if max(len(pattern), len(code)) > 4 * LONGEST:
            raise Problem(f"{path}, line {line}: a pattern or code may have {4 * LONGEST} characters.")
        parts = _PATTERN.fullmatch(pattern)
        if not parts or not plain(parts[3]):
            raise Problem(f"{path}, line {line}: {pattern!r} is not like 'Drug - treats - Disease' or 'A > verb > B'.")
        source, arrow, verb, target = parts.groups()
        if arrow == "<":
            source, target = target, source
        mutual = arrow == "-" and source == target
        ends = type_name(source), type_name(target)
        relation = Relation(ends[0], verb, ends[1], mutual, code, sheet.cell(row, "description"), plain(verb).upper())
        for key in filter(None, (code, pattern)):
            if relations.setdefault(key, relation) != relation:
                raise Problem(f"{path}, line {line}: {key} is defined twice.")
    return relations
