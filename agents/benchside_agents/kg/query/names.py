"""Checks the names and ids that a query writes out, so that a misspelt one cannot pass for a true "none"."""

from benchside import entities, escape
from benchside.entities import How, Match
from benchside.graphs import Cypher, noun
from benchside.wording import listed
from benchside_agents.kg.graph import Graph

_MOST_EXPLAINED = 5
_MOST_NAMED = 50


def mend(graph: Graph, cypher: Cypher) -> list[str]:
    """Repair those that surely mean one entity, and return what to say of the rest, as Markdown."""
    written = []
    for string in cypher.strings:
        nodes = [node for node in graph.layout.nodes if node.label in string.labels and node.id_property]
        fields = {node.label: "id" for node in nodes if node.id_property == string.property}
        fields |= {node.label: "name" for node in nodes if node.name_property == string.property}
        if fields:
            written.append((string, fields))
    found = entities.find(graph, {string.text for string, _ in written}) if written else {}
    changes, unknown = {}, {}
    for string, fields in written:
        text = string.text
        matches = [match for match in found[text] if match.node.type in fields]
        if any(getattr(match.node, fields[match.node.type]) == text for match in matches):
            continue
        if new := _sure(text, matches, fields):
            changes[string] = new
            cypher.notes.append(f"Changed “{text}” to “{new}”, as the graph has it.")
        else:
            unknown[text, string.property, next(iter(fields)) if len(fields) == 1 else None] = matches
    cypher.replace(changes)
    said = [_unknown(graph, *what, matches) for what, matches in list(unknown.items())[:_MOST_EXPLAINED]]
    if rest := [f"“{escape(text)}”" for text, _, _ in list(unknown)[_MOST_EXPLAINED:]]:
        said.append(f"Also not in the graph: {listed(rest, most=_MOST_NAMED)}.")
    return said


def _sure(text: str, matches: list[Match], fields: dict[str, str]) -> str | None:
    """A typo is only ever suggested. So is the name for an id, since other nodes may have that name too."""
    best = entities.weigh(text, matches).sure
    if best is None or best.match.how >= How.TYPO:
        return None
    if fields[best.type] == "name" and best.match.how in (How.ID, How.IDENTIFIER):
        return None
    values: set[str] = {getattr(node, fields[best.type]) for node in best.nodes}
    return values.pop() if len(values) == 1 else None


def _unknown(graph: Graph, text: str, key: str, label: str | None, matches: list[Match]) -> str:
    near = entities.link(graph, text, matches, label).candidates
    hint = f" Near it: {listed([escape(one.name) for one in near], most=6)}." if near else ""
    every = entities.find(graph, [text])[text]
    if label and (others := [m.node for m in every if m.how <= How.NAME and m.node.type != label]):
        hint = f" {escape(others[0].name)} has the label {escape(others[0].type)}."
    return f"No {escape(noun(label or 'node'))} has exactly the {escape(key)} “{escape(text)}”.{hint}"
