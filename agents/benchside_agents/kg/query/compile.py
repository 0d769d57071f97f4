"""Turns a checked and grounded plan into one parameterised Cypher query."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from benchside import EntityColumn, Query, Subgraph, TooLarge
from benchside.graphs import MAX_CHARACTERS, noun, quote
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.query import checking
from benchside_agents.kg.query.checking import Part, Plan, Tie
from benchside_agents.kg.query.matching import Carry, Writer, union, variable, where

__all__ = ["Compiled", "count", "evidence", "exists", "paths", "quote", "results"]

MOST_PAIRED = 20


@dataclass(frozen=True)
class Compiled:
    query: Query
    columns: list[str]
    entities: list[EntityColumn] = field(default_factory=list)
    paired: Part | None = None
    """Set if each row ends with the name and id of a node of this part, so that a result may have several."""


def results(graph: Graph, plan: Plan) -> Compiled:
    """Rows of name and id, then any count and shown properties, then any node that the result is paired with."""
    writer, root, values = Writer(graph), plan.root, dict[str, str]()

    def column(name: str, value: str, prefix: str = "its") -> str:
        name = name.replace(" ", "_")
        while name in values or name in ("n", "reached", "total", "other", "row"):
            name = f"{prefix}_{name}"
        values[name] = value
        return name

    def entity(part: Part, node: str) -> EntityColumn:
        name = column(noun(part.label), f"{node}.{quote(part.node.name_property)}", "from")
        return graph.entity_column(part.label, column(f"{name}_id", f"{node}.{quote(part.node.id_property)}"), name)

    entities, paired, rank = [entity(root, "n")], None, None
    if plan.counted:
        way = root.way_to(plan.counted)
        itself = leaves_itself_out(plan)
        # Of several terms, each counts once, however many of its narrower terms are linked.
        terms = plan.counted.hierarchy and not plan.counted.things.narrower and len(plan.counted.groups or ()) > 1
        lines = writer.pairs(root, Carry(way, "start" if terms else "node"), keep_all=keeps_zeros(plan))
        # The count makes them distinct, without holding every pair twice.
        lines[-1] = lines[-1].replace("WITH DISTINCT ", "WITH ")
        counted = "CASE WHEN reached <> n THEN reached END" if itself else "reached"
        lines.append(f"WITH n, count(DISTINCT {counted}) AS total")
        lines[-1] += " WHERE total > 0" if itself and not keeps_zeros(plan) else ""
        rank = column(f"{noun(plan.counted.label)}_count", "total")
    elif tie := next((each.tie for each in plan.shown if each.tie), None):
        lines, paired = writer.pairs(root, Carry([tie], "edge")), tie.to
        other = "CASE WHEN startNode(reached) = n THEN endNode(reached) ELSE startNode(reached) END"
        lines.append(f"WITH n, reached, {other} AS other")
    elif paired := _lone_start(plan):
        lines = [*writer.pairs(root, Carry(root.way_to(paired), "start")), "WITH n, reached AS other"]
    else:
        lines = writer.nodes(root)
    for shown in plan.shown:
        value = f"{'reached' if shown.tie else 'n'}.{quote(shown.field.name)}"
        name = next((name for name in values if values[name] == value), None) or column(shown.field.name, value)
        rank = name if shown == plan.ranked_by else rank
    if paired:
        entities.append(entity(paired, "other"))
    order = [quote(name) for e in entities for name in (e.name_column, e.id_column) if name]
    if plan.order and rank:
        lines += _ranked(plan, values, rank)
        order = list(dict.fromkeys([quote(rank) + " DESC" * plan.order.descending, *order]))
    lines.append(f"RETURN {', '.join(f'{value} AS {quote(name)}' for name, value in values.items())}")
    return Compiled(writer.query([*lines, f"ORDER BY {', '.join(order)}"]), list(values), entities, paired)


def keeps_zeros(plan: Plan) -> bool:
    """Whether a result may reach nothing of the counted part."""
    way = plan.root.way_to(plan.counted) if plan.counted else []
    holders = [plan.root, *(tie.to for tie in way)]
    return not all(tie in part.required() for part, tie in zip(holders, way, strict=False))


def leaves_itself_out(plan: Plan) -> bool:
    way = plan.root.way_to(plan.counted) if plan.counted else []
    return bool(way) and way[-1].to.label == plan.root.label and (plan.others or checking.mirrored(way))


def _lone_start(plan: Plan) -> Part | None:
    """The several named things that a plain chain starts from: the table then says which gave each result."""
    part = plan.root
    while len(part.ties) == 1 and part.ties[0].plain and not part.named:
        part = part.ties[0].to
    # Over several hops nearly every start reaches every result, and the pairs would bury the answer.
    if len(part.place) > 1 and len(part.groups or ()) > MOST_PAIRED:
        return None
    several = len(part.groups or ()) > 1 or part.things.ref or part.things.longer_names
    return part if several and part is not plan.root and plan.wanted == "list" and not plan.order else None


def _ranked(plan: Plan, values: dict[str, str], rank: str) -> list[str]:
    """Drop rows with nothing to rank by, and those below the last place. Then `values` reads from what is left."""
    assert plan.order
    lines = [f"WITH * WHERE {values[rank]} IS NOT NULL"] if plan.ranked_by else []
    if not plan.order.top:
        return lines
    at = list(values).index(rank)
    lines += [
        f"WITH [{', '.join(values.values())}] AS row, {values[rank]} AS place",
        f"ORDER BY place{' DESC' * plan.order.descending}",
        "WITH collect(row) AS ranked",
        f"WITH ranked, coalesce(ranked[{plan.order.top - 1}], last(ranked))[{at}] AS last_place",
        f"UNWIND [each IN ranked WHERE each[{at}] {'>=' if plan.order.descending else '<='} last_place] AS row",
    ]
    values.update({name: f"row[{position}]" for position, name in enumerate(values)})
    return lines


def count(graph: Graph, part: Part) -> Query:
    writer = Writer(graph)
    return writer.query([*writer.nodes(part), f"RETURN count({variable(part)}) AS total"])


def exists(graph: Graph, part: Part) -> Query:
    writer = Writer(graph)
    return writer.query([*writer.nodes(part), "RETURN 1 AS found LIMIT 1"])


def evidence(graph: Graph, plan: Plan) -> Compiled:
    """The edges by which the results meet their conditions, as the rows of a Subgraph."""
    writer, ways = Writer(graph), list(_ways(plan.root))
    branches = [[*writer.pairs(plan.root, Carry(way, "edge")), "RETURN DISTINCT reached AS edge"] for way in ways]
    properties = [name for way in ways for step in way[-1].steps for name in step.edge.properties]
    values = _edge_values(graph, writer, properties)
    lines = [
        *union(branches),
        "WITH DISTINCT edge",
        "WITH edge, startNode(edge) AS a, endNode(edge) AS b",
        f"RETURN {', '.join(f'{value} AS {quote(name)}' for name, value in values.items())}",
        "ORDER BY relationship, source, source_id, target, target_id",
    ]
    # Each link's branch repeats the whole plan.
    if len("\n".join(lines)) > MAX_CHARACTERS:
        raise TooLarge(
            "This has too many links to give the evidence for all at once. Find the results first, then ask for the "
            "evidence of a few links, with that result as ref."
        )
    return Compiled(writer.query(lines), list(values))


def paths(graph: Graph, source: Part, target: Part, types: Sequence[str], most_hops: int, most: int) -> Compiled:
    """The first `most` shortest paths of the pairs. A row is a start's id, a hop's number and then its edge."""
    writer, ends = Writer(graph), []
    for name, part in (("one", source), ("another", target)):
        ids = writer.ids(part, part.ids)
        ends.append(f"MATCH ({name}:{quote(part.label)}){where([f'{name}.{quote(part.node.id_property)} IN {ids}'])}")
    edges = [edge for edge in graph.layout.edges if not types or edge.type in types]
    values = _edge_values(graph, writer, [name for edge in edges for name in edge.properties])
    allowed = f":{'|'.join(map(quote, types))}" if types else ""
    lines = [
        *ends,
        "WITH one, another WHERE one <> another",
        f"MATCH path = allShortestPaths((one)-[{allowed}*..{most_hops}]-(another))",
        f"WITH one, path ORDER BY length(path) LIMIT {most}",
        "UNWIND range(0, length(path) - 1) AS hop",
        "WITH one, hop, relationships(path)[hop] AS edge",
        "WITH one, hop, edge, startNode(edge) AS a, endNode(edge) AS b",
        f"RETURN one.{quote(source.node.id_property)} AS start_id, hop, "
        + ", ".join(f"{value} AS {quote(name)}" for name, value in values.items()),
    ]
    return Compiled(writer.query(lines), list(values))


def _ways(part: Part) -> Iterator[list[Tie]]:
    for tie in part.ties:
        if tie.at_most != 0:
            yield [tie]
            yield from ([tie, *way] for way in _ways(tie.to))


def _edge_values(graph: Graph, writer: Writer, properties: Sequence[str]) -> dict[str, str]:
    def of(node: str, names: dict[str, str]) -> str:
        if len(set(names.values())) == 1:
            return f"{node}.{quote(next(iter(names.values())))}"
        return f"CASE {' '.join(f'WHEN {node}:{quote(k)} THEN {node}.{quote(v)}' for k, v in names.items())} END"

    def end(node: str) -> list[str]:
        return [
            of(node, {each.label: each.name_property for each in graph.layout.nodes if each.name_property}),
            of(node, {each.label: each.id_property for each in graph.layout.nodes if each.id_property}),
            f"head([label IN labels({node}) WHERE label IN {writer.bind(graph.labels, 'labels')}])",
        ]

    values = dict(zip(Subgraph.COLUMNS, [*end("a"), "type(edge)", *end("b")], strict=True))
    for name in dict.fromkeys(properties):
        values[f"edge_{name}" if name in (*values, "start_id", "hop") else name] = f"edge.{quote(name)}"
    return values
