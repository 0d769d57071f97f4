"""The knowledge graph agent: its tools and hooks."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from benchside import Agent, Answer, Ask, Context, Job, NotFound, Offer, Problem, Wait, entities, thread
from benchside.graphs import CHANGED, check_server
from benchside.reader import Clause, Form, Proposal
from benchside_agents.kg import briefing
from benchside_agents.kg.graph import Graph, Question, graphs, pick
from benchside_agents.kg.reader import form, proposals
from benchside_agents.kg.request import MOST_DEPTH, MOST_INPUTS, GraphName, Input, Name, Order, QueryId, Tree, Wanted
from benchside_agents.kg.tools import cypher, describe, execution, finding, paths, queries

agent = Agent(
    "kg",
    "Answers questions from knowledge graphs: what is linked to a named thing or to an earlier result, what a term, "
    "label or relationship type means, what a graph holds, and read-only Cypher. Lists and cancels its queries",
    prompt=Path(__file__).with_name("prompt.md"),
)

_WORK: dict[str, Callable[..., execution.Work | Answer]] = {
    "find": finding.work,
    "shortest_paths": paths.work,
    "run_cypher": cypher.run_cypher,
    "rerun_query": cypher.rerun_query,
    "neighbours": cypher.neighbours,
}
"""The tools whose query may go on as a job."""


def _or_ask(answer: Callable[[], Answer]) -> Answer | Ask:
    try:
        return answer()
    except Question as question:
        return question.ask


def _run(ctx: Context, tool: str, **arguments: Any) -> Answer | Ask | Wait:
    try:
        work = _WORK[tool](ctx, **arguments)
        if isinstance(work, Answer):
            return work
        return execution.run(work, {"tool": tool, "arguments": arguments | {"graph": work.graph.source.name}})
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
) -> Answer | Ask | Wait:
    """List, count, rank or check the things that meet conditions on their links and properties, or give the edges."""
    return _run(ctx, "find", things=things, wanted=wanted, order=order, show=show, others=others, graph=graph)


@agent.tool()
def shortest_paths(
    ctx: Context,
    source: Tree,
    target: Tree,
    relations: Annotated[Sequence[str], Field(max_length=200, description="Only these types. Empty means any.")] = (),
    most_hops: Annotated[int, Field(ge=1, le=MOST_DEPTH)] = 4,
    graph: GraphName = None,
) -> Answer | Ask | Wait:
    """Show how named things are connected: the shortest paths between them, whichever way the edges point."""
    return _run(
        ctx, "shortest_paths", source=source, target=target, relations=relations, most_hops=most_hops, graph=graph
    )


@agent.tool()
def look_up(ctx: Context, name: Name, label: str | None = None, graph: GraphName = None) -> Answer | Ask:
    """Find a term by its name, a synonym or an id, and give its definition, ids and properties."""

    def holds(candidate: Graph) -> None:
        if label:
            candidate.node(label)
        elif graph is None and len(graphs(ctx)) > 1 and not entities.find(candidate, [name])[name]:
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
def explain(
    ctx: Context,
    types: Annotated[
        Sequence[Name], Field(min_length=1, max_length=3, description="A label, a relationship type, or two labels.")
    ],
    graph: GraphName = None,
) -> Answer | Ask:
    """Tell the user what a label or relationship type means and connects, or how two labels are related."""
    return _or_ask(lambda: describe.explain(pick(ctx, graph, lambda g: describe.check(g, types)), types))


@agent.tool()
def run_cypher(
    ctx: Context,
    cypher: str,
    inputs: Annotated[Sequence[Input], Field(max_length=MOST_INPUTS)] = (),
    graph: GraphName = None,
) -> Answer | Ask | Wait:
    """Run one read-only Cypher query, for what find and shortest_paths cannot do."""
    return _run(ctx, "run_cypher", cypher=cypher, inputs=inputs, graph=graph)


@agent.tool(offered=False)
def rerun_query(ctx: Context, text: str, parameters: dict[str, Any], graph: GraphName = None) -> Answer | Ask | Wait:
    """Run an answer's Cypher again, edited or not, with the values of its parameters."""
    return _run(ctx, "rerun_query", text=text, parameters=parameters, graph=graph)


@agent.tool(offered=False)
def neighbours(ctx: Context, node: Name, label: str, beside: str = "", graph: GraphName = None) -> Answer | Ask | Wait:
    """Give every edge of the node with this id. `beside` is the label of the network that they extend."""
    return _run(ctx, "neighbours", node=node, label=label, beside=beside, graph=graph)


@agent.continuation
def collect(ctx: Context, job: Job) -> Answer:
    tool = job.data["tool"]
    try:
        return execution.collect(_WORK[tool](ctx, **agent.tools[tool].check(job.data["arguments"])), job)
    except Question:
        raise Problem(CHANGED) from None


@agent.tool()
def list_queries(ctx: Context, query: QueryId = None) -> Answer:
    """Give the ids and states of the user's graph queries, or of one."""
    return queries.listing(ctx, query)


@agent.tool()
def cancel_query(ctx: Context, query: QueryId = None) -> Answer | Ask:
    """Stop a query that is running in the background. Only if the user asks for that."""
    return queries.cancel(ctx, query)


@agent.proposes
def propose(ctx: Context, clause: Clause) -> Iterable[Proposal]:
    return proposals.propose(ctx, graphs(ctx), clause)


@agent.edits
def edit(ctx: Context, clause: Clause) -> Iterable[Proposal]:
    return proposals.changes(graphs(ctx), clause)


@agent.form
def nearest_form(ctx: Context, clause: Clause) -> Form | None:
    return form.nearest(graphs(ctx), clause)


@agent.filled
def filled(ctx: Context, kept: dict[str, Any], values: dict[str, Any]) -> Proposal:
    return form.call(ctx, kept["graph"], values)


@agent.briefing
def brief(ctx: Context) -> str:
    return briefing.of(graphs(ctx), thread.message(ctx)[:2000])


@agent.details
def read_schema(ctx: Context, names: Sequence[str], offset: int) -> str:
    return briefing.details(graphs(ctx), names, offset)


@agent.on_start
def start(ctx: Context) -> None:
    execution.Settings.of(ctx)


@agent.offers
def offers(ctx: Context) -> list[Offer]:
    every = graphs(ctx)
    return [describe.offer(graph, name_it=len(every) > 1) for graph in every]


@agent.health
def health(ctx: Context) -> None:
    if graphs(ctx):
        check_server(ctx)
