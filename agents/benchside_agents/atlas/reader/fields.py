"""What can be told of a column, and of how tables hang together, from the layout alone."""

import re
from dataclasses import dataclass
from functools import cached_property

from benchside.reader.pieces import ROMAN, roots
from benchside.tables import Atlas, Column, Scalar, TableLayout, Value, plain
from benchside.wording import singular
from benchside_agents.atlas.reader import english
from benchside_agents.atlas.reader.english import Unit

_NUMBERED = re.compile(r"(?:[a-z]+ ?)??(\d+(?:\.\d+)?|(?<![a-z])(?:iv|v|i{1,3}))[a-c]?")
UNSAID = frozenset({"ne", "na", "n/a", "unknown", "not evaluable", "not available", "indeterminate", "equivocal"})
FEW_LEVELS = 6
_RELAPSE = english.rooted("progression progress recurrence relapse pfs rfs dfs efs disease")
_DEATH = english.rooted("death dead died deceased os overall vital")


def spelling(value: Value) -> str:
    """Without the code in front, as in "1:DECEASED"."""
    return re.sub(r"^\d+:", "", value.shown)


@dataclass(frozen=True, eq=False)
class Field:
    table: TableLayout
    column: Column

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def names(self) -> list[str]:
        column = self.column
        return [name for name in dict.fromkeys([column.name, column.header, column.title, *column.words]) if name]

    @cached_property
    def words(self) -> frozenset[str]:
        """The roots of its names and description."""
        return frozenset(root for text in (*self.names, self.column.description) for root in roots(text))

    def is_called(self, word: str) -> bool:
        wanted = {roots(word), *english.variants(roots(word))}
        idle = english.GENERIC | {"is"}
        return any(tuple(r for r in roots(name) if r not in idle) in wanted for name in self.names)

    @cached_property
    def opposite(self) -> str:
        """What its no is called, if it is a yes-or-no column such as is_male."""
        pairs = [each for pair in english.OPPOSITES for each in (pair, pair[::-1])] if self.flag else []
        return next((other for own, other in pairs if self.is_called(own)), "")

    @property
    def is_interval(self) -> bool:
        return self.unit is not None and self.unit.dimension == "time" and not self.is_age

    @cached_property
    def origin(self) -> tuple[str, ...]:
        """What a time runs from, if its header says so."""
        said = " ".join(roots(self.column.header or self.name))
        match = re.search(r"\b(?:between|from) (.+?) (?:and|to|until) ", said)
        return tuple(match[1].split()) if match else ()

    @cached_property
    def flag(self) -> tuple[Scalar, Scalar] | None:
        """Its yes and its no. The code of a censoring column or of a sex could mean either, so it has none."""
        if self.column.type == "boolean":
            return True, False
        known = {plain(spelling(v)): v.value for v in self.column.values if plain(spelling(v)) not in UNSAID}
        yes, no = known.keys() & english.YES, known.keys() & english.NO
        coded = "1" in yes and (self.name.startswith("cens") or self.is_called("sex"))
        if len(known) != 2 or len(yes) != 1 or len(no) != 1 or coded or not self.column.listed:
            return None
        return known[yes.pop()], known[no.pop()]

    @cached_property
    def ranks(self) -> dict[Scalar, float]:
        """The number in each value of a text column such as 2, III or Stage IIb, if nearly all have one."""
        if self.column.type != "text" or not self.column.listed or self.column.entity:
            return {}
        found = {v.value: m[1] for v in self.column.present if (m := _NUMBERED.fullmatch(plain(v.value)))}
        enough = len(found) >= max(2, 0.7 * self.column.distinct)
        return {value: ROMAN.get(text) or float(text) for value, text in found.items()} if enough else {}

    @property
    def measured(self) -> bool:
        return self.column.quantity and self.column.distinct > 2 and self.name != self.table.key

    @property
    def tally(self) -> bool:
        """Its name says that it counts something, as n_visits and falls do."""
        plural = bool(singular(re.split(r"[\W_]", self.name)[-1])) and not self.unit and self.column.low in (0, 1)
        counts = plural or bool(self.words & english.rooted("n num number"))
        return self.column.type == "integer" and self.measured and counts

    @property
    def grouping(self) -> bool:
        return not self.measured or (self.column.type == "integer" and self.column.distinct <= FEW_LEVELS)

    @property
    def ordered(self) -> bool:
        return self.column.numeric or self.dated or bool(self.ranks)

    @cached_property
    def months(self) -> list[str]:
        """The values of a text column that holds only months, such as 2021-03."""
        found = [str(v.value) for v in self.column.present] if self.column.listed else []
        return sorted(found) if all(re.fullmatch(r"(19|20)\d\d-(0[1-9]|1[0-2])", text) for text in found) else []

    @property
    def dated(self) -> bool:
        return self.column.type == "date" or bool(self.months)

    @cached_property
    def unit(self) -> Unit | None:
        said = [*map(roots, self.column.units), *((root,) for name in self.names for root in roots(name)[-1:])]
        if not self.column.quantity or (self.holds_years and not self.column.units):
            return None
        stated = next((english.UNITS[phrase] for phrase in said if phrase in english.UNITS), None)
        return stated or (english.UNITS[roots("years")] if self.is_age else None)

    @property
    def holds_years(self) -> bool:
        """Of the calendar."""
        return "year" in self.words and isinstance(self.column.low, int | float) and self.column.low > 1800

    @cached_property
    def is_age(self) -> bool:
        return self.column.quantity and (self.column.implied or any("age" in roots(name) for name in self.names))

    def holds(self, number: float) -> bool:
        low, high = self.column.low, self.column.high
        return isinstance(low, int | float) and isinstance(high, int | float) and low <= number <= high


