"""Settles which nodes one name means, or puts the question to the user."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from benchside import Ask, entities, escape
from benchside.entities import Candidate, How, Link, Match, Node
from benchside.graphs import noun
from benchside.wording import counted, listed
from benchside_agents.kg.graph import SPECIES, Graph, Question
from benchside_agents.kg.query import checking, compile
from benchside_agents.kg.request import Things

_KINDS = {"related": "a related term", "broad": "a wider term", "subtype": "a narrower term"}

Rewrite = Callable[[list[str]], Mapping[str, Any]]
"""Gives the arguments that put these names or ids in place of a doubtful name."""


def resolve(
    graph: Graph,
    name: str,
    matches: Sequence[Match],
    label: str | None,
    rewrite: Rewrite,
    types: Collection[str] | None = None,
) -> tuple[Sequence[Node], list[str]]:
    """The nodes that a name surely means, and the corrections to state. Otherwise a question."""
    link = entities.link(graph, name, matches, label)
    best = link.sure
    if best is None:
        raise Question(_question(graph, link, matches, label, rewrite))
    for other in link.candidates:
        if other is not best:
            instead = rewrite(other.ids if len(other.ids) == 1 else [other.name])
            graph.ctx.suggest(f"“{name}” as {option(other)}", instead)
    nodes, how = list(best.nodes), best.match.how
    notes = []
    if how > How.NAME:
        through = f", through its synonym “{best.match.term}”" if best.match.kind == "exact" else ""
        notes.append(f"Read “{name}” as {best.name}{through}.")
    if how > How.IDENTIFIER:
        twins = entities.by_name(graph, best.type, [best.name]).get(best.name, [])
        nodes = list(dict.fromkeys([*nodes, *twins]))
    if len(nodes) > 1:
        ids = listed(sorted(node.id for node in nodes))
        notes.append(f"{counted(len(nodes), noun(best.type))} have the name {best.name} and are used together: {ids}.")
    if rivals := [
        m.node
        for m in matches
        if m.how <= How.SYNONYM and m.node not in nodes and m.node.type in (types or graph.labels)
    ]:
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
        if same := [c.name for c in link.candidates if c.name.casefold() == link.mention.casefold()]:
            text += f" A symbol’s case tells its species, and this graph has {escape(same[0])}."
        if elsewhere:
            text += f" It names the {noun(elsewhere[0].type)} {escape(elsewhere[0].name)}."
        text += " Did you mean one of these?" if link.candidates else " No name is near it; try a synonym or an id."
    # Only the name brings all the nodes that share it; only an id is never doubtful again.
    return Ask(text, {option(c): rewrite(c.ids if len(c.ids) == 1 else [c.name]) for c in close or link.candidates})


def option(candidate: Candidate) -> str:
    match = candidate.match
    why = "" if match.term == candidate.name else f"; {_KINDS.get(match.kind, 'also called')}: {match.term}"
    return f"{candidate.name} ({noun(candidate.type)} {listed(candidate.ids, most=3)}{why})"


def one_species(graph: Graph, things: Things, nodes: Sequence[Node], rewrite: Rewrite) -> None:
    """Entries of one name are used together, unless they are of several species and the question names none."""
    kind = graph.node(nodes[0].type)
    own = [name for name in kind.properties if SPECIES.intersection(noun(name).split())]
    if len(nodes) < 2 or not own or any(test.property in own for test in things.where):
        return
    plan = checking.check(graph, Things(label=kind.label, names=[nodes[0].name]), show=own[:1])
    plan.root.groups = [[node.id for node in nodes]]
    species: dict[str, list[str]] = {}
    for row in graph.rows(compile.results(graph, plan).query):
        species.setdefault(str(row[2] or "species not recorded"), []).append(str(row[1]))
    if len(species) > 1:
        choices = {f"{nodes[0].name} ({one})": rewrite(ids) for one, ids in sorted(species.items())}
        raise Question(Ask(f"Several species have {escape(nodes[0].name)}. Which do you mean?", choices))
