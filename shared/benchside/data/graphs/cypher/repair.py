"""Checks a query against a graph's layout, and mends what has only one possible meaning."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from benchside.data.graphs import guard
from benchside.data.graphs.cypher.outline import Element, Hop, Outline, Property, Variable
from benchside.data.graphs.cypher.spelling import meant
from benchside.data.graphs.cypher.tokens import Edit, Token, edited, written
from benchside.data.graphs.layout import EdgeType, GraphLayout, NodeType
from benchside.errors import BadArguments
from benchside.wording import some

_MOST_LISTED = 40


@dataclass
class Review:
    """A query after its repairs."""

    outline: Outline
    layout: GraphLayout
    title: str = "The graph"
    mutual: Callable[[EdgeType], bool] = lambda edge: False
    notes: list[str] = field(default_factory=list)
    impossible: list[str] = field(default_factory=list)
    """Why each pattern that can match nothing cannot."""
    cautions: list[str] = field(default_factory=list)
    """What else may make it match less than its writer expects."""

    @property
    def doubts(self) -> list[str]:
        return list(dict.fromkeys([*self.impossible, *self.cautions]))

    def apply(self, edits: Collection[Edit]) -> None:
        if edits:
            self.outline = guard.outline(edited(self.outline.text, edits))

    def edges(self, hop: Hop) -> list[EdgeType]:
        """The kinds of edge that a hop can match."""
        if hop.fewest is not None:
            return _typed(self.layout, hop.edge)
        return [edge for edge in _typed(self.layout, hop.edge) if _ways(hop, edge)]

    def labels(self, node: Element) -> set[str]:
        """The labels that a node may have, as written or as its relationships imply. Empty if it may have any."""
        if found := _named(node):
            return found
        variable = node.variable
        for hop in variable.hops:
            if variable.kind == "node" and hop.fewest is None and (hop.required or hop.clause == variable.clause):
                side = hop.right.variable is variable
                ends = {way[side] for edge in self.edges(hop) for way in _ways(hop, edge)}
                found = found & ends or ends
        return found

    def label(self, variable: Variable | None) -> str | None:
        found = self.labels(Element(variable, None)) if variable and variable.kind == "node" else set()
        return found.pop() if len(found) == 1 else None


def review(
    cypher: str, layout: GraphLayout, title: str = "The graph", mutual: Callable[[EdgeType], bool] = lambda edge: False
) -> Review:
    """Raises if the query uses a name that the graph lacks. Each stage relies on the repairs of the one before."""
    found = Review(guard.outline(cypher), layout, title, mutual)
    found.apply(_labels(found))
    arrows(found)
    found.apply(_properties(found))
    return found


def arrows(found: Review) -> None:
    found.apply([edit for hop in found.outline.hops for edit in _arrow(found, hop)])


def _spell(found: Review, token: Token, known: Collection[str], what: str) -> list[Edit]:
    if token.value in known:
        return []
    if name := meant(token.value, known):
        found.notes.append(f"Changed the {what} {token.value} to {name}.")
        return [token.becomes(name)]
    folded = {name.casefold(): name for name in known}
    close = [folded[name] for name in get_close_matches(token.value.casefold(), folded, 5)]
    there = _listed([written(name) for name in dict.fromkeys([*close, *sorted(known)])])
    raise BadArguments(f"{found.title} has no {what} {token.value[:100]}. It has {there}.")


def _listed(items: Sequence[str]) -> str:
    return some(items, _MOST_LISTED) or "none"


def _labels(found: Review) -> list[Edit]:
    labels, types = {node.label for node in found.layout.nodes}, {edge.type for edge in found.layout.edges}
    known = {"node": (labels, "label"), "relationship": (types, "relationship type")}
    either = labels | types, "label"
    return [edit for kind, token in found.outline.labels for edit in _spell(found, token, *known.get(kind, either))]


def _properties(found: Review) -> list[Edit]:
    edits = []
    for use in found.outline.properties:
        if use.owner.variable.kind == "node":
            names = found.labels(use.owner)
            nodes = [node for node in found.layout.nodes if not names or node.label in names]
            known = {key for node in nodes for key in (node.id_property, node.name_property, *node.properties) if key}
            what = "|".join(sorted(names)) or "node"
            _values(found, use, [node for node in nodes if use.key.value not in (node.id_property, node.name_property)])
            if use.key.value not in known and _through_another_label(found.layout, use.key.value):
                found.cautions.append(f"No {what} is known to have the property {use.key.value}.")
                continue
        elif use.owner.variable.kind == "relationship":
            known = {key for edge in _typed(found.layout, use.owner) for key in edge.properties}
            what = "|".join(sorted(_named(use.owner))) or "relationship"
            _values(found, use, _typed(found.layout, use.owner))
        else:
            continue
        edits += _spell(found, use.key, known, f"{what} property")
    return edits


def _values(found: Review, use: Property, owners: Sequence[NodeType | EdgeType]) -> None:
    """Where all of a property's values are known, point out a string that is none of them."""
    key = use.key.value
    details = [owner.details.get(key) for owner in owners if key in owner.properties]
    if details and all(detail and detail.complete for detail in details):
        values = dict.fromkeys(value for detail in details if detail for value in detail.values)
        for text in use.strings:
            if text.value not in values:
                there = _listed([f"“{value}”" if isinstance(value, str) else str(value) for value in values])
                found.cautions.append(f"{key} is never the text “{text.value[:100]}”. Its values are {there}.")


