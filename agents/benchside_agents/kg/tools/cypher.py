"""Runs Cypher that the user or a model wrote, and makes an answer of its rows, of which few are held in memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, count, islice
from typing import Any

from benchside import Answer, BadArguments, Context, NotFound, Query, TimedOut, entities, escape, graphs, thread
from benchside.graphs import Cypher, noun, quote
from benchside.wording import listed
from benchside_agents.kg.graph import Graph, is_mutual, pick
from benchside_agents.kg.query import grounding, names
from benchside_agents.kg.request import Input, Things
from benchside_agents.kg.tools.execution import Work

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


def run_cypher(
    ctx: Context, cypher: str, inputs: Sequence[Input], graph: str | None, values: Mapping[str, Any] | None = None
) -> Work:
    graphs.check(cypher)
    chosen = pick(ctx, graph, lambda g: check(g, cypher))
    statement = prepare(chosen, cypher, inputs, values)
    ctx.progress(f"Querying {chosen.source.title}")
    return Work(chosen, statement.title, statement.query, partial(answer, chosen, statement))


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

    def renamed(rows: Iterator[Any], columns: Sequence[str]) -> Answer:
        [edges] = work.answer(rows, columns).artifacts
        edges.title = title
        reading = f"Every edge of the {noun(kind.label)} {found[0].name} in {chosen.source.title}"
        return Answer("", edges, reading=reading + (f", to extend {beside[:20]}" if beside else ""))

    return Work(chosen, title, work.query, renamed)


def check(graph: Graph, cypher: str) -> Cypher:
    return graph.review(cypher, lambda e: is_mutual(e) if e.mutual is None else e.mutual)


def prepare(graph: Graph, cypher: str, inputs: Sequence[Input], values: Mapping[str, Any] | None = None) -> Statement:
    """All that comes before the graph is queried. The same arguments give the same statement."""
    checked = check(graph, cypher)
    used, named = checked.parameters, {one.parameter for one in inputs}
    literal = {name: value for name, value in (values or {}).items() if name in used}
    if missing := sorted(used - named - literal.keys()):
        raise BadArguments(f"The query uses ${missing[0]}, which was not given. Write its value into the query.")
    if unused := sorted(named - used):
        raise BadArguments(f"The query does not use its input ${unused[0]}.")
    given = {one.parameter: _ground(graph, cypher, inputs, position) for position, one in enumerate(inputs)}
    unknown = names.mend(graph, checked)
    subjects = [found.short_subject for found in given.values()]
    return Statement(
        checked,
        literal
        | {name: [graph.node(found.label).stored_id(each) for each in found.ids] for name, found in given.items()},
        checked.title + (f", given {listed(subjects)}" if subjects else ""),
        unknown,
        [found.coverage for found in given.values() if found.coverage],
        [note for name, found in given.items() for note in (f"${name} is {found.subject}.", *found.notes)],
    )


def _ground(graph: Graph, cypher: str, inputs: Sequence[Input], position: int) -> grounding.Grounded:
    """Names and references are resolved as a traversal's are, so neither has to be retyped into the query."""
    one = inputs[position]
    if bool(one.names) == bool(one.ref):
        raise BadArguments(f"The input {one.parameter} needs either names or a ref.")

    def rewrite(names: list[str]) -> dict[str, object]:
        changed = [other.model_dump() for other in inputs]
        changed[position]["names"] = names
        return {"inputs": changed, "graph": graph.source.name}

    hierarchy = graph.hierarchy(graph.node(one.type).label)
    # A query that walks the hierarchy itself starts from the very terms.
    covers = one.narrower and bool(one.names) and not (hierarchy and hierarchy.type in cypher)
    found = grounding.identify(graph, Things(label=one.type, names=one.names, ref=one.ref), rewrite, forms=covers)
    below = entities.by_id(graph, found.label, grounding.narrower(graph, found) if covers else ())
    found.groups += below.values()
    found.notes += [f"That covers {listed(found.covered)}."] if found.covered else []
    return found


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
    taken = thread.result_titles(graph.ctx)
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
