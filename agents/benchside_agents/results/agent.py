"""The results agent's tools."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeInt

from benchside import Agent, Answer, ArtifactCard, Context, Offer, Problem, Ref, Table, escape, thread
from benchside.reader import Clause, Proposal
from benchside.thread import View
from benchside_agents.results import origins, proposals, selecting

_MOST_TOLD = 8

agent = Agent(
    "results",
    "Works with a result that this thread already has: summarises it, explains its query, shows its top rows, names it",
    prompt=Path(__file__).with_name("prompt.md"),
)


def _table(ctx: Context, ref: Ref) -> ArtifactCard:
    card = ctx.artifact(ref)
    if card.kind == "file":
        raise Problem(f"{card.label} is a file, not a table.")
    return card


@agent.tool()
def summarise(ctx: Context, table: Ref | None = None) -> Answer:
    """Give statistics of each column over all the rows of an earlier table, or the latest. No query is run."""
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
    return Answer("\n".join([opening, "", *lines]), summary)


@agent.tool()
def explain(ctx: Context, table: Ref | None = None) -> Answer:
    """Say how an earlier result was got, or the latest: its reading, its source and its query. No query is run."""
    return origins.explain(ctx, table or origins.latest(ctx))


@agent.tool()
def show(ctx: Context, table: Ref) -> Table:
    """Show an earlier table again, or its top rows."""
    card = _table(ctx, table)
    if subset := thread.subset(card, table):
        card.title += f", only {subset.name}: {subset.says}"
    part = f"The top {table.top:,} rows" if table.top else "The rows"
    which = f" that are {subset.name} ({subset.says})" if subset else ""
    return Table(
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


@agent.tool(offered=False)
def select(
    ctx: Context,
    table: Ref,
    view: View | None = None,
    rows: Annotated[list[NonNegativeInt] | None, Field(max_length=selecting.MOST_PICKED)] = None,
    without: Annotated[Sequence[NonNegativeInt], Field(max_length=selecting.MOST_PICKED)] = (),
) -> Answer:
    """Keep some rows of an earlier table as a new one. They are given by position; no `rows` means all of the view."""
    if table.top or table.subset:
        raise Problem("Rows are selected from a whole table. Ask to show that part of it first.")
    return selecting.select(ctx, _table(ctx, table), view or View(), rows, without)


@agent.tool()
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


@agent.proposes
def propose(ctx: Context, clause: Clause) -> Iterable[Proposal]:
    return proposals.propose(clause)


@agent.offers
def offers(ctx: Context) -> list[Offer]:
    return [Offer("Follow-ups", "Refer to a result as “those genes”, “the top 10” or “a3”, or “save that as NAME”.")]
