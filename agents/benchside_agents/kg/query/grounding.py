"""Resolves a plan's names and references to ids, before any query, and keeps what must be said about it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from benchside import BadArguments, Entity, Ref, entities, escape
from benchside.entities import AS_TYPED, How, Match, Node, unscoped
from benchside.graphs import noun
from benchside.reader import words
from benchside.wording import counted, listed, plural
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.query import checking, covering, wording
from benchside_agents.kg.query.checking import Part, Plan
from benchside_agents.kg.query.resolving import Rewrite, one_species, option, resolve
from benchside_agents.kg.request import Things

MOST_MISSING_NAMED = 50
# Beyond this many names, one that is unknown is reported with the answer rather than asked about.
MOST_ASKED_ABOUT = 10
# Each search for near names is a query of its own.
MOST_SEARCHED = 40


@dataclass
class Grounded:
    label: str
    groups: list[Sequence[Node]] = field(default_factory=list)
    """The nodes of each thing that was named."""
    subject: str = ""
    short_subject: str = ""
    """For a title: no types, and not the title of a referenced table, so that titles do not grow each turn."""
    longer: list[list[Node]] = field(default_factory=list)
    """For each group that was named in a type without a hierarchy, the unused nodes whose names start with its name."""
    covered: list[str] = field(default_factory=list)
    """The narrower terms and numbered forms that count too, in words."""
    notes: list[str] = field(default_factory=list)
    missing: list[Entity] = field(default_factory=list)
    review: list[list[str]] = field(default_factory=list)
    """For a long list: each name that was not used as given, what became of it, and its match or near names."""
    coverage: str = ""
    """How many of a set are in the graph, as Markdown."""

    @property
    def nodes(self) -> list[Node]:
        return list(dict.fromkeys(node for group in self.groups for node in group))

    @property
    def ids(self) -> list[str]:
        return [node.id for node in self.nodes]


@dataclass
class Grounding:
    """What the names of a whole plan came to."""

    named: dict[tuple[int, ...], Grounded] = field(default_factory=dict)
    excepted: list[Grounded] = field(default_factory=list)
    left_out: list[Node] = field(default_factory=list)
    """Results that are dropped because the question or the earlier result already named them."""

    @property
    def every(self) -> list[Grounded]:
        return [*self.named.values(), *self.excepted]


def ground_plan(graph: Graph, plan: Plan, argument: str = "things") -> Grounding:
    """Fill in the ids of every part. `argument` is the tool's parameter that a choice must change."""
    done, root = Grounding(), plan.root

    def rewriting(part: Part, key: str) -> Rewrite:
        def arguments(names: list[str]) -> Mapping[str, Any]:
            whole = own = root.things.model_dump(mode="json", exclude_defaults=True)
            for position in part.place:
                own = own["links"][position]["to"]
            own[key] = names
            return {argument: whole, "graph": graph.source.name}

        return arguments

    for part in root.parts():
        things = part.things.model_copy(update={"label": part.label})
        if part.named:
            found = done.named[part.place] = identify(
                graph, things, rewriting(part, "names"), _rivals(graph, root, part), forms=part.covers
            )
            part.groups = [list(ids) for ids in dict.fromkeys(tuple(sorted(n.id for n in g)) for g in found.groups)]
            if (part.hierarchy or part.lifted) and not narrower(graph, found):
                part.hierarchy = part.lifted = None
        for left in (
            Things(label=part.label, names=things.except_names),
            Things(label=part.label, ref=things.except_ref),
        ):
            if left.names or left.ref:
                covers = bool(left.names) and things.narrower is not False
                done.excepted.append(out := identify(graph, left, rewriting(part, "except_names"), forms=covers))
                part.left_out += [*out.ids, *(narrower(graph, out) if covers else ())]
    for part in root.parts():
        for start in part.parts():
            way = part.way_to(start)
            if way and start.named and checking.mirrored(way) and all(tie.at_most is None for tie in way):
                required = way[0] in part.required()
                (part.left_out if required else way[0].not_from).extend(start.ids)
                if part is root and required:
                    done.left_out += done.named[start.place].nodes
    if plan.others:
        done.left_out = _already_named(graph, root, done)
        root.left_out += [node.id for node in done.left_out]
    return done


def narrower(graph: Graph, found: Grounded) -> list[str]:
    """The ids of the terms below these, which the answer will then say that it covers."""
    if below := covering.narrower_ids(graph, found.label, found.ids):
        of = found.short_subject.removeprefix("any of ").removeprefix("all of ").removeprefix("both ")
        found.covered.append(f"{counted(len(below), 'narrower term')} of {of}")
    return below


def _rivals(graph: Graph, root: Part, part: Part) -> set[str]:
    """The labels that could stand in this part's place."""
    ends = [(tie.steps[0].origin, tie) for tie in root.way_to(part)[-1:]] + [(tie.to.label, tie) for tie in part.ties]
    labels = set(graph.labels)
    for other, tie in ends:
        types = {step.edge.type for step in tie.steps}
        labels &= {step.end for step in graph.steps(other) if step.edge.type in types}
    return labels


