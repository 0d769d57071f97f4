"""The changes that a follow-up can make to the tree of a question."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from benchside import entities
from benchside.thread import LastCall
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.reader.slots.conditions import OPPOSITE
from benchside_agents.kg.reader.words import lexicon
from benchside_agents.kg.request import Link, Things

Changed = tuple[Things, str, str]
"""The new tree, the label that the names were given, and any doubt."""
Given = Mapping[str, Any]
"""The names or the ref of a part, with its match."""


def asked_of(graph: Graph, call: LastCall) -> Things | None:
    if call.tool == "look_up":
        return Things(label=call.arguments.get("label") or graph.labels[0], names=[call.arguments["name"]])
    return Things.model_validate(call.arguments["things"]) if call.tool == "find" else None


def parts(things: Things) -> Iterator[Things]:
    yield things
    for link in things.links:
        yield from parts(link.to)


def named_parts(things: Things) -> list[Things]:
    return [part for part in parts(things) if part.names or part.ref]


def changed(things: Things, old: Things, new: Things | None) -> Things:
    """With one part replaced, or with the link to it dropped."""
    if things is old and new:
        return new
    kept = [link for link in things.links if new or link.to is not old]
    links = [link.model_copy(update={"to": changed(link.to, old, new)}) for link in kept]
    return things.model_copy(update={"links": links})


def covering(things: Things, **settings: bool | None) -> Things:
    links = [link.model_copy(update={"to": covering(link.to, **settings)}) for link in things.links]
    other = things.ref or things.except_names
    own = {name: value for name, value in settings.items() if things.names or (other and name == "narrower")}
    return things.model_copy(update={"links": links, **own})


def _meant(graph: Graph, part: Things, said: Sequence[str]) -> list[str]:
    """The part's names that any of these words is, in any spelling, or is some words of."""
    found = entities.find(graph, [*part.names, *said])
    nodes = {name: {m.node for m in own if m.how < entities.How.RELATED} for name, own in found.items()}
    same = [name for name in part.names if any(name == one or nodes[name] & nodes[one] for one in said)]
    if same or any(nodes[one] for one in said):
        return same
    return [name for name in part.names if any(f" {entities.key(one)} " in f" {entities.key(name)} " for one in said)]


def _joins(given: Given, match: str) -> bool:
    """ "A or B" cannot go into a list of which all must hold."""
    return len(given["names"]) < 2 or given["match"] == match


def swapped(graph: Graph, things: Things, among: Sequence[Things], given: Given, old: Sequence[str]) -> list[Changed]:
    """In place of the `old` name, or else of each part that could be meant."""
    found: list[Changed] = []
    for part in among:
        gone = _meant(graph, part, old) if old else part.names
        kept = [name for name in part.names if name not in gone]
        if (old and not gone) or (kept and (given["ref"] or not _joins(given, part.match))):
            continue
        new = part.model_copy(update={"names": [*kept, *given["names"]]} if kept else given)
        doubt = "This takes the place of all the names before." if len(gone) > max(len(given["names"]), 1) else ""
        tree = changed(things, part, new)
        found.append((tree, part.label, doubt))
    if len(among) > 1 and not old and len({(*part.names, repr(part.ref)) for part in among}) == 1:
        for at in range(len(every := named_parts(things))):
            if any(every[at] is part for part in among):
                own = named_parts(things)[at]
                things = changed(things, own, own.model_copy(update=given))
        return [(things, among[0].label, "")]
    return found


def turned(things: Things, labels: Sequence[str], given: Given) -> list[Changed]:
    """After a disease's genes, a gene's name can only ask for that gene's diseases."""
    if things.label not in labels or len(things.links) != 1 or things.links[0].to.links or things.where:
        return []
    [link] = things.links
    back = Link(relations=link.relations, to=Things(label=things.label, **given))
    return [
        (Things(label=link.to.label, links=[back]), things.label, "This asks the last question the other way round.")
    ]


