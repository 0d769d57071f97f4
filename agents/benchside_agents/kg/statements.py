"""Checks and repairs Cypher that the user or a model wrote."""

from collections.abc import Mapping, Sequence
from typing import Any

from benchside import BadArguments
from benchside.graphs import Cypher
from benchside.wording import listed
from benchside_agents.kg import cypher_names, grounding
from benchside_agents.kg.cypher_answers import Statement
from benchside_agents.kg.graph import Graph, is_mutual
from benchside_agents.kg.pattern import Input, Things


def check(graph: Graph, cypher: str) -> Cypher:
    return graph.review(cypher, lambda e: is_mutual(e) if e.mutual is None else e.mutual)


def prepare(graph: Graph, cypher: str, inputs: Sequence[Input], values: Mapping[str, Any] | None = None) -> Statement:
    """All that comes before the graph is queried. The same arguments give the same statement."""
    checked = check(graph, cypher)
    used, named = checked.parameters, {one.parameter for one in inputs}
    literal = {name: value for name, value in (values or {}).items() if name in used}
    if missing := sorted(used - named - literal.keys()):
        raise BadArguments(f"The query uses ${missing[0]}, which was not given. Write its value into the query.")
    if unused := sorted(named - used):
        raise BadArguments(f"The query does not use its input ${unused[0]}.")
    given = {one.parameter: _ground(graph, inputs, position) for position, one in enumerate(inputs)}
    unknown = cypher_names.mend(graph, checked)
    subjects = [found.short_subject for found in given.values()]
    return Statement(
        checked,
        literal
        | {name: [graph.node(found.label).stored_id(each) for each in found.ids] for name, found in given.items()},
        checked.title + (f", given {listed(subjects)}" if subjects else ""),
        unknown,
        [found.coverage for found in given.values() if found.coverage],
        [note for name, found in given.items() for note in (f"${name} is {found.subject}.", *found.notes)],
    )


def _ground(graph: Graph, inputs: Sequence[Input], position: int) -> grounding.Grounded:
    """Names and references are resolved as a traversal's are, so neither has to be retyped into the query."""
    one = inputs[position]
    if bool(one.names) == bool(one.ref):
        raise BadArguments(f"The input {one.parameter} needs either names or a ref.")

    def rewrite(names: list[str]) -> dict[str, object]:
        changed = [other.model_dump() for other in inputs]
        changed[position]["names"] = names
        return {"inputs": changed, "graph": graph.source.name}

    return grounding.identify(graph, Things(label=one.type, names=one.names, ref=one.ref), rewrite)
