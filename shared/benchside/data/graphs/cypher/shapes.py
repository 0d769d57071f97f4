"""Decides what a query's rows become: a table that declares its entities, or a subgraph."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from benchside.data.graphs.cypher.outline import Item, Projection
from benchside.data.graphs.cypher.repair import Review
from benchside.data.graphs.cypher.tokens import edited, written
from benchside.data.graphs.layout import EdgeType, GraphLayout, NodeType
from benchside.platform.protocol.cards import EntityColumn
from benchside.platform.results import Subgraph, Table
from benchside.wording import capitalised, listed, plural

_EDGES = ("path", "relationship", "relationships")

Declare = Callable[[str, str, str | None], EntityColumn]
"""From a label, and the columns of its ids and names."""


def result(review: Review) -> Projection | None:
    """The closing RETURN, if there is just one."""
    first, *more = review.outline.results
    return first if first.keyword.key == "RETURN" and not more else None


def subject(review: Review, noun: Callable[[str], str]) -> str:
    """What the rows are about, for a title."""
    items = review.outline.results[0].items
    labels = [plural(noun(label)) for item in items if (label := review.label(item.value.variable))]
    others = [item.name for item in items if item.value.variable is None and len(item.name) <= 30]
    types = [noun(edge.type) for edge in _edge_types(review, items)]
    about = [f"“{name}” links" for name in types] if types else [*labels, *others]
    text = listed(list(dict.fromkeys(about)), most=3) or "Cypher result"
    if not labels and not types:
        counted = dict.fromkeys(plural(noun(name.value)) for kind, name in review.outline.labels if kind == "node")
        text += f" ({listed(list(counted), most=3)})" if counted else ""
    naming = {key for node in review.layout.nodes for key in (node.id_property, node.name_property)}
    names = [text.value for use in review.outline.properties if use.key.value in naming for text in use.strings]
    text += f", given {listed(list(dict.fromkeys(names)), most=3)}" if names else ""
    return capitalised(text) if labels else text


def table(review: Review, declare: Declare, columns: Sequence[str], rows: Iterable[list[Any]]) -> Table:
    """A whole node is spread over its name, its id and the rest, so that it can be read and pointed at."""
    results = review.outline.results
    if any([item.name for item in each.items] != list(columns) for each in results):
        return Table(columns, rows)
    nodes = {node.label: node for node in review.layout.nodes}
    names: list[str] = []
    spread: dict[int, NodeType] = {}
    shown: dict[tuple[int, str], dict[str, str]] = {}
    for place, item in enumerate(results[0].items):
        values = [each.items[place].value for each in results]
        (label, key), *differing = {(review.label(v.variable), v.key.value if v.key else None) for v in values}
        if differing or label is None:
            names.append(item.name)
            continue
        node, own = nodes[label], shown.setdefault((id(item.value.variable), label), {})
        parts = {part: f"{item.name}.{part}" for part in _naming(node)}
        if key is None and node.id_property and set(columns).isdisjoint(parts.values()):
            spread[place] = node
            own.update(parts)
            names += [*parts.values(), *[item.name] * _has_more(node)]
        else:
            own.update({key: item.name} if key else {})
            names.append(item.name)
    entities = [entity for (_, label), own in shown.items() if (entity := _entity(declare, nodes[label], own))]
    rows = (_spread(row, spread) for row in rows) if spread else rows
    return Table(names, rows, entities=entities, ranking=_ranking(review))


def _naming(node: NodeType) -> list[str]:
    return list(dict.fromkeys([node.name_property, node.id_property]))


def _has_more(node: NodeType) -> bool:
    return not set(node.properties) <= set(_naming(node))


def _spread(row: list[Any], nodes: dict[int, NodeType]) -> list[Any]:
    cells = []
    for place, value in enumerate(row):
        if node := nodes.get(place):
            rest = dict(value or {})
            cells += [rest.pop(key, None) for key in _naming(node)]
            cells += [rest or None] * _has_more(node)
        else:
            cells.append(value)
    return cells


def _entity(declare: Declare, node: NodeType, columns: dict[str, str]) -> EntityColumn | None:
    name = columns.get(node.name_property)
    if node.id_property in columns:
        return declare(node.label, columns[node.id_property], name)
    return EntityColumn(type=node.label, id_column=name, name_column=name, namespace="name") if name else None


def _ranking(review: Review) -> str | None:
    """An order by name or id is no ranking, so such a table has no "top 10"."""
    if not (last := result(review)) or not last.order:
        return None
    naming = {key for node in review.layout.nodes for key in _naming(node)}
    return None if last.order.key and last.order.key.value in naming else "in the query’s order"


def _edge_items(items: Sequence[Item]) -> list[Item]:
    return [i for i in items if i.value.variable and i.value.variable.kind in _EDGES and not i.value.key]


def _edge_types(review: Review, items: Sequence[Item]) -> list[EdgeType]:
    hops = [hop for item in _edge_items(items) if item.value.variable for hop in item.value.variable.hops]
    return [edge for hop in hops for edge in review.edges(hop)]


@dataclass(frozen=True)
class Network:
    """A query that returns paths or relationships, continued so that it gives one row for each edge.

    Bolt sends a relationship without the names of its ends, so only the query itself can fetch them.
    """

    cypher: str
    keys: list[str]
    """The properties that are the name or id of some label."""
    properties: list[str]
    extras: list[str]
    """The query's other columns."""
    edges: list[EdgeType]

    def subgraph(self, layout: GraphLayout, declare: Declare, rows: Iterable[list[Any]]) -> Subgraph:
        entities = [
            declare(labels.pop(), f"{end}_id", end)
            for end in ("source", "target")
            if len(labels := {getattr(edge, end) for edge in self.edges}) == 1
        ]
        names = list(Subgraph.COLUMNS)
        for name in (*self.properties, *self.extras):
            while name in names:
                name += "_"
            names.append(name)
        return Subgraph(names, self._rows(layout, rows), entities=entities)

    def _rows(self, layout: GraphLayout, rows: Iterable[list[Any]]) -> Iterator[list[Any]]:
        nodes = {node.label: node for node in layout.nodes}

        def end(labels: list[str], values: list[Any], expected: set[str]) -> list[Any]:
            label = min(labels, key=lambda each: (each not in expected, each not in nodes), default="")
            node, own = nodes.get(label), dict(zip(self.keys, values, strict=True))
            name, identity = (own.get(node.name_property), own.get(node.id_property)) if node else (None, None)
            return [identity if name is None else name, name if identity is None else identity, label]

        sources, targets = {edge.source for edge in self.edges}, {edge.target for edge in self.edges}
        for row in rows:
            yield [*end(row[0], row[1], sources), row[2], *end(row[3], row[4], targets), *row[5:]]


