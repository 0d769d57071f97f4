"""Turns a checked request into whole statements."""

from collections.abc import Iterable, Sequence

from benchside import Query
from benchside_agents.atlas.query.expressions import Statement, folded, indented, quote, spelt_two_ways, where
from benchside_agents.atlas.query.selection import Listing, Measure, Selected, Statistic, Step, Summarising

_AGGREGATES = {
    "mean": "avg({})",
    "median": "percentile_cont(0.5) WITHIN GROUP (ORDER BY {})",
    "min": "min({})",
    "max": "max({})",
    "sum": "sum({})",
    "sd": "stddev_samp({})",
    "distinct": "count(DISTINCT {})",
}
# Postgres cuts a name at 63 bytes, which could make two alike.
_LONGEST_HEAD = 56


def heads(names: Iterable[str]) -> list[str]:
    """Names for a result's columns that are short enough, and differ."""
    found: list[str] = []
    for name in names:
        name = name.replace("%", "").encode()[:_LONGEST_HEAD].decode(errors="ignore")
        found.append(name if name not in found else f"{name}_{len(found) + 1}")
    return found


def tally(selected: Selected, measures: Sequence[Measure] = ()) -> Query:
    """One row of counts, in the order in which `tally.count` reads them."""
    statement = Statement(selected)
    steps = [f"step_{at}" for at in range(len(selected.steps))]
    inner = [f"{statement.step(step)} AS {name}" for step, name in zip(selected.steps, steps, strict=True)]
    every = " AND ".join(steps) or "true"
    counts = ["true", f"({every}) IS NULL"]
    for at, name in enumerate(steps):
        counts += [" AND ".join(steps[: at + 1]), f"{name} IS NULL AND ({every}) IS NULL"]
    for at, measure in enumerate(measures):
        if measure.several:
            kinds, rows = statement.gathered(measure, statement.kinds(measure)), statement.row_count(measure.rows)
            lacks = f"NOT coalesce({statement.profiled(measure.rows)}, false) AND " if measure.by_gene else ""
            facts = [f"{lacks}{kinds} IS NULL", f"{kinds} > 1", f"{rows} > 1"]
        else:
            facts = [f"({statement.value(measure)}) IS NULL", "false", "false"]
        inner += [f"{fact} AS fact_{at}_{number}" for number, fact in enumerate(facts)]
        counts += [f"{every} AND fact_{at}_{number}" for number in range(len(facts))]
    units = f"SELECT {', '.join(inner)}{statement.source(selected.scope)}"
    totals = ", ".join(f"count(*) FILTER (WHERE {test})" for test in counts)
    return statement.query(f"WITH units AS MATERIALIZED ({units}) SELECT {totals} FROM units")


def points(selected: Selected, steps: Sequence[Step], measure: Measure, shares: Sequence[float]) -> Query:
    """How many values the units that pass these steps have, their mean, and their quantiles."""
    statement, route = Statement(selected), measure.rows.route
    if measure.several:
        value, units = statement.cell(measure), f"SELECT {statement.anchor(route)}"
        own = f"{statement.owner(route)} IN ({indented(units + statement.source(steps))})"
        source = statement.children(route) + where([own, *statement.conditions(measure.rows)])
    else:
        value = statement.value(measure)
        source = statement.source(steps)
    at = f"percentile_cont({statement.bind('shares', list(shares))}::float8[]) WITHIN GROUP (ORDER BY {value})"
    return statement.query(f"SELECT count({value}), avg({value}), {at}{source}")


