"""Finds what a question asks for, and gives each operator to the slot or verb that it governs."""

from collections.abc import Sequence
from dataclasses import replace

from benchside.entities import How
from benchside_agents.kg.graph import is_hierarchy
from benchside_agents.kg.reader.slots import grouping, logic, quantities, roots
from benchside_agents.kg.reader.slots.conditions import Conditions
from benchside_agents.kg.reader.slots.items import Item, Said, Sentence, Slot, Verb
from benchside_agents.kg.reader.words import english
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.lexicon import Lexicon, Meaning
from benchside_agents.kg.reader.words.tags import Tag

_KINDS = frozenset({"kind", "kinds", "type", "types", "form", "forms"})
_HARMLESS = english.SMALL | {Kind.WH, Kind.WHETHER, Kind.ANY, Kind.ALL, Kind.TOGETHER}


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
    quantities.unsaid(lexicon, sentence)
    logic.exceptions(sentence)
    _hierarchy(lexicon, sentence)
    for step in (quantities.read, logic.sharing, logic.joints, logic.matches):
        step(sentence)
    for slot in sentence.slots:
        if slot.open and slot is sentence.root:
            slot.lead = [tag for tag in slot.lead if tag.said != "all of"]
        elif (slot.open or len(slot.names) == 1) and slot.has(Kind.ALL) and not _means_any(sentence, slot):
            # "Caused by all drugs that…" asks for each of them, which no link can say.
            sentence.unread += slot.take(Kind.ALL)
        adrift = slot.touches and isinstance(sentence.before(slot), Slot) and slot.names and slot.tag.name.islower()
        if (slot.head or adrift) and any(_may_be_adjective(tag) for tag in slot.names):
            sentence.doubt = f"“{slot.names[0].name}” is a name here only through a synonym."
    vague = [v.holder for v in sentence.verbs if v.holder and v.holder.tag is v.tag and "associate" in v.said[0].senses]
    if vague and len(sentence.slots) > 2:
        sentence.doubt = f"It is not clear what the “{vague[0].tag.said}” is between."
    if len(sentence.slots) == 2 and any(tag.said.startswith(("absent", "missing")) for tag in tags):
        sentence.doubt = "The graph can show only what is not recorded, which is not the same as absent."
    if _advises_against(tags) and not any("contraindicate" in verb.said[0].senses for verb in sentence.verbs):
        sentence.doubt = "The graph can show only what is not recorded, which is not the same as ruled out."
    elif not _advises_against(tags):
        sentence.unread += [tag for tag in tags if tag.said == "should"]
    if tail.has(Kind.COMMAND, Kind.WH):
        tail.take(Kind.AND)
    for item in [*items, tail]:
        sentence.unread += [tag for tag in item.lead if tag.kind not in _HARMLESS]
    return sentence


def _means_any(sentence: Sentence, slot: Slot) -> bool:
    """ "The targets of all drugs" are those of any, unlike the genes "bound by all of the drugs"."""
    before = sentence.before(slot)
    governed = isinstance(before, Verb) and before.tag.kind is Kind.VERB and not sentence.ranked
    return slot.says("of", "across", "among", "amongst", "for") and not governed


def _advises_against(tags: Sequence[Tag]) -> bool:
    said = {tag.said for tag in tags}
    return any(tag.kind is Kind.NOT for tag in tags) and bool(
        said & {"should", "cannot", "can't", "fail to", "fails to"}
    )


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
        up = Verb(tag, said=[Said(frozenset({Meaning("narrow", back=True)}))], holder=parent, partner=item, deep=False)
        item.lead = item.lead[-1:]
        items[items.index(item) : items.index(item)] = [child, down, parent, up]


def _is_part_of(verb: Verb, sentence: Sentence) -> bool:
    """A part of a part is a part, so "no" must not rest on one step."""
    labels = {slot.labels for slot in sentence.slots}
    return verb.tag.said.startswith("part") and "=part" in verb.said[0].senses and len(labels) == 1


def _hierarchy(lexicon: Lexicon, sentence: Sentence) -> None:
    every = [*sentence.items, sentence.tail]
    named = [slot for slot in sentence.slots if not slot.open]
    for i, item in enumerate(every):
        sentence.longer |= bool(item.take(Kind.LONGER))
        for tag in [tag for tag in item.lead if tag.kind in (Kind.NARROWER, Kind.EXACT)]:
            ahead = tag.said.endswith((" of", "term")) and item in named and not item.mark and tag is item.lead[-1]
            ahead |= tag.said.endswith(" of") and item in named
            owners = [item] if ahead else named if item is sentence.tail else [s for s in named if s in every[:i]][-1:]
            for slot in owners:
                if isinstance(slot, Slot):
                    slot.narrower = tag.kind is Kind.NARROWER
                    item.take(tag.kind)
    edges = [step.edge for steps in lexicon.steps.values() for step in steps if is_hierarchy(step.edge)]
    senses = {"narrow", "descend", *(sense for edge in edges for sense in lexicon.senses_of(edge))}
    for verb in sentence.verbs:
        if sentence.wanted == "yes_no" and _is_part_of(verb, sentence):
            verb.deep = not verb.has(Kind.DIRECT)
        if not verb.said[0].senses & senses or verb.deep is not None or verb.tag.kind is Kind.NAME:
            continue
        own = verb.holder or verb
        if [tag for item in every for tag in item.take(Kind.DEEP)]:
            verb.deep = True
        elif (
            own.has(Kind.DIRECT)
            or sentence.tail.has(Kind.DIRECT)
            or verb.tag.said.startswith(("child", "parent"))
            or verb.tag.said.endswith(("child of", "parent of"))
        ):
            verb.deep = False
        elif own.has(Kind.ALL) or verb.tag.said.endswith(("under", "below", "beneath", "above")):
            verb.deep = True
        elif sentence.wanted == "yes_no" or len(sentence.slots) > 2:
            # As a condition, "is a kind of" holds at any depth.
            verb.deep = True
        elif _KINDS & set(verb.tag.said.split()) and (verb.holder or verb is not sentence.items[-1]):
            # So do the kinds of a thing. "What is it a kind of?" asks for the nearest.
            verb.deep = True
    for item in every:
        if any(verb.deep is False for verb in sentence.verbs):
            item.take(Kind.DIRECT)
        elif (terms := [slot for slot in named if lexicon.hierarchies & {*slot.labels}]) and item.says("directly"):
            # What is annotated directly is annotated with the term itself.
            item.take(Kind.DIRECT)
            for slot in terms:
                slot.narrower = False
