"""A request once its tables and columns are known, and the same in plain words."""

from dataclasses import dataclass, field
from itertools import pairwise

from benchside.tables import Atlas, Column, Coverage, Scalar, TableLayout
from benchside.wording import capitalised
from benchside_agents.atlas.query.routes import Route
from benchside_agents.atlas.request import Filter, Function, Operator, Point, Quantiles, Selection

EQUALITIES = ("=", "!=", "in", "not in")
MOST_SAID = 8
PARTS = {"median": 2, "tertiles": 3, "quartiles": 4, "quintiles": 5, "deciles": 10}
_FUNCTIONS = {
    "min": "lowest",
    "max": "highest",
    "sum": "total",
    "sd": "standard deviation of",
    "distinct": "number of distinct values of",
}
_OPERATORS = {
    "<": "is under",
    "<=": "is at most",
    ">": "is over",
    ">=": "is at least",
    "contains": "contains",
    "missing": "is missing",
    "present": "is recorded",
}


def one(noun: str) -> str:
    return f"{'an' if noun[:1].lower() in 'aeiou' else 'a'} {noun}"


def on_panels(table: TableLayout, column: Column) -> bool:
    """Whether the column names what the panels cover. A table of fusions has two such."""
    if table.coverage is None:
        return False
    [main] = table.named(table.coverage.column)
    return column.name == main.name or (bool(main.entity) and column.entity == main.entity)


@dataclass
class Condition:
    column: Column
    operator: Operator
    values: list[Scalar] = field(default_factory=list)
    given: Filter | None = None
    source: str = ""
    """Where the values came from, if they were not typed."""
    other: Column | None = None
    point: Point | None = None
    """Its value is worked out when the request is grounded."""

    def says(self) -> str:
        column = self.column
        unit = f" {column.units[0]}" if column.units else ""
        wanted = self.operator in ("=", "in")
        if self.other:
            return f"{column.shown} {_OPERATORS[self.operator]} {self.other.shown}"
        if self.point:
            at = f"{self.values[0]:g}{unit} (the {self.point})" if self.values else f"the {self.point}"
            return f"{column.shown} {_OPERATORS[self.operator]} {at}"
        if self.source:
            return f"{column.shown} is {'one' if wanted else 'none'} of {self.source}"
        if self.operator in EQUALITIES:
            named = [next((v.shown for v in column.matching(g)), str(g)) for g in self.values]
            shown = list({name.lower(): name for name in named}.values())
            if len(shown) > 1 and any(" " in name for name in shown):
                shown = [f"“{name}”" for name in shown]
            if len(shown) > MOST_SAID:
                shown = [*shown[: MOST_SAID - 1], f"{len(shown) - MOST_SAID + 1:,} others"]
            if wanted:
                return f"{column.shown} is {' or '.join(shown)}{unit}"
            return f"{column.shown} is {'neither' if len(shown) > 1 else 'not'} {' nor '.join(shown)}{unit}"
        if self.operator in ("between", "not between"):
            return f"{column.shown} is {self.operator} {self.values[0]} and {self.values[1]}{unit} inclusive"
        return f"{column.shown} {_OPERATORS[self.operator]}" + (f" {self.values[0]}{unit}" if self.values else "")


@dataclass
class Rows:
    """A unit's rows in one table that pass some conditions."""

    table: TableLayout
    route: Route
    conditions: list[Condition] = field(default_factory=list)

    @property
    def coverage(self) -> Coverage | None:
        """Set where having no such row may only mean that nobody looked."""
        return self.table.coverage if self.route.several and not self.route.out else None

    def names_genes(self, condition: Condition) -> bool:
        return on_panels(self.table, condition.column)

    @property
    def genes(self) -> list[str]:
        """Those that a panel must cover before the answer can be no."""
        named = [c for c in self.conditions if self.names_genes(c) and c.operator in ("=", "in")]
        sets = [{str(value).lower(): str(value) for value in condition.values} for condition in named]
        return [gene for key, gene in sets[0].items() if all(key in other for other in sets)] if sets else []

    def where(self) -> str:
        return " where " + " and ".join(c.says() for c in self.conditions) if self.conditions else ""


@dataclass
class Test:
    """Yes, no or unknown for each unit."""

    rows: Rows
    negated: bool = False
    at_least: int = 1
    label: str = ""

    def says(self) -> str:
        rows, table = self.rows, self.rows.table
        if self.label:
            return self.label
        if not rows.route.several:
            said = " and ".join(condition.says() for condition in rows.conditions)
            return f"not ({said})" if self.negated else said
        if self.at_least > 1:
            amount = f"there are {'fewer than' if self.negated else 'at least'} {table.counted(self.at_least)}"
        else:
            amount = f"there is no {table.row}" if self.negated else f"there is {one(table.row)}"
        if rows.route.up:
            amount += f" under the same row of {rows.route.up[-1].parent}"
        return f"{amount} ({rows.where().removeprefix(' where ')})" if rows.conditions else amount


@dataclass
class Step:
    """Alternatives, of which one must hold."""

    tests: list[Test]

    def says(self) -> str:
        said = [test.says() for test in self.tests]
        return said[0] if len(said) == 1 else "(" + "; or ".join(said) + ")"


@dataclass
class Selected:
    atlas: Atlas
    table: TableLayout
    given: Selection
    steps: list[Step] = field(default_factory=list)
    scope: list[Step] = field(default_factory=list)
    """What the steps start from: an earlier result, a cohort, or the denominator of a share."""
    notes: list[str] = field(default_factory=list)
    """How names were read."""
    warnings: list[str] = field(default_factory=list)
    """What the answer itself must say, such as that a value does not occur."""

    def where(self) -> str:
        return " where " + " and ".join(step.says() for step in self.steps) if self.steps else ""

    def among(self) -> str:
        said = [s.says() if s.tests[0].label else f"those where {s.says()}" for s in self.scope]
        return ", among " + " and ".join(said) if said else ""

    def says(self) -> str:
        return f"{self.table.plural} in {self.atlas.name}{self.where()}{self.among()}"


