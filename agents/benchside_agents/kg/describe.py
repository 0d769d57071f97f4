"""Tells the user what a graph holds."""

from collections.abc import Iterator

from benchside import Answer, Offer, Query, Table, entities, escape
from benchside.graphs import noun
from benchside.wording import counted, listed, plural
from benchside_agents.kg import explaining, grounding
from benchside_agents.kg.compile import quote
from benchside_agents.kg.graph import Graph

MOST_EXAMPLES = 4
_DEFINITIONS = ("definition", "description", "summary")


def contents(graph: Graph) -> str:
    return listed([counted(node.count, noun(node.label)) for node in graph.layout.nodes])


def schema(graph: Graph) -> Answer:
    layout, source = graph.layout, graph.source
    nodes = [[n.label, n.count, ", ".join(n.namespaces), ", ".join(n.properties), n.description] for n in layout.nodes]
    links = counted(sum(edge.count for edge in layout.edges), "relationship")
    return Answer(
        f"{escape(source.title)} ({escape(source.version)}) holds {escape(contents(graph))}, joined by {links}.",
        Table(["label", "count", "ids", "properties", "description"], nodes, title="Node types", source=source.cite()),
        explaining.relationships(graph, layout.edges),
        reading=f"Describe the schema of {source.title}",
    )


def term(graph: Graph, name: str, label: str | None) -> Answer:
    matches = entities.find(graph, [name])[name]
    nodes, notes = grounding.resolve(
        graph, name, matches, label, lambda new: {"name": new[0], "graph": graph.source.name}
    )
    kind = graph.node(nodes[0].type)
    shown = list(dict.fromkeys([kind.name_property, kind.id_property, *kind.properties]))
    query = Query(
        language="cypher",
        text=f"MATCH (n:{quote(kind.label)}) WHERE n.{quote(kind.id_property)} IN $start\n"
        f"RETURN {', '.join(f'n.{quote(column)} AS {quote(column)}' for column in shown)}\n"
        f"ORDER BY {quote(kind.id_property)}",
        parameters={"start": [node.id for node in nodes]},
        database=graph.layout.database,
    )
    rows = list(graph.read(query.text, query.parameters))
    meanings = [
        value for row in rows for column, value in zip(shown, row, strict=True) if value and column in _DEFINITIONS
    ]
    ids = listed([escape(node.id) for node in nodes])
    text = f"**{escape(nodes[0].name)}** ({noun(kind.label)}, {ids}). "
    text += escape(meanings[0]) if meanings else "The graph gives no definition of it."
    if linked := list(dict.fromkeys(plural(noun(step.end)) for step in graph.steps(kind.label))):
        text += f"\n\nYou can ask for the {listed(linked, 'or')} linked to it."
    declared = [graph.entity_column(kind.label, kind.id_property, kind.name_property)]
    table = Table(shown, rows, title=nodes[0].name, source=graph.source.cite(), query=query, entities=declared)
    reading = f"Look up the {noun(kind.label)} {nodes[0].name} in {graph.source.title}"
    return Answer(text, table, reading=reading, notes=notes)


def offer(graph: Graph, *, name_it: bool) -> Offer:
    where = f" in {graph.source.name}" if name_it else ""
    examples = [f"{question}{where}?" for question, _ in zip(_questions(graph), range(MOST_EXAMPLES), strict=False)]
    description = f"{graph.source.title}, a knowledge graph of {contents(graph)}."
    credit = " ".join(filter(None, [graph.source.credit, graph.source.licence]))
    return Offer(graph.source.name, description, examples, credit)


def _questions(graph: Graph) -> Iterator[str]:
    """Questions about well-connected nodes, over the largest edge types, whose names mean one thing only."""
    edges = sorted((edge for edge in graph.layout.edges if edge.source != edge.target), key=lambda edge: -edge.count)
    found = entities.find(graph, (name for node in graph.layout.nodes for name in node.samples))
    plain = {name for name, matches in found.items() if len({match.node.type for match in matches}) == 1}
    for edge in edges:
        for origin, end, phrases in (edge.source, edge.target, edge.backward), (edge.target, edge.source, edge.forward):
            names = sorted(plain.intersection(graph.node(origin).samples), key=lambda name: (len(name), name))
            if names and len(graph.steps(origin, end)) == 1:
                yield f"Which {plural(noun(end))} are linked to {names[0]}"
            elif names and phrases:
                yield f"Which {noun(end)} {phrases[0]} {names[0]}"
            else:
                continue
            plain.discard(names[0])
