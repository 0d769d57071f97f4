"""What a column holds, found from every cell in bounded memory: the shapes of its values, and the values if few."""

from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from benchside.data.tables.importing import dates

_EXCEL_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
_BRACKETED = ("Not Available", "Not Applicable", "Not Evaluated", "Unknown", "Pending", "Discrepancy", "Completed")
NEVER_VALUES = {"NA", "N/A", "n/a", "n.a.", "N.A.", "<NA>", "NaN", "nan", "NULL", "null", r"\N", *_EXCEL_ERRORS} | {
    f"[{spell(text)}]" for text in _BRACKETED for spell in (str, str.lower, str.upper)
}
"""Missing in any column."""
NEVER_NUMBERS = (
    NEVER_VALUES
    | {"NaT", "Not Available", "not available"}
    | {
        spell(text)
        for text in ("-", "--", "–", "—", ".", "?", "na", "nan", "nat", "none", "null", "missing", "unknown", "n/a")
        for spell in (str, str.title, str.upper)
    }
)
"""Missing among numbers and dates, but values among other text."""

_SIGN = r"[-+−]?"
_POWER = r"[eE](?:[-+]?0?\d?\d|[-+]?[12]\d\d|-3[01]\d)"
_LEAD = r"[1-9]\d{0,2}"
_GROUPS = rf"{_LEAD}(?:[ '’\x{{a0}}\x{{202f}}\x{{2009}}]\d{{3}})+"


def _decimal(mark: str, other: str) -> str:
    """Numbers whose decimal mark can only be `mark`."""
    clear = rf"(?:0?|[1-9]\d{{3,}}){mark}\d+|{_LEAD}{mark}(?:\d\d?|\d{{4,}})|(?:0|[1-9]\d*)?{mark}\d+{_POWER}"
    return rf"{_SIGN}(?:{clear}|(?:{_GROUPS}|{_LEAD}(?:{other}\d{{3}})+){mark}\d+|{_LEAD}(?:{other}\d{{3}}){{2,}})"


SHAPES = {
    "integer": r"[-−]?(?:0|[1-9]\d{0,14})|\+(?:0|[1-9]\d{0,5})",
    "point": _decimal(r"\.", ","),
    "point or thousands": rf"{_SIGN}{_LEAD}\.\d{{3}}",
    "comma": _decimal(",", r"\."),
    "comma or thousands": rf"{_SIGN}{_LEAD},\d{{3}}",
    "grouped": rf"{_SIGN}{_GROUPS}",
    "power": rf"{_SIGN}[1-9]\d*[eE](?:[-+]0?\d?\d|[-+][12]\d\d|-3[01]\d)",
    "power or id": r"\d+[eE]\d\d?",
    "zeros": r"-?0\d+(?:\.\d+)?",
    "long": r"-?[1-9]\d{15,17}",
    "longer": r"-?[1-9]\d{18,300}",
    "boolean": r"(?i:true|false)",
    "date": dates.PATTERN,
}
"""No value has two of these."""
_UNUSUAL = r"[^-0-9.eE]"
_MOST_DATES = 200_000


@dataclass
class Survey:
    most: int
    """How many different values to count."""
    markers: pa.Array
    values: Counter[str] | None = field(default_factory=Counter)
    """None once there are too many."""
    gaps: Counter[str] = field(default_factory=Counter)
    """Cells that are empty or may mean that a value is missing."""
    shapes: Counter[str] = field(default_factory=Counter)
    """Also `percent`, beside a number's own shape, and `text` for the rest."""
    examples: dict[str, str] = field(default_factory=dict)
    dates: set[str] = field(default_factory=set)
    plain: bool = True
    """Its numbers are all written as Postgres reads them."""
    rows: int = 0

    def add(self, cells: pa.Array) -> None:
        self.rows += len(cells)
        counts = None
        if self.values is not None:
            cells, counts = pc.value_counts(cells).flatten()
            if len(cells) <= self.most:
                self.values.update(dict(zip(cells.to_pylist(), counts.to_pylist(), strict=True)))
            if max(len(cells), len(self.values)) > self.most:
                self.values = None
        gap = pc.is_in(cells, self.markers)
        if gap.true_count:
            found = (cells.filter(gap), counts.filter(gap)) if counts else pc.value_counts(cells.filter(gap)).flatten()
            self.gaps.update(dict(zip(found[0].to_pylist(), found[1].to_pylist(), strict=True)))
            cells, counts = _rest(cells, counts, gap)
        if self.shapes["text"] * 2 > self.shapes.total() > 1000:
            self._count("text", cells, counts)
        elif len(cells):
            self._classify(cells, counts)

    def _classify(self, cells: pa.Array, counts: pa.Array | None) -> None:
        if (percent := pc.ends_with(cells, "%")).true_count:
            self._count("percent", cells.filter(percent), counts and counts.filter(percent))
            cells, self.plain = pc.replace_substring_regex(cells, r"(\d)[ \x{a0}]?%$", r"\1"), False
        if self.plain and not (self.shapes["text"] or self.dates):
            joined = pa.ListArray.from_arrays([0, len(cells)], cells)
            self.plain = not pc.match_substring_regex(pc.binary_join(joined, ""), _UNUSUAL)[0].as_py()
        for shape in sorted(SHAPES, key=lambda shape: -self.shapes[shape]):
            fits = pc.match_substring_regex(cells, f"^(?:{SHAPES[shape]})$")
            if fits.true_count:
                found = cells if fits.true_count == len(cells) else cells.filter(fits)
                self._count(shape, found, counts and counts.filter(fits))
                if shape == "date" and len(self.dates) < _MOST_DATES:
                    self.dates.update(pc.unique(found).to_pylist())
                if found is cells:
                    return
                cells, counts = _rest(cells, counts, fits)
        self._count("text", cells, counts)

    def _count(self, shape: str, cells: pa.Array, counts: pa.Array | None) -> None:
        if len(cells):
            self.shapes[shape] += len(cells) if counts is None else pc.sum(counts).as_py()
            self.examples.setdefault(shape, cells[0].as_py()[:60])


def _rest(cells: pa.Array, counts: pa.Array | None, taken: pa.Array) -> tuple[pa.Array, pa.Array | None]:
    left = pc.invert(taken)
    return cells.filter(left), None if counts is None else counts.filter(left)
