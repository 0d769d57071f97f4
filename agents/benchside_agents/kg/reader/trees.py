"""Gives a shape its labels and edges, and writes it as the arguments of `find`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, product
from typing import Any

from benchside import Ref
from benchside.graphs import noun
from benchside.wording import listed, plural
from benchside_agents.kg.graph import Step
from benchside_agents.kg.reader import routes
from benchside_agents.kg.reader.routes import Route
from benchside_agents.kg.reader.shapes import MOST_TRIED, Join, Shape, TooMany
from benchside_agents.kg.reader.slots.items import Item, Sentence, Slot
from benchside_agents.kg.reader.slots.roots import is_plural
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.lexicon import Lexicon
from benchside_agents.kg.request import Direction, Filter, Link, Order, Things

_DIRECTIONS: dict[str, Direction] = {"forward": "out", "backward": "in", "either": "either"}
_WORTH_KEEPING = 2.0
_SETTINGS = ("in", "within", "inside", "at", "via", "through")
_TIMES = frozenset({"onset", "age", "stage", "time", "date", "year", "period", "phase"})


@dataclass(frozen=True)
class Tree:
    shape: Shape
    labels: Mapping[Slot, str]
    routes: Mapping[Slot, tuple[Route, ...]]
    """For each child, one for each of its verbs."""
    cost: float


class Labeller:
    """Remembers routes, and counts its work, across the shapes of one sentence."""

    def __init__(self, lexicon: Lexicon, sentence: Sentence) -> None:
        self.lexicon, self.sentence = lexicon, sentence
        self._known: dict[object, list[tuple[Route, ...]]] = {}
        self._tried = 0

    def trees(self, shape: Shape) -> list[Tree]:
        root = self.sentence.root
        growing = [Tree(shape, {root: label}, {}, shape.cost) for label in root.labels or self.lexicon.steps]
        for parent, child, join in shape.branches:
            grown = []
            for tree in growing:
                for own in self._options(tree, parent, child, join):
                    cost = tree.cost + (0 if child.mirrors else max(route.cost for route in own))
                    grown.append(Tree(shape, {**tree.labels, child: own[0].end}, {**tree.routes, child: own}, cost))
            self._tried += len(grown)
            if self._tried > MOST_TRIED:
                raise TooMany
            growing = grown
        least = min((tree.cost for tree in growing), default=0)
        return sorted((tree for tree in growing if tree.cost <= least + _WORTH_KEEPING), key=lambda tree: tree.cost)

    def _options(self, tree: Tree, parent: Slot, child: Slot, join: Join) -> list[tuple[Route, ...]]:
        if child.mirrors:
            out = tree.routes.get(parent, ())
            if len(out) != 1 or out[0].then or (child.labels and out[0].steps[0].origin not in child.labels):
                return []
            return [(replace(out[0], steps=tuple(step.reverse() for step in out[0].steps)),)]
        identity = (tree.labels[parent], parent, child, join.verb, join.subject)
        if identity not in self._known:
            self._known[identity] = self._routes(tree.labels[parent], parent, child, join)
        return self._known[identity]

    def _routes(self, label: str, parent: Slot, child: Slot, join: Join) -> list[tuple[Route, ...]]:
        is_role = join.verb is not None and join.verb.tag.kind is Kind.ROLE
        hints = self._hints(join)
        each = [
            routes.between(self.lexicon, label, child.labels, said, join.subject is parent, hints, is_role=is_role)
            for said in (join.verb.said if join.verb else [None])
        ]
        options = [own for own in product(*each) if len({route.end for route in own}) == 1]
        if not parent.labels or not child.labels:
            options = [own for own in options if not own[0].then]
        asking = {slot.tag.said for slot in (parent, child) if slot.tag.kind is Kind.WH}
        if asking and not join.verb and (not hints or "how" in asking):
            return []
        return options

    def _hints(self, join: Join) -> frozenset[str]:
        items: list[Item] = [join.object]
        if join.object.has(Kind.DO, Kind.BE) or join.object is self.sentence.root:
            items += [self.sentence.tail, join.subject]
        small = (Kind.PREPOSITION, Kind.WEAK, Kind.HAVE)
        tags = [tag for item in items for tag in item.lead if tag.kind in small or tag.said == "where"]
        if join.object.has(Kind.DO, Kind.BE):
            tags = [tag for tag in tags if tag not in join.subject.lead or tag.said != "for"]
        tags = [tag for tag in tags if tag.said == "where"] or tags
        return frozenset("have" if tag.kind is Kind.HAVE else tag.said for tag in tags)


class Unfit(Exception):
    """Something that was said has no place in this tree."""


@dataclass
class Writer:
    lexicon: Lexicon
    sentence: Sentence
    tree: Tree
    ref: Ref | None
    every: bool
    """How to take a list whose "and" may mean any or all."""
    doubt: str = ""
    notes: dict[str, None] = field(default_factory=dict)
    _on_nodes: dict[Slot, list[Filter]] = field(default_factory=dict)
    _on_edges: dict[Slot, list[Filter]] = field(default_factory=dict)
    _left_out: dict[Slot, list[Slot]] = field(default_factory=dict)
    _counted: Slot | None = None

    def arguments(self) -> dict[str, Any]:
        sentence, conditions = self.sentence, self.sentence.conditions
        self.doubt = next((r.doubt for own in self.tree.routes.values() for r in own if r.doubt), sentence.doubt)
        label = self.tree.labels[sentence.root]
        given = [slot for slot in sentence.slots if slot.refers or (slot.names and self.tree.labels[slot] == label)]
        if sentence.others and not given and not sentence.excepted:
            self.doubt = self.doubt or "The question does not say other than which, so this leaves none out."
        if sentence.wanted == "yes_no" and any(_is_unsettled(slot) for slot in sentence.slots):
            self.doubt = self.doubt or "This says whether any of them does, not whether each does."
        if sentence.root.tag.said == "when" and not _TIMES.intersection(noun(label).split()):
            raise Unfit
        if sentence.root.tag.said == "where" and not all(map(self._is_place, self._children(sentence.root))):
            self.doubt = self.doubt or "This link does not say where."
        # A count or a yes has no column to show, so "trials by status" would lose its "by status".
        if conditions.show and sentence.wanted in ("count", "yes_no"):
            self.doubt = self.doubt or f"This leaves out {listed(conditions.show)}."
        self._place_filters()
        self._place_exceptions()
        self._counted = sentence.counted or self._implied_count()
        # In "the genes of the disease with the most symptoms", it is not the results that are ranked.
        own = [child for child, _ in self._children(sentence.root)]
        if sentence.ranked and (sentence.wanted != "list" or self._counted not in (None, *own)):
            raise Unfit
        found: dict[str, Any] = {"things": self._things(sentence.root), "wanted": sentence.wanted}
        if conditions.order:
            found["order"] = Order(property=conditions.order[0], descending=conditions.order[1], top=sentence.top)
        elif sentence.ranked:
            found["order"] = Order(descending=sentence.descending, top=sentence.top)
        return found | {"show": conditions.show, "others": sentence.others}

    def _children(self, slot: Slot) -> list[tuple[Slot, Join]]:
        found = [(child, join) for parent, child, join in self.tree.shape.branches if parent is slot]
        return sorted(found, key=lambda each: self.sentence.items.index(each[0]))

    def _is_place(self, branch: tuple[Slot, Join]) -> bool:
        edges = [step.edge for route in self.tree.routes[branch[0]] for step in route.steps]
        placed = {"express", "locate", "participate", "raise", "lower"}
        return all(
            placed & self.lexicon.senses_of(edge).keys() or noun(edge.type).endswith((" in", " at")) for edge in edges
        )

    def _implied_count(self) -> Slot | None:
        """ "The commonest side effects of these drugs" counts the drugs."""
        if not self.sentence.ranked or self.sentence.conditions.order:
            return None
        several = [child for child, _ in self._children(self.sentence.root) if len(child.names) != 1]
        if len(several) != 1:
            raise Unfit
        return several[0]

    def _place_filters(self) -> None:
        for condition in self.sentence.conditions.filters:
            slots = self.sentence.slots
            earlier = [slot for slot in reversed(slots) if slot.at < condition.at]
            later = [slot for slot in slots if slot.at > condition.at]
            places = (
                (owners, slot, filters)
                for slot in (later[:1] if condition.ahead else [*earlier, *later])
                for owners, names in (
                    (self._on_nodes, self._of_node(slot, condition.ahead)),
                    (self._on_edges, self._of_edge(slot)),
                )
                for filters in condition.options
                if filters[0].property in names
            )
            if (place := next(places, None)) is None:
                raise Unfit
            if any(old.operator == "=" and old.property == place[2][0].property for old in place[0].get(place[1], [])):
                self.doubt = self.doubt or f"Two values are given for {place[2][0].property}."
            place[0].setdefault(place[1], []).extend(place[2])

    def _of_node(self, slot: Slot, ahead: bool) -> Sequence[str]:
        """Only a word just before a name is said of it, as in "mouse Trp53"."""
        free = ahead or not slot.names or slot is self.sentence.root
        return [*self.lexicon.details[self.tree.labels[slot]]] if free else []

    def _of_edge(self, slot: Slot) -> Sequence[str]:
        own = self.tree.routes.get(slot, ())
        return [name for route in own if not route.then for step in route.steps for name in step.edge.properties]

    def _place_exceptions(self) -> None:
        for named in self.sentence.excepted:
            fitting = [
                slot
                for slot in self.sentence.slots
                if not slot.names and (not named.labels or self.tree.labels[slot] in named.labels)
            ]
            if not fitting:
                raise Unfit
            if len(fitting) > 1:
                self.doubt = self.doubt or "It is not clear what is to be left out of what."
            self._left_out.setdefault(fitting[0], []).append(named)

    def _things(self, slot: Slot) -> Things:
        label, left_out = self.tree.labels[slot], self._left_out.get(slot, [])
        children = self._children(slot)
        if slot.tag.kind is Kind.ROLE and slot is not self.sentence.root and not children:
            quantified = slot.bounds or slot.negated or slot is self._counted or slot.has(Kind.HAVE, Kind.ANY)
            if not quantified:
                raise Unfit
        several = len(slot.names) > 1 or slot.refers
        every = self.every if slot.match_all is None else slot.match_all
        return Things(
            label=label,
            names=list(dict.fromkeys(tag.name for tag in slot.names)),
            ref=self.ref if slot.refers else None,
            match="all"
            if several and every and (slot is not self.sentence.root or self.sentence.wanted == "yes_no")
            else "any",
            narrower=self._narrower(slot),
            longer_names=self.sentence.longer and bool(slot.names),
            except_names=[tag.name for each in left_out for tag in each.names],
            except_ref=self.ref if any(each.refers for each in left_out) else None,
            where=self._on_nodes.get(slot, []),
            links=self._links(children),
            counted=slot is self._counted,
        )

    def _narrower(self, slot: Slot) -> bool | None:
        if self.tree.labels[slot] in self.lexicon.hierarchies:
            return slot.narrower
        return False if slot.narrower is False and self.tree.labels[slot] in self.lexicon.diseases else None

    def _links(self, children: Sequence[tuple[Slot, Join]]) -> list[Link]:
        joints = [child.joined or join.opener.joined for child, join in children]
        if "or" in joints and "and" in joints and not any(c.negated or j.opener.negated for c, j in children):
            self.doubt = self.doubt or "“And” and “or” together can be grouped in more than one way."
        if "or" in joints and any(join.verb and join.verb.echoes and join.verb.negated for _, join in children):
            self.doubt = self.doubt or "It is not clear how far the “not” reaches."
        for (first, earlier), (second, join) in pairwise(children):
            plain = not (join.verb or second.joined or second.negated or second.has(Kind.BE, Kind.DO, Kind.HAVE))
            if plain and first.names and second.names and self.tree.labels[first] == self.tree.labels[second]:
                self.doubt = self.doubt or "The question does not say how its two names go together."
            # In "what binds X in the liver", the liver qualifies the binding, of which the graph knows nothing.
            if plain and earlier.verb and first.names and second.names and second.says(*_SETTINGS):
                self.doubt = self.doubt or f"The graph does not say that this link holds for {second.names[0].name}."
        links: list[Link] = []
        for position, (child, join) in enumerate(children):
            own = list(self._link(child, join))
            if joints[position] == "or":
                if len(own) > 1 or not links:
                    raise Unfit
                if links[-1].at_most == 0:
                    self.doubt = self.doubt or "It is not clear how far the “not” reaches."
                group = links[-1].either or position
                links[-1] = links[-1].model_copy(update={"either": group})
                own = [own[0].model_copy(update={"either": group})]
            links += own
        return links

    def _link(self, child: Slot, join: Join) -> Iterator[Link]:
        own, verb = list(self.tree.routes[child]), join.verb
        denials = [said.negated for said in verb.said] if verb else [False]
        if verb and verb.joint == "or":
            if any(route.then or route.where != own[0].where for route in own) or any(denials):
                raise Unfit
            own, denials = [replace(own[0], steps=tuple(step for route in own for step in route.steps))], [False]
        subject, alike = join.subject, self.tree.labels[join.subject] == self.tree.labels[join.object]
        if verb and subject.refers and alike and verb.tag.said.startswith(("includ", "contain")):
            self.doubt = self.doubt or "This may only ask what the list holds."
        copula = not verb and child.has(Kind.BE) and not child.has(Kind.PREPOSITION, Kind.WEAK, Kind.HAVE)
        if copula and subject.refers and child.open and not alike:
            self.doubt = self.doubt or f"Those are {plural(noun(self.tree.labels[subject]))}."
        denied = child.negated + bool(verb and verb.negated)
        if denied > 1 or (denied and (child.bounds or len(own) > 1)):
            raise Unfit
        if len(own) > 1 and (child.open or len(child.names) > 1):
            self.doubt = self.doubt or "The two relationships may be met by different things."
        if denied and self.sentence.wanted == "yes_no" and not self.sentence.root.open:
            self.doubt = self.doubt or "A yes or no to a denial could be taken either way."
        for route, also_denied in zip(own, denials, strict=True):
            types = list(dict.fromkeys(noun(step.edge.type) for step in route.steps))
            if any(each.startswith("not ") for each in types):
                self.doubt = self.doubt or "The graph records denials too: “not” may mean denied, or just not recorded."
            if verb and route.stands_in:
                used = listed([f"“{each}”" for each in types], "or")
                self.notes[f"The graph has no “{verb.tag.said}” link between these, so {used} is used."] = None
                if self.sentence.wanted == "yes_no" and "present" not in self.lexicon.senses_of(route.steps[0].edge):
                    self.doubt = self.doubt or f"A yes or no would be about {used}, not “{verb.tag.said}”."
            to = self._things(child)
            where = self._on_edges.get(child, [])
            if route.then:
                if child.bounds:
                    raise Unfit
                if to.match == "all" and to.names and self.sentence.shares and not (denied or also_denied):
                    # What two genes have in common need not be in one disease.
                    each = (to.model_copy(update={"names": [name], "match": "any"}) for name in to.names)
                    ways = (Things(label=route.steps[0].end, links=[_edge(route.then, one, [], None)]) for one in each)
                    yield from (_edge(route, way, where, None) for way in ways)
                    continue
                if to.match == "all":
                    self.doubt = self.doubt or f"This asks for one {noun(route.steps[0].end)} that has them all."
                to = Things(label=route.steps[0].end, links=[_edge(route.then, to, [], None)])
            link = _edge(route, to, where, verb.deep if verb else None)
            bounds = (0, 0) if denied or also_denied else child.bounds
            yield link.model_copy(update={"at_least": bounds[0], "at_most": bounds[1]}) if bounds else link


def _is_unsettled(slot: Slot) -> bool:
    return slot.refers and is_plural(slot.tag) and not (slot.match_all or slot.governed or slot.has(Kind.ANY))


def _edge(route: Route, to: Things, where: Sequence[Filter], deep: bool | None) -> Link:
    return Link(
        relations=list(dict.fromkeys(step.edge.type for step in route.steps)),
        to=to,
        direction=_direction(route.steps),
        transitive=route.transitive if deep is None or route.steps[0].origin != route.steps[0].end else deep,
        where=[*route.where, *where],
    )


def _direction(steps: Sequence[Step]) -> Direction | None:
    ways: set[str] = {step.direction for step in steps if step.direction != "either"} or {"either"}
    if len(ways) > 1 and steps[0].origin == steps[0].end:
        raise Unfit
    return _DIRECTIONS[ways.pop()] if len(ways) == 1 else None
