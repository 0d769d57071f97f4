"""The trees that could join a question's slots, each with a cost for how far it strains the order of the words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from benchside_agents.kg.reader.slots.items import Item, Sentence, Slot, Verb
from benchside_agents.kg.reader.words.english import Kind

MOST_SLOTS = 8
MOST_TRIED = 5000
_PASSED_OVER = 2.0
_ODD = 3.0
_MOST_STRAIN = 8.0


class TooMany(Exception):
    """The search was given up."""


@dataclass(frozen=True)
class Join:
    subject: Slot
    object: Slot
    verb: Verb | None
    cost: float

    @property
    def opener(self) -> Item:
        """The item whose lead says how it joins what came before."""
        return self.verb if self.verb and (self.verb.lead or not self.verb.holder or self.verb.echoes) else self.object


@dataclass(frozen=True)
class Shape:
    branches: tuple[tuple[Slot, Slot, Join], ...]
    """Parent, child and join, each parent before its children."""
    cost: float


def shapes(sentence: Sentence) -> list[Shape]:
    """Cheapest first."""
    slots = sentence.slots
    if len(slots) > MOST_SLOTS:
        raise TooMany
    spare = len(slots) - 1 - len(sentence.verbs)
    if spare < 0:
        return []
    choices = [sorted(_for_verb(sentence, verb), key=lambda join: join.cost) for verb in sentence.verbs]
    bare = sorted(_bare(sentence), key=lambda join: join.cost)
    found, tried = [], 0

    def extend(joins: list[Join], group: dict[Slot, Slot], cost: float, start: int) -> None:
        nonlocal tried
        if (tried := tried + 1) > MOST_TRIED:
            raise TooMany
        if len(joins) == len(slots) - 1:
            if shape := _rooted(sentence, joins, cost):
                found.append(shape)
            return
        spoken = len(joins) < len(choices)
        for i, join in enumerate(choices[len(joins)] if spoken else bare[start:], start + 1):
            a, b = group[join.subject], group[join.object]
            if a is not b and cost + join.cost <= _MOST_STRAIN:
                merged = {slot: a if own is b else own for slot, own in group.items()}
                extend([*joins, join], merged, cost + join.cost, 0 if spoken else i)

    extend([], {slot: slot for slot in slots}, 0, 0)
    return sorted(found, key=lambda shape: shape.cost)


def _head(slot: Slot) -> Slot:
    return _head(slot.head) if slot.head else slot


def _free(sentence: Sentence) -> list[Slot]:
    """The slots that any join may take. One that qualifies a noun is joined to that noun alone."""
    return [slot for slot in sentence.slots if not slot.head]


def _left_of(sentence: Sentence, item: Item) -> list[Slot]:
    return [slot for slot in _free(sentence) if sentence.items.index(slot) < sentence.items.index(item)]


def _is_subject(sentence: Sentence, slot: Slot) -> bool:
    """Whether it opens a clause, as in "which genes does X bind" and "the genes that X binds"."""
    before = sentence.before(slot)
    while (isinstance(before, Slot) and before.head) or (isinstance(before, Verb) and before.holder is slot):
        before = sentence.before(before)
    if before is None:
        return not slot.has(Kind.PREPOSITION) or slot.has(Kind.WH, Kind.COUNT, Kind.ANY)
    if isinstance(before, Verb) and not before.holder:
        return slot.has(Kind.AND, Kind.DO, Kind.THAT) or bool(slot.joined)
    last = [tag for tag in slot.lead if tag.kind in (Kind.PREPOSITION, Kind.DO, Kind.BE, Kind.THAT, Kind.WH, Kind.HAVE)]
    return not last or last[-1].kind is not Kind.PREPOSITION


def _owner_cost(sentence: Sentence, owner: Slot, item: Item, finite: bool) -> float | None:
    """The cost of taking an earlier slot as what this verb or preposition is said of."""
    left = _left_of(sentence, item)
    passed = sum(not slot.names for slot in left[left.index(owner) + 1 :])
    if owner.names and owner is not sentence.root:
        return None if not _is_subject(sentence, owner) else 0 if not passed else _PASSED_OVER
    if item.joined:
        return 0.1 * passed
    relative = item.has(Kind.THAT) or (item.has(Kind.WH) and not item.mark)
    if finite and not relative:
        return 0 if owner is sentence.root else 0.5 if _is_subject(sentence, owner) else _PASSED_OVER + passed
    if "," in item.mark and owner is sentence.root:
        return min(passed, 1) * 0.2
    return _PASSED_OVER * passed


def _for_verb(sentence: Sentence, verb: Verb) -> Iterator[Join]:
    after, left = sentence.after(verb), _left_of(sentence, verb)
    if verb.holder:
        yield from _for_holder(sentence, verb, verb.holder)
        return
    target = verb.partner or (
        _head(after) if isinstance(after, Slot) else after.holder if isinstance(after, Verb) else None
    )
    if target and not verb.partner and (target.joined or target.has(Kind.THAT, Kind.BE, Kind.DO, Kind.HAVE)):
        target = None
    if target and target not in left:
        for owner in left:
            if (cost := _owner_cost(sentence, owner, verb, verb.finite)) is not None:
                yield Join(owner, target, verb, cost)
    if verb.partner:
        return
    # With nothing after it, its object came earlier.
    if target and "," not in target.mark and not target.has(Kind.PREPOSITION):
        return
    extra = 0 if not target or "," in target.mark else 1.5
    for first, second in combinations(left, 2):
        if not _is_subject(sentence, second) or (first.names and first is not left[0]):
            continue
        passed = sum(slot.open for slot in left[left.index(first) + 1 : left.index(second)])
        inverted = second.has(Kind.DO, Kind.BE, Kind.HAVE) and first is sentence.root
        yield Join(second, first, verb, extra + (0 if inverted else _PASSED_OVER * passed))


def _for_holder(sentence: Sentence, verb: Verb, holder: Slot) -> Iterator[Join]:
    if verb.partner:
        yield Join(holder, _head(verb.partner) if verb.echoes else verb.partner, verb, 0)
        return
    after = sentence.after(max(verb, holder, key=sentence.items.index))
    following = _head(after) if isinstance(after, Slot) else None
    owned = following is not None and following.says("of", "for", "to", "with", "in", "by", "against")
    # In "which subtypes have ataxia", ataxia is not what they are subtypes of.
    apart = False
    if following and verb.tag.kind is Kind.ROLE and not following.has(Kind.DO) and not following.says("of", "for"):
        apart = bool(verb.said[0].senses & {"narrow", "descend"}) or (following.has(Kind.HAVE) and not owned)
    for other in sentence.slots:
        if other is following and apart and other.head is not holder:
            continue
        if other.head is holder or (other is following and owned and not other.mirrors):
            yield Join(holder, other, verb, 0)
        elif other is not holder and not other.head and not other.mirrors:
            distance = abs(_free(sentence).index(other) - _free(sentence).index(_head(holder))) - 1
            yield Join(holder, other, verb, (1.5 if owned and not holder.shared else 0.2) + 0.5 * max(distance, 0))


def _bare(sentence: Sentence) -> Iterator[Join]:
    for slot in sentence.slots:
        if slot.head or slot.mirrors:
            yield Join(slot.head or slot.mirrors or slot, slot, None, 0)
    for first, second in combinations(_free(sentence), 2):
        if second.mirrors:
            continue
        finite = second.has(Kind.HAVE, Kind.BE, Kind.DO) and not second.says("having")
        cost = _owner_cost(sentence, first, second, finite)
        if second is sentence.root and first is _free(sentence)[0]:
            cost = 0.2
        # A noun straight after a plural is the start of a clause, and only its verb can join them.
        if cost is not None and not (second.touches and second.open and first.open):
            yield Join(first, second, None, cost + second.touches)


def _rooted(sentence: Sentence, joins: Sequence[Join], cost: float) -> Shape | None:
    branches: list[tuple[Slot, Slot, Join]] = []
    reached = [sentence.root]
    for parent in reached:
        for join in joins:
            child = join.object if join.subject is parent else join.subject if join.object is parent else None
            if child and child not in reached:
                if (parent.names and parent is not sentence.root) or (
                    child.mirrors and (join.verb or child.mirrors is not parent)
                ):
                    return None
                reached.append(child)
                branches.append((parent, child, join))
    place = sentence.items.index
    for parent, child, join in branches:
        if not (child.joined or join.opener.joined):
            continue
        elder = [(c, j) for p, c, j in branches if p is parent and place(c) < place(child) and not c.head]
        if join.verb and join.verb.echoes:
            elder = [(c, j) for c, j in elder if j.verb is join.verb.echoes]
        if not elder:
            return None
        cost += 0 if any(_form(j) == _form(join) for _, j in elder) else 1
    spans = [sorted((place(parent), place(child))) for parent, child, _ in branches]
    cost += _ODD * sum(a < c < b < d or c < a < d < b for (a, b), (c, d) in combinations(spans, 2))
    return Shape(tuple(branches), cost)


def _form(join: Join) -> bool:
    return join.verb.finite if join.verb else join.object.has(Kind.HAVE, Kind.BE)
