"""Finds the nodes of a graph that a name, a synonym or an id means. Public."""

from collections.abc import Iterable, Sequence

from benchside.data.entities import linking, lookup, nearness
from benchside.data.entities.keys import key
from benchside.data.entities.linking import Candidate, Link, weigh
from benchside.data.entities.lookup import How, Match, Node
from benchside.data.entities.nearness import LONGEST_ABBREVIATION
from benchside.data.graphs.records import unscoped
from benchside.graphs import Graph
from benchside.platform.store import sources
from benchside.platform.store.references import AS_TYPED
from benchside.sdk.context import Context

__all__ = [
    "AS_TYPED",
    "LONGEST_ABBREVIATION",
    "Candidate",
    "How",
    "Link",
    "Match",
    "Node",
    "abbreviated",
    "by_id",
    "by_longer_name",
    "by_name",
    "find",
    "key",
    "link",
    "of_type",
    "source_names",
    "unscoped",
    "weigh",
]


def find(graph: Graph, mentions: Iterable[str]) -> dict[str, list[Match]]:
    """What each mention may name, best first. It costs two queries, however many mentions there are."""
    return lookup.find(graph.ctx._platform.db, graph.source.id, mentions)


def link(graph: Graph, mention: str, matches: Sequence[Match], label: str | None = None) -> Link:
    """Weigh what `find` gave. Where that is not sure, add near names for the user to choose from."""
    return linking.link(graph.ctx._platform.db, graph.source.id, mention, matches, label)


def by_id(graph: Graph, label: str, ids: Iterable[str]) -> dict[str, list[Node]]:
    """The nodes with exactly these ids. An id that the graph lacks is left out."""
    return lookup.by_id(graph.ctx._platform.db, graph.source.id, label, ids)


def by_name(graph: Graph, label: str, names: Iterable[str]) -> dict[str, list[Node]]:
    """The same by name. In a name of one word, case counts."""
    return lookup.by_name(graph.ctx._platform.db, graph.source.id, label, names)


def by_longer_name(graph: Graph, label: str, name: str) -> list[Node]:
    """The nodes whose names start with this one and go on, as those of a disease's numbered forms do."""
    return lookup.by_longer_name(graph.ctx._platform.db, graph.source.id, label, name)


def of_type(graph: Graph, label: str) -> list[Node]:
    """Every node of a type, by name. For a small one."""
    return lookup.of_type(graph.ctx._platform.db, graph.source.id, label)


def abbreviated(graph: Graph, mention: str, labels: Sequence[str]) -> list[Match]:
    """The names whose initials the mention is."""
    return nearness.abbreviated(graph.ctx._platform.db, graph.source.id, mention, labels)


def source_names(ctx: Context) -> list[str]:
    """The names and titles of the user's graphs, atlases and data sets, which are not to be taken for entities."""
    return [name for source in sources.visible(ctx._platform.db, ctx.user) for name in (source.name, source.title)]