@dataclass
class Measure:
    """One value for each unit: a column, the outcome of a test, a number of rows, or the cohorts that it is in."""

    rows: Rows
    column: Column | None = None
    test: Test | None = None
    cohorts: dict[str, Test] = field(default_factory=dict)
    cut: list[float] | Quantiles | None = None
    points: list[float] = field(default_factory=list)
    """The quantiles, once they are worked out."""
    levels: list[Scalar] = field(default_factory=list)
    also: list[Test] = field(default_factory=list)

    @property
    def read(self) -> list[Rows]:
        return [self.rows, *(test.rows for test in self.also)]

    @property
    def counts_rows(self) -> bool:
        return not (self.column or self.test or self.cohorts)

    @property
    def several(self) -> bool:
        """Whether a unit may have more than one value."""
        return self.column is not None and self.rows.route.several

    @property
    def by_gene(self) -> bool:
        return bool(self.rows.coverage and self.column and on_panels(self.rows.table, self.column))

    @property
    def quantity(self) -> bool:
        return self.cut is None and (self.column.quantity if self.column else self.counts_rows)

    @property
    def name(self) -> str:
        """For the head of a column."""
        if self.column:
            return self.column.name
        if self.cohorts:
            return "cohort"
        if self.test is None:
            return f"number_of_{self.rows.table.plural}".replace(" ", "_")
        genes = self.rows.genes
        plainly = len(genes) == len(self.rows.conditions) == self.test.at_least == 1 and not self.test.negated
        if plainly and not self.also:
            return f"{genes[0]} {self.rows.table.row}"
        return " and ".join(test.says() for test in [self.test, *self.also])

    def bands(self) -> list[str]:
        """The groups that `cut` makes, lowest first."""
        if isinstance(self.cut, str):
            at = [f"{point:g}" for point in self.points] or [f"the {self.cut}"]
            return [f"at most {at[0]}", *(f"over {low} to {high}" for low, high in pairwise(at)), f"over {at[-1]}"]
        if not (cuts := self.cut):
            return []
        middle = [f"{low:g} to under {high:g}" for low, high in pairwise(cuts)]
        return [f"under {cuts[0]:g}", *middle, f"{cuts[-1]:g} or more"]

    def groups(self) -> list[str]:
        """Those that are known without reading data."""
        if self.cohorts:
            return [*self.cohorts, *(["others"] if len(self.cohorts) == 1 else [])]
        return ["yes", "no"] if self.test else self.bands()

    def says(self) -> str:
        if self.test:
            return "whether " + " and ".join(test.says() for test in [self.test, *self.also])
        if self.cohorts:
            return f"cohort ({', '.join(self.cohorts)})"
        said = self.column.shown if self.column else f"number of {self.rows.table.plural}"
        if self.rows.conditions:
            said += f" (of {self.rows.table.plural}{self.rows.where()})"
        if self.cut:
            said += " split at " + (
                f"the {self.cut}" if isinstance(self.cut, str) else ", ".join(f"{c:g}" for c in self.cut)
            )
        return said + (f" (only {', '.join(map(str, self.levels))})" if self.levels else "")


@dataclass
class Statistic:
    function: Function
    measure: Measure

    def says(self) -> str:
        return f"{_FUNCTIONS.get(self.function, self.function)} {self.measure.says()}"


@dataclass
class Summarising:
    selected: Selected
    by: list[Measure] = field(default_factory=list)
    statistics: list[Statistic] = field(default_factory=list)
    top: int | None = None
    ascending: bool = False
    share: bool = False

    @property
    def measures(self) -> list[Measure]:
        return [*self.by, *(statistic.measure for statistic in self.statistics)]

    @property
    def ranking(self) -> str | None:
        """Groups that have no order of their own, and are many, are ranked unasked."""
        many = any(
            m.column and not m.cut and m.column.type == "text" and (m.column.entity or not m.column.listed)
            for m in self.by
        )
        if not self.by or not (self.top or self.ascending or many):
            return None
        what = self.statistics[0].says() if self.statistics else f"number of {self.selected.table.plural}"
        return f"by {'share' if self.share else what}, {'lowest' if self.ascending else 'highest'} first"

    def says(self) -> str:
        what = " and ".join(statistic.says() for statistic in self.statistics) or ("share" if self.share else "number")
        by = ", by " + " and ".join(measure.says() for measure in self.by) if self.by else ""
        top = f": the {'lowest' if self.ascending else 'top'} {self.top:,}" if self.top else ""
        return capitalised(f"{what} of {self.selected.says()}{by}{top}")


@dataclass
class Listing:
    selected: Selected
    columns: list[Measure] = field(default_factory=list)
    sort: Measure | None = None
    descending: bool = False
    top: int | None = None

    @property
    def measures(self) -> list[Measure]:
        return [*self.columns, *([self.sort] if self.sort else [])]

    @property
    def ranking(self) -> str | None:
        return f"by {self.sort.says()}, {'highest' if self.descending else 'lowest'} first" if self.sort else None

    def says(self) -> str:
        shown = ", ".join(measure.says() for measure in self.columns) + " of " if self.columns else ""
        order = f", {self.ranking}" if self.sort else ""
        return capitalised(f"{shown}{self.selected.says()}{order}" + (f": the first {self.top:,}" if self.top else ""))
