"""The knowledge graph agent's tools."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from benchside import Agent, Answer, Ask, Context, Offer
from benchside.entities import lookup
from benchside.errors import NotFound
from benchside.graphs import bolt, guard
from benchside.reader.clause import Clause
from benchside.reader.proposal import Proposal
from benchside_agents.kg import checking, connections, describe, finding, statements
from benchside_agents.kg.graph import Graph, Question, graphs, pick
from benchside_agents.kg.pattern import MOST_DEPTH, MOST_INPUTS, Input, Name, Order, Things, Wanted, check_size
from benchside_agents.kg.reader import proposals

agent = Agent(
    "kg",
    "Answers questions from knowledge graphs: what is linked to a named thing or to an earlier result, what a term "
    "means, what a graph holds, and read-only Cypher",
    prompt=Path(__file__).with_name("prompt.md"),
)

GraphName = Annotated[str | None, Field(description="The graph's name. Needed only where several could answer.")]
Tree = Annotated[Things, BeforeValidator(check_size)]


def _or_ask(answer: Callable[[], Answer]) -> Answer | Ask:
    try:
        return answer()
    except Question as question:
        return question.ask


@agent.tool()
def find(
    ctx: Context,
    things: Tree,
    wanted: Wanted = "list",
    order: Order | None = None,
    show: Annotated[
        Sequence[str], Field(max_length=30, description="Properties to add, of the results or of their link.")
    ] = (),
    others: Annotated[bool, Field(description="The user said “other”: leave out what was already named.")] = False,
    graph: GraphName = None,
) -> Answer | Ask:
    """List, count, rank or check the things that meet conditions on their links and properties, or give the edges."""

    def answer() -> Answer:
        chosen = pick(ctx, graph, lambda g: checking.check(g, things, wanted, order, show))
        search = finding.prepare(chosen, checking.check(chosen, things, wanted, order, show, others))
        return search if isinstance(search, Answer) else search.answer(chosen.rows(search.compiled.query))

    return _or_ask(answer)


@agent.tool()
def shortest_paths(
    ctx: Context,
    source: Tree,
    target: Tree,
    relations: Annotated[Sequence[str], Field(max_length=200, description="Only these types. Empty means any.")] = (),
    most_hops: Annotated[int, Field(ge=1, le=MOST_DEPTH)] = 4,
    graph: GraphName = None,
) -> Answer | Ask:
    """Show how named things are connected: the shortest paths between them, whichever way the edges point."""

    def answer() -> Answer:
        chosen = pick(ctx, graph, lambda g: connections.check(g, source, target, relations))
        search = connections.prepare(chosen, source, target, relations, most_hops)
        return search if isinstance(search, Answer) else search.answer(chosen.rows(search.compiled.query))

    return _or_ask(answer)


@agent.tool()
def look_up(ctx: Context, name: Name, label: str | None = None, graph: GraphName = None) -> Answer | Ask:
    """Find a term by its name, a synonym or an id, and give its definition, ids and properties."""

    def holds(candidate: Graph) -> None:
        if label:
            candidate.node(label)
        elif (
            graph is None and len(graphs(ctx)) > 1 and not lookup.find(candidate.db, candidate.source.id, [name])[name]
        ):
            raise NotFound(f"“{name}” is not in {candidate.source.title}.")

    def answer() -> Answer:
        chosen = pick(ctx, graph, holds)
        return describe.term(chosen, name, chosen.node(label).label if label else None)

    return _or_ask(answer)


@agent.tool()
def describe_graph(ctx: Context, graph: GraphName = None) -> Answer | Ask:
    """Show a graph's node and relationship types, with their counts and directions."""
    return _or_ask(lambda: describe.schema(pick(ctx, graph)))


@agent.tool()
def run_cypher(
    ctx: Context,
    cypher: str,
    inputs: Annotated[Sequence[Input], Field(max_length=MOST_INPUTS)] = (),
    graph: GraphName = None,
) -> Answer | Ask:
    """Run one read-only Cypher query, for what find and shortest_paths cannot do."""
    guard.check(cypher)
    return _or_ask(lambda: statements.run(pick(ctx, graph, lambda g: statements.check(g, cypher)), cypher, inputs))


@agent._proposes
def propose(ctx: Context, clause: Clause) -> Iterable[Proposal]:
    return proposals.propose(graphs(ctx), clause)


@agent.briefing
def briefing(ctx: Context) -> str:
    return "\n\n".join(map(describe.briefing, graphs(ctx))) or "No knowledge graph is loaded."


@agent.offers
def offers(ctx: Context) -> list[Offer]:
    every = graphs(ctx)
    return [describe.offer(graph, name_it=len(every) > 1) for graph in every]


@agent.health
def health(ctx: Context) -> None:
    if graphs(ctx):
        bolt.check(ctx._platform.settings)
