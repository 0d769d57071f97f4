"""A graph as plain records, before it is in any database."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from typing import Any, NamedTuple, Protocol

from benchside.data.graphs.layout import EdgeType, GraphLayout, NodeType
from benchside.data.graphs.properties import SAMPLES, Profile
from benchside.data.graphs.vocabulary import Vocabulary
from benchside.errors import Problem

CATEGORIES = "categories"
"""The property that lists all the labels of a node that was given several."""
SCOPE = "::"
"""Parts an id from the group within which it is unique, as in `Gene::1234`."""


class Progress(Protocol):
    def begin(self, title: str, total: int | None) -> None: ...
    def advance(self, count: int) -> None: ...


class Node(NamedTuple):
    id: str
    label: str
    name: str
    properties: Mapping[str, Any] = {}


class Edge(NamedTuple):
    source: str
    type: str
    target: str
    properties: Mapping[str, Any] = {}


@dataclass(frozen=True)
class Graph:
    """Ids are unique across labels. Synonyms are the `(id, synonym, kind)` rows of the entity index.

    The edges are read more than once, and never held together. `stated` is what the data says of its own types, and
    `vocabulary` overrides it.
    """

    nodes: Sequence[Node]
    edges: Iterable[Edge]
    synonyms: Iterable[tuple[str, str, str]] = ()
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    stated: Vocabulary = field(default_factory=Vocabulary)
    left_out: int = 0

    def describe(self, database: str) -> GraphLayout:
        """Count what the graph holds, and refuse it if it does not hold together."""
        labels = self._labels()
        degree: Counter[str] = Counter()
        shapes: dict[tuple[str, str, str], Profile] = defaultdict(Profile)
        for edge in self.edges:
            for end in (edge.source, edge.target):
                if end not in labels:
                    raise Problem(f"The edge {edge.source} {edge.type} {edge.target} names {end}, which is no node.")
                degree[end] += 1
            shapes[edge.type, labels[edge.source], labels[edge.target]].add(edge.properties)
        groups: dict[str, list[Node]] = defaultdict(list)
        for node in self.nodes:
            groups[node.label].append(node)
        if both := {kind for kind, _, _ in shapes} & groups.keys():
            raise Problem(f"{min(both)} is both a node label and an edge type. Rename one of them.")
        edges = []
        for (kind, source, target), profile in sorted(shapes.items(), key=lambda shape: -shape[1].count):
            details = profile.details()
            edges.append(
                EdgeType(
                    type=kind, source=source, target=target, count=profile.count, properties=[*details], details=details
                )
            )
        nodes = [_node_type(label, group, degree) for label, group in groups.items()]
        others = Counter(
            label for node in self.nodes for label in node.properties.get(CATEGORIES, ()) if label != node.label
        )
        for each in nodes:
            each.elsewhere = others[each.label]
        layout = GraphLayout(
            database=database,
            nodes=nodes,
            edges=edges,
            node_count=len(labels),
            edge_count=sum(edge.count for edge in edges),
            left_out=self.left_out,
        )
        return self.vocabulary.applied(self.stated.applied(layout))

    def _labels(self) -> dict[str, str]:
        if not self.nodes:
            raise Problem("The graph has no nodes.")
        labels: dict[str, str] = {}
        for node in self.nodes:
            if not node.id or not node.label:
                raise Problem(f"The node {node.id or node.name!r} needs both an id and a label.")
            if node.id in labels:
                raise Problem(f"Two nodes have the id {node.id}.")
            if "id" in node.properties or "name" in node.properties:
                raise Problem(f"The node {node.id} has a second id or name among its properties.")
            labels[node.id] = node.label
        return labels


def _node_type(label: str, nodes: list[Node], degree: Counter[str]) -> NodeType:
    profile = Profile()
    for node in nodes:
        profile.add({"id": node.id, "name": node.name, **node.properties})
    details = profile.details()
    return NodeType(
        label=label,
        count=len(nodes),
        namespaces=namespaces(node.id for node in nodes),
        id_prefix=id_prefix(node.id for node in nodes),
        properties=list(dict.fromkeys(["id", "name", *details])),
        details=details,
        samples=[node.name for node in nlargest(SAMPLES, nodes, key=lambda node: degree[node.id])],
    )


def unscoped(identifier: str) -> str:
    return identifier.split(SCOPE, 1)[-1]


def id_prefix(ids: Iterable[str]) -> str:
    scopes = {each.removesuffix(unscoped(each)) for each in ids}
    return scopes.pop() if len(scopes) == 1 else ""


def namespaces(ids: Iterable[str]) -> list[str]:
    """The prefixes of the ids that are CURIEs, commonest first. A scope is no namespace: other data does not use it."""
    prefixes = Counter(each.partition(":")[0] for each in map(unscoped, ids) if ":" in each and "://" not in each)
    return [prefix for prefix, _ in prefixes.most_common(10)]
