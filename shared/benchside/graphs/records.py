"""A graph as plain records, before it is in any database."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from benchside.errors import Problem
from benchside.graphs.layout import EdgeType, GraphLayout, NodeType

SAMPLES = 5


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


class NodeWords(BaseModel):
    model_config = ConfigDict(extra="forbid")

    description: str = ""
    words: list[str] = []


class EdgeWords(BaseModel):
    model_config = ConfigDict(extra="forbid")

    description: str = ""
    forward: list[str] = []
    backward: list[str] = []


class Vocabulary(BaseModel):
    """What each label and relationship type means, and what people call it."""

    model_config = ConfigDict(extra="forbid")

    nodes: dict[str, NodeWords] = {}
    edges: dict[str, EdgeWords] = {}


@dataclass(frozen=True)
class Graph:
    """Ids are unique across labels. Synonyms are the `(id, synonym, kind)` rows of the entity index."""

    nodes: Sequence[Node]
    edges: Sequence[Edge]
    synonyms: Sequence[tuple[str, str, str]] = ()
    vocabulary: Vocabulary = field(default_factory=Vocabulary)

    def describe(self, database: str) -> GraphLayout:
        """Count what the graph holds, and refuse it if it does not hold together."""
        labels = self._labels()
        degree: Counter[str] = Counter()
        counts: Counter[tuple[str, str, str]] = Counter()
        properties: dict[tuple[str, str, str], set[str]] = defaultdict(set)
        for edge in self.edges:
            for end in (edge.source, edge.target):
                if end not in labels:
                    raise Problem(f"The edge {edge.source} {edge.type} {edge.target} names {end}, which is no node.")
                degree[end] += 1
            shape = edge.type, labels[edge.source], labels[edge.target]
            counts[shape] += 1
            properties[shape].update(edge.properties)
        groups: dict[str, list[Node]] = defaultdict(list)
        for node in self.nodes:
            groups[node.label].append(node)
        types = {kind for kind, _, _ in counts}
        if both := types & groups.keys():
            raise Problem(f"{min(both)} is both a node label and an edge type. Rename one of them.")
        if unknown := (self.vocabulary.nodes.keys() - groups.keys()) | (self.vocabulary.edges.keys() - types):
            raise Problem(f"The vocabulary describes {', '.join(sorted(unknown))}, which the graph does not hold.")
        return GraphLayout(
            database=database,
            nodes=[
                NodeType(
                    label=label,
                    count=len(nodes),
                    namespaces=namespaces(node.id for node in nodes),
                    properties=["id", "name", *sorted({key for node in nodes for key in node.properties})],
                    samples=[node.name for node in nlargest(SAMPLES, nodes, key=lambda node: degree[node.id])],
                    **self.vocabulary.nodes.get(label, NodeWords()).model_dump(),
                )
                for label, nodes in groups.items()
            ],
            edges=[
                EdgeType(
                    type=kind,
                    source=source,
                    target=target,
                    count=count,
                    properties=sorted(properties[kind, source, target]),
                    **self.vocabulary.edges.get(kind, EdgeWords()).model_dump(),
                )
                for (kind, source, target), count in counts.most_common()
            ],
        )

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


def namespaces(ids: Iterable[str]) -> list[str]:
    """The prefixes of the ids that are CURIEs, commonest first."""
    prefixes = Counter(each.partition(":")[0] for each in ids if ":" in each and "://" not in each)
    return [prefix for prefix, _ in prefixes.most_common(10)]
