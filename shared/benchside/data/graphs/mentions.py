"""Names in, entities out, for `benchside kg link` and its route."""

import math
from collections import Counter
from collections.abc import Sequence

from benchside.data.entities import linking, lookup
from benchside.data.graphs import wire
from benchside.data.graphs.layout import KIND, GraphLayout
from benchside.errors import BadArguments, NotFound
from benchside.platform.store import sources
from benchside.platform.store.database import Database


class Linker:
    def __init__(self, db: Database, user: str, graph: str, types: Sequence[str]) -> None:
        named = [source for source in sources.visible(db, user, KIND) if source.name.lower() == graph.lower()]
        if not named:
            raise NotFound(f"No graph is called {graph[:80]}. `benchside kg list` shows those there are.")
        self._db, self._source = db, named[0].id
        self._standing = _standing(GraphLayout.model_validate(named[0].layout), types)
        self._shadowed = linking.shadowed_types(db, self._source, self._standing)

    def link(self, mentions: Sequence[str]) -> list[wire.Link]:
        matches = lookup.find(self._db, self._source, mentions)
        return [
            _shown(linking.among(self._db, self._source, name, matches[name], self._standing, self._shadowed))
            for name in mentions
        ]


def _standing(layout: GraphLayout, types: Sequence[str]) -> dict[str, float]:
    """How likely any one node of each type is to be meant: more so in a small type, and in a well-linked one."""
    edges: Counter[str] = Counter()
    for edge in layout.edges:
        edges.update({edge.source: edge.count})
        edges.update({edge.target: edge.count})
    labels = {node.label.casefold(): node for node in layout.nodes}
    if unknown := [name for name in types if name.casefold() not in labels]:
        raise BadArguments(f"The graph has no type {unknown[0]}. It has {', '.join(n.label for n in layout.nodes)}.")
    chosen = [labels[name.casefold()] for name in types] or layout.nodes
    return {node.label: math.sqrt(1 + edges[node.label]) / max(node.count, 1) for node in chosen}


def _shown(found: linking.Link) -> wire.Link:
    candidates = [
        wire.Candidate(
            id=node.id,
            name=node.name,
            score=round(candidate.match.confidence, 3),
            type=node.type,
            matched=candidate.match.term,
        )
        for candidate in found.candidates
        for node in candidate.nodes
    ]
    return wire.Link(mention=found.mention, sure=found.sure is not None, candidates=candidates)
