"""Says what a label or a relationship type means and connects, from the schema alone."""

from collections.abc import Sequence

from benchside import Answer, BadArguments, Table, escape
from benchside.graphs import EdgeType, NodeType, noun
from benchside.wording import counted, listed, plural
from benchside_agents.kg.graph import Graph, is_mutual, nearest

_MOST_SAID = 12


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
