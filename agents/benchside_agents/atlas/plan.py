"""A query of one table, as both readers give it, and the same in plain words."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from benchside import EntitySet
from benchside.tables.layout import Atlas, Column, Scalar, TableLayout

Operator = Literal["=", "!=", "<", "<=", ">", ">=", "between", "not between", "in", "not in", "missing", "present"]
Function = Literal["mean", "median", "min", "max", "sum", "distinct"]

EQUALITIES = ("=", "!=", "in", "not in")
_FUNCTIONS = {"min": "lowest", "max": "highest", "sum": "total", "distinct": "number of distinct values of"}
_OPERATORS = {
    "<": "is under",
    "<=": "is at most",
    ">": "is over",
    ">=": "is at least",
    "missing": "is missing",
    "present": "is recorded",
}


class Filter(BaseModel):
    """A condition on one column. A row whose value is missing passes only `missing`."""

    model_config = ConfigDict(extra="forbid")

    column: str
    operator: Operator
    values: list[str | int | float | bool] = Field(
        [],
        max_length=1000,
        description="None for missing and present; two for between, both included; any number for in; else one. "
        "A coded value may be given by its label.",
    )


class Summary(BaseModel):
    """A statistic of one column, over the rows that have a value. `distinct` counts its different values."""

    model_config = ConfigDict(extra="forbid")

    function: Function
    column: str


@dataclass
class Condition:
    column: Column
    operator: Operator
    values: list[Scalar] = field(default_factory=list)

    def says(self) -> str:
        column = self.column
        unit = f" {column.units[0]}" if column.units else ""
        if self.operator in EQUALITIES:
            shown = dict.fromkeys(next((v.shown for v in column.matching(g)), str(g)) for g in self.values)
            others = [value.shown for value in column.present if value.shown not in shown]
            if self.operator == "!=" and column.distinct == 2 and len(others) == 1:
                return f"{column.shown} is {others[0]}{unit}"
            if len(shown) > 1 and any(" " in name for name in shown):
                shown = dict.fromkeys(f"“{name}”" for name in shown)
            if self.operator in ("=", "in"):
                return f"{column.shown} is {' or '.join(shown)}{unit}"
            return f"{column.shown} is {'neither' if len(shown) > 1 else 'not'} {' nor '.join(shown)}{unit}"
        if self.operator in ("between", "not between"):
            return f"{column.shown} is {self.operator} {self.values[0]} and {self.values[1]}{unit} inclusive"
        return f"{column.shown} {_OPERATORS[self.operator]}" + (f" {self.values[0]}{unit}" if self.values else "")


@dataclass
class Statistic:
    function: Function
    column: Column

    def says(self) -> str:
        return f"{_FUNCTIONS.get(self.function, self.function)} {self.column.shown}"


@dataclass
class Plan:
    atlas: Atlas
    table: TableLayout
    conditions: list[Condition] = field(default_factory=list)
    among: EntitySet | None = None
    groups: list[Column] = field(default_factory=list)
    statistics: list[Statistic] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    sort: Column | None = None
    descending: bool = False
    top: int | None = None

    @property
    def used(self) -> list[Column]:
        """The columns on which the answer depends."""
        found = [*(c.column for c in self.conditions), *self.groups, *(s.column for s in self.statistics)]
        return list({column.name: column for column in [*found, *([self.sort] if self.sort else [])]}.values())

    @property
    def ranking(self) -> str | None:
        return f"by {self.sort.shown}, {'highest' if self.descending else 'lowest'} first" if self.sort else None

    def where(self) -> str:
        return " where " + " and ".join(condition.says() for condition in self.conditions) if self.conditions else ""

    def subject(self, among: str = "") -> str:
        among = among or (self.among.description if self.among else "")
        place = f"{self.table.plural} in {self.atlas.place(self.table)}{self.where()}"
        return f"{place}, among {among}" if among else place

    def says_summary(self, among: str = "") -> str:
        what = " and ".join(statistic.says() for statistic in self.statistics) or "number"
        by = ", by " + " and ".join(column.shown for column in self.groups) if self.groups else ""
        return sentence(f"{what} of {self.subject(among)}{by}")

    def says_rows(self, among: str = "") -> str:
        shown = ", ".join(column.shown for column in self.columns) + " of " if self.columns else ""
        order = f", {self.ranking}" if self.sort else ""
        return sentence(f"{shown}{self.subject(among)}{order}" + (f": the first {self.top:,}" if self.top else ""))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
