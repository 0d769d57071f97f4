"""Gene sets as GMT: from a file, or from whatever a graph links to genes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from benchside import BadArguments, Context, graphs, grids
from benchside.graphs import EdgeType, Graph, GraphLayout, NodeType, noun, quote
from benchside.grids import Row, Rows
from benchside_agents.pipeline.inputs import frozen, origins
from benchside_agents.pipeline.inputs.frozen import Frozen
from benchside_agents.pipeline.inputs.origins import Origin

_SECONDS = 120


@dataclass(frozen=True)
class Collection:
    """One set for each node of a label: the genes at the end of `path`."""

    graph: Graph
    node: NodeType
    gene: NodeType
    path: tuple[EdgeType, ...]

    @property
    def name(self) -> str:
        return "/".join([self.graph.source.name, self.node.label, *(edge.type for edge in self.path)])

    @property
    def nouns(self) -> list[str]:
        return [noun(self.node.label), *self.node.words]

    @property
    def says(self) -> str:
        last = self.path[-1]
        through = noun(last.source if last.target == self.gene.label else last.target)
        how = " and then ".join(edge.type for edge in self.path)
        via = f", through a {through}" if len(self.path) > 1 else ""
        return f"each {noun(self.node.label)} of {self.graph.source.name}, with its genes by {how}{via}"

    @property
    def cypher(self) -> str:
        pattern, at = f"(s:{quote(self.node.label)})", self.node.label
        for edge in self.path:
            arrow, at = ("-[:{}]->", edge.target) if edge.source == at else ("<-[:{}]-", edge.source)
            pattern += arrow.format(quote(edge.type)) + f"({'g' if edge is self.path[-1] else ''}:{quote(at)})"
        name, key = quote(self.node.name_property), quote(self.node.id_property or self.node.name_property)
        members = f"collect(DISTINCT g.{quote(self.gene.name_property)})"
        return f"MATCH {pattern} RETURN s.{name} AS name, s.{key} AS id, {members} AS genes"


def _edges(layout: GraphLayout, one: str, other: str) -> list[EdgeType]:
    return [edge for edge in layout.edges if {edge.source, edge.target} == {one, other} and one != other]


def collections(ctx: Context) -> list[Collection]:
    """A label with no edge to genes is reached through one that has, as phenotypes are through diseases."""
    found = []
    for graph in graphs.visible(ctx, every=True):
        layout = graph.layout
        for gene in (node for node in layout.nodes if noun(node.label) == "gene"):
            others = [node for node in layout.nodes if node is not gene]
            for node in others:
                paths: list[tuple[EdgeType, ...]] = [(edge,) for edge in _edges(layout, node.label, gene.label)]
                paths = paths or [
                    (first, second)
                    for middle in others
                    for first in _edges(layout, node.label, middle.label)
                    for second in _edges(layout, middle.label, gene.label)
                ]
                found += [Collection(graph, node, gene, path) for path in paths]
    return sorted(found, key=lambda each: len(each.path))


def matching(ctx: Context, given: str) -> list[Collection]:
    """By `GRAPH/LABEL/RELATIONSHIP`, the start of that, or the label alone."""
    text, pin = origins.unpin(given)
    wanted = text.casefold().split("/")

    def fits(each: Collection) -> bool:
        graph, label, *path = each.name.casefold().split("/")
        rest = wanted[1:] if wanted[0] == graph else wanted
        nouns = {label, *(word.casefold() + ending for word in each.nouns for ending in ("", "s", "es"))}
        return not rest or (rest[0] in nouns and rest[1:] == path[: len(rest) - 1])

    found = [each for each in collections(ctx) if fits(each)]
    for each in found:
        origins.check_pin(each.graph.source, pin)
    return found


def of_graph(ctx: Context, collection: Collection) -> Origin:
    def rows() -> Rows:
        ctx.progress(f"Reading the gene sets from {graph.name}")
        found = collection.graph.read(collection.cypher, timeout=_SECONDS)
        sets = sorted([str(name or key), str(key), *sorted(map(str, genes))] for name, key, genes in found if genes)
        names = Counter(each[0] for each in sets)
        yield from ([name if names[name] == 1 else f"{name} ({key})", key, *genes] for name, key, *genes in sets)

    graph, name = collection.graph.source, collection.name
    says = f"{collection.says} ({graph.title}, version {graph.version})"
    return Origin(f"{name}@{graph.id[:8]}", f"{graph.id}/{name}", name, says, graph.cite(), rows)


def freeze(ctx: Context, origin: Origin) -> Frozen:
    if origin.table or (origin.card and not origin.opener):
        raise BadArguments(f"{origin.says} is a table. Gene sets come from a GMT file or from a graph.")
    made = frozen.write(ctx, None, _gmt(origin) if origin.opener else origin.cells())
    if not made.rows:
        raise BadArguments(f"There are no gene sets in {origin.says}.")
    return made


def _gmt(origin: Origin) -> Iterator[Row]:
    seen: set[str] = set()
    for number, line in enumerate(grids.lines(origin.opener, origin.name) if origin.opener else (), 1):
        if not line.strip() or line.startswith("#"):
            continue
        name, *rest = (cell.strip().strip('"') for cell in line.split("\t"))
        if not name or not any(rest[1:]):
            raise BadArguments(
                f"Line {number:,} of {origin.name} is not GMT: a set's name, a description and its genes, "
                "with tabs between."
            )
        if name in seen:
            raise BadArguments(f"{origin.name} has two sets named {name[:100]}; the second is on line {number:,}.")
        seen.add(name)
        yield [name, rest[0], *dict.fromkeys(filter(None, rest[1:]))]
