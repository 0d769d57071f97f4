"""The form for a graph question that could not be read, with the graph's own types and relationships to choose from."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from benchside import BadArguments, NotFound, Ref, entities, thread
from benchside.entities import How
from benchside.graphs import noun
from benchside.reader import Blank, Clause, Form, Proposal
from benchside.wording import capitalised, plural
from benchside_agents.kg.graph import Graph, Step
from benchside_agents.kg.query import filters, verbs, wording
from benchside_agents.kg.reader import readings
from benchside_agents.kg.reader.call import find_call
from benchside_agents.kg.reader.words import lexicon, tagging
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.tags import Tag
from benchside_agents.kg.request import Filter, Link, Operator, Things

_MOST_CHOICES = 200
_ROWS = {"first": "Find", "second": "That are also", "not": "Leave out"}
_MATCH = {"all of them": "all", "any of them": "any"}
_WANTED = {"a list": "list", "a count": "count", "the evidence": "evidence"}
_TESTS: dict[str, Operator] = {"is": "=", "is not": "!=", "is over": ">", "is under": "<", "contains": "contains"}


def _ways(graph: Graph) -> dict[str, Step]:
    """Each relationship from either end: "Compounds that treat the diseases…"."""
    found = {}
    for step in (step for label in graph.labels for step in graph.steps(label)):
        before, after = wording.frame(step.reverse(), negated=False, many=True)
        said = capitalised(f"{plural(noun(step.origin))} {before} these {plural(noun(step.end))}{after}")
        found[f"{said} ({verbs.forward(step.edge)})" if said in found else said] = step
    return found


def _properties(graph: Graph) -> dict[str, str]:
    owners = [(noun(node.label), node.properties) for node in graph.layout.nodes]
    owners += [(f"“{noun(edge.type)}” link", edge.properties) for edge in graph.layout.edges]
    return {f"{filters.Field(name).words} of the {owner}": name for owner, names in owners for name in names}


def nearest(graphs: Sequence[Graph], clause: Clause) -> Form | None:
    """Of the graph in use if it knows a thing in the message, or else of one that knows both a name and a type."""
    if not graphs:
        return None
    last, known = thread.last_call(graphs[0].ctx), []
    own = [name for graph in graphs for name in (graph.source.name, graph.source.title)]
    if clause.find(set(entities.source_names(graphs[0].ctx)) - set(own)):
        return None
    for graph in [each for each in graphs if clause.find([each.source.name, each.source.title])] or graphs:
        tags = next((cut.tags for cut in tagging.cuts(graph, lexicon.of(graph), clause)), ())
        names = [tag for tag in tags if tag.kind is Kind.NAME and (tag.how or 0) <= How.TYPO and _is_plain(tag)]
        nouns = [tag for tag in tags if tag.kind is Kind.NOUN]
        in_use = bool(graph.ctx.on or (last and last.on == graph.source.name))
        if (names or nouns) if in_use else (names and nouns):
            known.append((in_use, len(names) + len(nouns), graph, names, nouns))
    if not known:
        return None
    _, _, graph, names, nouns = max(known, key=lambda each: each[:2])
    return _form(graph, dict(_read(graph, clause, names, nouns)), [label for t in names + nouns for label in t.labels])


def _is_plain(name: Tag) -> bool:
    """Many short words are also symbols or their aliases."""
    short, genes = len(name.name) <= 5 and name.name.isalpha(), any("gene" in noun(own).split() for own in name.labels)
    return not short or ((name.how or 0) <= How.FORM and (name.name.isupper() or not genes))


def _read(graph: Graph, clause: Clause, names: Sequence[Tag], nouns: Sequence[Tag]) -> Iterator[tuple[str, Any]]:
    """The blanks that the nearest reading fills, or else the names and the nouns."""
    ways, last = _ways(graph), thread.last_call(graph.ctx)
    sound = {tag.tokens for tag in names}
    found = (each for each in readings.of(graph, clause) if all(tag.tokens in sound for tag, _ in each.named))
    near = [each.arguments for each in found if each.tool == "find" and not each.doubt][:1]
    near = [each for each in near if any(link["to"].get("names") for link in each["things"].get("links", ()))]
    if near:
        things, rows = Things.model_validate(near[0]["things"]), ["first", "second"]
        yield "wanted", next((said for said, own in _WANTED.items() if own == near[0].get("wanted")), "a list")
        for link in (link for link in things.links if link.to.names and (rows or link.at_most == 0)):
            row = "not" if link.at_most == 0 else rows.pop(0)
            turned = {"out": "backward", "in": "forward"}.get(link.direction or "")
            fits = (said for said, step in ways.items() if (step.origin, step.end) == (things.label, link.to.label))
            same = (s for s in fits if ways[s].edge.type == link.relations[0] and ways[s].direction != turned)
            yield from [(row, next(same, None)), (f"{row}_names", link.to.names)]
            yield from [("match", "any of them")] * (len(link.to.names) > 1 and link.to.match == "any" and row != "not")
        return
    given = [tag.name for tag in names if set(tag.labels) & set(names[0].labels)]
    ends = names[0].labels if names else ()
    own = last and last.on == graph.source.name and last.results and last.arguments.get("things")
    if last and own and clause.find(["those", "these", "them", "ones"], exact=True):
        if names:
            yield "among", last.results[0]
        else:
            given, ends = last.results[:1], (own["label"],)
            yield "match", "any of them"
    wanted = [label for tag in nouns for label in tag.labels if label not in ends]
    fitting = [said for said, step in ways.items() if step.end in ends and step.origin in (wanted or graph.labels)]
    fitting = [said for said in fitting if ways[said].origin != ways[said].end] or fitting
    yield from [("first", fitting[0] if len(fitting) == 1 else None), ("first_names", given)]


def _form(graph: Graph, values: Mapping[str, Any], spoken: Sequence[str]) -> Form:
    every = _ways(graph)
    ways = sorted(every, key=lambda said: not {every[said].origin, every[said].end} & set(spoken))[:_MOST_CHOICES]
    blanks = []
    for row, label in _ROWS.items():
        blanks.append(Blank(row, label, choices=ways, required=row == "first"))
        blanks.append(Blank(f"{row}_names", "Their names, or an earlier result such as a1 (empty for any)", many=True))
    blanks.append(Blank("match", "With several names, linked to", choices=[*_MATCH], value="all of them"))
    if properties := list(_properties(graph))[:_MOST_CHOICES]:
        blanks.append(Blank("property", "Only where the", choices=properties))
        blanks += [Blank("test", "Test", choices=[*_TESTS]), Blank("value", "Value")]
    blanks.append(Blank("among", "Only among an earlier result, such as a1"))
    blanks.append(Blank("wanted", "Give", choices=[*_WANTED], value="a list"))
    for blank in blanks:
        value = values.get(blank.name)
        blank.value = value if value and (not blank.choices or value in blank.choices) else blank.value
    return Form(f"Ask {graph.source.title}", blanks, {"graph": graph.source.name})


def call(graph: Graph, values: Mapping[str, Any]) -> Proposal:
    ways, links = _ways(graph), list[Link]()
    if any(values[row] not in ways for row in _ROWS if row in values):
        raise BadArguments(f"{graph.source.title} has changed since this form was made. Ask again.")
    label = ways[values["first"]].origin
    for row, title in _ROWS.items():
        names, step = values.get(f"{row}_names", []), ways.get(values.get(row, ""))
        if (step is None and names) or (step and step.origin != label):
            raise BadArguments(f"{title}: choose one that starts with “{capitalised(plural(noun(label)))}”.")
        if step:
            match = "any" if row == "not" else _MATCH[values.get("match", "all of them")]
            to = {"label": step.end, **_given(graph, step.end, names)}
            to |= {"match": match} if len(names) > 1 or "ref" in to else {}
            direction = {"forward": "out", "backward": "in"}.get(step.direction, "either")
            none = {"at_least": 0, "at_most": 0} if row == "not" else {}
            links.append(Link.model_validate({"relations": [step.edge.type], "to": to, "direction": direction} | none))
    among = _given(graph, label, [values["among"]] if "among" in values else [])
    things = _filtered(graph, Things(label=label, links=links, **among), values)
    made = find_call(graph, None, {"things": things, "wanted": _WANTED[values.get("wanted", "a list")]})
    return Proposal(made.tool, made.arguments, made.says, paraphrases=[], yields=made.yields)


def _given(graph: Graph, label: str, names: Sequence[str]) -> dict[str, Any]:
    if len(names) == 1 and names[0].islower() and " " not in names[0]:
        with suppress(NotFound):
            return {"ref": Ref(artifact=graph.ctx.artifact(Ref(artifact=names[0])).label)}
    return {"names": list(names)}


def _filtered(graph: Graph, things: Things, values: Mapping[str, Any]) -> Things:
    said = [values[name] for name in ("property", "test", "value") if name in values]
    if not said:
        return things
    if len(said) < 3:
        raise BadArguments("A condition needs its property, its test and its value.")
    where = [Filter(property=_properties(graph).get(said[0], said[0]), operator=_TESTS[said[1]], values=[said[2]])]
    if said[0].endswith(f" of the {noun(things.label)}"):
        return things.model_copy(update={"where": where})
    for at, link in enumerate(things.links):
        if said[0].endswith(f" of the “{noun(link.relations[0])}” link"):
            new = link.model_copy(update={"where": where})
        elif said[0].endswith(f" of the {noun(link.to.label)}"):
            new = link.model_copy(update={"to": link.to.model_copy(update={"where": where})})
        else:
            continue
        return things.model_copy(update={"links": [*things.links[:at], new, *things.links[at + 1 :]]})
    raise BadArguments(f"Nothing that you chose has the {said[0]}.")