def network(review: Review) -> Network | None:
    """None where a row could have no edge, or an end no name, since a subgraph would lose it."""
    last = result(review)
    returned = [item.value.variable for item in _edge_items(last.items if last else []) if item.value.variable]
    hops = [hop for variable in returned for hop in variable.hops]
    if not last or not hops or any(v.optional for v in returned) or any(hop.fewest == 0 for hop in hops):
        return None
    edges = _edge_types(review, last.items)
    unnamed = {node.label for node in review.layout.nodes if not node.id_property}
    if any(unnamed & {edge.source, edge.target} for edge in edges):
        return None
    drawn = {*returned, *(end.variable for hop in hops for end in (hop.left, hop.right))}
    extras = [item.name for item in last.items if item.value.key or item.value.variable not in drawn]
    edits = [
        (item.unnamed_end, item.unnamed_end, f" AS {written(item.name)}") for item in last.items if item.unnamed_end
    ]
    text = edited(review.outline.text, [(last.keyword.start, last.keyword.end, "WITH"), *edits])
    lists = " + ".join(
        {"path": "relationships({})", "relationship": "[{}]"}.get(item.value.variable.kind, "{}").format(
            written(item.name)
        )
        for item in _edge_items(last.items)
        if item.value.variable
    )
    edge = "edge"
    while any(item.name.startswith(edge) for item in last.items):
        edge += "_"
    keys = sorted({key for node in review.layout.nodes for key in _naming(node) if key})
    properties = list(dict.fromkeys(key for kind in edges for key in kind.properties))

    def end(node: str) -> str:
        return f"labels({node}), [{', '.join(f'{node}.{written(key)}' for key in keys)}]"

    kept = "".join(f", {written(name)}" for name in extras)
    own = "".join(f", {edge}.{written(key)} AS {edge}_{place}" for place, key in enumerate(properties))
    cypher = (
        f"{text}\nUNWIND {lists} AS {edge}\nWITH DISTINCT {edge}{kept}\n"
        f"WITH *, startNode({edge}) AS {edge}_start, endNode({edge}) AS {edge}_end\n"
        f"RETURN {end(f'{edge}_start')}, type({edge}), {end(f'{edge}_end')}{own}{kept}"
    )
    return Network(cypher, keys, properties, extras, edges)