def summary(plan: Summarising, matched: int) -> Query:
    """Each group's value (and label, if coded), its size, then its share or statistics."""
    if gene := next((measure for measure in plan.by if measure.by_gene), None):
        return _frequencies(plan, gene)
    selected, statement = plan.selected, Statement(plan.selected)
    groups = _group_values(statement, plan.by)
    inner = [f"{value} AS group_{at}" for at, value in enumerate(groups, 1)]
    outer = _group_columns(statement, plan.by)
    shares = bool(selected.steps) and (plan.share or not (plan.by or plan.statistics))
    size = "count(*) FILTER (WHERE matches)" if shares else "count(*)"
    outer.append((size, selected.table.plural))
    rank = size
    if shares:
        inner.append("\nAND ".join(statement.step(step) for step in selected.steps) + " AS matches")
        rank = _percent(size, "count(matches)")
        outer += [("count(matches)", "out_of"), (rank, "percent"), ("count(*) - count(matches)", "unknown")]
    elif plan.by and not plan.statistics and not any(m.several and m.rows.coverage for m in plan.by):
        outer.append((_percent(size, statement.bind("selected", matched)), "percent"))
    missing: dict[str, tuple[str, str]] = {}
    for at, statistic in enumerate(plan.statistics, 1):
        value, aggregate = _statistic(statement, statistic, f"value_{at}")
        inner.append(f"{value} AS value_{at}")
        outer.append((aggregate, f"{statistic.function}_{statistic.measure.name}"))
        rank = aggregate if at == 1 else rank
        measure = statistic.measure
        if measure.column is None or measure.column.missing or len(measure.rows.route):
            missing.setdefault(measure.says(), (f"count(*) - count(value_{at})", f"missing_{measure.name}"))
    if not (inner or plan.by):
        return statement.query(f"SELECT count(*) AS {quote(selected.table.plural)}{statement.source(selected.scope)}")
    source = statement.source(selected.scope if shares else [*selected.scope, *selected.steps])
    units = "SELECT " + ",\n".join(inner).replace("\n", "\n  ") + source
    text = f"WITH selected AS ({indented(units)})\n{_select([*outer, *missing.values()])}\nFROM selected"
    return statement.query(_ties_in_order(plan, text + _grouped(statement, plan, plan.by, rank), outer, rank))


def rows(plan: Listing, columns: Sequence[Measure], one_value: bool = False) -> Query:
    """A ranking leaves out the units that have no value to rank by, and keeps all that tie for last place.

    A unit's several values are listed together, unless `one_value` asks for NULL where they disagree.
    """
    selected, statement = plan.selected, Statement(plan.selected)
    values = []
    for measure in columns:
        if measure.several and measure is plan.sort:
            assert measure.column
            cell = statement.cell(measure) + ("::int" if measure.column.type == "boolean" else "")
            values.append(statement.gathered(measure, f"{'max' if plan.descending else 'min'}({cell})"))
        elif measure.several and not one_value:
            cell = statement.banded(measure, statement.cell(measure))
            values.append(statement.gathered(measure, f"string_agg(DISTINCT {cell}::text, '; ')"))
        else:
            values.append(statement.value(measure))
    names = heads(measure.name for measure in columns)
    head, steps = _select(list(zip(values, names, strict=True))), [*selected.scope, *selected.steps]
    order = [quote(selected.table.key)] if selected.table.key else []
    if plan.sort is None:
        text = f"{head}{statement.source(steps)}" + (f"\nORDER BY {statement.key()}" if order else "")
        return statement.query(text + (f"\nLIMIT {plan.top:d}" if plan.top else ""))
    at = next(at for at, measure in enumerate(columns) if measure is plan.sort)
    rank = f"{quote(names[at])}{' DESC' if plan.descending else ''} NULLS LAST"
    if plan.top is None:
        return statement.query(f"{head}{statement.source(steps)}\nORDER BY {', '.join([rank, *order])}")
    best = f"{head}{statement.source(steps, f'({values[at]}) IS NOT NULL')}\nORDER BY {rank}"
    best += f"\nFETCH FIRST {plan.top:d} ROWS WITH TIES"
    return statement.query(f"SELECT * FROM ({indented(best)}) AS ranked\nORDER BY {', '.join([rank, *order])}")


