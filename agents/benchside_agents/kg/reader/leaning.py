"""What a question may take from the thread without naming a result: "it", "both", "the disease", "which subtypes"."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from benchside import BadArguments, Ref, thread
from benchside.graphs import noun
from benchside.reader import Clause, Span
from benchside.wording import plural
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.reader import readings, revising
from benchside_agents.kg.reader.call import Reading, find_call, in_thread
from benchside_agents.kg.request import Order, Things

_ONE = ("it", "its", "that one", "this one")
_SEVERAL = ("these", "those", "them", "they", "their")
_FORMS = ("types", "subtypes", "forms", "type", "subtype", "form")


def weigh(graph: Graph, clause: Clause, own: Sequence[Reading]) -> list[Reading]:
    """The graph's readings, after those that fill in what the last question named or found. None of those is sure."""
    own = [each for each in own if not (_says_twice(each) and (clause.follows or in_thread(graph)))]
    last = None if clause.follows else thread.last_call(graph.ctx)
    if clause.reference and clause.quote(clause.reference.span).casefold() in _SEVERAL and _rows(graph, clause) == 1:
        own = [replace(each, doubt="The last result is one thing, and your words mean several.") for each in own]
    sure = len(own) == 1 and not own[0].doubt and not own[0].unread
    singular = _is_singular(clause)
    if sure and not singular and all(tag.how is not None for tag, _ in own[0].named):
        return own
    things = revising.asked_of(graph, last) if last and last.on == graph.source.name else None
    subjects = [part for part in revising.named_parts(things) if part.names] if things else []
    # What was asked about by name is itself the result, however many entries have that name.
    itself = bool(clause.reference and last and things and len(things.names) == 1 and last.results)
    meant = [each for part in subjects[itself:] for each in _by_name(graph, clause, part)]
    if not meant:
        meant = [each for part in subjects for reading in own for each in _filled(graph, reading, part)]
    if not meant and not clause.reference and all(each.points or each.unread for each in own):
        # "Is ataxia a feature?" leaves out of what.
        asked = clause.text.rstrip("?. ")
        meant = [each for part in subjects for each in _named(graph, f"{asked} of {_either(part)}", part)]
    if things and last and last.results:
        found = Things(label=things.label, ref=Ref(artifact=last.results[0], type=things.label))
        meant += [each for reading in own for each in _filled(graph, reading, found)]
        if not (things.names or things.ref or last.arguments.get("order")):
            meant += [each for reading in own for each in _among(graph, reading, things)]
    if singular and not itself and _rows(graph, clause) > 1:
        own = [replace(each, doubt="The last result lists several things, and your words mean one.") for each in own]
    doubt = "I took part of this from your last question."
    return [
        *(replace(each, doubt=doubt) for each in meant),
        *(each for each in own if not (meant and (each.unread or each.points))),
    ]


def _is_singular(clause: Clause) -> bool:
    said = clause.quote(clause.reference.span).casefold().split() if clause.reference else [""]
    return said[0] in ("it", "its", "this", "that") and said[-1] not in ("list", "table", "result")


def _rows(graph: Graph, clause: Clause) -> int:
    if not clause.reference or not clause.reference.artifact:
        return 0
    return graph.ctx.artifact(Ref(artifact=clause.reference.artifact)).total


def _says_twice(reading: Reading) -> bool:
    """A pronoun that only repeats a condition must have meant something else."""
    if reading.tool != "find" or not reading.repeats:
        return False
    parts = revising.parts(Things.model_validate(reading.arguments["things"]))
    return any(part.links.count(link) > 1 for part in parts for link in part.links)


def _either(part: Things) -> str:
    return " or ".join(part.names)


def _stand_ins(graph: Graph, clause: Clause, part: Things) -> Iterator[tuple[Span, str]]:
    names, nouns = _either(part), [noun(part.label), *graph.node(part.label).words]
    if len(part.names) == 1:
        ones = [*_ONE, *(f"{word} {each}" for word in ("the", "this", "that") for each in nouns)]
        yield from ((span, names) for span in clause.find(ones, exact=True))
    else:
        spans = clause.find(["both", "both of them", *(f"the {plural(each)}" for each in nouns)], exact=True)
        yield from ((span, "both " + " and ".join(part.names)) for span in spans if "both" in clause.quote(span))
        yield from ((span, names) for span in spans if "both" not in clause.quote(span))
    if graph.is_disease(part.label):
        forms = [f"{word} {each}" for word in ("which", "what", "which of the") for each in _FORMS]
        yield from ((span, f"which of {names}") for span in clause.find(forms, exact=True))


def _by_name(graph: Graph, clause: Clause, part: Things) -> Iterator[Reading]:
    for span, names in list(_stand_ins(graph, clause, part))[:1]:
        before, after = clause.text[: clause.words[span.start].start], clause.text[clause.words[span.stop - 1].end :]
        if after.split()[:1] == ["of"]:
            return
        found = list(_named(graph, f"{before}{names}{after}", part))
        # A name that the graph has only as its numbered forms cannot stand everywhere that its noun can.
        general = names.replace(_either(part), f"the {plural(noun(part.label))}")
        nearest = [] if found else readings.of(graph, Clause(f"{before}{general}{after}"))[:1]
        yield from found or (each for reading in nearest for each in _filled(graph, reading, part))


def _named(graph: Graph, text: str, part: Things) -> Iterator[Reading]:
    """The clear readings in which the part's names keep their type."""
    wanted = {(name, part.label) for name in part.names}
    found = [each for each in readings.of(graph, Clause(text)) if wanted <= {(t.name, own) for t, own in each.named}]
    for each in (each for each in found if each.cost < found[0].cost + readings.MARGIN):
        known = all(tag.how is not None or tag.name in part.names for tag, _ in each.named)
        if known and each.tool == "find" and not each.unread and not each.doubt:
            yield replace(each, named=(), loose=True)


def _among(graph: Graph, reading: Reading, last: Things) -> Iterator[Reading]:
    """ "Is X in there?" as the last question, asked of X."""
    if reading.points != last.label or reading.unread or reading.arguments.get("wanted") != "yes_no":
        return
    asked = Things.model_validate(reading.arguments["things"])
    if len(asked.names) == 1 and not (asked.links or asked.where):
        with suppress(BadArguments):
            things = last.model_copy(update={"names": asked.names})
            made = find_call(graph, None, {"things": things, "wanted": "yes_no"})
            yield replace(reading, arguments=made.arguments, says=made.says)


def _filled(graph: Graph, reading: Reading, found: Things) -> Iterator[Reading]:
    """With these names, or this result, for the things that the reading takes as any."""
    if reading.points != found.label or reading.unread or any(tag.how is None for tag, _ in reading.named):
        return
    given = reading.arguments
    things, order = Things.model_validate(given["things"]), given.get("order")
    unnamed = [part for part in revising.parts(things) if part.label == found.label and not (part.names or part.ref)]
    for part in [part for part in unnamed if not part.links][:1] or unnamed[:1]:
        filled = revising.changed(things, part, part.model_copy(update={"ref": found.ref, "names": found.names}))
        with suppress(BadArguments):
            made = find_call(graph, None, given | {"things": filled, "order": order and Order.model_validate(order)})
            yield replace(reading, arguments=made.arguments, says=made.says)
