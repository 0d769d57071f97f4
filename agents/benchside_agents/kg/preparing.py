"""From a tool's arguments to its query. The same arguments give the same work, so a job's rows can finish it."""

from collections.abc import Callable, Sequence
from functools import partial

from benchside import Answer, Context
from benchside.graphs import guard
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


def run_cypher(ctx: Context, cypher: str, inputs: Sequence[Input], graph: str | None) -> Work:
    guard.check(cypher)
    chosen = pick(ctx, graph, lambda g: statements.check(g, cypher))
    statement = statements.prepare(chosen, cypher, inputs)
    ctx.progress(f"Querying {chosen.source.title}")
    return Work(chosen, statement.title, statement.query, partial(cypher_answers.answer, chosen, statement))


def _work(search: finding.Search | connections.Search | Answer) -> Work | Answer:
    if isinstance(search, Answer):
        return search
    return Work(search.graph, search.title, search.compiled.query, lambda rows, _: search.answer(rows))


FOR: dict[str, Callable[..., Work | Answer]] = {
    "find": find,
    "shortest_paths": shortest_paths,
    "run_cypher": run_cypher,
}