def _select(columns: Sequence[tuple[str, str]]) -> str:
    names = map(quote, heads(name for _, name in columns))
    shown = [
        value if value.rpartition(".")[2] == name else f"{value} AS {name}"
        for (value, _), name in zip(columns, names, strict=True)
    ]
    return "SELECT " + (", " if sum(map(len, shown)) < 100 else ",\n").join(shown).replace("\n", "\n  ")


def _percent(part: str, whole: str) -> str:
    return f"round(100.0 * {part} / nullif({whole}, 0), 4)"


def _group_values(statement: Statement, by: Sequence[Measure]) -> list[str]:
    """Columns of the same rows are read together, so that a combination is one that some row really has."""
    values: dict[int, str] = {}
    for at, measure in enumerate(by):
        if not measure.several:
            values[at] = statement.value(measure)
        elif at not in values:
            together = {n: other for n, other in enumerate(by) if other.several and other.rows == measure.rows}
            values |= dict(zip(together, statement.each(list(together.values())), strict=True))
    return [values[at] for at in range(len(by))]


def _group_columns(statement: Statement, by: Sequence[Measure]) -> list[tuple[str, str]]:
    found = []
    for at, measure in enumerate(by, 1):
        value = f"mode() WITHIN GROUP (ORDER BY group_{at})" if spelt_two_ways(measure.column) else f"group_{at}"
        found.append((value, measure.name))
        if measure.column and measure.column.labelled:
            name = measure.column.name
            labels = " ".join(
                f"WHEN {statement.bind(name, v.value)} THEN {statement.bind('label', v.shown)}"
                for v in measure.column.present
            )
            found.append((f"CASE {value} {labels} END" if labels else "NULL", f"{name}_label"))
    return found


def _grouped(statement: Statement, plan: Summarising, by: Sequence[Measure], rank: str, *first: str) -> str:
    """From WHERE on. The group of missing values comes last, and has no place in a top few."""
    tests, keys, order = [], list(first), list(first)
    for at, measure in enumerate(by, 1):
        name = f"group_{at}"
        keys.append(folded(measure, name))
        order.append(
            f"array_position({statement.bind('bands', measure.bands())}::text[], {name})" if measure.cut else keys[-1]
        )
        if measure.levels:
            tests.append(statement.in_levels(measure, name))
        elif plan.top or (measure.several and measure.rows.coverage):
            tests.append(f"{name} IS NOT NULL")
    if not keys:
        return ""
    text = f"{where(tests)}\nGROUP BY {', '.join(keys)}"
    if plan.ranking is None:
        return f"{text}\nORDER BY {', '.join(order)}"
    best = f"{rank}{'' if plan.ascending else ' DESC'} NULLS LAST"
    if plan.top is None:
        last = " OR ".join(f"{key} IS NULL" for key in keys)
        return f"{text}\nORDER BY {last}, {best}, {', '.join(order)}"
    return f"{text}\nHAVING {rank} IS NOT NULL\nORDER BY {best}\nFETCH FIRST {plan.top:d} ROWS WITH TIES"


def _ties_in_order(plan: Summarising, text: str, columns: Sequence[tuple[str, str]], rank: str) -> str:
    """WITH TIES allows no second key, and the same question should give the same table."""
    if plan.top is None:
        return text
    position = [value for value, _ in columns].index(rank) + 1
    return f"SELECT * FROM ({indented(text)}) AS ranked\nORDER BY {position}{'' if plan.ascending else ' DESC'}, 1, 2"


def _statistic(statement: Statement, statistic: Statistic, name: str) -> tuple[str, str]:
    """Each unit's value, and the aggregate over the units."""
    measure, function = statistic.measure, statistic.function
    if measure.several and function in ("min", "max", "sum"):
        value = statement.gathered(measure, _AGGREGATES[function].format(statement.cell(measure)))
    elif measure.several and function == "distinct":
        value = statement.gathered(measure, f"jsonb_agg(DISTINCT {folded(measure, statement.cell(measure))})")
        every = f"jsonb_array_elements(jsonb_agg({name}) FILTER (WHERE {name} IS NOT NULL)) AS unit (own)"
        return value, f"(SELECT count(DISTINCT one) FROM {every}, jsonb_array_elements(own) AS each_value (one))"
    else:
        value = statement.value(measure)
    return value, _AGGREGATES[function].format(folded(measure, name))


