"""Resolves a plan's names and references to ids, before any query, and keeps what must be said about it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from benchside import Ask, Entity, Ref, escape
from benchside.entities import keys, linking, lookup
from benchside.entities.linking import Candidate, Link
from benchside.entities.lookup import How, Match, Node
from benchside.errors import BadArguments
from benchside.reader.words import stems
from benchside_agents.kg import wording
from benchside_agents.kg.graph import Graph, Question, Step, counted, listed, noun, plural
from benchside_agents.kg.plan import Start

MOST_MISSING_NAMED = 50
# Beyond this many names, one that is unknown is reported with the answer rather than asked about.
MOST_ASKED_ABOUT = 10
_KINDS = {"related": "a related term", "broad": "a wider term", "subtype": "a narrower term"}

Rewrite = Callable[[list[str]], Mapping[str, Any]]
"""Gives the arguments that put these names or ids in place of a doubtful name."""


@dataclass
class Grounded:
    start: Start
    label: str
    steps: list[Step]
    groups: list[Sequence[Node]] = field(default_factory=list)
    """The nodes of each thing that was named."""
    subject: str = ""
    short_subject: str = ""
    """For a title: no types, and not the title of a referenced table, so that titles do not grow each turn."""
    longer: list[list[Node]] = field(default_factory=list)
    """For each group that was named in a type without a hierarchy, the nodes whose names start with its name."""
    notes: list[str] = field(default_factory=list)
    missing: list[Entity] = field(default_factory=list)
    coverage: str = ""
    """How many of a set are in the graph, as Markdown."""

    @property
    def nodes(self) -> list[Node]:
        return list(dict.fromkeys(node for group in self.groups for node in group))

    @property
    def ids(self) -> list[str]:
        return [node.id for node in self.nodes]


def ground(graph: Graph, starts: Sequence[Start], position: int) -> Grounded:
    start = starts[position]
    found = Grounded(start, graph.node(start.type).label, graph.walk(start.type, start.path))
    if start.ref:
        _from_result(graph, found, start.ref)
        return found

    def rewrite(old: str) -> Rewrite:
        def arguments(new: list[str]) -> Mapping[str, Any]:
            plan = [other.model_dump() for other in starts]
            plan[position]["names"] = [name for kept in start.names for name in (new if kept == old else [kept])]
            return {"starts": plan, "graph": graph.source.name}

        return arguments

    names, called = list(dict.fromkeys(start.names)), []
    for name, matches in lookup.find(graph.db, graph.source.id, names).items():
        if len(names) > MOST_ASKED_ABOUT and not linking.weigh(name, matches, found.label).sure:
            found.missing.append(Entity(name, name))
            continue
        nodes, notes = resolve(graph, name, matches, found.label, rewrite(name))
        # An id picks one entry, which its name alone would not identify.
        by_id = keys.key(name) == keys.key(nodes[0].id) != keys.key(nodes[0].name)
        called.append(f"{nodes[0].name} ({nodes[0].id})" if by_id else nodes[0].name)
        longer = []
        if start.longer_names or not (by_id or graph.hierarchy(found.label) or len(names) > MOST_ASKED_ABOUT):
            longer = lookup.by_longer_name(graph.db, graph.source.id, found.label, nodes[0].name)
        found.groups.append([*nodes, *longer] if start.longer_names else nodes)
        found.longer.append(longer)
        found.notes += notes
        if longer and start.longer_names:
            found.notes.append(f"Longer names used: {listed(distinct_names(longer), most=MOST_MISSING_NAMED)}.")
    called = list(dict.fromkeys(called)) or names
    found.subject = wording.named(called, start.match, found.label)
    found.short_subject = wording.named(called, start.match)
    if found.missing:
        found.coverage = _coverage(found)
    return found


def resolve(
    graph: Graph, name: str, matches: Sequence[Match], label: str | None, rewrite: Rewrite
) -> tuple[Sequence[Node], list[str]]:
    """The nodes that a name surely means, and the corrections to state. Otherwise a question."""
    link = linking.link(graph.db, graph.source.id, name, matches, label)
    best = link.sure
    if best is None:
        raise Question(_question(graph, link, matches, label, rewrite))
    nodes, how = list(best.nodes), best.match.how
    notes = []
    if how > How.NAME:
        through = f", through its synonym “{best.match.term}”" if best.match.kind == "exact" else ""
        notes.append(f"Read “{name}” as {best.name}{through}.")
    if how > How.IDENTIFIER:
        twins = lookup.by_name(graph.db, graph.source.id, best.type, [best.name]).get(best.name, [])
        nodes = list(dict.fromkeys([*nodes, *twins]))
    if len(nodes) > 1:
        ids = listed(sorted(node.id for node in nodes))
        notes.append(f"{counted(len(nodes), noun(best.type))} have the name {best.name} and are used together: {ids}.")
    if rivals := [m.node for m in matches if m.how <= How.SYNONYM and m.node not in nodes]:
        others = listed([f"the {noun(node.type)} {node.name} ({node.id})" for node in rivals], most=4)
        notes.append(f"“{name}” can also mean {others}, not used here.")
    return nodes, notes


def _question(graph: Graph, link: Link, matches: Sequence[Match], label: str | None, rewrite: Rewrite) -> Ask:
    name, title = f"“{escape(link.mention)}”", escape(graph.source.title)
    close = [candidate for candidate in link.candidates if candidate.match.how < How.RELATED]
    elsewhere = [match.node for match in matches if match.how < How.TYPO]
    if close:
        text = f"{name} can mean several things in {title}. Which do you mean?"
    else:
        text = f"{name} is not in this graph ({title}){f' as the name of any {noun(label)}' if label else ''}."
        if elsewhere:
            text += f" It names the {noun(elsewhere[0].type)} {escape(elsewhere[0].name)}."
        text += " Did you mean one of these?" if link.candidates else " No name is near it; try a synonym or an id."
    # Only the name brings all the nodes that share it; only an id is never doubtful again.
    return Ask(text, {_option(c): rewrite(c.ids if len(c.ids) == 1 else [c.name]) for c in close or link.candidates})


def _option(candidate: Candidate) -> str:
    match = candidate.match
    why = "" if match.term == candidate.name else f"; {_KINDS.get(match.kind, 'also called')}: {match.term}"
    return f"{candidate.name} ({noun(candidate.type)} {listed(candidate.ids, most=3)}{why})"


def labels_for(graph: Graph, entity_type: str) -> list[str]:
    """The labels that another table's entity type may mean."""
    wanted = stems(noun(entity_type))
    own = [label for label in graph.labels if stems(noun(label)) == wanted]
    return own or [node.label for node in graph.layout.nodes if wanted in map(stems, node.words)]


