"""Turns the rows of a checked query into an answer. It holds no more than the first few in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any

from benchside import Answer, Query, TimedOut, escape
from benchside.data.graphs.cypher.repair import Review
from benchside.data.graphs.cypher.tokens import edited
from benchside_agents.kg import cypher_shapes
from benchside_agents.kg.graph import Graph

_MOST_HELD = 1000


@dataclass(frozen=True)
class Statement:
    """A query that is ready to run, and all that is known of it before it does."""

    review: Review
    network: cypher_shapes.Network | None
    parameters: dict[str, Any]
    title: str
    unknown: Sequence[str]
    """What to say of names that the graph lacks. This and `coverage` are Markdown."""
    coverage: Sequence[str]
    notes: Sequence[str]

    @property
    def query(self) -> Query:
        text = self.network.cypher if self.network else self.review.outline.text
        return Query(language="cypher", text=text, parameters=self.parameters)


def answer(graph: Graph, statement: Statement, rows: Iterator[list[Any]], columns: Sequence[str]) -> Answer:
    """`columns` is read only once the first row has been asked for."""
    review, network = statement.review, statement.network
    head = list(islice(rows, _MOST_HELD))
    every = chain(head, rows)
    table = network.subgraph(graph, every) if network else cypher_shapes.table(graph, review, columns, every)
    table.title, table.source = _title(graph, statement), graph.source.cite()
    table.query = statement.query.model_copy(update={"database": graph.layout.database})
    causes = [*statement.unknown, *map(escape, review.doubts)]
    if head:
        outcome = "The query ran, but take its result with care." if causes else "The query’s result is below."
    elif causes:
        outcome = "The query matched nothing, perhaps for this reason."
    else:
        outcome = f"The query matched nothing. {_truly_none(review)}"
    total = len(head) if len(head) < _MOST_HELD and not network else None
    text = [outcome, *causes, *statement.coverage, *(_limits(graph, statement, total) if head else ())]
    how = "with the repairs noted" if review.notes else "as written"
    notes = [*dict.fromkeys(review.notes), *statement.notes]
    if network:
        notes.append("The query was continued to give each of its relationships once, with both ends.")
    return Answer(" ".join(text), table, reading=f"Run this Cypher {how}, on {graph.source.title}", notes=notes)


def _title(graph: Graph, statement: Statement) -> str:
    """Different queries often return the same kinds of thing, so a title that the thread already has is numbered."""
    if not graph.ctx.thread:
        return statement.title
    rows = graph.db.all("SELECT card ->> 'title' AS title FROM artifacts WHERE thread = %s", [graph.ctx.thread])
    taken = {row["title"] for row in rows}
    titles = chain([statement.title], (f"{statement.title} ({number})" for number in count(2)))
    return next(title for title in titles if title not in taken)


def _truly_none(review: Review) -> str:
    naming = {key for node in review.layout.nodes for key in (node.id_property, node.name_property)}
    other = any(use.strings and use.key.value not in naming for use in review.outline.properties)
    exact = " Text in other properties must match exactly, in case too." if other else ""
    return f"No unknown name or impossible path was found in it: nothing in the graph meets all its conditions.{exact}"


def _limits(graph: Graph, statement: Statement, total: int | None) -> Iterator[str]:
    outline, last = statement.review.outline, cypher_shapes.result(statement.review)
    paging = last.paging if last else None
    if outline.limits > bool(paging):
        yield "A LIMIT within the query may have left out some matches."
    if not paging:
        return
    start, end, skip, limit = paging
    if total is not None and total < limit:
        return
    beyond = edited(outline.text, [(start, end, f"SKIP {skip + limit} LIMIT 1")])
    try:
        if list(graph.read(beyond, statement.parameters)):
            yield f"LIMIT {limit} cut the result: there are more matches."
    except TimedOut:
        yield f"LIMIT {limit} may have cut the result."
