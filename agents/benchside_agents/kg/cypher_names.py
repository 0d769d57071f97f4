"""Checks the names and ids that a query writes out, so that a misspelt one cannot pass for a true "none"."""

from benchside import escape
from benchside.data.entities import linking, lookup
from benchside.data.entities.lookup import How, Match
from benchside.data.graphs.cypher.repair import Review
from benchside.wording import listed
from benchside_agents.kg.graph import Graph, noun

_MOST_EXPLAINED = 5
_MOST_NAMED = 50


def mend(graph: Graph, review: Review) -> list[str]:
    """Repair those that surely mean one entity, and return what to say of the rest, as Markdown."""
    written = []
    for use in review.outline.properties:
        if use.strings and use.owner.variable.kind == "node":
            key, labels = use.key.value, review.labels(use.owner) or graph.labels
            nodes = [node for node in graph.layout.nodes if node.label in labels and node.id_property]
            fields = {node.label: "id" for node in nodes if node.id_property == key}
            fields |= {node.label: "name" for node in nodes if node.name_property == key}
            written += [(token, key, fields) for token in use.strings if fields]
    found = lookup.find(graph.db, graph.source.id, {token.value for token, _, _ in written}) if written else {}
    edits, unknown = [], {}
    for token, key, fields in written:
        text = token.value
        matches = [match for match in found[text] if match.node.type in fields]
        if any(getattr(match.node, fields[match.node.type]) == text for match in matches):
            continue
        if new := _sure(text, matches, fields):
            edits.append(token.becomes(new))
            review.notes.append(f"Changed “{text}” to “{new}”, as the graph has it.")
        else:
            unknown[text, key, next(iter(fields)) if len(fields) == 1 else None] = matches
    review.apply(edits)
    said = [_unknown(graph, *what, matches) for what, matches in list(unknown.items())[:_MOST_EXPLAINED]]
    if rest := [f"“{escape(text)}”" for text, _, _ in list(unknown)[_MOST_EXPLAINED:]]:
        said.append(f"Also not in the graph: {listed(rest, most=_MOST_NAMED)}.")
    return said


def _sure(text: str, matches: list[Match], fields: dict[str, str]) -> str | None:
    """A typo is only ever suggested. So is the name for an id, since other nodes may have that name too."""
    best = linking.weigh(text, matches).sure
    if best is None or best.match.how >= How.TYPO:
        return None
    if fields[best.type] == "name" and best.match.how in (How.ID, How.IDENTIFIER):
        return None
    values: set[str] = {getattr(node, fields[best.type]) for node in best.nodes}
    return values.pop() if len(values) == 1 else None


def _unknown(graph: Graph, text: str, key: str, label: str | None, matches: list[Match]) -> str:
    near = linking.link(graph.db, graph.source.id, text, matches, label).candidates
    hint = f" Near it: {listed([escape(one.name) for one in near], most=6)}." if near else ""
    every = lookup.find(graph.db, graph.source.id, [text])[text]
    if label and (others := [m.node for m in every if m.how <= How.NAME and m.node.type != label]):
        hint = f" {escape(others[0].name)} has the label {escape(others[0].type)}."
    return f"No {escape(noun(label or 'node'))} has exactly the {escape(key)} “{escape(text)}”.{hint}"
