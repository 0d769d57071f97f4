"""Decides each column's type from its survey, and rewrites its cells as Postgres reads them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from benchside.data.tables.importing import dates, headers
from benchside.data.tables.importing.sheet import Sheet
from benchside.data.tables.importing.survey import NEVER_VALUES, Survey
from benchside.data.tables.layout import plain
from benchside.data.tables.options import Options, Type
from benchside.errors import BadArguments

_NUMBERS = {"integer", "point", "point or thousands", "comma", "comma or thousands", "grouped", "power"}
_IDS = {"zeros", "long", "longer", "power or id"}


@dataclass
class Form:
    type: Type
    missing: set[str]
    comma: bool = False
    plain: bool = True
    percent: bool = False
    order: dates.Order = "dmy"
    _days: dict[str, str | None] = field(default_factory=dict)

    def convert(self, cells: pa.Array) -> pa.Array:
        if self.missing:
            gaps = pc.is_in(cells, pa.array(self.missing, pa.string()))
            cells = pc.if_else(gaps, None, cells) if gaps.true_count else cells
        if self.plain:
            return cells
        if self.type == "date":
            coded = cells.dictionary_encode()
            return pa.array(map(self._day, coded.dictionary.to_pylist()), pa.string()).take(coded.indices)
        noise = r"^\+|[ '’%\x{a0}\x{202f}\x{2009}" + ("." if self.comma else ",") + "]"
        cells = pc.replace_substring(pc.replace_substring_regex(cells, noise, ""), "−", "-")
        return pc.replace_substring(cells, ",", ".") if self.comma else cells

    def _day(self, text: str) -> str | None:
        if text not in self._days:
            day = dates.parse(text, self.order)
            self._days[text] = day.isoformat() if day else text
        return self._days[text]


class Forms:
    """One file is written one way, so a column that leaves something open follows the others."""

    def __init__(self, sheet: Sheet, surveys: list[Survey], options: Options, required: Mapping[int, Type]) -> None:
        self._sheet, self._surveys, self._options, self._required = sheet, surveys, options, dict(required)
        wishes: list[tuple[list[str], Type]] = [(options.text, "text"), (options.numbers, "number")]
        for names, kind in wishes:
            wanted = {spelling for name in names for spelling in (plain(name), headers.sql_name(name, "_", ()))}
            for n, header in enumerate(sheet.headers):
                if {plain(header), headers.sql_name(header, "-", ())} & wanted:
                    self._required.setdefault(n, kind)
        self._marks = {
            mark
            for header, survey in zip(sheet.headers, surveys, strict=True)
            if _shapes(survey) <= _NUMBERS and not headers.is_code(header)
            for mark in _shapes(survey) & {"point", "comma"}
        }
        self._orders = [_orders(survey) if _shapes(survey) == {"date"} else [] for survey in surveys]

    def of(self, n: int) -> Form:
        survey, header = self._surveys[n], self._sheet.headers[n] or f"column {n + 1}"
        stated = self._required.get(n) or self._sheet.declared.get(n)
        shapes, form = _shapes(survey), None
        if not shapes:
            form = Form(stated or "text", set(survey.gaps)) if stated not in (None, "text") else None
        elif stated == "text":
            form = None
        elif shapes == {"boolean"}:
            form = Form("boolean", set(survey.gaps))
        elif shapes == {"date"} and headers.entity(header) != "Gene":
            form = self._date(n, header)
        elif shapes <= _NUMBERS | _IDS:
            form = self._number(survey, header, stated)
        elif n not in self._required:
            self._explain_text(survey, header)
        if form and survey.gaps.keys() & set(self._options.keep):
            form = None
        form = form or self._text(survey, header)
        needed = self._required.get(n, form.type)
        if needed != form.type and {needed, form.type} != {"integer", "number"}:
            fitting = _NUMBERS if needed in ("integer", "number") else {needed}
            odd = survey.examples[min(shapes - fitting or shapes)] if shapes else ""
            raise BadArguments(
                f"The column {header} of {self._sheet.origin} must hold {needed}s, but has “{odd}”. Correct it, or "
                "name it with --missing."
            )
        self._sheet.gaps += [(spelt, header) for spelt in sorted(form.missing - {""})]
        return form

    def _text(self, survey: Survey, header: str) -> Form:
        markers = {""} if self._sheet.typed else {"", *NEVER_VALUES}
        codes = survey.values and len(survey.values) == survey.rows > 3 and {len(v) for v in survey.values} == {2}
        if "NA" in survey.gaps and _shapes(survey) and (headers.may_hold_na(header) or codes):
            if "NA" in markers and "NA" not in self._options.missing + self._options.keep:
                self._sheet.notes.append(f"“NA” in {header} was kept as a value. If it is not one, give --missing NA.")
            markers.discard("NA")
        return Form("text", (markers - set(self._options.keep) | set(self._options.missing)) & survey.gaps.keys())

    def _explain_text(self, survey: Survey, header: str) -> None:
        shapes = _shapes(survey)
        measured = re.fullmatch(r"[-+]?[\d.,]+ ?(\D+)|([$€£]) ?[\d.,]+", survey.examples.get("text", ""))
        if shapes == {"text"} and measured and (measured[2] or headers.as_unit(measured[1])):
            self._sheet.notes.append(
                f"{header} is text, because values such as “{measured[0]}” hold a unit. To have numbers, move the "
                "unit to the header."
            )
        for kind, fitting in (("numbers", _NUMBERS), ("dates", {"date"})):
            odd = sum(survey.shapes[shape] for shape in shapes - fitting)
            if 0 < odd <= sum(survey.shapes[shape] for shape in fitting) and not headers.is_code(header):
                example = survey.examples["text" if "text" in shapes else min(shapes - fitting)]
                self._sheet.notes.append(
                    f"{header} is text, because among its {kind} it has {odd:,} other "
                    f"{'value' if odd == 1 else 'values'}, such as “{example}”. --missing makes such a value missing."
                )

    def _number(self, survey: Survey, header: str, stated: Type | None) -> Form | None:
        shapes = _shapes(survey)
        fractions = shapes & {"point", "comma", "power", "point or thousands", "comma or thousands"}
        if stated is None:
            if headers.is_code(header) and shapes != {"integer"}:
                if "e+" in survey.examples.get("point", "").lower():
                    example = survey.examples["point"]
                    self._sheet.notes.append(f"{header} has “{example}”: a spreadsheet may have rounded these ids.")
                return None
            if ids := shapes & ({"zeros"} if fractions else _IDS):
                self._sheet.notes.append(
                    f"{header} is text, to keep values such as “{survey.examples[min(ids)]}” as they are written. "
                    "If they are amounts, name the column with --numbers."
                )
                return None
        percent = survey.shapes["percent"]
        if {"point", "comma"} <= shapes or 0 < percent < sum(survey.shapes[shape] for shape in shapes):
            mixed = "percentages with plain numbers" if percent else "decimal points with decimal commas"
            self._sheet.notes.append(f"{header} is text, because it mixes {mixed}.")
            return None
        comma = self._has_decimal_comma(survey, header)
        thousands = "point or thousands" if comma else "comma or thousands"
        whole = shapes <= {"integer", "grouped", "zeros", "long", thousands} and "." not in survey.examples.get(
            "zeros", ""
        )
        if "longer" in shapes and not fractions:
            if not (self._sheet.typed and stated == "integer"):
                return None  # A float would round them.
            whole = True
        kind: Type = "integer" if whole and not (stated == "number" and self._sheet.typed) else "number"
        return Form(kind, set(survey.gaps), comma, survey.plain and not comma, bool(percent))

    def _has_decimal_comma(self, survey: Survey, header: str) -> bool:
        shapes = _shapes(survey)
        own, open_ = shapes & {"point", "comma"}, shapes & {"point or thousands", "comma or thousands"}
        if own or not open_:
            return own == {"comma"}
        if self._sheet.decimal == "certain" and open_ == {"point or thousands"}:
            return False
        if self._options.decimal:
            return self._options.decimal == "comma"
        example = survey.examples[min(open_)]
        # A workbook's numbers say nothing of how its text was typed.
        if len(self._marks) == 1 and self._sheet.decimal != "certain":
            comma = self._marks == {"comma"}
            if comma == ("." in example):
                self._sheet.notes.append(
                    f"“{example}” in {header} was read as {example.replace(',', '').replace('.', '')}, since other "
                    f"columns have a decimal {'comma' if comma else 'point'}. --decimal says otherwise."
                )
            return comma
        if open_ == {"point or thousands"} and self._sheet.decimal == "point":
            return False
        raise BadArguments(
            f"“{example}” in the column {header} of {self._sheet.origin} may have a decimal mark or a thousands "
            f"separator. Give --decimal point or --decimal comma, or keep it as written with --text."
        )

    def _date(self, n: int, header: str) -> Form | None:
        survey, orders = self._surveys[n], self._orders[n]
        if not orders:
            bad = min(survey.dates, key=lambda text: (bool(dates.parse(text, self._options.dates or "dmy")), text))
            self._sheet.notes.append(f"{header} is text, because “{bad}” is not a date, or not written as the others.")
            return None
        if headers.is_code(header):
            return None
        unclear = len(orders) == 2 and next(
            (t for t in sorted(survey.dates) if dates.is_open(t) and dates.parse(t, "dmy") != dates.parse(t, "mdy")), ""
        )
        if unclear:
            others = {each[0] for each in self._orders if len(each) == 1}
            if not self._options.dates and len(others) != 1:
                raise BadArguments(
                    f"“{unclear}” in the column {header} of {self._sheet.origin} may have the day or the month first. "
                    "Give --dates dmy or --dates mdy."
                )
            orders = [self._options.dates or others.pop()]
        if any(map(dates.is_open, survey.dates)):
            self._sheet.notes.append(f"{header} was read with the {'day' if orders[0] == 'dmy' else 'month'} first.")
        if short := min(filter(dates.has_short_year, survey.dates), default=None):
            self._sheet.notes.append(f"{header} has two-digit years: “{short}” is {dates.parse(short, orders[0])}.")
        iso = all(len(text) == 10 and text[4] == text[7] == "-" and text[5:7].isdigit() for text in survey.dates)
        return Form("date", set(survey.gaps), plain=iso, order=orders[0])


def _shapes(survey: Survey) -> set[str]:
    return {shape for shape, count in survey.shapes.items() if count and shape != "percent"}


def _orders(survey: Survey) -> list[dates.Order]:
    """The orders of day and month in which every value is a date."""
    both: list[dates.Order] = ["dmy", "mdy"]
    if not any(map(dates.is_open, survey.dates)):
        return both if all(dates.parse(text, "dmy") for text in survey.dates) else []
    return [order for order in both if all(dates.parse(text, order) for text in survey.dates)]
