"""Reads a follow-up as a change to the last call: another name, one more condition, or another question of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from benchside import BadArguments, Ref, entities
from benchside.entities import How
from benchside.graphs import noun
from benchside.reader import Clause, Edit, words
from benchside.wording import plural
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.reader import readings, revising
from benchside_agents.kg.reader.call import Reading, find_call
from benchside_agents.kg.reader.words import lexicon, tagging, tidying
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.tags import Tag
from benchside_agents.kg.request import Order, Things

_FRAME = frozenset({Kind.ARTICLE, Kind.PREPOSITION, Kind.FILLER})
_ASKING = _FRAME | {Kind.WH, Kind.BE, Kind.THERE, Kind.COMMAND, Kind.COUNT}
_RELATIVE = frozenset({Kind.PREPOSITION, Kind.THAT, Kind.NOT, Kind.VERB, Kind.HAVE})
_OPENING = frozenset({Kind.WH, Kind.COUNT, Kind.COMMAND, Kind.BE, Kind.DO, Kind.WHETHER, Kind.DEFINE})
_FRAGMENTS: tuple[Literal["swap", "narrow"], ...] = ("swap", "narrow")
_SUBJECTS = (Kind.NOUN, Kind.ROLE, Kind.VERB)
_JOINTS = ("for", "of", "in", "with", "from", "to")
_DROPPING = frozenset({"drop", "remove", "omit"})
# Below this likeness, the nearest name is no sign that one was meant.
_NEAR_ENOUGH = 65
_ANOTHER_SIGN = re.compile(r"(?:he|she|(?:the |my )?patient) (?P<also>also )?has (?P<rest>.+)", re.IGNORECASE)
_STAND_INS = ("the ones", "ones", "those", "forms")


def read(graph: Graph, clause: Clause, edit: Edit) -> list[Reading]:
    """Each change that takes every word."""
    if (sign := _ANOTHER_SIGN.fullmatch(clause.text)) and (sign["also"] or edit.kind == "add"):
        clause, edit = Clause(sign["rest"]), replace(edit, kind="narrow")
    cuts = tagging.cuts(graph, lexicon.of(graph), clause)
    if not cuts or (last := _as_find(graph, edit)) is None:
        return []
    change = _Change(graph, clause, edit, cuts[0].tags, last)
    found = list(change.look_up()) if edit.call.tool == "look_up" else []
    for way in (change.settings, change.names, change.subject, change.conditions, change.fragment):
        found = found or list(way())
    return [replace(reading, notes=(*dict.fromkeys([*cuts[0].notes, *reading.notes]),)) for reading in found]


def _as_find(graph: Graph, edit: Edit) -> dict[str, Any] | None:
    given, things = edit.call.arguments, revising.asked_of(graph, edit.call)
    if things is None or edit.call.tool == "look_up":
        return {"things": things} if things else None
    order = Order.model_validate(given["order"]) if given.get("order") is not None else None
    return given | {"things": things, "order": order}


@dataclass
class _Change:
    graph: Graph
    clause: Clause
    edit: Edit
    tags: Sequence[Tag]
    last: dict[str, Any]

    @property
    def things(self) -> Things:
        things: Things = self.last["things"]
        return things

    def _call(self, things: Things, like: Reading | None = None, doubt: str = "", **changed: Any) -> list[Reading]:
        try:
            made = find_call(self.graph, None, self.last | {"things": things} | changed)
        except BadArguments:
            return []
        like = like or made
        return [replace(like, arguments=made.arguments, says=made.says, yields=made.yields, doubt=like.doubt or doubt)]

    def _read(self, text: str) -> list[Reading]:
        """The best readings of a question that the follow-up's words are part of."""
        found = [each for each in readings.of(self.graph, Clause(text)) if each.tool == "find" and not each.unread]
        return [each for each in found if each.cost < found[0].cost + readings.MARGIN]

    def _listed(self) -> list[Tag]:
        """The names, or the reference, if the words are no more than that. A noun may give their type."""
        frame = _FRAME | {Kind.PRONOUN} if self.clause.reference else _FRAME
        tags = [tag for tag in self.tags if tag.kind not in frame]
        if any(tag.kind is Kind.PREPOSITION and tag.said not in _JOINTS for tag in self.tags):
            return []
        start = int(len(tags) > 1 and tags[0].kind is Kind.NOUN)
        unbroken = all(tag in tags for tag in self.tags[self.tags.index(tags[start]) :]) if tags else False
        if unbroken and all(tag.kind in (Kind.STRAY, Kind.NAME, Kind.NUMBER) for tag in tags[start:]) and len(tags) < 5:
            tags[start:] = tidying.as_one_name(self.clause, tags[start:])
        names = [tag for tag in tags if tag.kind in (Kind.NAME, Kind.REFERENCE)]
        rest = [tag for tag in tags if tag not in names and tag.kind not in (Kind.AND, Kind.OR)]
        types = {self.things.label, *(label for name in names for label in name.labels)}
        return names if all(tag.kind is Kind.NOUN and types & set(tag.labels) for tag in rest) else []

    def look_up(self) -> Iterator[Reading]:
        names = self._listed()
        if self.edit.kind == "swap" and len(names) == 1 and names[0].kind is Kind.NAME:
            [name] = names
            arguments = {"name": name.name, "graph": self.graph.source.name}
            says = f"Look up {name.name} in {self.graph.source.title}"
            yield Reading("look_up", arguments, says, named=((name, (*name.labels, "thing")[0]),), yields=name.labels)

    def settings(self) -> Iterator[Reading]:
        """ "Only that term", "with narrower terms", "how many?"."""
        if self.edit.call.tool != "find":
            return
        kinds = {tag.kind for tag in self.tags} - _FRAME
        stems = " ".join(word.stem for at, word in enumerate(self.clause.words) if not self.clause.is_filler(at))
        off = self.edit.kind == "remove"
        if not off and (
            kinds == {Kind.EXACT} or (stems in ("term", "this term", "entri") and self.edit.kind == "narrow")
        ):
            exact = revising.covering(self.things, narrower=False, longer_names=False)
            yield from self._call(exact) if exact != self.things else ()
        elif kinds == {Kind.NARROWER} or stems in ("narrow term", "number form"):
            yield from self._call(revising.covering(self.things, narrower=False if off else None))
        elif kinds == {Kind.LONGER} or stems == "longer name":
            yield from self._call(revising.covering(self.things, longer_names=not off))
        elif not off and (wanted := {Kind.COUNT: "count", Kind.EVIDENCE: "evidence"}.get(_only(kinds - _FRAME))):
            yield from self._call(self.things, wanted=wanted)

    def names(self) -> Iterator[Reading]:
        names, kind = self._listed(), self.edit.kind
        if kind == "set" and self.edit.call.outcome == "asked":
            kind = "swap"
        if not names or kind == "set" or self.edit.call.tool != "find":
            return
        labels = [label for label in self.graph.labels if all(label in (n.labels or (label,)) for n in names)]
        given: dict[str, Any] = {"names": [name.name for name in names], "ref": None}
        if self.clause.reference:
            if len(names) > 1:
                return
            given = {"names": [], "ref": self.clause.reference.ref}
        joints = {tag.kind for tag in self.tags} & {Kind.AND, Kind.OR}
        # After "for", as with only commas, a list may mean all of them or any.
        settled = len(names) == 1 or joints == {Kind.OR} or kind in ("remove", "narrow")
        matches = ["any"] if settled else ["all"] if kind == "add" and joints else ["all", "any"]
        for match in matches if len(joints) < 2 else ():
            for things, label, doubt in self._renamed(kind, names, labels, given | {"match": match}):
                named = tuple((name, label) for name in names if name.kind is Kind.NAME)
                yield from (replace(reading, named=named) for reading in self._call(things, doubt=doubt))

    def _renamed(
        self, kind: str, names: Sequence[Tag], labels: Sequence[str], given: dict[str, Any]
    ) -> list[revising.Changed]:
        things, known = self.things, all(name.how is not None and name.how < How.RELATED for name in names)
        if kind == "swap":
            return self._swapped(labels, given, known=known)
        if kind == "remove":
            return self._left_out(labels, given) if known or self._near(names[0], things.label) else []
        if kind == "add":
            return revising.added(self.graph, things, labels, given) if known else []
        own = known and things.label in labels and not (things.names or things.ref)
        return [(things.model_copy(update=given), things.label, "")] if own else []

    def _near(self, name: Tag, label: str) -> bool:
        near = entities.link(self.graph, name.name, [], label).candidates
        return bool(near) and near[0].match.score >= _NEAR_ENOUGH

    def _swapped(self, labels: Sequence[str], given: dict[str, Any], *, known: bool) -> list[revising.Changed]:
        parts = revising.named_parts(self.things)
        if any(tag.kind is Kind.NOUN and self.things.label in tag.labels and tag.plural for tag in self.tags):
            parts = [part for part in parts if part is not self.things]
        if not known:
            [name, *_] = self._listed()
            symbol = any(letter.isdigit() for letter in name.name) or name.name.isupper()
            parts = [part for part in parts if (symbol and "gene" in noun(part.label)) or self._near(name, part.label)]
        olds = [self.edit.old] if self.edit.old else self._unknown() if self.edit.call.outcome == "asked" else []
        found = revising.swapped(self.graph, self.things, [p for p in parts if p.label in labels], given, olds[:1])
        if not found and known and not olds:
            return revising.turned(self.things, labels, given)
        said = [word.folded for word in words.split(self.edit.said)]
        if found and said[:1] == ["and"] and not {"for", "about", "same", "instead"} & set(said):
            # "And ataxia?" may be one more sign of the same patient.
            both = [] if self.last.get("wanted") == "yes_no" else revising.added(self.graph, self.things, labels, given)
            found += both if len(both) == 1 else []
        return found

    def _unknown(self) -> list[str]:
        """The names that the tool has asked about."""
        parts = revising.named_parts(self.things)
        found = entities.find(self.graph, [name for part in parts for name in part.names])
        return [n for part in parts for n in part.names if not entities.weigh(n, found[n], part.label).sure]

    def _left_out(self, labels: Sequence[str], given: dict[str, Any]) -> list[revising.Changed]:
        things = self.things
        dropped = _DROPPING & {word.folded for word in words.split(self.edit.said)}
        if given["names"] and (fewer := revising.without(self.graph, things, given["names"])):
            if dropped:
                return [fewer]
            if revising.is_denied(self.graph, things, given["names"]):
                return [(things, fewer[1], "")]
            return [fewer, *revising.ruled_out(self.graph, things, fewer, given["names"])]
        if things.label not in labels or (given["ref"] and things.except_ref):
            return []
        left = {
            "except_names": [*things.except_names, *given["names"]],
            "except_ref": given["ref"] or things.except_ref,
        }
        return [(things.model_copy(update=left), things.label, "")]

    def subject(self) -> Iterator[Reading]:
        """ "What are the symptoms?" asks of what the last question named, or of what it found."""
        each = [tag.said for tag in self.tags[-2:]] in (["of", "each"], ["for", "each"])
        tags = self.tags[:-2] if each else self.tags
        rest = [tag for tag in tags if tag.kind not in _ASKING]
        if self.edit.kind not in ("set", "swap") or len(rest) != 1 or rest[0].kind not in (Kind.NOUN, Kind.ROLE):
            return
        if any(tag.kind is Kind.PREPOSITION or tag.said in ("where", "when", "how") for tag in tags):
            return
        wanted = "count" if any(tag.kind is Kind.COUNT for tag in self.tags) else "list"
        if self.things.label in rest[0].labels:
            yield from self._call(self.things, wanted=wanted) if self.things.links else ()
            return
        if each and wanted == "count":
            return
        subjects = [] if each else revising.named_parts(self.things)
        subjects = [part.model_copy(update={"links": [], "where": [], "counted": False}) for part in subjects]
        if self.edit.call.results and not self.things.names and self.edit.call.outcome == "answered":
            found = Ref(artifact=self.edit.call.results[0], type=self.things.label)
            subjects.append(Things(label=self.things.label, ref=found))
        for subject in (one for one in subjects if one.label not in rest[0].labels):
            for reading in self._read(f"{rest[0].said} of {plural(noun(subject.label))}"):
                root = Things.model_validate(reading.arguments["things"])
                if len(root.links) == 1 and root.links[0].to == Things(label=subject.label):
                    things = revising.changed(root, root.links[0].to, subject)
                    yield from self._call(things, reading, wanted=wanted, order=None, show=(), others=False)

    def conditions(self) -> Iterator[Reading]:
        """The words are read as they would be in a question about all things of the results' type."""
        kind, things, first = self.edit.kind, self.things, self.tags[0]
        relative = first.kind in _RELATIVE and first.said not in ("for", "of", "about", "to")
        stand_ins = self.clause.find(_STAND_INS, exact=True)[-1:]
        if self.edit.call.tool != "find" or self.last.get("wanted") == "yes_no" or self.clause.reference:
            return
        if kind == "swap" or (kind == "set" and not (first.kind is not Kind.VERB and relative) and not stand_ins):
            return
        nouns, text = plural(noun(things.label)), self.clause.text
        if stand_ins:
            own = self.clause.words[stand_ins[0].start : stand_ins[0].stop]
            text = f"{text[: own[0].start]}{nouns}{text[own[-1].end :]}"
        elif not any(tag.kind is Kind.NOUN and things.label in tag.labels for tag in self.tags):
            text = f"{nouns} {'' if relative else 'with '}{text}"
        for reading in self._read(text):
            more = Things.model_validate(reading.arguments["things"])
            plain = reading.arguments.keys() == {"things", "graph"} and (more.links or more.where)
            if more.label != things.label or not plain or more.names or not self._placed(reading):
                continue
            if (condition := revising.denied(more) if kind == "remove" else more) is not None:
                yield from self._call(revising.narrowed(things, condition), reading)

    def fragment(self) -> Iterator[Reading]:
        """A bare "ataxia?" or "recessive diseases" may be one more condition or another name, so none is sure."""
        names = [tag for tag in self.tags if tag.kind is Kind.NAME]
        if self.edit.kind != "set" or self.edit.call.tool != "find" or self.tags[0].kind in _OPENING:
            return
        if not names or any(name.how is None or name.how >= How.RELATED for name in names):
            return
        bare = bool(self._listed()) and not any(tag.kind is Kind.NOUN for tag in self.tags)
        named = {part.label for part in revising.named_parts(self.things)}
        # "Noonan genes" after "Marfan genes" is whole as it stands, and so is a request for other things.
        others = [tag for tag in self.tags if tag.kind in _SUBJECTS and self.things.label not in tag.labels]
        if not bare and (others or any(named & set(name.labels) for name in names)):
            return
        swap, narrow = (replace(self, edit=replace(self.edit, kind=kind)) for kind in _FRAGMENTS)
        found = [*swap.names(), *narrow.conditions(), *swap.look_up()] if bare else list(narrow.conditions())
        yield from (replace(each, doubt="This may go on from your last question, or be a new one.") for each in found)

    def _placed(self, reading: Reading) -> bool:
        """Words that are near no name, as in "only the good ones", are no condition."""
        unknown = [(tag, label) for tag, label in reading.named if tag.how is None or tag.how >= How.NEAR]
        return not unknown if self.edit.kind == "add" else all(self._near(tag, label) for tag, label in unknown)


def _only(kinds: set[Kind]) -> Kind:
    kinds = kinds - {Kind.BE, Kind.THERE, Kind.COMMAND, Kind.WH, Kind.THAT}
    return kinds.pop() if len(kinds) == 1 else Kind.STRAY
