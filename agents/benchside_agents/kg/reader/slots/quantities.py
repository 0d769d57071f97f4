"""Reads counts, rankings, groups and limits on the number of links."""

from dataclasses import replace

from benchside_agents.kg.reader.slots.items import Item, Sentence, Slot
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.lexicon import Lexicon
from benchside_agents.kg.reader.words.tags import Tag

_RANKS = (Kind.MOST, Kind.COMMONEST, Kind.RAREST)


def unsaid(lexicon: Lexicon, sentence: Sentence) -> None:
    """Add the things that "the most targeted genes" or "the commonest symptom" leaves unsaid, to be counted."""
    root = sentence.root
    ranks = [tag for item in (root, sentence.tail) for tag in item.lead if tag.kind in _RANKS]
    if len(sentence.slots) > 1 or len(ranks) != 1 or not root.open:
        return
    ends = [step.end for label in root.labels for step in lexicon.steps[label] if step.end != label]
    if not sentence.verbs and (len(ends) != 1 or ranks[0].kind is Kind.MOST):
        return
    sentence.items.append(
        Slot(replace(ranks[0], kind=Kind.ANYTHING), mark=",", labels=() if sentence.verbs else (*ends,))
    )
    root.lead = [replace(tag, kind=Kind.COMMONEST) if tag.kind is Kind.MOST else tag for tag in root.lead]


def read(sentence: Sentence) -> None:
    root, every = sentence.root, [*sentence.items, sentence.tail]
    sentence.others = bool(root.take(Kind.OTHER))
    for item in every:
        if isinstance(item, Slot) and item.open and item.labels == root.labels:
            item.take(Kind.OTHER)
    sentence.doubt = sentence.conditions.doubt
    if sentence.conditions.order:
        sentence.ranked, sentence.top = True, 1 if sentence.conditions.only_best else None
    each = next((slot for slot in sentence.slots if slot.has(Kind.EACH)), None)
    for item in every:
        slot = item if isinstance(item, Slot) else None
        ranks = sum(tag.kind in (Kind.MOST, Kind.FEWEST) for tag in item.lead)
        if slot and slot is not root and not sentence.counted and ranks == 1:
            sentence.descending = slot.take(Kind.MOST, Kind.FEWEST)[0].kind is Kind.MOST
            sentence.counted, sentence.ranked, sentence.top = slot, True, 1
        elif item.has(Kind.COMMONEST, Kind.RAREST) and not sentence.ranked and _of_root(sentence, item):
            sentence.descending = item.take(Kind.COMMONEST, Kind.RAREST)[0].kind is Kind.COMMONEST
            sentence.ranked, sentence.top = True, None if root.tag.plural and item is root else 1
        if slot and slot is not root and slot.has(Kind.COUNT) and sentence.counted in (None, slot):
            by = slot.says("by")
            if by or each is root or sentence.counted is slot:
                slot.take(Kind.COUNT)
                sentence.counted, sentence.ranked = slot, sentence.ranked or by
    if each is root and (sentence.counted or sentence.conditions.show):
        root.take(Kind.EACH)
    if root.take(Kind.COUNT):
        sentence.wanted = "count"
    for item in every:
        if sentence.ranked:
            item.take(Kind.RANK)
        if sentence.wanted != "count" and item.take(Kind.EVIDENCE) and sentence.wanted == "list":
            sentence.wanted = "evidence"
        _numbers(sentence, item)


def _of_root(sentence: Sentence, item: Item) -> bool:
    """As in "which are most common among…", but not "the drugs with the most common side effect"."""
    return item is sentence.root or not isinstance(item, Slot) or item.lead[-1].kind not in _RANKS


def _whole(tag: Tag) -> int | None:
    value = tag.number.values[0] if tag.number else -1
    return int(value) if value >= 0 and value == int(value) else None


def _numbers(sentence: Sentence, item: Item) -> None:
    numbers = [tag for tag in item.lead if tag.kind is Kind.NUMBER]
    if len(numbers) != 1 or (size := _whole(numbers[0])) is None or (number := numbers[0].number) is None:
        return
    last = item is sentence.tail and item.has(Kind.TOP)
    if number.operator is None and sentence.ranked and size and (item is sentence.root or last):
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