def _frequencies(plan: Summarising, gene: Measure) -> Query:
    """For each gene, the units that have a finding in it, out of those of which that is known.

    Units are pooled by their set of panels first, so the work does not grow with units times genes.
    """
    selected, statement, rows, coverage = plan.selected, Statement(plan.selected), gene.rows, gene.rows.coverage
    assert coverage
    by = [measure for measure in plan.by if measure is not gene]
    groups = "".join(f", group_{at}" for at in range(1, len(by) + 1))
    values = "".join(f", {value} AS group_{at}" for at, value in enumerate(_group_values(statement, by), 1))
    owner, panel, panels = statement.panels(rows)
    cell, sure = statement.cell(gene), " AND ".join(statement.conditions(rows)) or "true"
    members, member, listed = quote(coverage.members), quote(coverage.member), quote(coverage.member_panel)
    named = statement.bind("genes", [str(level) for level in gene.levels])
    parts = {
        "selected": f"SELECT {statement.anchor(rows.route)} AS owner{values}"
        + statement.source([*selected.scope, *selected.steps]),
        "tested": f"SELECT {owner} AS owner, array_agg(DISTINCT {panel}::text) AS panels{panels}\nGROUP BY 1",
        "found": f"SELECT {statement.owner(rows.route)} AS owner, lower({cell}) AS gene_key, min({cell}) AS gene,"
        f" bool_or({sure}) IS TRUE AS sure{statement.children(rows.route)}"
        + where([f"{cell} IS NOT NULL", *([statement.possible(rows)] if rows.conditions else [])])
        + "\nGROUP BY 1, 2",
        "asked": f"SELECT lower(gene) AS gene_key, gene FROM unnest({named}::text[]) AS gene"
        if gene.levels
        else "SELECT gene_key, min(gene) AS gene FROM found JOIN selected USING (owner) WHERE sure GROUP BY 1",
        "covering": "SELECT gene_key, array_agg(panel::text) AS panels FROM (\n"
        f"  SELECT gene_key, m.{listed} AS panel FROM asked JOIN {members} m ON lower(m.{member}) = gene_key\n"
        f"  UNION SELECT gene_key, m.{listed} FROM asked JOIN {members} m ON m.{member} IS NULL\n"
        ") AS pairs GROUP BY 1",
        "pooled": f"SELECT panels{groups}, count(*) AS units FROM selected JOIN tested USING (owner)"
        f" GROUP BY panels{groups}",
        "counted": f"SELECT gene_key{groups}, 0 AS affected, units AS known\n"
        "FROM covering JOIN pooled ON pooled.panels && covering.panels\n"
        "UNION ALL -- A finding makes a unit known even off its panel, and a doubtful one makes it unknown.\n"
        f"SELECT gene_key{groups}, sure::int, sure::int - ((tested.panels && covering.panels) IS TRUE)::int\n"
        "FROM selected JOIN found USING (owner) LEFT JOIN tested USING (owner) LEFT JOIN covering USING (gene_key)",
    }
    columns = [
        ("min(gene)", gene.name),
        *_group_columns(statement, by),
        ("sum(affected)", selected.table.plural),
        ("sum(known)::bigint", "profiled"),
        (_percent("sum(affected)", "sum(known)"), "percent"),
    ]
    text = "WITH " + ", ".join(f"{name} AS ({indented(part)})" for name, part in parts.items())
    text += f"\n{_select(columns)}\nFROM asked JOIN counted USING (gene_key)"
    text += _grouped(statement, plan, by, "sum(affected)", "gene_key")
    return statement.query(_ties_in_order(plan, text, columns, "sum(affected)"))