class Family:
    """The tables that people ask about, and which belongs to which."""

    def __init__(self, atlas: Atlas) -> None:
        self.tables = [table for table in atlas.layout.tables if not table.auxiliary]
        by_name = {table.name: table for table in self.tables}
        joins = [join for join in atlas.layout.joins if join.table in by_name and join.parent in by_name]
        self._parents = {join.table: by_name[join.parent] for join in reversed(joins)}
        self.links = {(join.table, join.column) for join in joins}
        self.fields = [Field(table, column) for table in self.tables for column in table.columns]
        self._fields = {(field.table.name, field.name): field for field in self.fields}
        self.times = [field for field in self.fields if field.column.censored_by]

    def field(self, table: TableLayout, name: str | None) -> Field | None:
        return self._fields.get((table.name, name or ""))

    def line(self, table: TableLayout) -> list[TableLayout]:
        """The table, its parent, and so on up."""
        found = [table]
        while (parent := self._parents.get(found[-1].name)) and len(found) <= len(self.tables):
            found.append(parent)
        return found

    def root(self, table: TableLayout) -> TableLayout:
        return self.line(table)[-1]

    def above(self, upper: TableLayout, lower: TableLayout) -> bool:
        return any(table is upper for table in self.line(lower)[1:])

    def many(self, table: TableLayout, unit: TableLayout) -> bool:
        """Whether a unit may have several rows of the table."""
        if table is unit or self.above(table, unit):
            return False
        return bool(self.genes(table)) or table.count != unit.count

    def genes(self, table: TableLayout) -> list[Field]:
        """The columns that make it a table of findings, each about a gene of its parent."""
        if table.name not in self._parents:
            return []
        return [self._fields[table.name, column.name] for column in table.columns if column.entity == "Gene"]

    @cached_property
    def findings(self) -> list[TableLayout]:
        """Mutations first: they are what a gene's status means unless more is said."""
        return sorted(filter(self.genes, self.tables), key=lambda table: roots(table.row) != roots("mutation"))

    def endpoint(self, time: Field) -> str:
        """What ends a censored time, as far as its names say: "relapse", "death" or nothing."""
        said = set(time.words)
        if status := self.field(time.table, time.column.censored_by):
            said |= english.rooted(" ".join([*status.names, *(value.shown for value in status.column.values)]))
        return "relapse" if said & _RELAPSE else "death" if said & _DEATH else ""

    @cached_property
    def lifetime(self) -> Field | None:
        """The time that "survival" and "follow-up" mean when nothing more is said."""
        found = [time for time in self.times if len(self.times) == 1 or self.endpoint(time) == "death"]
        return found[0] if len(found) == 1 else None

    def resting(self, table: TableLayout) -> Field | None:
        """In a matrix stored long, the column whose usual 0 says that nothing was found."""
        for column in table.columns if self.genes(table) and len(table.columns) <= 4 else ():
            if column.numeric and any(v.value == 0 and v.count * 2 > table.count for v in column.values):
                return self._fields[table.name, column.name]
        return None
