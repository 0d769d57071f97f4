"""Gets the rows of a traversal from the graph."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from benchside.entities.lookup import Node
from benchside.errors import TooLarge
from benchside_agents.kg.compile import Branch, Compiled
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.grounding import Grounded

MOST_ROWS = 500_000


def branches(found: Grounded) -> list[Branch]:
    groups = found.groups if found.start.match == "all" and found.steps else [found.nodes]
    return [Branch(found.label, [node.id for node in group], found.steps, found.start.narrower) for group in groups]


def rows(graph: Graph, compiled: Compiled) -> list[list[Any]]:
    graph.ctx.progress(f"Querying {graph.source.title}")
    found = list(islice(graph.read(compiled.query.text, compiled.query.parameters), MOST_ROWS + 1))
    if len(found) > MOST_ROWS:
        raise TooLarge(f"The result has more than {MOST_ROWS:,} rows, which is the limit. Narrow the question.")
    return found


def nodes(table: Sequence[Sequence[Any]], label: str) -> list[Node]:
    return list(dict.fromkeys(Node(str(row[1]), label, str(row[0] or row[1])) for row in table))
