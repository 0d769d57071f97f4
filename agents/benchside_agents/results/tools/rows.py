"""The tools that summarise, show, select from and name an earlier table."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated

from pydantic import Field, NonNegativeInt

from benchside import (
    Answer,
    ArtifactCard,
    BadArguments,
    Cell,
    Chart,
    Context,
    File,
    Problem,
    Ref,
    Table,
    escape,
    thread,
)
from benchside.thread import View
from benchside_agents.results.tools import origins

MOST_PICKED = 100_000
_MOST_TOLD = 8


def summarise(ctx: Context, table: Ref | None = None) -> Answer:
    """Summarise an earlier table. It gives statistics of each column over all rows; null means the latest table."""
    table = table or origins.latest(ctx)
    if table.top or table.subset:
        raise Problem("Only a whole table can be summarised. Ask to show that part of it first.")
    card = _table(ctx, table)
    found = thread.profile(ctx, table)
    ids = card.named_id_columns()
    lines = [f"- {escape(p.column)}: {escape(p.says())}" for p in found if p.column not in ids][:_MOST_TOLD]
    ranked = f", ranked {escape(card.ranking)}" if card.ranking else ""
    opening = f"{card.label} ({escape(card.title)}) has **{card.total:,} row{'s' * (card.total != 1)}**{ranked}."
    rows = [[p.column, p.distinct, p.missing, p.low, p.high, p.mean, p.listed()] for p in found]
    columns = ["column", "distinct", "missing", "lowest", "highest", "mean", "commonest"]
    summary = Table(columns, rows, title=f"Summary of {card.label}", source=card.source)
    return Answer("\n".join([opening, "", *lines]), summary, reading=f"Summarise {card.label}")


def show(ctx: Context, table: Ref) -> Table | File:
    """Show an earlier table or figure again, or a table's top rows."""
    card, whole = ctx.artifact(table), not (table.top or table.subset)
    if whole and (card.media_type or "").startswith("image/"):
        with ctx.open(table) as image:
            return File(thread.name_of(card), image.read(), card.media_type or "", title=card.title, source=card.source)
    card = _table(ctx, table)
    if subset := thread.subset(card, table):
        card.title += f", only {subset.name}: {subset.says}"
    part = f"The top {table.top:,} rows" if table.top else "The rows"
    which = f" that are {subset.name} ({subset.says})" if subset else ""
    drawn = partial(Chart, spec=card.spec) if whole and card.spec else Table
    return drawn(
        card.columns,
        ([*row.values()] for row in ctx.rows(table)),
        title=f"Top {table.top} rows of {card.label}: {card.title}" if table.top else card.title,
        source=card.source,
        query=card.query,
        entities=card.entities,
        ranking=card.ranking,
        method=f"{part} of {card.label}{which} were taken." if table.top or subset else "",
        workings={"kind": "selection", "of": card.label, "top": table.top, "subset": table.subset},
        subsets=() if table.top or table.subset else card.subsets,
    )


def select(
    ctx: Context,
    table: Ref,
    view: View | None = None,
    rows: Annotated[list[NonNegativeInt] | None, Field(max_length=MOST_PICKED)] = None,
    without: Annotated[Sequence[NonNegativeInt], Field(max_length=MOST_PICKED)] = (),
) -> Answer:
    """Keep some rows of an earlier table as a new one. They are given by position; no `rows` means all of the view."""
    if table.top or table.subset:
        raise Problem("Rows are selected from a whole table. Ask to show that part of it first.")
    card, view = _table(ctx, table), view or View()
    picked, dropped = None if rows is None else set(rows), set(without)
    if picked and max(picked) >= card.total:
        raise BadArguments(f"{card.label} has no row {max(picked)}: it has {card.total:,}, counted from 0.")

    def kept() -> Iterator[tuple[int, list[Cell]]]:
        viewed = thread.view(ctx, Ref(artifact=card.id), view)
        return ((at, row) for at, row in viewed if (picked is None or at in picked) and at not in dropped)

    positions = [at for at, _ in kept()]
    if not (count := len(positions)):
        raise BadArguments(f"No row of {card.label} was selected.")
    ranking = card.ranking
    if view.sort is not None:
        ranking = f"by {card.columns[view.sort]}, {'descending' if view.descending else 'ascending'}"
    conditions = " and ".join(_conditions(card, view))
    what = f"{count:,} row{'s' * (count != 1)} {'picked from' if picked or dropped else 'of'} {card.label}"
    what += f" where {conditions}" if conditions else ""
    # It has no query: that of the whole table would not give these rows.
    selection = Table(
        card.columns,
        (row for _, row in kept()),
        title=f"{what}: {card.title}"[:300],
        source=card.source,
        entities=card.entities,
        ranking=ranking,
        method=f"A selection was made: {what}.",
        workings={"kind": "selection", "of": card.label, "rows": positions},
        subsets=card.subsets,
    )
    noun = f"those {escape(card.entities[0].type.lower())}s" if card.entities else "that table"
    text = f"Your selection is below. Refer to it by its label, or as “{noun}”."
    return Answer(text, selection, reading=f"Keep {what}")


def save(ctx: Context, table: Ref, name: str) -> Answer:
    """Give an earlier table a name, by which later messages in this thread can refer to it."""
    name = name.lower()
    if not re.fullmatch(r"[a-z][a-z0-9_-]{1,59}", name) or re.fullmatch(r"(a|step)\d+", name):
        raise Problem("A name is one word of 2 to 60 letters, digits, - and _, such as asthma_genes, and no label.")
    if table.top or table.subset:
        raise Problem("Only a whole table can be saved. Ask to show that part of it first, then save that.")
    card = ctx.artifact(table)
    thread.save_as(ctx, table, name)
    return Answer(f"Saved {card.label} ({escape(card.title)}) as **{escape(name)}**.")


def _table(ctx: Context, ref: Ref) -> ArtifactCard:
    card = ctx.artifact(ref)
    if card.kind == "file":
        raise Problem(f"{card.label} is a file, not a table.")
    return card


def _conditions(card: ArtifactCard, view: View) -> Iterator[str]:
    if view.search:
        yield f"a cell contains “{view.search}”"
    for each in view.filters:
        column = card.columns[each.column]
        if each.contains:
            yield f"{column} contains “{each.contains}”"
        for sign, bound in (("≥", each.low), ("≤", each.high)):
            if bound is not None:
                yield f"{column} {sign} {bound:.15g}"
