"""What a graph's labels and relationships mean, and what people call them."""

from pathlib import Path
from typing import Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from benchside.data.graphs import guard
from benchside.data.graphs.layout import EdgeType, Example, GraphLayout
from benchside.errors import Problem
from benchside.wording import explain


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NodeWords(_Strict):
    description: str = ""
    words: list[str] = []


class EdgeWords(_Strict):
    description: str = ""
    forward: list[str] = []
    backward: list[str] = []
    aliases: list[str] = []
    mutual: bool | None = None
    hierarchy: bool | None = None


class Vocabulary(_Strict):
    """An edge's key is its type, one of its aliases, or `Source TYPE Target`. The narrower key wins."""

    description: str = ""
    nodes: dict[str, NodeWords] = {}
    edges: dict[str, EdgeWords] = {}
    examples: list[Example] = []

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            vocabulary = cls.model_validate(yaml.safe_load(path.read_bytes()) or {})
        except OSError as error:
            raise Problem(f"Cannot read {path}: {error.strerror}.") from None
        except (yaml.YAMLError, RecursionError) as error:
            raise Problem(f"{path} is not valid YAML: {error}") from None
        except ValidationError as error:
            raise Problem(f"{path} is not a vocabulary: {explain(error)}") from None
        for example in vocabulary.examples:
            try:
                guard.check(example.cypher)
            except Problem as error:
                raise Problem(f"{path}, example “{example.question}”: {error}") from None
        return vocabulary

    def applied(self, layout: GraphLayout) -> GraphLayout:
        """The layout with each field that this states replaced, and the others as they were."""
        labels = {node.label for node in layout.nodes}
        keys = {key for edge in layout.edges for key in _keys(edge)}
        if unknown := (self.nodes.keys() - labels) | (self.edges.keys() - keys):
            held = ", ".join([*sorted(labels), *sorted({edge.type for edge in layout.edges})][:60])
            raise Problem(
                f"The vocabulary describes {', '.join(sorted(unknown))}, which the graph does not hold. It has {held}."
            )
        for key, words in self.edges.items():
            loops = any(edge.source == edge.target for edge in layout.edges if key in _keys(edge))
            if (words.mutual or words.hierarchy) and not loops:
                raise Problem(f"{key} joins different labels, so it can be neither mutual nor a hierarchy.")
        nodes = [
            node.model_copy(update=self.nodes.get(node.label, NodeWords()).model_dump(exclude_unset=True))
            for node in layout.nodes
        ]
        own = {field: getattr(self, field) for field in self.model_fields_set & {"description", "examples"}}
        return layout.model_copy(update={**own, "nodes": nodes, "edges": [self._edge(edge) for edge in layout.edges]})

    def _edge(self, edge: EdgeType) -> EdgeType:
        for key in _keys(edge):
            if key in self.edges:
                edge = edge.model_copy(update=self.edges[key].model_dump(exclude_unset=True))
        if edge.source != edge.target:
            return edge.model_copy(update={"mutual": None, "hierarchy": None})
        if edge.mutual and edge.hierarchy:
            raise Problem(f"{edge.type} cannot be both mutual and a hierarchy. Set one of them to false.")
        return edge


def shape_key(source: str, kind: str, target: str) -> str:
    return f"{source} {kind} {target}"


def _keys(edge: EdgeType) -> list[str]:
    return [edge.type, *edge.aliases, shape_key(edge.source, edge.type, edge.target)]