def identify(
    graph: Graph, things: Things, rewrite: Rewrite, rivals: Collection[str] | None = None, *, forms: bool = False
) -> Grounded:
    """The nodes that some names or a ref mean. `rewrite` is given the whole list of names, for each choice.

    Other meanings of a name are pointed out, if they have one of the `rivals` labels or none are given. With `forms`,
    a disease's name brings its numbered forms.
    """
    found, names = Grounded(graph.node(things.label).label), list(dict.fromkeys(things.names))
    if things.ref:
        _from_result(graph, found, things.ref, things.match, forms=forms)
        return found

    def replacing(old: str) -> Rewrite:
        return lambda new: rewrite([name for kept in names for name in (new if kept == old else [kept])])

    matches = entities.find(graph, names)
    # Without one of its names, "all of them" is another question.
    bulk = len(names) > MOST_ASKED_ABOUT and things.match != "all"
    meant, called = _in_bulk(graph, found, matches) if bulk else {}, []
    for name in names:
        if not bulk and (family := _family(graph, found, name, matches[name], forms=forms)):
            found.groups.append(family)
            found.longer.append([])
            called.append(name)
            continue
        if not bulk:
            meant[name], notes = resolve(graph, name, matches[name], found.label, replacing(name), rivals)
            found.notes += notes
            one_species(graph, things, meant[name], replacing(name))
        if nodes := meant.get(name):
            called.append(_take(graph, found, things, name, nodes, forms=forms, many=bulk))
    called = list(dict.fromkeys(called)) or names
    found.subject = wording.named(called, things.match, found.label)
    found.short_subject = wording.named(called, things.match)
    if bulk:
        found.coverage = _coverage(found)
    return found


def _take(
    graph: Graph, found: Grounded, things: Things, name: str, nodes: Sequence[Node], *, forms: bool, many: bool
) -> str:
    """Add a name's nodes with what it covers, and give what to call them."""
    # An id picks one entry, which its name alone would not identify.
    by_id = entities.key(name) == entities.key(nodes[0].id) != entities.key(nodes[0].name)
    forms = forms and not by_id and graph.is_disease(found.label)
    told = not (by_id or many or things.narrower is False or graph.hierarchy(found.label))
    longer = entities.by_longer_name(graph, found.label, nodes[0].name) if things.longer_names or forms or told else []
    used = longer if things.longer_names else covering.numbered_forms(nodes[0].name, longer) if forms else []
    if used and things.longer_names:
        found.notes.append(f"Longer names used: {listed(distinct_names(used), most=MOST_MISSING_NAMED)}.")
    elif used:
        own = distinct_names(used)
        found.covered.append(f"{counted(len(own), 'numbered form')} of {nodes[0].name} ({listed(own, most=3)})")
    found.groups.append([*nodes, *used])
    found.longer.append([node for node in longer if told and node not in used])
    return f"{nodes[0].name} ({nodes[0].id})" if by_id else nodes[0].name


def _family(graph: Graph, found: Grounded, name: str, matches: Sequence[Match], *, forms: bool) -> list[Node]:
    """The entries of what has none under its own name: a disease's numbered forms, or the "recessive" inheritances."""
    if any(candidate.match.how < How.TYPO for candidate in entities.weigh(name, matches, found.label).candidates):
        return []
    nodes = graph.classes(found.label).get(entities.key(name).removesuffix(f" {noun(found.label)}"), [])
    if not nodes and forms and graph.is_disease(found.label) and " " in name:
        nodes = covering.numbered_forms(name, entities.by_longer_name(graph, found.label, name))
    if nodes:
        found.notes.append(f"Read “{name}” as {listed(distinct_names(nodes), 'or', most=6)}.")
    return nodes


def _in_bulk(graph: Graph, found: Grounded, matches: Mapping[str, Sequence[Match]]) -> dict[str, Sequence[Node]]:
    """Use the sure names and list the rest, with no question and no query for each."""
    links = {name: entities.weigh(name, own, found.label) for name, own in matches.items()}
    sure = {name: best for name, link in links.items() if (best := link.sure)}
    loose = [best.name for best in sure.values() if best.match.how > How.IDENTIFIER]
    twins = entities.by_name(graph, found.label, loose)
    for name, link in links.items():
        if name in sure:
            continue
        status = "unsure" if link.candidates else "not found"
        if not link.candidates and len(found.missing) < MOST_SEARCHED:
            graph.ctx.check_cancelled()
            link = entities.link(graph, name, matches[name], found.label)
        found.missing.append(Entity(name, name))
        found.review.append([name, status, "; ".join(map(option, link.candidates))])
    if read := {name: best for name, best in sure.items() if best.match.how > How.NAME}:
        found.notes.append(f"Read {listed([f'“{name}” as {best.name}' for name, best in read.items()])}.")
        found.review += [[name, "read as", option(best)] for name, best in read.items()]
    return {
        name: list(dict.fromkeys([*best.nodes, *(twins.get(best.name, []) if best.match.how > How.IDENTIFIER else [])]))
        for name, best in sure.items()
    }


