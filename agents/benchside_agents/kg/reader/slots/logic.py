"""Reads "and", "or", "not", "except" and "share"."""

from dataclasses import replace

from benchside_agents.kg.reader.slots.items import Sentence, Slot, Verb
from benchside_agents.kg.reader.words.english import Kind


def exceptions(sentence: Sentence) -> None:
    for item in list(sentence.items):
        if not item.has(Kind.EXCEPT):
            continue
        cut = next(i for i, tag in enumerate(item.lead) if tag.kind is Kind.EXCEPT)
        after = sentence.after(item)
        again = isinstance(item, Slot) and item.open and item.labels in ((), sentence.root.labels)
        if again and item is not sentence.root and after is not sentence.tail and after.has(Kind.THAT):
            after.lead[:0], after.joined = [replace(item.lead[cut], kind=Kind.NOT)], "and"
            sentence.items.remove(item)
            continue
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
            item.joined = "and" if sum(not slot.head for slot in sentence.slots) > 2 else None


def _may_be_among(named: Slot, slot: Slot) -> bool:
    fits = not named.labels or not slot.labels or bool(set(named.labels) & set(slot.labels))
    return fits and not slot.names and slot is not named


def sharing(sentence: Sentence) -> None:
    slots = sentence.slots
    for item in [*sentence.items, sentence.tail]:
        if not item.has(Kind.SHARE) or (
            len(slots) < 4 and _denies(sentence) and not any(s.says("with", "as") for s in slots)
        ):
            continue
        if isinstance(item, Slot) and item.says("by", "among", "across") and (item.bounds or item is sentence.counted):
            item.take(Kind.SHARE)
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
            sentence.shares = True
            for slot in lists:
                slot.match_all = slot.bounds is None
        elif sum(not slot.open or slot.has(Kind.AND) for slot in slots) < 2 and not any(s.bounds for s in slots):
            continue
        elif other and isinstance(before := sentence.before(other), Slot) and before is not owner:
            other.joined = "and"
        item.take(Kind.SHARE)


def _denies(sentence: Sentence) -> bool:
    return any(item.negated or item.has(Kind.NOT) for item in sentence.items)


def joints(sentence: Sentence) -> None:
    for item in list(sentence.items):
        if item is sentence.root:
            continue
        if len([tag for tag in item.lead if tag.kind is Kind.NOT]) == 1 and not item.negated:
            item.negated = bool(item.take(Kind.NOT))
        before = sentence.before(item)
        joints = item.take(Kind.AND, Kind.OR)
        # Filters always hold together with the links, so "oral or treat X" has no plan.
        if joints and before is sentence.root and (not sentence.conditions.filters or joints[0].kind is Kind.OR):
            sentence.unread += joints
        elif joints and before is not sentence.root:
            item.joined = "or" if joints[0].kind is Kind.OR else "and"
        elif item.negated and "," in item.mark and isinstance(before, Slot) and before.names:
            item.joined = "and"
        if isinstance(item, Slot) and item.joined and isinstance(before, Slot):
            _echo(sentence, before, item)
    for item in sentence.items:
        paired = any(other.joined and not other.negated for other in sentence.items) or (
            isinstance(item, Verb) and len(item.said) > 1
        )
        if paired and not (isinstance(item, Slot) and len(item.names) > 1):
            item.take(Kind.BOTH)


def _echo(sentence: Sentence, before: Slot, slot: Slot) -> None:
    """In "treat A but not B", the verb is said of B too."""
    after, verb = sentence.after(slot), sentence.before(before)
    own_verb = isinstance(after, Verb) and after.finite and not after.holder and after.only(Kind.DO, Kind.NOT)
    if own_verb and not slot.open and sentence.after(after) is sentence.tail:
        return
    if slot.has(Kind.HAVE, Kind.WEAK, Kind.BE):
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
        slot.lead[:0] = [tag for tag in before.lead if tag.kind in (Kind.PREPOSITION, Kind.HAVE, Kind.WEAK)]


def matches(sentence: Sentence) -> None:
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
        elif slot.joint == "or" or slot.has(Kind.ANY) or slot.bounds or slot in (sentence.root, sentence.counted):
            slot.match_all = False
        elif slot.joint is None:
            # Signs with only commas between them may be one patient's.
            had = isinstance(before, Slot) and (slot.has(Kind.HAVE) or slot.says("with")) and not slot.negated
            slot.match_all = None if had and slot.names else False
        elif not slot.negated and not (before and before.negated) and not slot.says("of", "for") and not slot.head:
            slot.match_all = True