def _through_another_label(layout: GraphLayout, key: str) -> bool:
    one_label_each = layout.node_count == sum(node.count for node in layout.nodes)
    return not one_label_each and any(key in node.properties for node in layout.nodes)


def _named(element: Element) -> set[str]:
    labels = element.labels
    return {name.value for name in labels.names} if labels and labels.closed else set()


def _typed(layout: GraphLayout, edge: Element) -> list[EdgeType]:
    return [known for known in layout.edges if not edge.labels or edge.labels.admits(known.type)]


def _ways(hop: Hop, edge: EdgeType, *, reverse: bool = False) -> list[tuple[str, str]]:
    """The labels on the left and right, for each way that this kind of edge fits the hop."""
    left, right = _named(hop.left), _named(hop.right)
    ways = [(edge.source, edge.target), (edge.target, edge.source)]
    if hop.head:
        ways = [ways[(hop.head.key == "<") != reverse]]
    return [way for way in ways if (not left or way[0] in left) and (not right or way[1] in right)]


def _fits(hop: Hop, edges: Sequence[EdgeType], *, reverse: bool) -> bool:
    if hop.fewest is None or not hop.head:
        return any(_ways(hop, edge, reverse=reverse) for edge in edges)
    start, end = (hop.left, hop.right) if (hop.head.key == ">") != reverse else (hop.right, hop.left)
    return _meets(start, (edge.source for edge in edges)) and _meets(end, (edge.target for edge in edges))


def _meets(node: Element, labels: Iterable[str]) -> bool:
    return not _named(node) or not _named(node).isdisjoint(labels)


def _arrow(found: Review, hop: Hop) -> list[Edit]:
    edges, head = _typed(found.layout, hop.edge), hop.head
    name = "|".join(sorted(_named(hop.edge))) or "the relationship"
    ends = " and ".join("|".join(sorted(_named(end))) or "any node" for end in (hop.left, hop.right))
    matched = found.edges(hop)
    if head and (both := [edge.type for edge in matched if found.mutual(edge)]) and not _each_once(hop):
        if all(found.mutual(edge) or edge.source != edge.target for edge in matched) and _same_without(
            hop, edges, matched
        ):
            found.notes.append(f"Removed the arrowhead from {name}, which holds both ways but is stored one way.")
            return [(head.start, head.end, "")]
        found.cautions.append(f"{both[0]} holds both ways but is stored one way, so the arrow may miss some of it.")
    if hop.fewest == 0 or _fits(hop, edges, reverse=False):
        return []
    if head and _fits(hop, edges, reverse=True):
        found.notes.append(f"Reversed the arrow of {name} between {ends}: the graph has it only the other way.")
        first, second = hop.dashes
        added = (second.end, second.end, ">") if head.key == "<" else (first.start, first.start, "<")
        return [(head.start, head.end, ""), added]
    if hop.fewest is None:
        sides = _named(hop.left) | _named(hop.right)
        between = [edge for edge in found.layout.edges if {edge.source, edge.target} == sides]
        around = [edge for edge in found.layout.edges if sides & {edge.source, edge.target}]
        near = [*edges, *between] if hop.edge.labels else around
        there = dict.fromkeys(f"(:{written(e.source)})-[:{written(e.type)}]->(:{written(e.target)})" for e in near)
        found.impossible.append(
            f"{found.title} has no such relationship between {ends}. It has {_listed(list(there))}."
        )
    return []


def _same_without(hop: Hop, edges: Sequence[EdgeType], matched: Sequence[EdgeType]) -> bool:
    """Whether the hop would match no other kind of edge if it had no direction."""
    one_way = [edge for edge in edges if edge.source != edge.target]
    return not any(edge in matched or _ways(hop, edge, reverse=True) for edge in one_way)


def _each_once(hop: Hop) -> bool:
    """Whether both ends are free and treated alike. The arrow then lists each pair once, as its writer wants."""
    left, right = hop.left.variable, hop.right.variable
    alone = hop.fewest is None and len(left.hops) == len(right.hops) == 1
    return alone and left.uses == right.uses and all(clause == "RETURN" for clause, _ in left.uses)
