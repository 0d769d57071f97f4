"""The tools that count and list. They say what was counted, out of how many, and what was missing."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice
from typing import Annotated, Any

from pydantic import Field

from benchside import Answer, Ask, Context, EntityColumn, Table, escape
from benchside.tables import MOST_MEMBERS
from benchside.wording import capitalised
from benchside_agents.atlas import focus
from benchside_agents.atlas.analyses import charts
from benchside_agents.atlas.asking import Unsure, asking, placing
from benchside_agents.atlas.query import checking, compile, grounding, tally
from benchside_agents.atlas.query.expressions import spelt_two_ways
from benchside_agents.atlas.query.routes import Route
from benchside_agents.atlas.query.selection import Listing, Measure, Rows, Selected, Statistic, Summarising
from benchside_agents.atlas.query.tally import Tally
from benchside_agents.atlas.request import Selection, Summary, Top, Variable

MOST_GROUPS_IN_TEXT = 10


@asking
def summarise(
    ctx: Context,
    of: Selection,
    by: Annotated[list[Variable], Field(max_length=10)] = [],  # noqa: B006
    statistics: Annotated[list[Summary], Field(max_length=50)] = [],  # noqa: B006
    top: Top = None,
    ascending: bool = False,
    share_of: Annotated[Selection | None, Field(description="The denominator, if `of` is a share of it.")] = None,
) -> Answer | Ask:
    """Count patients, samples or rows, in all or by group, with any share, mean, median, min, max, sum or sd.

    Groups rank by the first statistic, the share or the count. By a gene column, it gives each gene's frequency.
    """
    plan = grounding.fit(
        ctx,
        checking.with_denominator(of, share_of),
        lambda atlas, placed: checking.summary(atlas, placed, by, statistics, top, ascending, share_of),
        [name for given in by for name in given.cohorts],
    )
    grounding.ground(ctx, plan.selected, plan.measures, share=plan.share)
    answer = _summary(ctx, plan)
    focus.remember(ctx, checking.within(plan.selected.given, share_of))
    return answer


@asking
def list_rows(
    ctx: Context,
    of: Selection,
    columns: Annotated[list[Variable], Field(max_length=200, description="Empty for all of its own.")] = [],  # noqa: B006
    sort: Variable | None = None,
    descending: bool = False,
    top: Top = None,
) -> Answer | Ask:
    """List patients, samples or rows, sorted or cut to the top few if asked."""
    plan = grounding.fit(
        ctx,
        of,
        lambda atlas, placed: checking.listing(atlas, placed, columns, sort, descending, top),
        [name for given in columns for name in given.cohorts],
    )
    grounding.ground(ctx, plan.selected, plan.measures)
    answer = _rows(ctx, plan)
    if top and plan.selected.table.key is None:
        focus.forget(ctx, plan.selected.atlas.name)
    else:
        focus.remember(ctx, plan.selected.given, listed=bool(top))
    return answer


def _summary(ctx: Context, plan: Summarising) -> Answer:
    selected = plan.selected
    counts = tally.count(ctx, selected, plan.measures)
    _one_value_each(plan, counts)
    query = compile.summary(plan, counts.matched)
    result = grounding.run(ctx, selected, query)
    first = list(islice(result.rows, max(MOST_GROUPS_IN_TEXT, plan.top or 0) + 1))
    text = []
    if plan.statistics and not plan.by and counts.matched:
        values = zip(plan.statistics, first[0][1:], strict=False)
        text += [f"The {escape(s.says())} is **{_amount(s, value)}**." for s, value in values]
    text += [matched(selected, counts, bold=not (plan.by or plan.statistics)), *_caveats(plan, counts)]
    if plan.top and len(first) > plan.top:
        text.append(f"More than {plan.top:,} are listed, because some tie for last place.")
    shown = first[:MOST_GROUPS_IN_TEXT] if plan.by and (plan.ranking or len(first) <= MOST_GROUPS_IN_TEXT) else []
    lines = [f"- {_group(plan, row)}" for row in shown] + ["- The table has the rest."] * (0 < len(shown) < len(first))
    by = sorted(plan.by, key=lambda measure: not measure.by_gene)
    heads = [head for head in result.columns if head not in {f"{measure.name}_label" for measure in by}]
    entities = _entities(selected, by, heads)
    tables = [
        Table(
            result.columns,
            chain(first, result.rows),
            title=plan.says(),
            source=selected.atlas.source.cite(),
            query=query,
            entities=entities,
            ranking=plan.ranking,
            method=tally.method(selected, counts, f"A summary was computed in SQL, for “{plan.says()}”."),
        )
    ]
    if len(plan.by) == 1 and len(shown) > 2 and not (plan.statistics or plan.share):
        tables.append(_bars(plan, shown, len(shown) < len(first), tables[0]))
    # What a later "those" means to other agents. A table of genes is itself that.
    if selected.table.key and counts.matched <= MOST_MEMBERS and not entities:
        tables.append(members(ctx, selected))
    merged = [m.column.shown for m in plan.by if m.column and m.column.listed and spelt_two_ways(m.column)]
    notes = [f"Values of {name} that differ only in case are one group." for name in merged]
    paragraphs = [" ".join(text), "\n".join(lines), funnel(selected, counts) if len(selected.steps) > 1 else ""]
    notes = [*selected.notes, *notes, *tally.rules(selected, plan.measures)]
    return Answer("\n\n".join(filter(None, paragraphs)), *tables, reading=plan.says(), notes=notes)


def _rows(ctx: Context, plan: Listing) -> Answer:
    selected = plan.selected
    counts = tally.count(ctx, selected, plan.measures)
    text = [matched(selected, counts, bold=not plan.top), *_caveats(plan, counts)]
    own = [Measure(Rows(selected.table, Route()), column) for column in selected.table.columns]
    columns = _with_key(selected, [*(plan.columns or own), *([plan.sort] if plan.sort else [])], plan.sort)
    single = not any(gaps.disagreeing for gaps in counts.gaps)
    if plan.sort and plan.top:
        text = [*_ranked(ctx, plan, plan.sort, plan.top), *text]
    elif plan.top and plan.top < counts.matched:
        text.append(f"Only the first {plan.top:,} are listed, in no order of rank.")
    coded: dict[str, list[str]] = {}
    for column in (m.column for m in columns if m.column and m.column.labelled and m.column.numeric):
        key = ", ".join(f"{value.value} = {value.shown}" for value in column.present)
        coded.setdefault(key, []).append(column.name)
    codes = [f"{', '.join(names)}: {key}" for key, names in coded.items()]
    notes = [
        *selected.notes,
        *tally.rules(selected, plan.measures),
        *([f"Codes. {'; '.join(codes)}."] if codes else []),
    ]
    paragraphs = [" ".join(text), *([funnel(selected, counts)] if len(selected.steps) > 1 else [])]
    table = _table(ctx, plan, columns, single)
    table.method = tally.method(selected, counts, f"Records were selected in SQL, for “{plan.says()}”.")
    return Answer("\n\n".join(paragraphs), table, reading=plan.says(), notes=notes)


def members(ctx: Context, selected: Selected) -> Table:
    """The units that match, with their own columns that the filters read."""
    tested = [test.rows for step in selected.steps for test in step.tests if not len(test.rows.route)]
    used = [Measure(Rows(rows.table, Route()), c.column) for rows in tested for c in rows.conditions]
    return _table(ctx, Listing(selected), _with_key(selected, used, None), True)


def matched(selected: Selected, counts: Tally, bold: bool = True) -> str:
    table, mark = selected.table, "**" if bold else ""
    said = [escape(warning) for warning in selected.warnings]
    place = escape(f"In {selected.atlas.name}{selected.among()}:")
    if not selected.steps:
        out_of = f" of {table.count:,}" if selected.scope else ""
        return " ".join([*said, f"{place} {mark}{escape(table.counted(counts.total))}{mark}{out_of}."])
    known = counts.total - counts.unknown
    if counts.unknown and not known:
        raise Unsure(" ".join(["This cannot be told from the data.", *tally.unknowns(selected, counts)]))
    whole = escape(table.counted(known))
    share = f" ({counts.matched / known:.1%})" if known else ""
    said.append(f"{place} {mark}{counts.matched:,}{mark} of {whole}{share} {escape(selected.where())}.")
    return " ".join([*said, *map(escape, tally.unknowns(selected, counts))])


def funnel(selected: Selected, counts: Tally) -> str:
    lines = [f"- {escape(said)}: {left:,}" for said, left in tally.steps(selected, counts)]
    return "\n".join([f"{escape(capitalised(selected.table.plural))} left after each filter:\n", *lines])


def _one_value_each(plan: Summarising, counts: Tally) -> None:
    """A mean over patients of what their samples measure has no one meaning, so the user chooses the unit."""
    selected, overlapping = plan.selected, any(measure.several for measure in plan.by)
    for statistic, gaps in zip(plan.statistics, counts.gaps[len(plan.by) :], strict=True):
        averaged = statistic.function in ("mean", "median", "sd")
        if (averaged and gaps.disagreeing) or (overlapping and gaps.repeated):
            child = statistic.measure.rows.table
            raise Unsure(
                f"{capitalised(statistic.measure.says())} is recorded for each {child.row}, and "
                f"there are several for {selected.table.counted(gaps.repeated)}. "
                f"Shall I take it over the {child.plural}?",
                {f"Over the {child.plural}": placing(selected.atlas.name, child.name)},
            )


def _caveats(plan: Summarising | Listing, counts: Tally) -> list[str]:
    selected, said = plan.selected, []
    table = selected.table
    for measure, gaps in zip(plan.measures, counts.gaps, strict=True):
        child, fate = measure.rows.table, ""
        if isinstance(plan, Listing):
            fate = ", not ranked" if measure is plan.sort else ""
            if gaps.disagreeing and measure is plan.sort:
                end = "highest" if plan.descending else "lowest"
                said.append(f"Those with several values ({table.counted(gaps.disagreeing)}) rank by their {end}.")
        elif not any(measure is each for each in plan.by):
            fate = f", so its statistics are of the other {counts.matched - gaps.missing:,}"
        elif measure.by_gene:
            said.append(f"Each gene is out of the {table.plural} that were profiled for it.")
        else:
            hidden = plan.top or measure.levels or (measure.several and measure.rows.coverage)
            fate = ", left out" if hidden else ", shown as a separate group"
            if gaps.disagreeing:
                said.append(
                    f"The groups overlap: those with {child.plural} in several ({table.counted(gaps.disagreeing)}) "
                    "count once in each."
                )
        if gaps.missing and not (isinstance(plan, Summarising) and plan.share):
            said.append(f"{capitalised(tally.lacking(measure))} for {table.counted(gaps.missing)}{fate}.")
    tested = [c for step in selected.steps for test in step.tests for c in test.rows.conditions]
    gappy = any(gaps.missing for gaps in counts.gaps) or any(measure.by_gene for measure in plan.measures)
    if (tested or plan.measures) and not (counts.unknown or gappy):
        said.append("No missing value affects this.")
    used = [*(c.column for c in tested if c.operator not in ("missing", "present")), *(m.column for m in plan.measures)]
    said += [tally.censoring(column) for column in used if column and column.censored_by]
    return [escape(each) for each in dict.fromkeys(said)]


def _ranked(ctx: Context, plan: Listing, by: Measure, top: int) -> list[str]:
    columns = _with_key(plan.selected, [by], by)
    values = [row[-1] for row in grounding.run(ctx, plan.selected, compile.rows(plan, columns)).rows]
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


def _with_key(selected: Selected, columns: Iterable[Measure], sort: Measure | None) -> list[Measure]:
    table = selected.table
    key = [Measure(Rows(table, Route()), column) for column in table.columns if column.name == table.key]
    found = {(m.rows.table.name, m.name, m.says()): m for m in [*key, *columns, *([sort] if sort else [])]}
    return list(found.values())


def _entities(selected: Selected, measures: Sequence[Measure], heads: Sequence[str]) -> list[EntityColumn]:
    """Genes and diseases are known by name alone, so a graph matches them by name."""
    atlas, found = selected.atlas, []
    for measure, head in zip(measures, heads, strict=False):
        column, table = measure.column, measure.rows.table
        if column and column.name == table.key:
            found.append(EntityColumn(type=capitalised(table.row), id_column=head, namespace=atlas.namespace(table)))
        elif column and column.entity:
            found.append(EntityColumn(type=column.entity, id_column=head, name_column=head, namespace=atlas.name))
    return found


def _table(ctx: Context, plan: Listing, columns: list[Measure], single: bool) -> Table:
    selected = plan.selected
    query, heads = compile.rows(plan, columns, single), compile.heads(measure.name for measure in columns)

    def stream() -> Iterator[Sequence[Any]]:
        yield from grounding.run(ctx, selected, query).rows

    named = [(m, head) for m, head in zip(columns, heads, strict=True) if single or not m.several]
    return Table(
        heads,
        stream(),
        title=Listing(selected, [], plan.sort, plan.descending, plan.top).says(),
        source=selected.atlas.source.cite(),
        query=query,
        entities=_entities(selected, [m for m, _ in named], [head for _, head in named]),
        ranking=plan.ranking,
    )


def _bars(plan: Summarising, groups: Sequence[Sequence[Any]], more: bool, table: Table) -> Table:
    [measure] = plan.by
    size = 2 if measure.column and measure.column.labelled else 1
    absent = "missing" if measure.column else "unknown"
    return charts.bars(
        [absent if row[0] is None else str(row[size - 1] or row[0]) for row in groups],
        [row[size] for row in groups],
        category=capitalised(measure.says()),
        quantity=capitalised(plan.selected.table.plural),
        title=table.title + (f" (the first {len(groups)})" if more else ""),
        source=table.source,
        query=table.query,
    )


def _group(plan: Summarising, row: Sequence[Any]) -> str:
    cells, names, table = iter(row), [], plan.selected.table
    for measure in sorted(plan.by, key=lambda measure: not measure.by_gene):
        value = next(cells)
        label = next(cells) if measure.column and measure.column.labelled else None
        shown = ("missing" if measure.column else "unknown") if value is None else label or value
        title = measure.column.shown if measure.column else measure.name
        names.append(str(shown) if measure.column and measure.column.entity and value else f"{title} {shown}")
    size = next(cells)
    if plan.share or any(measure.by_gene for measure in plan.by):
        whole, percent = next(cells), next(cells)
        said = [escape(f"{size:,} of {table.counted(whole)}") + (f" ({percent:.1f}%)" if whole else "")]
        said += [f"{unknown:,} more unknown" for unknown in cells if unknown]
    else:
        said = [escape(table.counted(size))]
    said += [f"{escape(statistic.says())} {_amount(statistic, next(cells))}" for statistic in plan.statistics]
    return f"{escape(capitalised(', '.join(names)))}: {', '.join(said)}"


def _amount(statistic: Statistic, value: Any) -> str:
    """Rounded for reading. The table has every digit."""
    if value is None:
        return "unknown"
    text, column = str(value), statistic.measure.column
    if isinstance(value, int | float | Decimal):
        text = f"{value:,.2f}".rstrip("0").rstrip(".") if abs(float(value)) >= 1 else f"{float(value):.3g}"
    units = column.units if column and statistic.function != "distinct" else []
    return escape(f"{text} {units[0]}" if units else text)
