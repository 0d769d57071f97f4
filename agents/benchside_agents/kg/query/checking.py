"""Checks a plan against a graph's schema, and gives it the schema's own names. It runs no query."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from benchside import BadArguments
from benchside.graphs import EdgeType, NodeType, noun
from benchside.wording import listed, plural
from benchside_agents.kg.graph import Graph, Step, nearest, pattern
from benchside_agents.kg.query import filters
from benchside_agents.kg.query.filters import Field, Test
from benchside_agents.kg.request import Link, Order, Things, Wanted, check_size


@dataclass(eq=False)
class Part:
    """A checked `Things`. Grounding fills in the ids."""

    things: Things
    node: NodeType
    place: tuple[int, ...]
    """The position of each link on the way here from the root."""
    tests: list[Test]
    ties: list["Tie"]
    hierarchy: EdgeType | None = None
    """Set where narrower terms count too."""
    groups: list[list[str]] | None = None
    """The ids of each thing that was named. None means that nothing was named."""
    left_out: list[str] = field(default_factory=list)
    lifted: EdgeType | None = None
    """Set in place of `hierarchy` where the terms themselves are the results, and have their narrower terms' links."""
    covers: bool = False
    """Its names stand for their narrower terms and numbered forms too."""

    @property
    def label(self) -> str:
        return self.node.label

    @property
    def named(self) -> bool:
        return bool(self.things.names or self.things.ref)

    @property
    def ids(self) -> list[str]:
        return list(dict.fromkeys(each for group in self.groups or () for each in group))

    def clauses(self) -> list[list["Tie"]]:
        """Every clause must hold, through any one of its ties."""
        grouped: dict[object, list[Tie]] = {}
        for tie in self.ties:
            grouped.setdefault(tie if tie.either is None else tie.either, []).append(tie)
        return [clause for clause in grouped.values() if not any(tie.optional for tie in clause)]

    def required(self) -> list["Tie"]:
        return [tie for tie, *others in self.clauses() if not others and tie.at_least]

    def parts(self) -> Iterator["Part"]:
        yield self
        for tie in self.ties:
            yield from tie.to.parts()

    def way_to(self, part: "Part") -> list["Tie"]:
        return next(([tie, *tie.to.way_to(part)] for tie in self.ties if part in tie.to.parts()), [])

    def changed(self, old: "Part", new: "Part") -> "Part":
        """A copy of the tree with one part replaced."""
        if self is old:
            return new
        if old not in self.parts():
            return self
        return replace(self, ties=[replace(tie, to=tie.to.changed(old, new)) for tie in self.ties])


@dataclass(eq=False)
class Tie:
    """A checked `Link`. Its steps lead from the part that holds it."""

    steps: list[Step]
    to: Part
    tests: list[Test] = field(default_factory=list)
    transitive: bool = False
    at_least: int = 1
    at_most: int | None = None
    either: int | None = None
    not_from: list[str] = field(default_factory=list)
    """Nodes for which an alternative never holds: the named starts of a path that goes out and back."""

    @property
    def optional(self) -> bool:
        return self.at_least == 0 and self.at_most is None

    @property
    def plain(self) -> bool:
        """Whether one edge is all that it asks for."""
        return self.at_least == 1 and self.at_most is None and not self.to_each

    @property
    def to_each(self) -> bool:
        return self.to.things.match == "all" and self.to.named


@dataclass(frozen=True)
class Column:
    """A property of the results, or of the edge of one of their ties."""

    field: Field
    tie: Tie | None = None


@dataclass
class Plan:
    root: Part
    wanted: Wanted = "list"
    order: Order | None = None
    ranked_by: Column | None = None
    shown: list[Column] = field(default_factory=list)
    others: bool = False
    notes: list[str] = field(default_factory=list)
    """What was repaired."""

    @property
    def counted(self) -> Part | None:
        return next((part for part in self.root.parts() if part.things.counted and part is not self.root), None)


def check(
    graph: Graph,
    things: Things,
    wanted: Wanted = "list",
    order: Order | None = None,
    show: Sequence[str] = (),
    others: bool = False,
) -> Plan:
    """Repair near-miss names, with a note for each. Raise BadArguments, with what the graph has, for the rest."""
    check_size(things)
    notes: list[str] = []
    plan = Plan(_part(graph, things, (), notes), wanted, order, others=others, notes=notes)
    root = plan.root
    if sum(part.things.counted for part in root.parts() if part is not root) > 1:
        raise BadArguments("Only one part can be counted.")
    if plan.counted and any(tie.at_most == 0 for tie in root.way_to(plan.counted)):
        raise BadArguments("What must not be linked cannot be counted.")
    if order and order.property:
        plan.ranked_by = _column(graph, root, order.property, notes)
        if plan.ranked_by.field.many:
            raise BadArguments(f"{plan.ranked_by.field.name} holds lists, which cannot be ranked.")
    elif order and not plan.counted:
        raise BadArguments("order needs a property to rank by, or a linked part with counted set.")
    columns = [*filter(None, [plan.ranked_by]), *(_column(graph, root, name, notes) for name in show)]
    plan.shown = list(dict.fromkeys(columns))
    if len({column.tie for column in plan.shown} - {None}) > 1:
        raise BadArguments("The properties of only one link can be shown. Ask for evidence to see those of all.")
    if plan.counted and any(column.tie for column in plan.shown):
        raise BadArguments("A count has one row for each result, so it cannot go with a link's properties.")
    if wanted == "evidence" and order:
        raise BadArguments("Evidence cannot be ranked. Rank first, then ask for the evidence with that result as ref.")
    if wanted == "evidence" and not any(tie.at_most != 0 for tie in root.ties):
        raise BadArguments("Evidence is the edges that match, so it needs a link that must exist.")
    _cover(graph, plan)
    plan.notes = list(dict.fromkeys(notes))
    return plan


