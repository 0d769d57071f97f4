"""Finds what a question asks for, and gives each operator to the slot or verb that it governs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from benchside.entities.lookup import How
from benchside_agents.kg.pattern import Wanted
from benchside_agents.kg.reader import english, grouping, roots
from benchside_agents.kg.reader.conditions import Conditions
from benchside_agents.kg.reader.english import Kind
from benchside_agents.kg.reader.items import Item, Said, Slot, Verb
from benchside_agents.kg.reader.lexicon import Lexicon, Meaning
from benchside_agents.kg.reader.tagging import Tag

# Up to this many names joined by "and" are taken as conditions that must all hold. More are a pasted list.
_FEW = 4
_HARMLESS = english.SMALL | {Kind.WH, Kind.WHETHER, Kind.ANY, Kind.ALL, Kind.DIRECT, Kind.TOGETHER}


@dataclass
class Sentence:
    items: list[Item]
    tail: Item
    root: Slot
    conditions: Conditions
    wanted: Wanted = "list"
    counted: Slot | None = None
    ranked: bool = False
    """The results are ranked by a count. If nothing is `counted` yet, it is of what they are linked to."""
    descending: bool = True
    top: int | None = None
    others: bool = False
    longer: bool = False
    excepted: list[Slot] = field(default_factory=list)
    unread: list[Tag] = field(default_factory=list)
    doubt: str = ""

    @property
    def slots(self) -> list[Slot]:
        return [item for item in self.items if isinstance(item, Slot)]

    @property
    def verbs(self) -> list[Verb]:
        return [item for item in self.items if isinstance(item, Verb)]

    def after(self, item: Item) -> Item:
        return [*self.items, self.tail][self.items.index(item) + 1]

    def before(self, item: Item) -> Item | None:
        return [None, *self.items][self.items.index(item)]


def read(lexicon: Lexicon, tags: Sequence[Tag], conditions: Conditions) -> Sentence | None:
    items, tail = grouping.group(lexicon, tags)
    if not items:
        return None
    while items[0].lead and items[0].lead[0].kind is Kind.AND:
        del items[0].lead[0]
    _siblings(items)
    _ellipsis(items, tail)
    found = roots.find(items, tail, shows=bool(conditions.show))
    if found is None:
        return None
    sentence = Sentence(items, tail, found[0], conditions, found[1])
    for step in (_exceptions, _hierarchy, _quantities, _sharing, _logic, _matches):
        step(sentence)
    for slot in sentence.slots:
        if slot.open and slot is sentence.root:
            slot.lead = [tag for tag in slot.lead if tag.said != "all of"]
        elif slot.open and slot.has(Kind.ALL) and not slot.says("of", "across", "among", "amongst", "for"):
            # "Caused by all drugs that…" asks for each of them, which no link can say.
            sentence.unread += slot.take(Kind.ALL)
        adrift = slot.touches and isinstance(sentence.before(slot), Slot) and slot.names and slot.tag.name.islower()
        if (slot.head or adrift) and any(_may_be_adjective(tag) for tag in slot.names):
            sentence.doubt = f"“{slot.names[0].name}” is a name here only through a synonym."
    if tail.has(Kind.COMMAND, Kind.WH):
        tail.take(Kind.AND)
    for item in [*items, tail]:
        sentence.unread += [tag for tag in item.lead if tag.kind not in _HARMLESS]
    return sentence


def _may_be_adjective(name: Tag) -> bool:
    """Short words such as "best" are also old symbols of genes."""
    return name.how is not None and name.how >= How.SYNONYM and name.name.isalpha() and len(name.name) <= 5


def _ellipsis(items: list[Item], tail: Item) -> None:
    """In "what does A bind that B doesn't", the verb is said of B too."""
    last = items[-1]
    if len(items) < 3 or not isinstance(last, Slot) or last.open or not last.has(Kind.THAT, Kind.AND):
        return
    if not tail.has(Kind.NOT) or not tail.only(Kind.NOT, Kind.DO, Kind.BE, Kind.HAVE):
        return
    if isinstance(verb := items[-2], Verb):
        items.append(replace(verb, lead=tail.take(Kind.NOT)))
    else:
        last.lead += tail.take(Kind.NOT)


def _siblings(items: list[Item]) -> None:
    """The siblings of X are the children of its parents."""
    for item in [item for item in items if isinstance(item, Slot) and item.has(Kind.SIBLING) and item.says("of")]:
        [tag, *_] = item.take(Kind.SIBLING)
        child, parent = Slot(tag, item.lead[:-1]), Slot(tag, item.lead[-1:], labels=item.labels)
        down = Verb(tag, said=[Said(frozenset({Meaning("narrow")}))], holder=child, partner=parent, deep=False)
        up = Verb(tag, said=[Said(frozenset({Meaning("narrow", back=True)}))], holder=parent, partner=item)
        item.lead = item.lead[-1:]
        items[items.index(item) : items.index(item)] = [child, down, parent, up]


def _may_be_among(named: Slot, slot: Slot) -> bool:
    fits = not named.labels or not slot.labels or bool(set(named.labels) & set(slot.labels))
    return fits and not slot.names and slot is not named


def _exceptions(sentence: Sentence) -> None:
    for item in list(sentence.items):
        if not item.has(Kind.EXCEPT):
            continue
        cut = next(i for i, tag in enumerate(item.lead) if tag.kind is Kind.EXCEPT)
        named = isinstance(item, Slot) and not item.open and all(t.kind is Kind.ARTICLE for t in item.lead[cut + 1 :])
        if named and isinstance(item, Slot) and any(_may_be_among(item, slot) for slot in sentence.slots):
            sentence.after(item).lead[:0] = item.lead[:cut]
            sentence.items.remove(item)
            sentence.excepted.append(item)
        elif item is not sentence.root and not (
            isinstance(item, Slot) and item.open and not item.has(Kind.PREPOSITION)
        ):
            # "Except those that…" denies what follows of the results themselves.
            item.lead[cut] = replace(item.lead[cut], kind=Kind.NOT)
            item.joined = "and" if len(sentence.slots) > 2 else None


def _hierarchy(sentence: Sentence) -> None:
    every = [*sentence.items, sentence.tail]
    named = [slot for slot in sentence.slots if not slot.open]
    for i, item in enumerate(every):
        sentence.longer |= bool(item.take(Kind.LONGER))
        for tag in [tag for tag in item.lead if tag.kind is Kind.NARROWER]:
            ahead = tag.said.endswith(" of") and item in named
            owners = [item] if ahead else named if item is sentence.tail else [s for s in named if s in every[:i]][-1:]
            for slot in owners:
                if isinstance(slot, Slot):
                    slot.narrower = True
                    item.take(Kind.NARROWER)
    for verb in sentence.verbs:
        if not verb.said[0].senses & {"narrow", "descend"} or verb.deep is not None:
            continue
        own = verb.holder or verb
        if any([item.take(Kind.DEEP) for item in every]):
            verb.deep = True
        elif own.has(Kind.DIRECT) or sentence.tail.has(Kind.DIRECT):
            verb.deep = False
        elif verb.tag.said.startswith(("child", "parent")) or verb.tag.said.endswith(("child of", "parent of")):
            verb.deep = False
        elif own.has(Kind.ALL) or verb.tag.said.endswith(("under", "below", "beneath", "above")):
            verb.deep = True
        elif sentence.wanted == "yes_no" or len(sentence.slots) > 2:
            # As a condition, "is a kind of" holds at any depth.
            verb.deep = True


def _whole(tag: Tag) -> int | None:
    value = tag.number.values[0] if tag.number else -1
    return int(value) if value >= 0 and value == int(value) else None


def _quantities(sentence: Sentence) -> None:
    root, every = sentence.root, [*sentence.items, sentence.tail]
    sentence.others = bool(root.take(Kind.OTHER))
    for item in every:
        if isinstance(item, Slot) and item.open and item.labels == root.labels:
            item.take(Kind.OTHER)
    if sentence.conditions.order:
        sentence.doubt = sentence.conditions.doubt
        sentence.ranked, sentence.top = True, 1 if sentence.conditions.only_best else None
    each = next((slot for slot in sentence.slots if slot.has(Kind.EACH)), None)
    for item in every:
        slot = item if isinstance(item, Slot) else None
        if slot and slot is not root and not sentence.counted and slot.has(Kind.MOST, Kind.FEWEST):
            sentence.descending = slot.take(Kind.MOST, Kind.FEWEST)[0].kind is Kind.MOST
            sentence.counted, sentence.ranked, sentence.top = slot, True, 1
        elif item.has(Kind.COMMONEST, Kind.RAREST) and not sentence.ranked:
            sentence.descending = item.take(Kind.COMMONEST, Kind.RAREST)[0].kind is Kind.COMMONEST
            sentence.ranked, sentence.top = True, None if root.tag.plural and item is root else 1
        if slot and slot is not root and slot.has(Kind.COUNT) and sentence.counted in (None, slot):
            by = slot.says("by")
            if by or each is root or sentence.counted is slot:
                slot.take(Kind.COUNT)
                sentence.counted, sentence.ranked = slot, sentence.ranked or by
    if each is root:
        root.take(Kind.EACH)
    if root.take(Kind.COUNT):
        sentence.wanted = "count"
    for item in every:
        if sentence.ranked:
            item.take(Kind.RANK)
        if sentence.wanted != "count" and item.take(Kind.EVIDENCE):
            sentence.wanted = "evidence"
        _numbers(sentence, item)


def _numbers(sentence: Sentence, item: Item) -> None:
    numbers = [tag for tag in item.lead if tag.kind is Kind.NUMBER]
    if len(numbers) != 1 or (size := _whole(numbers[0])) is None or (number := numbers[0].number) is None:
        return
    if number.operator is None and sentence.ranked and size and (item is sentence.root or item.has(Kind.TOP)):
        sentence.top = size
        item.take(Kind.NUMBER, Kind.TOP)
    elif isinstance(item, Slot) and number.operator is None and size == len(item.names) > 1 and not item.says("of"):
        item.take(Kind.NUMBER)
    elif isinstance(item, Slot) and item is not sentence.root and not item.has(Kind.TOP):
        bounds = {
            ">=": (size, None),
            ">": (size + 1, None),
            "<=": (0, size),
            "<": (0, size - 1),
            "=": (size, size),
            "between": (size, int(number.values[-1])),
            None: (size, size),
        }.get(number.operator)
        if bounds and (item.open or item.refers or len(item.names) > 1) and bounds != (0, -1):
            item.bounds = bounds
            item.take(Kind.NUMBER, Kind.COUNT)
            if number.operator is None:
                sentence.doubt = f"I took “{numbers[0].said}” as exactly that many. You can also say “at least”."


def _sharing(sentence: Sentence) -> None:
    slots = sentence.slots
    for item in [*sentence.items, sentence.tail]:
        if not item.has(Kind.SHARE):
            continue
        earlier = [slot for slot in slots if slot.open and (item is sentence.tail or slot.at < item.at)]
        after_share = item.lead[max(i for i, tag in enumerate(item.lead) if tag.kind is Kind.SHARE) :]
        ahead = isinstance(item, Slot) and item.open and not any(t.kind is Kind.PREPOSITION for t in after_share)
        owner = item if ahead or not earlier else earlier[-1] if earlier else None
        if not isinstance(owner, Slot) or not owner.open:
            continue
        other = next((slot for slot in slots[slots.index(owner) + 1 :] if slot.says("with", "as")), None)
        lists = [slot for slot in slots if len(slot.names) > 1 or slot.refers]
        if other and owner is not sentence.root:
            other.mirrors, owner.shared = owner, True
        elif lists:
            for slot in lists:
                slot.match_all = slot.bounds is None
        elif sum(not slot.open or slot.has(Kind.AND) for slot in slots) < 2 and not any(s.bounds for s in slots):
            continue
        elif other and isinstance(before := sentence.before(other), Slot) and before is not owner:
            other.joined = "and"
        item.take(Kind.SHARE)


def _logic(sentence: Sentence) -> None:
    for item in list(sentence.items):
        if item is sentence.root:
            continue
        if len([tag for tag in item.lead if tag.kind is Kind.NOT]) == 1 and not item.negated:
            item.negated = bool(item.take(Kind.NOT))
        before = sentence.before(item)
        joints = item.take(Kind.AND, Kind.OR)
        if joints and (before is sentence.root and not sentence.conditions.filters):
            sentence.unread += joints
        elif joints and before is not sentence.root:
            item.joined = "or" if joints[0].kind is Kind.OR else "and"
        elif item.negated and "," in item.mark and isinstance(before, Slot) and not before.open:
            item.joined = "and"
        if isinstance(item, Slot) and item.joined and isinstance(before, Slot):
            _echo(sentence, before, item)
    for item in sentence.items:
        if any(other.joined for other in sentence.items) or (isinstance(item, Verb) and len(item.said) > 1):
            if not (isinstance(item, Slot) and len(item.names) > 1):
                item.take(Kind.BOTH)


def _echo(sentence: Sentence, before: Slot, slot: Slot) -> None:
    """In "treat A but not B", the verb is said of B too."""
    after, verb = sentence.after(slot), sentence.before(before)
    if (
        isinstance(after, Verb)
        and not after.holder
        and after.only(Kind.DO, Kind.NOT)
        and after.finite
        and not slot.open
    ):
        if sentence.after(after) is sentence.tail:
            return
    if slot.has(Kind.HAVE, Kind.LIGHT, Kind.BE):
        return
    own = [tag.said for tag in slot.lead if tag.kind is Kind.PREPOSITION]
    if isinstance(verb, Verb) and (not own or before.says(*own) or verb.tag.said.endswith(own[0])):
        # "Not A or B" denies both, while "not A but B" denies one.
        denied = slot.negated or (slot.joined == "or" and (verb.negated or before.negated))
        if verb.negated and slot.joined == "and" and not slot.negated:
            sentence.doubt = "It is not clear how far the “not” reaches."
        joined = "and" if denied and not slot.negated else slot.joined
        echo = replace(verb, lead=[], joined=joined, negated=denied, echoes=verb, partner=slot)
        slot.joined, slot.negated = None, False
        sentence.items.insert(sentence.items.index(slot), echo)
    elif not own:
        slot.lead[:0] = [tag for tag in before.lead if tag.kind in (Kind.PREPOSITION, Kind.HAVE, Kind.LIGHT)]


def _matches(sentence: Sentence) -> None:
    """Whether a link must reach any of several names, or each."""
    for slot in sentence.slots:
        if slot.open or (len(slot.names) == 1 and not slot.refers):
            continue
        before, after = sentence.before(slot), sentence.after(slot)
        spoken = [slot, *([before] if isinstance(before, Verb) else []), after]
        if any(item.take(Kind.BOTH) for item in spoken) or (slot.has(Kind.ALL) and not slot.says("of", "for")):
            slot.match_all = slot.joint != "or"
        elif slot.joint == "and" and slot is not sentence.root and any(item.has(Kind.TOGETHER) for item in spoken):
            slot.match_all = True
        elif slot.match_all is not None:
            continue
        elif slot.joint != "and" or slot.has(Kind.ANY) or slot.bounds or len(slot.names) > _FEW:
            slot.match_all = False
        elif slot is sentence.root or slot is sentence.counted:
            slot.match_all = False
        elif not slot.negated and not (before and before.negated) and not slot.says("of", "for"):
            active = isinstance(before, Verb) and not before.said[0].passive and not before.holder
            if active or (isinstance(before, Slot) and (slot.has(Kind.HAVE) or slot.says("with"))):
                slot.match_all = True
