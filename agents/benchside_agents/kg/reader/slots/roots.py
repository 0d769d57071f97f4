"""Finds the things that a question asks for, and puts what a pronoun means in its place."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from benchside_agents.kg.reader.slots.items import Item, Said, Slot, Verb
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.lexicon import Meaning
from benchside_agents.kg.reader.words.tags import Tag
from benchside_agents.kg.request import Wanted

_ASKING = (Kind.WH, Kind.COUNT)


def find(items: list[Item], tail: Item, *, shows: bool) -> tuple[Slot, Wanted] | None:
    _compounds(items)
    slots = [item for item in items if isinstance(item, Slot)]
    if not slots:
        return None
    if _is_yes_no(items, tail):
        root = _yes_no_root(items, tail)
        _pronouns(items, tail, root)
        return root, "yes_no"
    each = next((slot for slot in slots if slot.has(Kind.EACH)), None)
    if each and any(slot.has(Kind.COUNT) for slot in slots if slot is not each):
        asked: Slot | None = each
    else:
        asked = _asked(items, tail, shows)
    first = next((slot for slot in slots if slot.open and not slot.head), None)
    if slots[0].refers and not slots[0].head and not slots[0].says("for", "of", "in", "with") and len(items) > 1:
        first = slots[0]
    if asked is None and first is None and (shows or slots[0].refers or slots[0].has(Kind.EVIDENCE)):
        first = slots[0]
    if asked is None and first is None and _lacks_subject(items[0]):
        first = Slot(replace(items[0].tag, kind=Kind.ANYTHING, meanings=frozenset()))
        items.insert(0, first)
    if (found := asked or first) is None:
        return None
    for item in [*items[items.index(found) + 1 :], tail]:
        # "Of those that…, how many…" counts the things that came first.
        nounless = not isinstance(item, Slot) or not item.open or item.has(Kind.HAVE, Kind.BE)
        if nounless and not item.has(Kind.MOST, Kind.FEWEST, Kind.NUMBER) and found is not each:
            found.lead += item.take(Kind.COUNT)
    _pronouns(items, tail, found)
    return found, "list"


def _lacks_subject(item: Item) -> bool:
    """As "binds A but not B" does. Without its s, the verb would be a command."""
    return isinstance(item, Verb) and item.finite and not item.lead and item.tag.tokens[0].folded.endswith("s")


def _compounds(items: Sequence[Item]) -> None:
    for left, right in reversed(list(pairwise(items))):
        if isinstance(left, Slot) and isinstance(right, Slot) and right.open and right.touches and not left.head:
            possessive = left.refers and (left.tag.said in ("their", "its") or bool(right.mark))
            if left.names or possessive or (left.open and not left.tag.plural):
                left.head = right
                right.lead, right.mark, left.lead = left.lead, left.mark, []


def _first_lead(items: Sequence[Item]) -> Item:
    first = items[0]
    return first.head if isinstance(first, Slot) and first.head else first


def _is_yes_no(items: Sequence[Item], tail: Item) -> bool:
    first = _first_lead(items)
    if (
        first.has(Kind.WHETHER)
        and not first.has(Kind.WH)
        and not any(item.has(*_ASKING) and item.mark for item in items)
    ):
        return True
    if not first.lead or first.lead[0].kind not in (Kind.BE, Kind.DO, Kind.HAVE) or first.lead[0].said == "i'm":
        return False
    later = [item for item in [*items, tail] if item.has(Kind.COMMAND) or (item.mark and item.has(*_ASKING))]
    return not first.has(Kind.COMMAND, Kind.DEFINE, *_ASKING) and not later


def is_plural(reference: Tag) -> bool:
    return reference.said in ("those", "these", "they", "them") or (reference.plural and reference.said != "its")


def _yes_no_root(items: list[Item], tail: Item) -> Slot:
    slots = [item for item in items if isinstance(item, Slot)]
    if len(items) == 4 and isinstance(items[1], Verb) and items[1].holder is items[0] and items[2].says("between"):
        # "Is there a link between A and B?"
        items[1].holder, items[2].lead, items[3].lead = None, [], []
        items[1].said = [Said(said.meanings) for said in items[1].said]
        items[:] = [items[2], items[1], items[3]]
        return slots[1]
    if len(items) == 3 and isinstance(items[0], Verb) and len(slots) == 2 and slots[1].says("to", "with"):
        # "Does the graph link A to B?"
        items[:] = [items[1], items[0], items[2]]
        return slots[0]
    if len(items) == 2 and len(slots[0].names) == 2 and isinstance(items[1], Verb) and slots[0].joint == "and":
        # "Do A and B interact?"
        items.append(Slot(slots[0].names[1], labels=slots[0].labels, names=[slots[0].names.pop()]))
        return slots[0]
    first = slots[0].head or slots[0]
    several = first.joint == "and" or (first.refers and is_plural(first.tag) and not first.has(Kind.ANY))
    if first.has(Kind.ALL):
        first.lead = [replace(tag, kind=Kind.STRAY) if tag.kind is Kind.ALL else tag for tag in first.lead]
    if several and len(slots) > 1:
        first.match_all = True
        if not slots[1].open:
            return first
        if slots[1].open and not any(item.has(Kind.SHARE) for item in [*items, tail]):
            first.match_all = None
        return slots[1]
    plain = [slot for slot in slots[1:2] if slot.open and slot.has(Kind.ANY) and not slot.has(Kind.NOT, Kind.SHARE)]
    return plain[0] if plain and not first.open and len(slots) == 2 else first


def _asked(items: list[Item], tail: Item, shows: bool) -> Slot | None:
    commanded: Slot | None = None
    for item in list(items):
        earlier = [each for each in items[: items.index(item)] if isinstance(each, Slot) and each.head is not item]
        marks = [i for i, tag in enumerate(item.lead) if tag.kind in _ASKING]
        if not marks:
            opens = item.mark or not earlier or (earlier[0].has(Kind.PREPOSITION) and not earlier[0].has(Kind.COMMAND))
            # "Start from A, get B" asks for B.
            free = commanded is None or any(tag.said.startswith(("start", "consider")) for tag in commanded.lead)
            if opens and free and item.has(Kind.COMMAND) and isinstance(item, Slot) and not item.names:
                commanded = item
            continue
        word, rest = item.lead[marks[-1]], item.lead[marks[-1] + 1 :]
        kinds = {tag.kind for tag in rest}
        if word.kind is Kind.COUNT and earlier and (item.says("by") or item.has(Kind.MOST, Kind.NUMBER)):
            continue
        follows = bool(earlier) and isinstance(items[items.index(item) - 1], Slot)
        relative = follows and word.said in ("which", "who", "whom", "where") and not item.mark
        if relative and (commanded or word.said != "which" or (rest and rest[0].said not in ("of", "among", "one"))):
            continue
        stranded = bool(tail.lead) and tail.lead[-1].kind is Kind.PREPOSITION and Kind.BE in kinds
        # In "what are the pathways that X is in", the preposition belongs to the noun's own clause.
        following = items[items.index(item) + 1 :][:1]
        stranded &= not any(isinstance(each, Slot) and not each.has(Kind.PREPOSITION) for each in following)
        verbal = bool(kinds & {Kind.DO, Kind.HAVE}) or stranded or (Kind.BE in kinds and Kind.PREPOSITION in kinds)
        # "How are the diseases that… inherited?" does not ask for the diseases.
        verbal |= word.said in ("how", "where", "when") and Kind.BE in kinds and isinstance(items[-1], Verb)
        if isinstance(item, Slot) and not verbal:
            if item.open or (rest and rest[0].said in ("of", "among")) or (item.refers and word.kind is Kind.COUNT):
                return item
            # "What heart defects are seen in X" asks for those, and "what statins bind" does not.
            said_of = any(isinstance(each, Slot) for each in items[items.index(item) + 1 :])
            if item.names and not rest and item.tag.plural and (word.said != "what" or said_of):
                return _members(items, item)
        if any(not slot.names for slot in earlier) and word.said not in ("what", "where", "how"):
            return commanded
        among = bool(earlier) and earlier[0].says("of", "among", "out of") and Kind.DO not in kinds
        if among and (len(earlier[0].names) > 1 or (isinstance(item, Verb) and not earlier[0].names)):
            return earlier[0]
        if shows or (word.kind is Kind.COUNT and (earlier or not isinstance(item, Verb))):
            return commanded
        if word.said == "how" and not kinds & {Kind.DO, Kind.BE}:
            item.lead[marks[-1]] = replace(word, kind=Kind.BEYOND)
            return commanded
        return _unnamed(items, item, word)
    return commanded


def _unnamed(items: list[Item], item: Item, word: Tag) -> Slot:
    """The "what" of "what does aspirin treat?", whose type the verb must give."""
    cut = item.lead.index(word) + 1
    cut += any(tag.kind is Kind.OTHER for tag in item.lead[cut : cut + 1])
    root = Slot(word, item.lead[:cut], item.mark)
    item.lead, item.mark = item.lead[cut:], ""
    items.insert(min(i for i, each in enumerate(items) if item in (each, getattr(each, "head", None))), root)
    return root


def _members(items: list[Item], group: Slot) -> Slot:
    """ "Which corticosteroids…" asks for the members of what it names."""
    root = Slot(replace(group.tag, kind=Kind.ANYTHING), group.lead, group.mark)
    meanings = frozenset({Meaning("contain", back=True), Meaning("descend")})
    group.lead, group.head = [], root
    at = items.index(group)
    items[at : at + 1] = [group, Verb(group.tag, said=[Said(meanings)], holder=root, partner=group), root]
    return root


def _agree(pronoun: Tag, meant: Slot) -> bool:
    several = len(meant.names) > 1 or not (meant.head or meant).names
    return several != (pronoun.said in ("it", "its"))


def _means_root(pronoun: Tag, root: Slot, items: Sequence[Item]) -> bool:
    """ "It" may be an earlier result, except in a clause that says what the root has, as "has drugs that treat it"."""
    owned = items[items.index(root) + 1 :]
    has = len(owned) in (1, 2) and _is_owned(owned[0]) and (len(owned) == 1 or isinstance(owned[1], Verb))
    counts = has and (len(owned) == 1 or owned[0].has(Kind.MOST, Kind.FEWEST, Kind.NUMBER, Kind.NOT))
    one = root.has(Kind.EACH) or (counts and not root.tag.plural)
    return pronoun.said in ("they", "them") or (pronoun.said == "it" and one)


def _is_owned(item: Item) -> bool:
    return isinstance(item, Slot) and (item.has(Kind.HAVE) or item.says("with"))


def _is_held(item: Item, tail: Item) -> bool:
    return isinstance(item, Slot) and not item.open and _is_owned(item) and tail.says("in", "inside", "within")


def _bind_to_root(items: Sequence[Item], item: Item, pronoun: Tag, root: Slot, at: int) -> None:
    """As in "rank genes by how many genes they regulate", or "…regulate them"."""
    before = items[at - 1]
    if isinstance(before, Verb) and not before.holder and isinstance(items[at - 2], Slot) and items[at - 2] is not root:
        subject = items[at - 2]
        before.holder, before.partner = subject if isinstance(subject, Slot) else None, root
    elif isinstance(item, Verb) and isinstance(before, Slot) and before is not root and pronoun.said != "them":
        item.holder, item.partner = root, before
    elif at == len(items) and items[at - 2] is root and _is_held(before, item):
        # "With A and B in them" is "with A and B", and says how.
        before.lead += item.take(Kind.PREPOSITION)
    elif isinstance(item, Verb) or at < len(items) or not item.has(Kind.HAVE):
        return
    item.lead.remove(pronoun)


def _pronouns(items: list[Item], tail: Item, root: Slot) -> None:
    """Only within the clause. A pronoun that points at an earlier result arrives as a reference."""
    for item in [*items, tail]:
        for tag in list(item.lead):
            if tag.kind is not Kind.PRONOUN and not (tag.kind is Kind.BOTH and item is tail):
                continue
            cut, start = item.lead.index(tag), items.index(root)
            at = items.index(item) if item is not tail else len(items)
            opening = [each for each in items[:start] if getattr(each, "head", None) is not root]
            names = [each for each in items[:at] if isinstance(each, Slot) and each.names]
            if tag.said in ("one", "ones") or item.has(Kind.EXCEPT) or (at > start and item.says("of") and item.mark):
                del item.lead[cut]
                continue
            if at > start and not (opening and isinstance(opening[0], Slot)) and _means_root(tag, root, items):
                _bind_to_root(items, item, tag, root, at)
                continue
            if opening and at >= start and isinstance(opening[0], Slot) and _agree(tag, opening[0]):
                moved: list[Item] = opening
                root.mark = ""
            elif names and not names[-1].head and tag.said in ("it", "its"):
                moved = [replace(names[-1])]
            else:
                continue
            moved[0].lead, moved[0].mark = item.lead[:cut] + [tag] * (tag.kind is Kind.BOTH), item.mark
            item.lead, item.mark = item.lead[cut + 1 :], ""
            if tag.said in ("its", "their") and isinstance(moved[0], Slot) and isinstance(item, Slot):
                moved[0].head, item.lead, moved[0].lead = item, moved[0].lead + item.lead, []
            items[:] = [*(each for each in items[:at] if each not in moved), *moved, *items[at:]]
            if tag.said in ("its", "their") and len(moved) > 1 and isinstance(moved[0], Slot):
                moved[0].head = None
