"""The knowledge graph agent's tools."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from benchside import Agent, Answer, Ask, Context, Offer
from benchside.entities import lookup
from benchside.errors import NotFound
from benchside.graphs import bolt, guard
from benchside.reader.clause import Clause
from benchside.reader.proposal import Proposal
from benchside_agents.kg import describe, proposals, statements, traversal
from benchside_agents.kg.graph import Graph, Question, graphs, pick
from benchside_agents.kg.plan import MOST_STARTS, Input, Name, Start

agent = Agent(
    "kg",
    "Answers questions from knowledge graphs: what is linked to a named thing or to an earlier result, what a term "
    "means, what a graph holds, and read-only Cypher",
    prompt=Path(__file__).with_name("prompt.md"),
)

GraphName = Annotated[str | None, Field(description="The graph's name. Needed only where several could answer.")]
Count = Annotated[bool, Field(description="The user asked how many.")]


def _or_ask(answer: Callable[[], Answer]) -> Answer | Ask:
    try:
        return answer()
    except Question as question:
        return question.ask


@agent.tool()
def traverse(
    ctx: Context,
    starts: Annotated[list[Start], Field(min_length=1, max_length=MOST_STARTS)],
    others: Annotated[bool, Field(description="The user said “other”: leave out what was already named.")] = False,
    count: Count = False,
    graph: GraphName = None,
) -> Answer | Ask:
    """Find what is linked to named entities or to an earlier result. A result must satisfy every start."""
    return _or_ask(
        lambda: traversal.run(
            pick(ctx, graph, lambda g: traversal.check(g, starts)), starts, others=others, count=count
        )
    )


@agent.tool()
def list_nodes(ctx: Context, label: str, count: Count = False, graph: GraphName = None) -> Answer | Ask:
    """List or count every node that has one label, with no filter."""

    def answer() -> Answer:
        chosen = pick(ctx, graph, lambda g: g.node(label))
        return traversal.every(chosen, chosen.node(label).label, count=count)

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
    inputs: Annotated[Sequence[Input], Field(max_length=MOST_STARTS)] = (),
    graph: GraphName = None,
) -> Answer | Ask:
    """Run one read-only Cypher query, for what traverse cannot do: negation, ranking, grouping or property filters."""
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