def labels_for(graph: Graph, entity_type: str) -> list[str]:
    """The labels that another table's entity type may mean."""
    wanted = words.stems(noun(entity_type))
    own = [label for label in graph.labels if words.stems(noun(label)) == wanted]
    return own or [node.label for node in graph.layout.nodes if wanted in map(words.stems, node.words)]


def _from_result(graph: Graph, found: Grounded, ref: Ref, match: str, *, forms: bool) -> None:
    card = graph.ctx.artifact(ref)
    fitting = [column.type for column in card.entities if found.label in labels_for(graph, column.type)]
    if ref.type is None and fitting:
        ref = ref.model_copy(update={"type": fitting[0]})
    things = graph.ctx.entities(ref)
    if things.type not in fitting and things.namespace != AS_TYPED:
        raise BadArguments(f"{card.label} gives {plural(noun(things.type))} here, not {plural(noun(found.label))}.")
    several = len(things.members) > 1
    found.subject = f"{match} of {things.description}" if several else things.description
    found.short_subject = found.subject.partition(" (")[0]
    if things.namespace == AS_TYPED:
        typed = [member.name or member.id for member in things.members]
        for name, meant in _in_bulk(graph, found, entities.find(graph, typed)).items():
            _take(graph, found, Things(label=found.label), name, meant, forms=forms, many=True)
        found.coverage = _coverage(found)
        return
    own = {namespace.casefold(): namespace for namespace in graph.namespaces(found.label)}
    shared = [own[part] for part in things.namespace.casefold().split("+") if part in own]
    if shared:
        prefix, lone = graph.node(found.label).id_prefix, "+" not in things.namespace
        terms = {member: _id_forms(member.id, prefix, shared[0] if lone else None) for member in things.members}
    else:
        terms = {member: [member.name or member.id] for member in things.members}
        found.notes.append(f"Matched by exact name, since the graph does not use {things.namespace} ids.")
    search = entities.by_id if shared else entities.by_name
    known = search(graph, found.label, (term for each in terms.values() for term in each))
    for member, each in terms.items():
        if nodes := next((known[term] for term in each if term in known), None):
            found.groups.append(nodes)
        else:
            found.missing.append(member)
            found.review.append([member.name or member.id, "not found", ""])
    if card.agent == graph.ctx.agent and card.source and card.source.name != graph.source.title:
        found.notes.append(f"{card.label} came from {card.source.name}; this answer is from {graph.source.title}.")
    if not terms:
        found.coverage = f"{card.label} lists no {plural(noun(found.label))}."
    elif found.missing or not shared:
        found.coverage = _coverage(found)


def _id_forms(given: str, prefix: str, namespace: str | None) -> list[str]:
    """Sources write one id as 2200, NCBIGene:2200 or Gene::2200."""
    bare = unscoped(given)
    forms = [bare, *([f"{namespace}:{bare}", bare.removeprefix(f"{namespace}:")] if namespace else [])]
    return list(dict.fromkeys([given, *(prefix + form for form in forms)]))


def _coverage(found: Grounded) -> str:
    total = len(found.groups) + len(found.missing)
    text = f"{len(found.groups):,} of {counted(total, noun(found.label))} {'is' if total == 1 else 'are'} in the graph."
    if found.missing:
        names = [escape(member.name or member.id) for member in found.missing]
        unsure = any(status == "unsure" for _, status, _ in found.review)
        text += f" Not found{' or not sure' * unsure}: {listed(names, most=MOST_MISSING_NAMED)}."
    return text


def _already_named(graph: Graph, root: Part, done: Grounding) -> list[Node]:
    """What "other" leaves out: the starts of the results' type, and whatever a referenced result had or came from."""
    label, starts = root.label, [part for part in root.parts() if part.named and part is not root]
    nodes = [node for part in starts if part.label == label for node in done.named[part.place].nodes]
    for ref in (part.things.ref for part in starts if part.things.ref):
        card = graph.ctx.artifact(ref)
        given = card.query.parameters.values() if card.query else ()
        items = [item for value in given if isinstance(value, list) for item in value]
        ids = [str(each) for item in items for each in (item if isinstance(item, list) else [item])]
        for column in card.entities:
            if label in labels_for(graph, column.type):
                ids += [m.id for m in graph.ctx.entities(Ref(artifact=card.id, type=column.type)).members]
        nodes += [node for each in entities.by_id(graph, label, ids).values() for node in each]
    twins = entities.by_name(graph, label, (node.name for node in nodes))
    return list(dict.fromkeys([*nodes, *(node for each in twins.values() for node in each)]))


def distinct_names(nodes: Sequence[Node]) -> list[str]:
    names: dict[str, str] = {}
    for node in nodes:
        names.setdefault(entities.key(node.name), node.name)
    return list(names.values())