def _cover(graph: Graph, plan: Plan) -> None:
    """A name covers what lies under it wherever it is asked about, except for its own place in the hierarchy."""
    edges = plan.wanted == "evidence" or any(column.tie for column in plan.shown)
    for part in (part for part in plan.root.parts() if part.named and part.things.narrower is not False):
        hierarchy, ties = graph.hierarchy(part.label), [*plan.root.way_to(part)[-1:], *part.ties]
        steps = [step for tie in ties for step in tie.steps]
        part.covers = bool(part.things.narrower) or (bool(ties) and all(step.edge != hierarchy for step in steps))
        if part.covers and (part.things.narrower or part is not plan.root or edges):
            part.hierarchy = hierarchy
        elif part.covers and not any(tie.transitive or tie.to.label == part.label for tie in ties):
            part.lifted = hierarchy


def label_of(graph: Graph, name: str, notes: list[str]) -> NodeType:
    words = {node.label: node.words for node in graph.layout.nodes}
    return graph.node(nearest(name, words, "label", notes) or name)


def relation_of(graph: Graph, name: str, notes: list[str], among: Iterable[EdgeType] | None = None) -> str | None:
    edges = list(graph.layout.edges if among is None else among)
    if any(edge.type == name for edge in graph.layout.edges):
        return name
    return nearest(name, {edge.type: [*edge.forward, *edge.aliases] for edge in edges}, "relationship", notes)


def mirrored(way: Sequence[Tie]) -> bool:
    """Whether a path comes back along the relationships that it went out by."""
    return len(way) % 2 == 0 and all(
        set(out.steps) & {step.reverse() for step in back.steps} for out, back in zip(way, reversed(way), strict=True)
    )


def _part(graph: Graph, things: Things, place: tuple[int, ...], notes: list[str]) -> Part:
    node = label_of(graph, things.label, notes)
    if not node.id_property:
        raise BadArguments(f"{node.label} nodes have neither an id nor a name, so only Cypher can ask about them.")
    if things.names and things.ref:
        raise BadArguments("Give either names or a ref, not both.")
    if things.longer_names and not things.names:
        raise BadArguments("longer_names goes with names.")
    if things.narrower and not (graph.hierarchy(node.label) or graph.is_disease(node.label)):
        raise BadArguments(f"{graph.source.title} has no hierarchy of {plural(noun(node.label))}.")
    tests = [filters.check(each, filters.of_node(node), node.label, notes) for each in things.where]
    ties = [
        _tie(graph, node.label, link, _part(graph, link.to, (*place, position), notes), notes)
        for position, link in enumerate(things.links)
    ]
    return Part(things, node, place, tests, ties)


def _tie(graph: Graph, label: str, link: Link, to: Part, notes: list[str]) -> Tie:
    steps = list(dict.fromkeys(s for name in link.relations for s in _steps(graph, label, name, link, to.label, notes)))
    owner = listed(list(dict.fromkeys(step.edge.type for step in steps)), "or")
    tests = [filters.check(each, filters.of_edges(s.edge for s in steps), owner, notes) for each in link.where]
    at_least = 0 if link.at_most == 0 and link.at_least == 1 else link.at_least
    tie = Tie(steps, to, tests, link.transitive, at_least, link.at_most, link.either)
    if link.at_most is not None and link.at_most < at_least:
        raise BadArguments(f"No number is at least {at_least} and at most {link.at_most}.")
    if tie.to_each and (at_least, link.at_most) != (1, None):
        raise BadArguments('match "all" cannot go with at_least or at_most. For "none of them", use "any".')
    if link.transitive and (label != to.label or {step.direction for step in steps} not in ({"forward"}, {"backward"})):
        raise BadArguments(
            "A transitive link joins nodes of one label, in one direction. For other chains, use shortest_paths."
        )
    if link.transitive and tests:
        raise BadArguments("A transitive link cannot have conditions on its edges.")
    return tie


def _steps(graph: Graph, label: str, name: str, link: Link, end: str, notes: list[str]) -> list[Step]:
    possible = graph.steps(label, end)
    relation = relation_of(graph, name, notes, (step.edge for step in possible))
    steps = [step for step in possible if step.edge.type == relation]
    if not steps:
        there = list(dict.fromkeys(pattern(step.edge) for step in possible or graph.steps(label)))
        raise BadArguments(
            f"No {name} relationship joins {label} and {end} in {graph.source.title}. "
            f"{label} has {listed(there, most=30) or 'none'}."
        )
    way = {"out": "forward", "in": "backward"}.get(link.direction or "")
    if len(steps) == 1:
        if way and steps[0].direction not in (way, "either"):
            notes.append(f"Turned {relation} round: the graph has only {pattern(steps[0].edge)}.")
        return steps
    if link.direction is None:
        raise BadArguments(f"{relation} can point both ways between {label} and {end}: give out, in or either.")
    if way:
        return [step for step in steps if step.direction == way]
    return [replace(steps[0], direction="either")] if label == end else steps


def _column(graph: Graph, root: Part, name: str, notes: list[str]) -> Column:
    columns = [Column(each) for each in filters.of_node(root.node)]
    for tie in root.required():
        if not tie.transitive:
            columns += [Column(each, tie) for each in filters.of_edges(step.edge for step in tie.steps)]
    found = filters.named(name, [column.field for column in columns], f"{root.label} or its links", notes)
    first, *rest = (column for column in columns if column.field.name == found.name)
    if first.tie and rest:
        raise BadArguments(f"Several links have the property {found.name}. Ask for evidence to see each.")
    return first
