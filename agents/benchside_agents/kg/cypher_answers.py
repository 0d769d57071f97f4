"""Turns the rows of a checked query into an answer. It holds no more than the first few in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any

from benchside import Answer, Query, TimedOut, escape, thread
from benchside.graphs import Cypher
from benchside_agents.kg.graph import Graph

_MOST_HELD = 1000


@dataclass(frozen=True)
class Statement:
    """A query that is ready to run, and all that is known of it before it does."""

    cypher: Cypher
    parameters: dict[str, Any]
    title: str
    unknown: Sequence[str]
    """What to say of names that the graph lacks. This and `coverage` are Markdown."""
    coverage: Sequence[str]
    notes: Sequence[str]

    @property
    def query(self) -> Query:
        return self.cypher.query(self.parameters)


def answer(graph: Graph, statement: Statement, rows: Iterator[list[Any]], columns: Sequence[str]) -> Answer:
    """`columns` is read only once the first row has been asked for."""
    cypher, network = statement.cypher, statement.cypher.is_network
    head = list(islice(rows, _MOST_HELD))
    table = cypher.table(columns, chain(head, rows))
    table.title, table.source = _title(graph, statement), graph.source.cite()
    table.query = statement.query.model_copy(update={"database": graph.layout.database})
    causes = [*statement.unknown, *map(escape, cypher.doubts)]
    if head:
        outcome = "The query ran, but take its result with care." if causes else "The query’s result is below."
    elif causes:
        outcome = "The query matched nothing, perhaps for this reason."
    else:
        outcome = f"The query matched nothing. {_truly_none(graph, cypher)}"
    total = len(head) if len(head) < _MOST_HELD and not network else None
    text = [outcome, *causes, *statement.coverage, *(_limits(graph, statement, total) if head else ())]
    how = "with the repairs noted" if cypher.notes else "as written"
    notes = [*dict.fromkeys(cypher.notes), *statement.notes]
    if network:
        notes.append("The query was continued to give each of its relationships once, with both ends.")
    return Answer(" ".join(text), table, reading=f"Run this Cypher {how}, on {graph.source.title}", notes=notes)


def _title(graph: Graph, statement: Statement) -> str:
    """Different queries often return the same kinds of thing, so a title that the thread already has is numbered."""
    taken = thread.titles(graph.ctx)
    titles = chain([statement.title], (f"{statement.title} ({number})" for number in count(2)))
    return next(title for title in titles if title not in taken)


def _truly_none(graph: Graph, cypher: Cypher) -> str:
    naming = {key for node in graph.layout.nodes for key in (node.id_property, node.name_property)}
    other = any(string.property not in naming for string in cypher.strings)
    exact = " Text in other properties must match exactly, in case too." if other else ""
    return f"No unknown name or impossible path was found in it: nothing in the graph meets all its conditions.{exact}"


def _limits(graph: Graph, statement: Statement, total: int | None) -> Iterator[str]:
    if statement.cypher.inner_limit:
        yield "A LIMIT within the query may have left out some matches."
    if not (closing := statement.cypher.limit):
        return
    limit, beyond = closing
    if total is not None and total < limit:
        return
    try:
        if list(graph.read(beyond, statement.parameters)):
            yield f"LIMIT {limit} cut the result: there are more matches."
    except TimedOut:
        yield f"LIMIT {limit} may have cut the result."
