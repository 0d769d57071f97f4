"""From a tool's arguments to its query. The same arguments give the same work, so a job's rows can finish it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from benchside import Answer, Context, NotFound, entities, graphs
from benchside.graphs import noun, quote
from benchside_agents.kg import checking, connections, cypher_answers, finding, statements
from benchside_agents.kg.execution import Work
from benchside_agents.kg.graph import pick
from benchside_agents.kg.pattern import Input, Order, Things, Wanted


def find(
    ctx: Context,
    things: Things,
    wanted: Wanted,
    order: Order | None,
    show: Sequence[str],
    others: bool,
    graph: str | None,
) -> Work | Answer:
    chosen = pick(ctx, graph, lambda g: checking.check(g, things, wanted, order, show))
    return _work(finding.prepare(chosen, checking.check(chosen, things, wanted, order, show, others)))


def shortest_paths(
    ctx: Context, source: Things, target: Things, relations: Sequence[str], most_hops: int, graph: str | None
) -> Work | Answer:
    chosen = pick(ctx, graph, lambda g: connections.check(g, source, target, relations))
    return _work(connections.prepare(chosen, source, target, relations, most_hops))


def run_cypher(
    ctx: Context, cypher: str, inputs: Sequence[Input], graph: str | None, values: Mapping[str, Any] | None = None
) -> Work:
    graphs.check(cypher)
    chosen = pick(ctx, graph, lambda g: statements.check(g, cypher))
    statement = statements.prepare(chosen, cypher, inputs, values)
    ctx.progress(f"Querying {chosen.source.title}")
    return Work(chosen, statement.title, statement.query, partial(cypher_answers.answer, chosen, statement))


def rerun_query(ctx: Context, text: str, parameters: Mapping[str, Any], graph: str | None) -> Work:
    return run_cypher(ctx, text, (), graph, parameters)


def neighbours(ctx: Context, node: str, label: str, beside: str, graph: str | None) -> Work:
    chosen = pick(ctx, graph, lambda g: g.node(label))
    kind = chosen.node(label)
    found = entities.by_id(chosen, kind.label, [node]).get(node)
    if not found:
        raise NotFound(f"{chosen.source.title} has no {noun(kind.label)} with the id {node}.")
    cypher = f"MATCH (n:{quote(kind.label)})-[r]-(m) WHERE n.{quote(kind.id_property)} = $node RETURN n, r, m"
    work = run_cypher(ctx, cypher, (), chosen.source.name, {"node": kind.stored_id(found[0].id)})
    title = f"Neighbours of {found[0].name}"

    def answer(rows: Iterator[Any], columns: Sequence[str]) -> Answer:
        [edges] = work.answer(rows, columns).artifacts
        edges.title = title
        reading = f"Every edge of the {noun(kind.label)} {found[0].name} in {chosen.source.title}"
        return Answer("", edges, reading=reading + (f", to extend {beside[:20]}" if beside else ""))

    return Work(chosen, title, work.query, answer)


def _work(search: finding.Search | connections.Search | Answer) -> Work | Answer:
    if isinstance(search, Answer):
        return search
    return Work(search.graph, search.title, search.compiled.query, lambda rows, _: search.answer(rows))


FOR: dict[str, Callable[..., Work | Answer]] = {
    "find": find,
    "shortest_paths": shortest_paths,
    "run_cypher": run_cypher,
    "rerun_query": rerun_query,
    "neighbours": neighbours,
}
