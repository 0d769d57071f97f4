"""Runs Cypher that the user or a model wrote, after checking it against the schema."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import chain
from typing import Any

from cypherast import ast
from cypherast.parser import Parser

from benchside import Answer, EntityColumn, Query, Table, escape
from benchside.entities import linking, lookup
from benchside.errors import BadArguments
from benchside_agents.kg import grounding
from benchside_agents.kg.graph import Graph, Question, listed, noun, pattern
from benchside_agents.kg.plan import Input, Start

Bound = dict[str, set[str]]
"""The labels that each variable is known to have."""


def check(graph: Graph, cypher: str) -> None:
    """Refuse what could only match nothing: an unknown label, type or property, or a reversed arrow."""
    for part in _parts(cypher):
        bound = _bound(part)
        types = [edge.type for edge in graph.layout.edges]
        for node in part.find_all(ast.NodePattern):
            for label in _labels(node.labels):
                _known(graph, "label", label, graph.labels)
            for name, _ in _entries(node):
                _property(graph, _own(node, bound), name)
        for test in part.find_all(ast.LabelPredicate):
            for label in _labels(test.labels):
                _known(graph, "label", label, [*graph.labels, *types])
        for edge in part.find_all(ast.RelationshipPattern):
            for name in edge.types or ():
                _known(graph, "relationship type", name, types)
        for path in part.find_all(ast.PathPattern):
            for left, edge, right in zip(path.elements, path.elements[1:], path.elements[2:], strict=False):
                if isinstance(edge, ast.RelationshipPattern) and not edge.variable_length:
                    _joined(graph, _own(left, bound), edge, _own(right, bound))
        for value in part.find_all(ast.Property):
            _property(graph, bound.get(_variable(value.this), set()), value.name)


def run(graph: Graph, cypher: str, inputs: Sequence[Input]) -> Answer:
    columns: list[str] = []
    given = {one.parameter: _ground(graph, inputs, position) for position, one in enumerate(inputs)}
    parameters = {name: found.ids for name, found in given.items()}
    graph.ctx.progress(f"Querying {graph.source.title}")
    rows = graph.read(cypher, parameters, columns)
    first = next(rows, None)
    unknown = list(dict.fromkeys(_unknown_names(graph, cypher)))
    outcome = "The query matched nothing." if first is None else "The query’s result is below."
    text = " ".join(filter(None, [outcome, *(found.coverage for found in given.values()), *unknown]))
    subjects = [found.short_subject for found in given.values()]
    table = Table(
        columns,
        [] if first is None else chain([first], rows),
        title=f"Cypher on {graph.source.title}" + (f", given {listed(subjects)}" if subjects else ""),
        source=graph.source.cite(),
        query=Query(language="cypher", text=cypher, parameters=parameters),
        entities=_entities(graph, cypher, columns),
        ranking=_ranking(graph, cypher),
    )
    notes = [note for name, found in given.items() for note in (f"${name} is {found.subject}.", *found.notes)]
    return Answer(text, table, reading=f"Run this Cypher as written, on {graph.source.title}", notes=notes)


def _ground(graph: Graph, inputs: Sequence[Input], position: int) -> grounding.Grounded:
    """Names and references are resolved as a traversal's are, so neither has to be retyped into the query."""
    one = inputs[position]
    if bool(one.names) == bool(one.ref):
        raise BadArguments(f"The input {one.parameter} needs either names or a ref.")
    try:
        return grounding.ground(graph, [Start(type=one.type, names=one.names, ref=one.ref, path=[])], 0)
    except Question as question:
        choices = {}
        for label, change in question.ask.choices.items():
            changed = [other.model_dump() for other in inputs]
            changed[position]["names"] = change["starts"][0]["names"]
            choices[label] = {"inputs": changed, "graph": graph.source.name}
        question.ask.choices = choices
        raise


def _parts(cypher: str) -> list[Any]:
    """Each side of a UNION has variables of its own."""

    def sides(node: Any) -> list[Any]:
        return [*sides(node.this), *sides(node.expression)] if isinstance(node, ast.Union) else [node]

    return sides(Parser(cypher.rstrip().removesuffix(";"), dialect="neo4j25").parse().this)


def _variable(node: Any) -> str:
    return str(node.this) if isinstance(node, ast.Identifier) else ""


def _labels(expression: Any) -> list[str]:
    if expression is None:
        return []
    return [*expression.labels, *(part.strip("`") for part in (expression.expression or "").split("|") if part)]


def _entries(node: Any) -> list[tuple[str, Any]]:
    return list(node.properties.entries) if isinstance(node.properties, ast.Map) else []


def _bound(part: Any) -> Bound:
    bound: Bound = {}
    for node in part.find_all(ast.NodePattern):
        if name := _variable(node.variable):
            bound.setdefault(name, set()).update(_labels(node.labels))
    for alias in part.find_all(ast.Alias):
        if (name := _variable(alias.alias)) != _variable(alias.this):
            bound[name] = bound.get(_variable(alias.this), set()) if name not in bound else set()
    return bound


