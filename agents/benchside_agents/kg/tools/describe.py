"""Tells the user what a graph holds, and what a term, a label or a relationship type means."""

from collections.abc import Iterator, Sequence

from benchside import Answer, BadArguments, Offer, Query, Table, entities, escape
from benchside.graphs import EdgeType, NodeType, noun, quote
from benchside.wording import counted, listed, plural
from benchside_agents.kg.graph import Graph, is_mutual, nearest
from benchside_agents.kg.query import resolving

MOST_EXAMPLES = 4
_DEFINITIONS = ("definition", "description", "summary")
_MOST_SAID = 12


def contents(graph: Graph) -> str:
    return listed([counted(node.count, noun(node.label)) for node in graph.layout.nodes])


def schema(graph: Graph) -> Answer:
    layout, source = graph.layout, graph.source
    nodes = [[n.label, n.count, ", ".join(n.namespaces), ", ".join(n.properties), n.description] for n in layout.nodes]
    links = counted(sum(edge.count for edge in layout.edges), "relationship")
    return Answer(
        f"{escape(source.title)} ({escape(source.version)}) holds {escape(contents(graph))}, joined by {links}.",
        Table(["label", "count", "ids", "properties", "description"], nodes, title="Node types", source=source.cite()),
        relationships(graph, layout.edges),
        reading=f"Describe the schema of {source.title}",
    )


def term(graph: Graph, name: str, label: str | None) -> Answer:
    matches = entities.find(graph, [name])[name]
    nodes, notes = resolving.resolve(
        graph, name, matches, label, lambda new: {"name": new[0], "graph": graph.source.name}
    )
    kind = graph.node(nodes[0].type)
    graph.ctx.remember(arguments={"label": kind.label})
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


def check(graph: Graph, names: Sequence[str]) -> tuple[list[NodeType], list[str], list[str]]:
    """The labels and the relationship types that these names mean, and notes of any corrections."""
    labels = {node.label: node.words for node in graph.layout.nodes}
    types: dict[str, list[str]] = {}
    for edge in graph.layout.edges:
        types.setdefault(edge.type, []).extend([*edge.aliases, *edge.forward])
    nodes, kinds, notes = list[NodeType](), list[str](), list[str]()
    for name in names:
        if coded := [edge.type for edge in graph.layout.edges if name in edge.aliases]:
            kinds += dict.fromkeys(coded)
        elif name not in types and (label := nearest(name, labels, "label", notes)):
            nodes.append(graph.node(label))
        elif kind := nearest(name, types, "relationship", notes):
            kinds.append(kind)
        else:
            raise BadArguments(
                f"{graph.source.title} has no label or relationship type {name}. Its labels are "
                f"{listed(graph.labels, most=40)}, and its relationship types {listed(list(types), most=40)}."
            )
    return nodes, kinds, notes


def explain(graph: Graph, names: Sequence[str]) -> Answer:
    nodes, kinds, notes = check(graph, names)
    labels, title = {node.label for node in nodes}, escape(graph.source.title)
    edges = [edge for edge in graph.layout.edges if not kinds or edge.type in kinds]
    edges = [edge for edge in edges if labels <= {edge.source, edge.target}]
    if len(nodes) == 2 and len(labels) == 1:
        edges = [edge for edge in edges if edge.source == edge.target]
    # A file's code, such as CtD, stands for one of the shapes that share a type.
    edges = [edge for edge in edges if set(edge.aliases) & set(names)] or edges
    edges.sort(key=lambda edge: -edge.count)
    things = listed([plural(noun(node.label)) for node in nodes])
    if kinds:
        subject = f"what {listed(kinds)} means" + f" for {things}" * bool(nodes)
        text = f"In {title}, **{escape(listed(kinds))}** joins:" if edges else f"{title} has no such relationship."
        if edges and not any(edge.description for edge in edges):
            text = f"{title} gives no definition of **{escape(listed(kinds))}**. It joins:"
    elif len(nodes) == 1:
        subject = f"the label {nodes[0].label}"
        text = _label(graph, nodes[0]) + (" Its relationships:" if edges else " It has no relationships.")
    else:
        subject = f"how {things} are related"
        text = f"{title} joins {escape(things)} directly in **{counted(len(edges), 'way')}**:"
        text = text if edges else f"{title} has no relationship that joins {escape(things)} directly."
        text += "" if edges else _through(graph, nodes)
    lines = [f"- {_sentence(edge)}" for edge in edges[:_MOST_SAID]]
    lines += [f"- and {len(edges) - _MOST_SAID:,} more, in the table"] * (len(edges) > _MOST_SAID)
    return Answer(
        "\n\n".join(filter(None, [text, "\n".join(lines)])),
        *([relationships(graph, edges)] if edges else []),
        reading=f"Explain {subject}, from the schema of {graph.source.title}",
        notes=notes,
    )


def relationships(graph: Graph, edges: Sequence[EdgeType]) -> Table:
    rows = [[e.source, e.type, e.target, e.count, ", ".join(e.properties), e.description] for e in edges]
    columns = ["from", "relationship", "to", "count", "properties", "description"]
    return Table(columns, rows, title="Relationship types", source=graph.source.cite())


def _label(graph: Graph, node: NodeType) -> str:
    facts = [
        f"{node.description.rstrip('.')}." if node.description else "",
        f"Examples: {listed(node.samples[:3])}." if node.samples else "",
        f"Its ids are from {listed(node.namespaces)}." if node.namespaces else "",
        f"Its properties are {listed(node.properties, most=30)}." if node.properties else "",
    ]
    opening = f"**{escape(node.label)}** is the label of {counted(node.count, 'node')} in {escape(graph.source.title)}."
    return " ".join([opening, *map(escape, filter(None, facts))])


def _sentence(edge: EdgeType) -> str:
    verb = edge.forward[0] if edge.forward else noun(edge.type)
    facts = [counted(edge.count, "edge"), "the same both ways" * is_mutual(edge)]
    facts.append(f"with {listed(edge.properties)}" if edge.properties else "")
    said = f"{escape(edge.source)} *{escape(verb)}* {escape(edge.target)}"
    return f"{said} ({escape(edge.type)}; {escape('; '.join(filter(None, facts)))}). {escape(edge.description)}".strip()


def _through(graph: Graph, nodes: Sequence[NodeType]) -> str:
    first, second = ({step.end for step in graph.steps(node.label)} for node in nodes)
    shared = [plural(noun(label)) for label in sorted(first & second)]
    return f" Both are linked to {escape(listed(shared))}." if shared else ""
