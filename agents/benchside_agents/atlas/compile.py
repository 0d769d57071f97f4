"""Turns a plan into SQL. Every value is a parameter, and every name comes from the layout."""

from dataclasses import dataclass, field
from typing import Any

from benchside import Query
from benchside.tables.layout import Column
from benchside_agents.atlas.plan import EQUALITIES, Condition, Plan, Statistic

_AGGREGATES = {
    "mean": "avg({})",
    "median": "percentile_cont(0.5) WITHIN GROUP (ORDER BY {})",
    "min": "min({})",
    "max": "max({})",
    "sum": "sum({})",
    "distinct": "count(DISTINCT {})",
}
_CASTS = {"text": "text", "integer": "numeric", "number": "float8", "boolean": "boolean", "date": "date"}


def quote(name: str) -> str:
    """Drops `%`, which only a heading can hold and the driver would take for a parameter."""
    return '"' + name.replace('"', '""').replace("%", "") + '"'


@dataclass
class _Statement:
    plan: Plan
    parameters: dict[str, Any] = field(default_factory=dict)

    def bind(self, value: Any) -> str:
        name = f"p{len(self.parameters) + 1}"
        self.parameters[name] = value
        return f"%({name})s"

    def any_of(self, column: Column, values: list[Any]) -> str:
        # As text, since the driver refuses a list that mixes whole numbers with fractions.
        mixed = len({type(value) for value in values}) > 1
        given = self.bind([str(value) for value in values] if mixed else values)
        return f"{quote(column.name)} = ANY({given}::{_CASTS[column.type]}[])"

    def test(self, condition: Condition) -> str:
        name, operator, values = quote(condition.column.name), condition.operator, condition.values
        if operator in ("missing", "present"):
            return f"{name} IS {'NULL' if operator == 'missing' else 'NOT NULL'}"
        if operator in EQUALITIES:
            wanted = operator in ("=", "in")
            if len(values) == 1:
                return f"{name} {'=' if wanted else '<>'} {self.bind(values[0])}"
            return ("{}" if wanted else "NOT ({})").format(self.any_of(condition.column, values))
        return f"{name} {operator.upper()} {' AND '.join(map(self.bind, values))}"

    def among(self) -> list[str]:
        if self.plan.among is None:
            return []
        [key] = self.plan.table.named(self.plan.table.key or "")
        return [self.any_of(key, [key.parse(member.id) for member in self.plan.among.members])]

    def source(self, tests: list[str]) -> str:
        return f"\nFROM {quote(self.plan.table.name)}" + ("\nWHERE " + " AND ".join(tests) if tests else "")

    def tests(self) -> list[str]:
        return [self.test(condition) for condition in self.plan.conditions]

    def query(self, text: str) -> Query:
        return Query(language="sql", text=text, parameters=self.parameters)


def tally(plan: Plan) -> Query:
    """One row: how many were looked at, how many match, then how many lack each of the columns used.

    A filter's column is counted among the rows that no other filter rules out; any other among those that match.
    """
    statement = _Statement(plan)
    tests = statement.tests()
    counts = ["true", " AND ".join(tests) or "true"]
    for column in plan.used:
        filtered = any(condition.column is column for condition in plan.conditions)
        open_tests = [f"({test}) IS NOT FALSE" if filtered else test for test in tests]
        counts.append(" AND ".join([f"{quote(column.name)} IS NULL", *open_tests]))
    selected = ", ".join(f"count(*) FILTER (WHERE {test})" for test in counts)
    return statement.query(f"SELECT {selected}{statement.source(statement.among())}")


def summary(plan: Plan) -> Query:
    """Each group's value (and label, if coded), its size, then each statistic."""
    statement = _Statement(plan)
    selected = []
    for column in plan.groups:
        name = quote(column.name)
        selected.append(f"min({name}) AS {name}" if spelt_two_ways(column) else name)
        if column.labelled:
            labels = (f"WHEN {statement.bind(v.value)} THEN {statement.bind(v.shown)}" for v in column.present)
            case = f"CASE {name} {' '.join(labels)} END" if column.present else "NULL"
            selected.append(f"{f'min({case})' if spelt_two_ways(column) else case} AS {quote(column.name + '_label')}")
    selected.append(f"count(*) AS {quote(plan.table.plural)}")
    selected += [f"{_aggregate(s)} AS {quote(f'{s.function}_{s.column.name}')}" for s in plan.statistics]
    for column in {s.column.name: s.column for s in plan.statistics if s.column.missing}.values():
        selected.append(f"count(*) - count({quote(column.name)}) AS {quote('missing_' + column.name)}")
    text = f"SELECT {', '.join(selected)}{statement.source(statement.tests() + statement.among())}"
    if plan.groups:
        keys = ", ".join(map(_folded, plan.groups))
        text += f"\nGROUP BY {keys}\nORDER BY {keys}"
    return statement.query(text)


def rows(plan: Plan, columns: list[Column]) -> Query:
    """A ranking leaves out the rows that have no value to rank by, and keeps all that tie for last place."""
    statement = _Statement(plan)
    tests = statement.tests() + statement.among()
    names = ", ".join(quote(column.name) for column in columns)
    order = [quote(plan.table.key)] if plan.table.key else []
    if plan.sort is None:
        text = f"SELECT {names}{statement.source(tests)}" + (f"\nORDER BY {order[0]}" if order else "")
        return statement.query(text + (f"\nLIMIT {statement.bind(plan.top)}" if plan.top else ""))
    rank = f"{quote(plan.sort.name)}{' DESC' if plan.descending else ''} NULLS LAST"
    if plan.top is None:
        return statement.query(f"SELECT {names}{statement.source(tests)}\nORDER BY {', '.join([rank, *order])}")
    source = statement.source([*tests, f"{quote(plan.sort.name)} IS NOT NULL"])
    best = f"SELECT {names}{source}\nORDER BY {rank}\nFETCH FIRST {plan.top:d} ROWS WITH TIES"
    return statement.query(f"SELECT * FROM (\n{best}\n) AS ranked\nORDER BY {', '.join([rank, *order])}")


def spellings(plan: Plan, column: Column, value: Any) -> Query:
    """The stored values that equal this one in any case."""
    statement = _Statement(plan)
    name, given = quote(column.name), statement.bind(value)
    test = f"lower({name}) = lower({given})" if column.type == "text" else f"{name} = {given}"
    return statement.query(f"SELECT DISTINCT {name}{statement.source([test])}")


def commonest(plan: Plan, column: Column, most: int) -> Query:
    statement, name = _Statement(plan), quote(column.name)
    source = statement.source([f"{name} IS NOT NULL"])
    return statement.query(f"SELECT {name}{source} GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {most:d}")


def spelt_two_ways(column: Column) -> bool:
    """Whether some of its values may differ only in case."""
    if column.type != "text":
        return False
    return not column.listed or len({str(value.value).lower() for value in column.present}) < column.distinct


def _folded(column: Column) -> str:
    return f"lower({quote(column.name)})" if spelt_two_ways(column) else quote(column.name)


def _aggregate(statistic: Statistic) -> str:
    return _AGGREGATES[statistic.function].format(_folded(statistic.column))