def _own(node: Any, bound: Bound) -> set[str]:
    if not isinstance(node, ast.NodePattern):
        return set()
    return set(_labels(node.labels)) or bound.get(_variable(node.variable), set())


def _known(graph: Graph, what: str, name: str, known: Sequence[str]) -> None:
    if name not in known:
        folded = {other.casefold(): other for other in known}
        close = [folded[other] for other in get_close_matches(name.casefold(), folded, 1)]
        hint = f"Did you mean {close[0]}?" if close else f"It has {listed(list(folded.values()), most=40)}."
        raise BadArguments(f"{graph.source.title} has no {what} {name}. {hint}")


def _property(graph: Graph, labels: set[str], name: str) -> None:
    nodes = [node for node in graph.layout.nodes if node.label in labels]
    if nodes and all(node.properties for node in nodes):
        known = [known for node in nodes for known in (node.id_property, node.name_property, *node.properties)]
        _known(graph, f"{nodes[0].label} property", name, known)


def _joined(graph: Graph, left: set[str], edge: Any, right: set[str]) -> None:
    named = [known for known in graph.layout.edges if not edge.types or known.type in edge.types]

    def joins(sources: set[str], targets: set[str]) -> bool:
        return any((not sources or e.source in sources) and (not targets or e.target in targets) for e in named)

    forward, backward = joins(left, right), joins(right, left)
    if {ast.Direction.OUTGOING: forward, ast.Direction.INCOMING: backward}.get(edge.direction, forward or backward):
        return
    fault = "An arrow points the wrong way" if forward or backward else "The graph has no such relationship"
    ends = " and ".join("|".join(sorted(labels)) or "any node" for labels in (left, right))
    raise BadArguments(f"{fault} between {ends}. It has {listed([pattern(known) for known in named], most=20)}.")


def _literals(part: Any) -> Iterator[tuple[set[str], str, Any]]:
    bound = _bound(part)
    for node in part.find_all(ast.NodePattern):
        yield from ((_own(node, bound), name, value) for name, value in _entries(node))
    for test in part.find_all(ast.EQ):
        if isinstance(test.this, ast.Property):
            yield bound.get(_variable(test.this.this), set()), test.this.name, test.expression


def _unknown_names(graph: Graph, cypher: str) -> Iterator[str]:
    """A name that is not in the graph must not pass for a true "none", or a count of 0."""
    for labels, name, value in chain.from_iterable(map(_literals, _parts(cypher))):
        nodes = [node for node in graph.layout.nodes if not labels or node.label in labels]
        if not isinstance(value, ast.String) or not any(name in (n.id_property, n.name_property) for n in nodes):
            continue
        text, label = str(value.this), nodes[0].label if len(nodes) == 1 else None
        matches = lookup.find(graph.db, graph.source.id, [text])[text]
        if any(text in (m.node.id, m.node.name) and label in (None, m.node.type) for m in matches):
            continue
        near = [escape(c.name) for c in linking.link(graph.db, graph.source.id, text, matches, label).candidates]
        hint = f" Near it: {listed(near, most=6)}." if near else ""
        yield f"No {noun(label or 'node')} has exactly the {escape(name)} “{escape(text)}”.{hint}"


def _returned(cypher: str) -> tuple[Any, Any] | None:
    [part, *more] = _parts(cypher)
    last = part.clauses[-1] if isinstance(part, ast.Query) and not more else None
    return (part, last) if isinstance(last, ast.Return) else None


def _ranking(graph: Graph, cypher: str) -> str | None:
    """An order by name or id is no ranking, so such a table has no "top 10"."""
    found = _returned(cypher)
    if not found or not found[1].order:
        return None
    key = found[1].order.expressions[0].this
    aliased = {_variable(item.alias): item.this for item in found[1].expressions if isinstance(item, ast.Alias)}
    key = aliased.get(_variable(key), key)
    naming = {name for node in graph.layout.nodes for name in (node.id_property, node.name_property)}
    return None if isinstance(key, ast.Property) and key.name in naming else "in the query’s order"


def _entities(graph: Graph, cypher: str, columns: Sequence[str]) -> list[EntityColumn]:
    """Columns that plainly hold a node's id or name, so that "those" can mean them."""
    if not (found := _returned(cypher)):
        return []
    if len(columns) != len(found[1].expressions):
        return []
    bound = _bound(found[0])
    shown: dict[str, dict[str, str]] = {}
    for column, item in zip(columns, found[1].expressions, strict=False):
        value = item.this if isinstance(item, ast.Alias) else item
        if isinstance(value, ast.Property) and len(bound.get(_variable(value.this), ())) == 1:
            shown.setdefault(_variable(value.this), {})[value.name] = column
    entities = []
    for variable, own in shown.items():
        node = graph.node(*bound[variable])
        name = own.get(node.name_property)
        if node.id_property in own:
            entities.append(graph.entity_column(node.label, own[node.id_property], name))
        elif name:
            entities.append(EntityColumn(type=node.label, id_column=name, name_column=name, namespace="name"))
    return entities
