"""Gives exactly one row for each unit of a selection, for statistics to be computed on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import islice
from typing import Any

from benchside import Context, Query, Source, TooLarge
from benchside.tables import Scalar, plain
from benchside.wording import capitalised
from benchside_agents.atlas import focus
from benchside_agents.atlas.query import checking, compile, grounding, tally
from benchside_agents.atlas.query.selection import Listing, Measure, Selected
from benchside_agents.atlas.request import Selection, Variable

MOST_UNITS = 500_000


@dataclass
class Frame:
    selected: Selected
    measures: list[Measure]
    rows: list[tuple[Any, ...]]
    """A value for each variable. None is missing, unknown, in dispute among the unit's rows, or outside `levels`."""
    keys: list[Any]
    """Of each row, if the table has a key."""
    levels: list[list[Scalar]]
    """For each variable, the groups that occur, in order. Empty for a quantity."""
    query: Query
    total: int
    """How many units there were before the filters."""
    notes: list[str]
    caveats: list[str]
    """Plain sentences that the answer must carry."""
    filters: str = ""
    """How many were left after each filter, for a methods section."""

    @property
    def source(self) -> Source:
        return self.selected.atlas.source.cite()

    @property
    def reading(self) -> str:
        return self.selected.says()


def frame(ctx: Context, of: Selection, variables: Sequence[Variable]) -> Frame:
    selected = grounding.place(ctx, of, variables)
    measures, table = [checking.variable(selected, given) for given in variables], selected.table
    grounding.ground(ctx, selected, measures)
    counts = tally.count(ctx, selected, measures)
    if counts.matched > MOST_UNITS:
        raise TooLarge(f"An analysis takes up to {MOST_UNITS:,} {table.plural}. Narrow it.")
    key = [checking.variable(selected, Variable(column=table.key))] if table.key else []
    query = compile.rows(Listing(selected), [*key, *measures], one_value=True)
    found = list(islice(grounding.run(ctx, selected, query).rows, MOST_UNITS))
    columns = [_column(measure, [row[at] for row in found]) for at, measure in enumerate(measures, len(key))]
    caveats = [*selected.warnings]
    if selected.steps:
        caveats += [f"{counts.matched:,} of {table.counted(counts.total)} match.", *tally.unknowns(selected, counts)]
    for measure, gaps in zip(measures, counts.gaps, strict=True):
        if gaps.disagreeing:
            caveats.append(
                f"{capitalised(measure.says())} differs among the {measure.rows.table.plural} of "
                f"{table.counted(gaps.disagreeing)}, so it counts as missing for them."
            )
    focus.remember(ctx, selected.given)
    return Frame(
        selected,
        measures,
        [tuple(values[at] for values, _ in columns) for at in range(len(found))],
        [row[0] for row in found] if key else [],
        [levels for _, levels in columns],
        query,
        counts.total,
        [*selected.notes, *tally.rules(selected, measures)],
        caveats,
        tally.filtering(selected, counts),
    )


def _column(measure: Measure, values: list[Any]) -> tuple[list[Any], list[Scalar]]:
    """The values, each in its commonest spelling, and their groups."""
    values = [float(v) if isinstance(v, Decimal) else v.isoformat() if isinstance(v, date) else v for v in values]
    spellings: dict[str, str] = {}
    for text, _ in Counter(value for value in values if isinstance(value, str)).most_common():
        spellings.setdefault(text.lower(), text)
    values = [spellings[value.lower()] if isinstance(value, str) else value for value in values]
    present = {value for value in values if value is not None}
    if measure.levels:
        wanted = [spellings.get(plain(level), level) for level in measure.levels]
        return [value if value in wanted else None for value in values], [v for v in wanted if v in present]
    if measure.quantity:
        return values, []
    first = [group for group in measure.groups() if group in present]
    return values, [*first, *sorted(present - set(first))]