def _from_result(graph: Graph, found: Grounded, ref: Ref) -> None:
    card = graph.ctx.artifact(ref)
    fitting = [column.type for column in card.entities if found.label in labels_for(graph, column.type)]
    if ref.type is None and fitting:
        ref = ref.model_copy(update={"type": fitting[0]})
    things = graph.ctx.entities(ref)
    if things.type not in fitting:
        raise BadArguments(f"{card.label} gives {plural(noun(things.type))} here, not {plural(noun(found.label))}.")
    own = {namespace.casefold(): namespace for namespace in graph.namespaces(found.label)}
    shared = [own[part] for part in things.namespace.casefold().split("+") if part in own]
    if shared:
        prefixes = ["", f"{shared[0]}:"] if "+" not in things.namespace else [""]
        terms = {member: [prefix + member.id for prefix in prefixes] for member in things.members}
    else:
        terms = {member: [member.name or member.id] for member in things.members}
        found.notes.append(f"Matched by exact name, since the graph does not use {things.namespace} ids.")
    search = lookup.by_id if shared else lookup.by_name
    known = search(graph.db, graph.source.id, found.label, (term for each in terms.values() for term in each))
    for member, each in terms.items():
        if nodes := next((known[term] for term in each if term in known), None):
            found.groups.append(nodes)
        else:
            found.missing.append(member)
    found.subject = f"{found.start.match} of {things.description}" if len(terms) > 1 else things.description
    found.short_subject = found.subject.partition(" (")[0]
    if card.agent == graph.ctx.agent and card.source and card.source.name != graph.source.title:
        found.notes.append(f"{card.label} came from {card.source.name}; this answer is from {graph.source.title}.")
    if not terms:
        found.coverage = f"{card.label} lists no {plural(noun(found.label))}."
    elif found.missing or not shared:
        found.coverage = _coverage(found)


def _coverage(found: Grounded) -> str:
    total = len(found.groups) + len(found.missing)
    text = f"{len(found.groups):,} of {counted(total, noun(found.label))} {'is' if total == 1 else 'are'} in the graph."
    if found.missing:
        names = [escape(member.name or member.id) for member in found.missing]
        text += f" Not found: {listed(names, most=MOST_MISSING_NAMED)}."
    return text


def already_named(graph: Graph, grounded: Sequence[Grounded], label: str) -> list[Node]:
    """What "other" leaves out: the starts of this type, and whatever a referenced result had or came from."""
    nodes = [node for found in grounded if found.label == label and found.steps for node in found.nodes]
    for ref in (found.start.ref for found in grounded if found.start.ref and found.steps):
        card = graph.ctx.artifact(ref)
        given = card.query.parameters.values() if card.query else ()
        ids = [item for value in given if isinstance(value, list) for item in value if isinstance(item, str)]
        for column in card.entities:
            if label in labels_for(graph, column.type):
                ids += [m.id for m in graph.ctx.entities(Ref(artifact=card.id, type=column.type)).members]
        nodes += [node for each in lookup.by_id(graph.db, graph.source.id, label, ids).values() for node in each]
    twins = lookup.by_name(graph.db, graph.source.id, label, (node.name for node in nodes))
    return list(dict.fromkeys([*nodes, *(node for each in twins.values() for node in each)]))


def distinct_names(nodes: Sequence[Node]) -> list[str]:
    names: dict[str, str] = {}
    for node in nodes:
        names.setdefault(keys.key(node.name), node.name)
    return list(names.values())
