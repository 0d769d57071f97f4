"""Writes tests and measures as SQL. Every value is a parameter, and every name comes from the layout.

A test is true, false or NULL for each unit, so NOT and OR keep an unknown unknown. Children are reached only through
subqueries, and parents through their keys, so the statement has one row for each unit.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from benchside import Query
from benchside.tables import Column, Join, TableLayout
from benchside_agents.atlas.query.routes import Route, table_named
from benchside_agents.atlas.query.selection import EQUALITIES, Condition, Measure, Rows, Selected, Step, Test

_CASTS = {"text": "text", "integer": "numeric", "number": "float8", "boolean": "boolean", "date": "date"}


def quote(name: str) -> str:
    """Drops `%`, which only a heading can hold and the driver would take for a parameter."""
    return '"' + name.replace('"', '""').replace("%", "") + '"'


def indented(text: str) -> str:
    return "\n  " + text.replace("\n", "\n  ") + "\n"


def where(tests: Iterable[str]) -> str:
    every = "\n  AND ".join(test.replace("\n", "\n  ") for test in tests)
    return f"\nWHERE {every}" if every else ""


def spelt_two_ways(column: Column | None) -> bool:
    """Whether some of its values may differ only in case."""
    if column is None or column.type != "text":
        return False
    return not column.listed or len({str(value.value).lower() for value in column.present}) < column.distinct


def folded(measure: Measure, value: str) -> str:
    return f"lower({value})" if spelt_two_ways(measure.column) else value


@dataclass
class Statement:
    selected: Selected
    parameters: dict[str, Any] = field(default_factory=dict)
    _joins: dict[str, str] = field(default_factory=dict)

    def query(self, text: str) -> Query:
        used = {name: value for name, value in self.parameters.items() if f"%({name})s" in text}
        return Query(language="sql", text=text, parameters=used, database=self.selected.atlas.layout.schema_name)

    def bind(self, name: str, value: Any) -> str:
        taken, number = name, 1
        while repr(self.parameters.setdefault(taken, value)) != repr(value):
            number += 1
            taken = f"{name}_{number}"
        return f"%({taken})s"

    def column(self, table: str, name: str) -> str:
        return f"{quote(table)}.{quote(name)}" if self.selected.atlas.layout.joins else quote(name)

    def key(self, table: TableLayout | None = None) -> str:
        table = table or self.selected.table
        return self.column(table.name, table.key or "")

    def source(self, steps: Sequence[Step], *also: str) -> str:
        """FROM and WHERE. Call it last, since each expression adds the look-ups that it needs."""
        tests = [*(self.step(step, sure=True) for step in steps), *also]
        return f"\nFROM {quote(self.selected.table.name)}{''.join(self._joins.values())}{where(tests)}"

    def step(self, step: Step, sure: bool = False) -> str:
        """With `sure`, false and unknown are not told apart, which reads more simply."""
        tests = [self.test(test, sure) for test in step.tests]
        return tests[0] if len(tests) == 1 else "(" + "\nOR ".join(tests) + ")"

    def test(self, test: Test, sure: bool = False) -> str:
        rows = test.rows
        if not rows.route.several:
            self._look_up(rows.route.up)
            holds = " AND ".join(self.conditions(rows))
            return f"NOT ({holds})" if test.negated else f"({holds})" if len(rows.conditions) > 1 else holds
        unit, conditions = self.anchor(rows.route), self.conditions(rows)
        enough = f"\nGROUP BY 1 HAVING count(*) >= {test.at_least:d}" if test.at_least > 1 else ""

        def has(tests: Sequence[str]) -> str:
            found = f"SELECT {self.owner(rows.route)}{self.children(rows.route)}{where(tests)}{enough}"
            return f"{unit} IN ({indented(found)})"

        if sure and not test.negated:
            return has(conditions)
        yes, no = ("false", "true") if test.negated else ("true", "false")
        cases = [f"WHEN {has(conditions)} THEN {yes}"]
        if rows.conditions and (rows.route.out or any(c.column.missing or c.other for c in rows.conditions)):
            cases.append(f"WHEN {has([self.possible(rows)])} THEN NULL")
        cases.append(f"WHEN {self.profiled(rows)} THEN {no}")
        return "CASE" + indented("\n".join(cases)) + "END"

    def conditions(self, rows: Rows) -> list[str]:
        """A finding that names no gene is not one in the gene asked for, or it would make every gene unknown."""
        tests = [(self._condition(rows.table, condition), condition) for condition in rows.conditions]
        return [
            f"({test}) IS TRUE" if rows.coverage and rows.names_genes(c) and c.column.missing else test
            for test, c in tests
        ]

    def possible(self, rows: Rows) -> str:
        return f"({' AND '.join(self.conditions(rows)) or 'true'}) IS NOT FALSE"

    def profiled(self, rows: Rows) -> str:
        """Whether having no such row means no: each gene asked for was covered in some sample of the unit."""
        unit, coverage, genes = self.anchor(rows.route), rows.coverage, [gene.lower() for gene in rows.genes]
        if coverage is None:
            return f"{unit} IS NOT NULL"
        owner, panel, source = self.panels(rows)
        members, member, listed = quote(coverage.members), quote(coverage.member), quote(coverage.member_panel)
        if not genes:
            rest = f"\nWHERE {panel} IS NOT NULL"
        elif len(genes) == 1:
            covers = f"lower({member}) = {self.bind('covered', genes[0])} OR {member} IS NULL"
            rest = f"\nWHERE {panel} IN (SELECT {listed} FROM {members} WHERE {covers})"
        else:
            wanted = f"unnest({self.bind('covered', genes)}::text[]) AS wanted (wanted_gene)"
            covers = f"lower({member}) = wanted_gene OR {member} IS NULL"
            rest = (
                f"\nJOIN (SELECT {listed} AS panel, wanted_gene FROM {members} JOIN {wanted} ON {covers}) AS covered"
                f" ON covered.panel = {panel}\nGROUP BY 1 HAVING count(DISTINCT wanted_gene) = {len(genes)}"
            )
        return f"{unit} IN ({indented(f'SELECT {owner}{source}{rest}')})"

    def panels(self, rows: Rows) -> tuple[str, str, str]:
        """The unit, the panel, and the FROM of a subquery with a row for each sample that may have a panel."""
        assert rows.coverage
        coverage, down = rows.coverage, rows.route.down
        sample, panel = f'"profile".{quote(coverage.panel_owner)}', f'"profile".{quote(coverage.panel)}'
        source = f'\nFROM {quote(coverage.panels)} AS "profile"'
        if len(down) == 1:
            return sample, panel, source
        samples = table_named(self.selected.atlas, down[-1].parent)
        source += f"\nJOIN {quote(samples.name)} ON {self.key(samples)} = {sample}"
        return self.owner(rows.route), panel, source + "".join(map(self._join, reversed(down[1:-1])))

    def anchor(self, route: Route) -> str:
        """In the unit's row, the key that the children hang from."""
        self._look_up(route.up[:-1])
        return self.column(route.up[-1].table, route.up[-1].column) if route.up else self.key()

    def owner(self, route: Route) -> str:
        """The same key, in the children."""
        return self.column(route.down[0].table, route.down[0].column)

    def children(self, route: Route) -> str:
        joins = [*map(self._join, reversed(route.down[1:])), *(self._join(join, "LEFT ") for join in route.out)]
        return f"\nFROM {quote(route.down[-1].table)}{''.join(joins)}"

    def value(self, measure: Measure) -> str:
        """The unit's one value. It is NULL where its rows disagree."""
        rows = measure.rows
        if measure.test and measure.also:
            every = " * ".join(f"({self.test(test)})::int" for test in [measure.test, *measure.also])
            return f"CASE {every} WHEN 1 THEN 'yes' WHEN 0 THEN 'no' END"
        if measure.test:
            return f"CASE ({self.test(measure.test)}) WHEN true THEN 'yes' WHEN false THEN 'no' END"
        if measure.cohorts:
            names = [
                f"CASE WHEN {self.test(t, True)} THEN {self.bind('cohort', n)}" for n, t in measure.cohorts.items()
            ]
            if len(names) == 1:
                return f"{names[0]} ELSE 'others' END"
            return f"nullif(concat_ws(' and ', {', '.join(f'{name} END' for name in names)}), '')"
        if measure.column is None:
            sure = f"bool_and(({' AND '.join(self.conditions(rows)) or 'true'}) IS TRUE)"
            counted = self._gather(rows, [f"CASE WHEN {sure} THEN count(*) END AS value"], [self.possible(rows)])
            known = f"WHEN {counted}.owner IS NOT NULL THEN {counted}.value WHEN {self.profiled(rows)} THEN 0"
            return self.banded(measure, f"CASE {known} END")
        if not measure.several:
            self._look_up(rows.route.up)
            return self.banded(measure, self.cell(measure))
        cell = self.banded(measure, self.cell(measure))
        return self.gathered(measure, f"CASE WHEN {self.kinds(measure)} = 1 THEN (array_agg({cell}))[1] END")

    def cell(self, measure: Measure) -> str:
        assert measure.column
        return self.column(measure.rows.table.name, measure.column.name)

    def kinds(self, measure: Measure) -> str:
        return f"count(DISTINCT {folded(measure, self.banded(measure, self.cell(measure)))})"

    def gathered(self, measure: Measure, aggregate: str) -> str:
        """An aggregate of those of the unit's rows that have a value."""
        tests = [*self.conditions(measure.rows), f"{self.cell(measure)} IS NOT NULL"]
        return self._gather(measure.rows, [f"{aggregate} AS value"], tests) + ".value"

    def row_count(self, rows: Rows) -> str:
        return self._gather(rows, ["count(*) AS value"], self.conditions(rows)) + ".value"

    def each(self, measures: Sequence[Measure]) -> list[str]:
        """Repeats the unit once for each different value, or combination, that these columns have in its rows."""
        cells = [self.banded(measure, self.cell(measure)) for measure in measures]
        shown = [f"min({c})" if spelt_two_ways(m.column) else c for m, c in zip(measures, cells, strict=True)]
        tests = [*self.conditions(measures[0].rows), "(" + " OR ".join(f"{c} IS NOT NULL" for c in cells) + ")"]
        values = [f"{value} AS value_{at}" for at, value in enumerate(shown, 1)]
        alias = self._gather(measures[0].rows, values, tests, list(map(folded, measures, cells)))
        return [f"{alias}.value_{at}" for at in range(1, len(measures) + 1)]

    def banded(self, measure: Measure, value: str) -> str:
        if not measure.cut:
            return value
        *lower, last = (f"{self.bind('band', band)}::text" for band in measure.bands())
        limits = (
            [f"<= {self.bind('quantile', point)}" for point in measure.points]
            if isinstance(measure.cut, str)
            else [f"< {self.bind('cut', cut)}" for cut in measure.cut]
        )
        cases = " ".join(f"WHEN {value} {limit} THEN {band}" for limit, band in zip(limits, lower, strict=True))
        return f"CASE {cases} WHEN {value} IS NOT NULL THEN {last} END"

    def in_levels(self, measure: Measure, value: str) -> str:
        if measure.column and not measure.cut and measure.column.type != "text":
            return self._any_of(value, measure.column, measure.levels)
        return f"lower({value}::text) = ANY({self.bind('levels', [str(v).lower() for v in measure.levels])}::text[])"

    def _gather(self, rows: Rows, values: Sequence[str], tests: Sequence[str], by: Sequence[str] = ()) -> str:
        found = f"SELECT {self.owner(rows.route)} AS owner, {', '.join(values)}{self.children(rows.route)}"
        found += f"{where(tests)}\nGROUP BY {', '.join(['1', *by])}"
        unit = self.anchor(rows.route)
        alias = f"own_{len(self._joins) + 1}"
        joined = self._joins.setdefault(found, f"\nLEFT JOIN ({indented(found)}) AS {alias} ON {alias}.owner = {unit}")
        return joined.rpartition(" ON ")[2].partition(".")[0]

    def _look_up(self, joins: Iterable[Join]) -> None:
        for join in joins:
            self._joins.setdefault(join.parent, self._join(join, "LEFT "))

    def _join(self, join: Join, kind: str = "") -> str:
        parent = table_named(self.selected.atlas, join.parent)
        return f"\n{kind}JOIN {quote(parent.name)} ON {self.key(parent)} = {self.column(join.table, join.column)}"

    def _any_of(self, value: str, column: Column, values: Sequence[Any]) -> str:
        # As text, since the driver refuses a list that mixes whole numbers with fractions.
        mixed = len({type(each) for each in values}) > 1
        given = self.bind(column.name, [str(each) for each in values] if mixed else list(values))
        return f"{value} = ANY({given}::{_CASTS[column.type]}[])"

    def _condition(self, table: TableLayout, condition: Condition) -> str:
        column, operator, values = condition.column, condition.operator, condition.values
        if condition.other:
            return f"{self.column(table.name, column.name)} {operator} {self.column(table.name, condition.other.name)}"
        name = self.column(table.name, column.name)
        if operator in ("missing", "present"):
            return f"{name} IS {'NULL' if operator == 'missing' else 'NOT NULL'}"
        if operator == "contains":
            return f"strpos(lower({name}), lower({self.bind(column.name, str(values[0]))})) > 0"
        if operator in EQUALITIES:
            wanted = operator in ("=", "in")
            if len(values) == 1:
                return f"{name} {'=' if wanted else '<>'} {self.bind(column.name, values[0])}"
            return ("{}" if wanted else "NOT ({})").format(self._any_of(name, column, values))
        return f"{name} {operator.upper()} {' AND '.join(self.bind(column.name, value) for value in values)}"
