"""The form for a graph question that could not be read, with the graph's own types and relationships to choose from."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from benchside import BadArguments, Context, NotFound, Ref, entities, thread
from benchside.entities import How
from benchside.graphs import noun
from benchside.reader import Blank, Clause, Form, Proposal
from benchside.wording import capitalised, listed, plural
from benchside_agents.kg.graph import Graph, Step, graphs, is_hierarchy, pick
from benchside_agents.kg.query import filters, verbs, wording
from benchside_agents.kg.reader import readings, routes
from benchside_agents.kg.reader.call import Reading, find_call
from benchside_agents.kg.reader.words import lexicon, tagging
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.tags import Tag
from benchside_agents.kg.request import Filter, Link, Operator, Things

_MOST_CHOICES = 200
_ROWS = {"first": "Find", "second": "That are also", "not": "Leave out"}
_MATCH = {"all of them": "all", "any of them": "any"}
_WANTED = {"a list": "list", "a count": "count", "the evidence": "evidence"}
_TESTS: dict[str, Operator] = {"is": "=", "is not": "!=", "is over": ">", "is under": "<", "contains": "contains"}


class _Way(NamedTuple):
    steps: tuple[Step, ...]
    origin: str
    end: str


def _said(step: Step, things: str) -> str:
    before, after = wording.frame(step.reverse(), negated=False, many=True)
    return f"{plural(noun(step.origin))} {before} {things}{after}"


def _ways(graph: Graph) -> dict[str, _Way]:
    """Each relationship from either end: "Compounds that treat the diseases…". Then the plain two-step ones."""
    found = {}
    for step in (step for label in graph.labels for step in graph.steps(label)):
        said = capitalised(_said(step, f"these {plural(noun(step.end))}"))
        found[f"{said} ({verbs.forward(step.edge)})" if said in found else said] = _Way((step,), step.origin, step.end)
    for label in graph.labels:
        for route in routes.between(lexicon.of(graph), label, graph.labels, None, True):
            if route.then and not route.doubt:
                first, then = route.steps[0], route.then.steps[0]
                said = capitalised(_said(first, _said(then, f"these {plural(noun(then.end))}")))
                found[said] = _Way((first, then), label, then.end)
    return found


def _properties(graph: Graph) -> dict[str, str]:
    owners = [(noun(node.label), node.properties) for node in graph.layout.nodes]
    owners += [(f"“{noun(edge.type)}” link", edge.properties) for edge in graph.layout.edges]
    return {f"{filters.Field(name).words} of the {owner}": name for owner, names in owners for name in names}


def nearest(graphs: Sequence[Graph], clause: Clause) -> Form | None:
    """Of the graph that is named or in use. With no data in use, of those that know both a name and a type."""
    if not graphs:
        return None
    last, known = thread.last_call(graphs[0].ctx), []
    own = [name for graph in graphs for name in (graph.source.name, graph.source.title)]
    if clause.find(set(entities.source_names(graphs[0].ctx)) - set(own)):
        return None
    named = [each for each in graphs if clause.find([each.source.name, each.source.title])]
    newest = thread.results(graphs[0].ctx, 1) if graphs[0].ctx.thread and not last else []
    used = [last.on] if last else [card.source.name for card in newest if card.source]
    in_use = [each for each in graphs if each.ctx.on or each.source.name in used or each.source.title in used]
    for graph in named or in_use or (() if used else graphs):
        tags = next((cut.tags for cut in tagging.cuts(graph, lexicon.of(graph), clause)), ())
        names = [tag for tag in tags if tag.kind is Kind.NAME and (tag.how or 0) <= How.TYPO and _is_plain(tag)]
        nouns = [tag for tag in tags if tag.kind is Kind.NOUN]
        if (names or nouns) if named or in_use else (names and nouns):
            known.append((len(names) + len(nouns), graph, names, nouns))
    if not known:
        return None
    most, graph, names, nouns = max(known, key=lambda each: each[0])
    values = dict(_read(graph, clause, names, nouns))
    fitting = [each[1] for each in known if each[0] == most]
    return _form(fitting, values, [label for tag in names + nouns for label in tag.labels])


def _is_plain(name: Tag) -> bool:
    """Many short words are also symbols or their aliases."""
    short, genes = len(name.name) <= 5 and name.name.isalpha(), any("gene" in noun(own).split() for own in name.labels)
    return not short or ((name.how or 0) <= How.FORM and (name.name.isupper() or not genes))


def _is_settled(reading: Reading, nouns: Sequence[Tag]) -> bool:
    """The message says what is to be found, and leaves each name one type."""
    root = reading.arguments["things"]["label"]
    typed = all(len(set(tag.labels) - {root}) < 2 for tag, _ in reading.named)
    return not reading.doubt and typed and any(root in tag.labels for tag in nouns)


def _read(graph: Graph, clause: Clause, names: Sequence[Tag], nouns: Sequence[Tag]) -> Iterator[tuple[str, Any]]:
    """The blanks that the nearest reading fills, or else the names and the nouns."""
    ways, last = _ways(graph), thread.last_call(graph.ctx)
    sound = {tag.tokens for tag in names}
    found = (each for each in readings.of(graph, clause) if all(tag.tokens in sound for tag, _ in each.named))
    near = [each.arguments for each in found if each.tool == "find" and _is_settled(each, nouns)][:1]
    near = [each for each in near if any(link["to"].get("names") for link in each["things"].get("links", ()))]
    if near:
        things, rows = Things.model_validate(near[0]["things"]), ["first", "second"]
        yield "wanted", next((said for said, own in _WANTED.items() if own == near[0].get("wanted")), "a list")
        for link in (link for link in things.links if link.to.names and (rows or link.at_most == 0)):
            row = "not" if link.at_most == 0 else rows.pop(0)
            turned = {"out": "backward", "in": "forward"}.get(link.direction or "")
            fits = (said for said, step in ways.items() if (step.origin, step.end) == (things.label, link.to.label))
            steps = ((said, ways[said].steps[0]) for said in fits)
            same = (said for said, step in steps if step.edge.type == link.relations[0] and step.direction != turned)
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
    fitting = [said for said, step in ways.items() if step.end in ends and step.origin in wanted]
    fitting = [said for said in fitting if ways[said].origin != ways[said].end] or fitting
    yield from [("first", fitting[0] if len(fitting) == len(ends) == 1 else None), ("first_names", given)]
    yield "second_names", [tag.name for tag in names if tag.name not in given]


def _where(graph: Graph) -> str:
    return f", in {graph.source.title}"


def _form(graphs: Sequence[Graph], values: Mapping[str, Any], spoken: Sequence[str]) -> Form:
    """Where several graphs fit, each choice names its own, and none is chosen."""
    several = len(graphs) > 1
    every = {said + _where(graph) * several: step for graph in graphs for said, step in _ways(graph).items()}
    ways = sorted(every, key=lambda said: not {every[said].origin, every[said].end} & set(spoken))[:_MOST_CHOICES]
    blanks = []
    for row, label in _ROWS.items():
        blanks.append(Blank(row, label, choices=ways, required=row == "first"))
        blanks.append(Blank(f"{row}_names", "Their names, or an earlier result such as a1 (empty for any)", many=True))
    blanks.append(Blank("match", "With several names, linked to", choices=[*_MATCH], value="all of them"))
    if properties := list({said: None for graph in graphs for said in _properties(graph)})[:_MOST_CHOICES]:
        blanks.append(Blank("property", "Only where the", choices=properties))
        blanks += [Blank("test", "Test", choices=[*_TESTS]), Blank("value", "Value")]
    blanks.append(Blank("among", "Only among an earlier result, such as a1"))
    blanks.append(Blank("wanted", "Give", choices=[*_WANTED], value="a list"))
    for blank in blanks:
        value = values.get(blank.name)
        blank.value = value if value and (not blank.choices or value in blank.choices) else blank.value
    title = listed([graph.source.title for graph in graphs], "or")
    return Form(f"Ask {title}", blanks, {"graph": None if several else graphs[0].source.name})


def call(ctx: Context, name: str | None, values: Mapping[str, Any]) -> Proposal:
    chosen = (graph.source.name for graph in graphs(ctx) if values["first"].endswith(_where(graph)))
    if (name := name or next(chosen, None)) is None:
        raise BadArguments("The graphs have changed since this form was made. Ask again.")
    graph = pick(ctx, name)
    values = {row: said.removesuffix(_where(graph)) if row in _ROWS else said for row, said in values.items()}
    ways, links = _ways(graph), list[Link]()
    if any(values[row] not in ways for row in _ROWS if row in values):
        raise BadArguments(f"{graph.source.title} does not have all the links that you chose. Ask again.")
    label = ways[values["first"]].origin
    for row, title in _ROWS.items():
        names, step = values.get(f"{row}_names", []), ways.get(values.get(row, ""))
        if (step is None and names) or (step and step.origin != label):
            raise BadArguments(f"{title}: choose one that starts with “{capitalised(plural(noun(label)))}”.")
        if step:
            match = "any" if row == "not" else _MATCH[values.get("match", "all of them")]
            to: dict[str, Any] = {"label": step.end, **_given(graph, step.end, names)}
            to |= {"match": match} if len(names) > 1 or "ref" in to else {}
            for second in step.steps[1:]:
                to = {"label": second.origin, "links": [_link(graph, second, to)]}
            none = {"at_least": 0, "at_most": 0} if row == "not" else {}
            links.append(Link.model_validate(_link(graph, step.steps[0], to) | none))
    among = _given(graph, label, [values["among"]] if "among" in values else [])
    things = _filtered(graph, Things(label=label, links=links, **among), values)
    made = find_call(graph, None, {"things": things, "wanted": _WANTED[values.get("wanted", "a list")]})
    return Proposal(made.tool, made.arguments, made.says, paraphrases=[], yields=made.yields)


def _link(graph: Graph, step: Step, to: Mapping[str, Any]) -> dict[str, Any]:
    direction = {"forward": "out", "backward": "in"}.get(step.direction, "either")
    # A kind of a kind of something is a kind of it.
    deep = is_hierarchy(step.edge)
    return {"relations": [step.edge.type], "to": to, "direction": direction, "transitive": deep}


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