def added(graph: Graph, things: Things, labels: Sequence[str], given: Given) -> list[Changed]:
    """One more of a list is joined as the others are. A second sign must be there too; else it may be either."""
    found: list[Changed] = []
    for part in named_parts(things):
        if part.label not in labels or part.ref or given["ref"]:
            continue
        holder, link = next(((p, own) for p in parts(things) for own in p.links if own.to is part), (things, None))
        if link and link.at_most == 0 and len(named_parts(things)) > 1:
            continue
        if link is None or len(part.names) > 1 or (link.at_least, link.at_most) != (1, None):
            matches = [part.match]
        else:
            matches = ["all"] if _presents(graph, holder.label, link) else ["all", "any"]
        for match in (match for match in matches if _joins(given, match)):
            new = part.model_copy(update={"names": [*part.names, *given["names"]], "match": match})
            found.append((changed(things, part, new), part.label, ""))
    return found


def _presents(graph: Graph, label: str, link: Link) -> bool:
    steps = [step for step in graph.steps(label, link.to.label) if step.edge.type in link.relations]
    return all(step.direction == "forward" and "present" in lexicon.of(graph).senses_of(step.edge) for step in steps)


def without(graph: Graph, things: Things, names: Sequence[str]) -> Changed | None:
    """With these names taken out of the question, if it has them all and still names something."""
    for part in named_parts(things):
        if len(gone := _meant(graph, part, names)) == len(names):
            kept = [name for name in part.names if name not in gone]
            if kept or (part is not things and len(named_parts(things)) > 1):
                return changed(things, part, part.model_copy(update={"names": kept}) if kept else None), part.label, ""
    return None


def is_denied(graph: Graph, things: Things, names: Sequence[str]) -> bool:
    """Whether the question already rules these out."""
    return any(link.at_most == 0 and _meant(graph, link.to, names) for part in parts(things) for link in part.links)


def ruled_out(graph: Graph, things: Things, fewer: Changed, names: Sequence[str]) -> list[Changed]:
    """ "Without X" may also turn a link that had to exist into one that must not."""
    tree, label, _ = fewer
    own = [link for link in things.links if link.to.label == label and _meant(graph, link.to, names)]
    links = (link.model_copy(update={"to": Things(label=label, names=[*names]), "either": None}) for link in own[:1])
    opposites = (denied(Things(label=things.label, links=[link])) for link in links)
    return [(narrowed(tree, more), label, "") for more in opposites if more]


def denied(more: Things) -> Things | None:
    """The opposite of a lone condition."""
    if len(more.links) + len(more.where) != 1:
        return None
    if more.where:
        opposite = OPPOSITE.get(more.where[0].operator)
        where = [more.where[0].model_copy(update={"operator": opposite})]
        return more.model_copy(update={"where": where}) if opposite else None
    [link] = more.links
    if (link.at_least, link.at_most) != (1, None):
        return None
    none = {"at_least": 0, "at_most": 0, "to": link.to.model_copy(update={"match": "any"})}
    return more.model_copy(update={"links": [link.model_copy(update=none)]})


def narrowed(things: Things, more: Things) -> Things:
    """With the conditions of `more` too. One that goes through things already in the question is said of those."""
    links, groups = list(things.links), max((link.either or 0 for link in things.links), default=0)
    for link in more.links:
        through = link.to.links and not link.to.names and (link.at_least, link.at_most, link.either) == (1, None, None)
        same = [
            at
            for at, own in enumerate(links)
            if (own.relations, own.to.label, own.at_most, own.either) == (link.relations, link.to.label, None, None)
            and own.to.match == "any"
            and own.to.label != things.label
        ]
        if through and len(same) == 1:
            links[same[0]] = links[same[0]].model_copy(update={"to": narrowed(links[same[0]].to, link.to)})
        else:
            links.append(link if link.either is None else link.model_copy(update={"either": link.either + groups}))
    left = [*things.except_names, *more.except_names]
    return things.model_copy(update={"links": links, "where": [*things.where, *more.where], "except_names": left})
