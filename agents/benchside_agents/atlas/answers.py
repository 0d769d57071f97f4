"""Runs a plan, and says what was counted, out of how many, and what was missing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from benchside import Answer, Context, EntityColumn, Table, escape
from benchside.tables.layout import Column
from benchside_agents.atlas import compile
from benchside_agents.atlas.plan import Plan, Statistic, sentence
from benchside_agents.atlas.resolve import run

MOST_GROUPS_IN_TEXT = 8
MOST_MEMBERS = 100_000


@dataclass
class _Tally:
    total: int
    matched: int
    missing: dict[str, int]


def summary(ctx: Context, plan: Plan, absent: Sequence[str]) -> Answer:
    tally = _tally(ctx, plan)
    query = compile.summary(plan)
    result = run(ctx, plan, query)
    first = list(islice(result.rows, MOST_GROUPS_IN_TEXT + 1))
    text = [*map(escape, absent), _matched(plan, tally)]
    if plan.statistics and not plan.groups and tally.matched:
        values = zip(plan.statistics, first[0][1:], strict=False)
        text += [f"The {escape(s.says())} is **{_amount(s, value)}**." for s, value in values]
    text += _caveats(plan, tally)
    paragraphs = [" ".join(text)]
    if plan.groups and 0 < len(first) <= MOST_GROUPS_IN_TEXT:
        paragraphs.append("\n".join(f"- {_group(plan, row)}" for row in first))
    source = plan.atlas.source.cite()
    tables = [Table(result.columns, chain(first, result.rows), title=plan.says_summary(), source=source, query=query)]
    # The rows behind the numbers, which are also what a later "those" means.
    if plan.table.key and tally.matched <= MOST_MEMBERS:
        tables.append(_rows_table(ctx, plan, _with_key(plan, plan.used)))
    elif plan.table.key:
        paragraphs.append(f"Above {MOST_MEMBERS:,} they are not kept for a follow-up; ask for the list to keep them.")
    merged = [c.shown for c in plan.groups if c.listed and compile.spelt_two_ways(c)]
    notes = [f"Values of {name} that differ only in case are one group." for name in merged]
    return Answer("\n\n".join(paragraphs), *tables, reading=plan.says_summary(), notes=notes)


def rows(ctx: Context, plan: Plan, absent: Sequence[str]) -> Answer:
    tally = _tally(ctx, plan)
    columns = _with_key(plan, [*plan.columns, *plan.used]) if plan.columns else plan.table.columns
    text = [*map(escape, absent), _matched(plan, tally)]
    if plan.sort and plan.top:
        text += _ranked(ctx, plan, plan.sort, plan.top)
    elif plan.top and plan.top < tally.matched:
        text.append(f"Only the first {plan.top:,} are listed, in no order of rank.")
    coded: dict[str, list[str]] = {}
    for column in (column for column in columns if column.labelled and column.numeric):
        key = ", ".join(f"{value.value} = {value.shown}" for value in column.present)
        coded.setdefault(key, []).append(column.name)
    codes = [f"{', '.join(names)}: {key}" for key, names in coded.items()]
    table = _rows_table(ctx, plan, columns)
    notes = [f"Codes. {'; '.join(codes)}."] if codes else []
    return Answer(" ".join(text + _caveats(plan, tally)), table, reading=plan.says_rows(), notes=notes)


def censoring(column: Column) -> str:
    return escape(
        f"{sentence(column.shown)} ({column.name}) is censored: where {column.censored_by} shows no event, the true "
        "time is longer than the one recorded. Plain counts and averages of it are not estimates of survival."
    )


def _tally(ctx: Context, plan: Plan) -> _Tally:
    [(total, matched, *missing)] = run(ctx, plan, compile.tally(plan)).rows
    return _Tally(total, matched, {column.name: count for column, count in zip(plan.used, missing, strict=True)})


def _matched(plan: Plan, tally: _Tally) -> str:
    place = escape(plan.atlas.place(plan.table))
    among = f", taking only {escape(plan.among.description)}" if plan.among else ""
    if not plan.conditions:
        out_of = f" of {plan.table.count:,}" if plan.among else ""
        return f"In {place}{among}: **{escape(plan.table.counted(tally.total))}**{out_of}."
    share = f" ({tally.matched / tally.total:.1%})" if tally.total else ""
    counted = escape(plan.table.counted(tally.total))
    return f"In {place}{among}: **{tally.matched:,}** of {counted}{share} {escape(plan.where())}."


def _caveats(plan: Plan, tally: _Tally) -> list[str]:
    said = []
    asked = {condition.column.name for condition in plan.conditions if condition.operator in ("missing", "present")}
    used = [column for column in plan.used if column.name not in asked]
    for column in used:
        if not (count := tally.missing[column.name]):
            continue
        if any(condition.column is column for condition in plan.conditions):
            # The count leaves out rows that another condition has already ruled out.
            others = any(condition.column is not column for condition in plan.conditions)
            fate = "not counted as matching" + (", among those that no other condition rules out" if others else "")
        elif column in plan.groups:
            fate = "shown as a separate group"
        elif column is plan.sort:
            fate = "not ranked"
        else:
            fate = f"so its statistics are of the other {tally.matched - count:,}"
        said.append(escape(f"{sentence(column.shown)} is missing for {plan.table.counted(count)}, {fate}."))
    if used and not said:
        said.append("No missing value affects this.")
    return said + [censoring(column) for column in used if column.censored_by]


def _ranked(ctx: Context, plan: Plan, by: Column, top: int) -> list[str]:
    columns = _with_key(plan, [by])
    values = [row[columns.index(by)] for row in run(ctx, plan, compile.rows(plan, columns)).rows]
    if not values:
        return []
    end = Statistic("max" if plan.descending else "min", by)
    said = [f"The {escape(end.says())} is **{_amount(end, values[0])}**."]
    if len(values) > top:
        tied = f"{values.count(values[-1]):,} tie at {_amount(end, values[-1])}"
        said.append(f"Listed are {len(values):,} rather than {top:,}, because {tied}.")
    elif len(values) > 1:
        said.append(f"Listed are the {len(values):,} from there to {_amount(end, values[-1])}.")
    return said


def _with_key(plan: Plan, columns: Iterable[Column]) -> list[Column]:
    key = plan.table.named(plan.table.key) if plan.table.key else []
    return list({column.name: column for column in [*key, *columns]}.values())


def _rows_table(ctx: Context, plan: Plan, columns: list[Column]) -> Table:
    query, table = compile.rows(plan, columns), plan.table

    def stream() -> Iterable[Sequence[Any]]:
        yield from run(ctx, plan, query).rows

    namespace = plan.atlas.namespace(table)
    return Table(
        [column.name for column in columns],
        stream(),
        title=replace(plan, columns=[]).says_rows(_short(plan)),
        source=plan.atlas.source.cite(),
        query=query,
        entities=[EntityColumn(type=sentence(table.row), id_column=table.key, namespace=namespace)]
        if table.key
        else [],
        ranking=plan.ranking,
    )


def _short(plan: Plan) -> str:
    """Without the earlier table's title, which would nest deeper with each follow-up."""
    return plan.among.description.split(" (")[0] if plan.among else ""


def _group(plan: Plan, row: Sequence[Any]) -> str:
    cells, names = iter(row), []
    for column in plan.groups:
        value = next(cells)
        label = next(cells) if column.labelled else None
        names.append(f"{column.shown} {'missing' if value is None else label or value}")
    said = [escape(plan.table.counted(next(cells)))]
    said += [f"{escape(statistic.says())} {_amount(statistic, next(cells))}" for statistic in plan.statistics]
    return f"{escape(sentence(', '.join(names)))}: {', '.join(said)}"


def _amount(statistic: Statistic, value: Any) -> str:
    """Rounded for reading. The table has every digit."""
    if value is None:
        return "unknown"
    text = str(value)
    if isinstance(value, int | float | Decimal):
        text = f"{value:,.2f}".rstrip("0").rstrip(".") if abs(float(value)) >= 1 else f"{float(value):.3g}"
    units = statistic.column.units if statistic.function != "distinct" else []
    return escape(f"{text} {units[0]}" if units else text)
