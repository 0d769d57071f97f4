"""Turns a checked plan into parameterised Cypher. Names and ids never enter the text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from benchside import EntityColumn, Query
from benchside.graphs import guard
from benchside_agents.kg.graph import Graph, Step, noun

_ARROWS = {"forward": "-[:{}]->", "backward": "<-[:{}]-", "either": "-[:{}]-"}


@dataclass(frozen=True)
class Branch:
    """A result must be reached from one of these ids, by these steps."""

    label: str
    ids: Sequence[str]
    steps: Sequence[Step]
    narrower: bool = False

    @property
    def end(self) -> str:
        return self.steps[-1].end if self.steps else self.label


@dataclass(frozen=True)
class Compiled:
    query: Query
    columns: list[str]
    entities: list[EntityColumn]


def quote(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) else guard.quote(name)


def traversal(graph: Graph, branches: Sequence[Branch], left_out: Sequence[str], *, show_start: bool) -> Compiled:
    """Rows of name and id, then with `show_start` the same for the start of a lone branch."""
    first = branches[0]
    if len(branches) == 1:
        parameters = {"start": list(first.ids)}
        lines = _branch(graph, first, "start", ["s"] if show_start else [])
        joint = "WHERE" if first.steps or first.narrower else "  AND"
    else:
        parameters = {f"start{number}": list(branch.ids) for number, branch in enumerate(branches, 1)}
        # Counting the branches that reach a node takes linear time, unlike testing it against each one's list.
        parts = [
            [*_branch(graph, b, name, []), "RETURN DISTINCT n"] for b, name in zip(branches, parameters, strict=True)
        ]
        inner = [line for part in parts for line in ("UNION ALL", *part)][1:]
        lines = ["CALL {", *(f"  {line}" for line in inner), "}", f"WITH n, count(*) AS met WHERE met = {len(parts)}"]
        joint = "  AND"
    if left_out:
        parameters["left_out"] = list(left_out)
        lines.append(f"{joint} NOT n.{quote(graph.node(first.end).id_property)} IN $left_out")
    return _returning(graph, lines, parameters, {"n": first.end} | ({"s": first.label} if show_start else {}))


def every(graph: Graph, label: str) -> Compiled:
    return _returning(graph, [f"MATCH (n:{quote(label)})"], {}, {"n": label})


def linked(graph: Graph, step: Step, ids: Sequence[str]) -> Query:
    """The ids, among these, of the nodes that the step reaches from anywhere."""
    key, arrow = quote(graph.node(step.end).id_property), _ARROWS[step.direction].format(quote(step.edge.type))
    text = (
        f"MATCH (n:{quote(step.end)}) WHERE n.{key} IN $ids\n"
        f"MATCH (:{quote(step.origin)}){arrow}(n)\nRETURN DISTINCT n.{key} AS id"
    )
    return Query(language="cypher", text=text, parameters={"ids": list(ids)})


def _branch(graph: Graph, branch: Branch, parameter: str, carried: list[str]) -> list[str]:
    hops = [(_ARROWS[step.direction].format(quote(step.edge.type)), step.end) for step in branch.steps]
    if branch.narrower and (hierarchy := graph.hierarchy(branch.label)):
        hops.insert(0, (f"<-[:{quote(hierarchy.type)}*0..]-", branch.label))
    here = "s" if hops else "n"
    key = quote(graph.node(branch.label).id_property)
    lines = [f"MATCH ({here}:{quote(branch.label)}) WHERE {here}.{key} IN ${parameter}"]
    # A clause for each hop: within one, Cypher would refuse to cross an edge twice, and count every path.
    for number, (arrow, label) in enumerate(hops, 1):
        if number > 1:
            lines.append(f"WITH DISTINCT {', '.join([*carried, here])}")
        there = "n" if number == len(hops) else f"via{number}"
        lines.append(f"MATCH ({here}){arrow}({there}:{quote(label)})")
        here = there
    return lines


def _returning(graph: Graph, lines: list[str], parameters: dict[str, Any], shown: dict[str, str]) -> Compiled:
    values: dict[str, str] = {}
    entities = []
    for variable, label in shown.items():
        node = graph.node(label)
        column = noun(label).replace(" ", "_")
        column = f"from_{column}" if column in values else column
        values[column] = f"{variable}.{quote(node.name_property)}"
        values[f"{column}_id"] = f"{variable}.{quote(node.id_property)}"
        entities.append(graph.entity_column(label, f"{column}_id", column))
    # With a start shown, each start's results stay together.
    order = [*list(values)[2:], *list(values)[:2]]
    lines = [
        *lines,
        f"RETURN DISTINCT {', '.join(f'{value} AS {quote(column)}' for column, value in values.items())}",
        f"ORDER BY {', '.join(map(quote, order))}",
    ]
    return Compiled(Query(language="cypher", text="\n".join(lines), parameters=parameters), list(values), entities)
