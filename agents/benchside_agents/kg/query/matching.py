"""Writes the Cypher clauses that match the nodes of a part. Names, ids and values never enter the text.

Work starts at the named nodes and moves towards the root, with DISTINCT after each hop, so it grows with the edges
that are touched and not with the paths. Several conditions meet in a UNION that is grouped by node, which takes linear
time, unlike testing each node against a list. A link that names nothing is tested on each candidate instead.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from benchside import Query
from benchside.graphs import noun, quote
from benchside.wording import plural
from benchside_agents.kg.graph import Graph, Step
from benchside_agents.kg.query.checking import Part, Tie
from benchside_agents.kg.query.filters import Test

_ARROWS = {"forward": "-[{}]->", "backward": "<-[{}]-", "either": "-[{}]-"}
# Up to this many named nodes, visiting their edges costs less than starting from the other end.
_FEW = 50


@dataclass(frozen=True)
class Carry:
    """What to keep beside each node, as `reached`, from the far end of a way."""

    way: Sequence[Tie]
    what: Literal["node", "start", "group", "edge"]
    """A start is a named node, before its narrower terms are added. A group is the position of its name."""


def union(branches: Sequence[Sequence[str]]) -> list[str]:
    inner = [line for branch in branches for line in ("UNION ALL", *branch)][1:]
    return ["CALL {", *(f"  {line}" for line in inner), "}"]


def where(tests: Sequence[str]) -> str:
    return f" WHERE {' AND '.join(tests)}" if tests else ""


def variable(part: Part) -> str:
    return "n" + "_".join(str(position + 1) for position in part.place)


def anchored(part: Part) -> bool:
    """Whether names narrow it down."""
    return part.groups is not None or any(
        all(tie.at_least and anchored(tie.to) for tie in clause) for clause in part.clauses()
    )


class Writer:
    """One query, and the parameters that it has gathered."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.parameters: dict[str, Any] = {}

    def query(self, lines: Sequence[str]) -> Query:
        database = self.graph.layout.database
        return Query(language="cypher", text="\n".join(lines), parameters=self.parameters, database=database)

    def bind(self, value: Any, name: str = "value") -> str:
        stem = re.sub(r"[^a-z]+", "_", name).strip("_") or "ids"
        name, number = stem, 1
        while self.parameters.setdefault(name, value) != value or type(self.parameters[name]) is not type(value):
            number += 1
            name = f"{stem}{number}"
        return f"${name}"

    def ids(self, part: Part, ids: Sequence[str], name: str = "") -> str:
        return self.bind([part.node.stored_id(each) for each in ids], name or plural(noun(part.label)))

    def lookup(self, part: Part, ids: Sequence[str], name: str, parameter: str = "") -> list[str]:
        """The local server answers `IN` with a long list in quadratic time, and UNWIND from its index."""
        given, key = self.ids(part, list(dict.fromkeys(ids)), parameter), quote(part.node.id_property)
        if len(ids) <= _FEW:
            return [f"MATCH ({name}:{quote(part.label)}) WHERE {name}.{key} IN {given}"]
        return [f"UNWIND {given} AS id", f"MATCH ({name}:{quote(part.label)} {{{key}: id}})"]

    def nodes(self, part: Part, carry: Carry | None = None, *, keep_all: bool = False) -> list[str]:
        """A row for each node, or with `carry` for each node and what it reaches: with `keep_all`, also for null."""
        here = variable(part)
        if carry and not carry.way and carry.what == "node":
            return [*self.nodes(part), f"WITH {here}, {here} AS reached"]
        clauses, onward = part.clauses(), carry.way[0] if carry and carry.way else None
        joined = [tie for clause in clauses for tie in clause if tie is onward or not self._inline(part, tie)]
        kept = f"{here}, reached" if carry else here
        if len(part.left_out) > _FEW:
            return self._met(part, [tie for tie in joined if not self._inline(part, tie)], carry, keep_all=keep_all)
        if not joined and not onward:
            lines = self._named(part, carry) if part.groups is not None else [f"MATCH ({here}:{quote(part.label)})"]
            return self._filtered(lines, kept, self._tests(part))
        first = onward or joined[0]
        certain = not keep_all or all(tie.plain and tie.either is None for tie in carry.way) if carry else True
        if joined == [first] and first in part.required() and part.groups is None and certain:
            if not carry:
                return self._filtered(self._holders(part, first), kept, self._tests(part, skip=first))
            if first.plain:
                return self._filtered(self._reach(part, carry), kept, self._tests(part, skip=first))
        return self._met(part, [tie for tie in joined if not self._inline(part, tie)], carry, keep_all=keep_all)

    def pairs(self, root: Part, carry: Carry, *, keep_all: bool = False) -> list[str]:
        """As `nodes` with a carry, but outwards from the results where nothing on the way is named."""
        if any(part.groups is not None or len(part.left_out) > _FEW for part in carry.way[0].to.parts()):
            return self.nodes(root, carry, keep_all=keep_all)
        # The first hop itself shows that a plain link holds.
        proved = carry.way[0] if not keep_all and carry.way[0].plain and carry.way[0] in root.required() else None
        lines = self.nodes(replace(root, ties=[tie for tie in root.ties if tie is not proved]))
        part, top = root, variable(root)
        for tie, onward in zip(carry.way, [*carry.way[1:], None], strict=True):
            edge = onward is None and carry.what == "edge"
            skip = onward if onward and onward.plain and onward in tie.to.required() else None
            path, tests = self._hop(part, tie, outwards=True, edge=edge)
            lines.append(f"{'OPTIONAL ' * keep_all}MATCH {path}{where([*tests, *self._tests(tie.to, skip=skip)])}")
            part = tie.to
            if edge:
                lines += self._edges(tie, top)
            else:
                lines.append(f"WITH DISTINCT {top}, {variable(part)}{'' if onward else ' AS reached'}")
        return lines

    def _named(self, part: Part, carry: Carry | None) -> list[str]:
        here, label, key = variable(part), quote(part.label), quote(part.node.id_property)
        start, name = "start" if part.hierarchy else here, plural(noun(part.label))
        if carry and carry.what == "group":
            groups = self.bind([list(map(part.node.stored_id, group)) for group in part.groups or ()], name)
            lines = [f"UNWIND range(0, size({groups}) - 1) AS reached", f"UNWIND {groups}[reached] AS id"]
            lines.append(f"MATCH ({start}:{label} {{{key}: id}})")
            kept = f"{here}, reached"
        else:
            lines = self.lookup(part, part.ids, start)
            kept = f"{here}, {start} AS reached" if carry else here
        if part.hierarchy:
            lines.append(f"MATCH (start)<-[:{quote(part.hierarchy.type)}*0..]-({here}:{label})")
        return [*lines, f"WITH DISTINCT {kept}"] if carry or part.hierarchy else lines

    def _met(self, part: Part, joined: Sequence[Tie], carry: Carry | None, *, keep_all: bool) -> list[str]:
        """Each branch gives the nodes that meet one condition, marked with its number."""
        here, own = variable(part), carry if carry and not carry.way else None
        branches = [(self._holders(part, tie), False) for tie in joined]
        marks = {tie: f"{number} IN met" for number, tie in enumerate(joined)}
        if len(part.left_out) > _FEW:
            tests = [f"NOT {len(branches)} IN met", *self._tests(replace(part, left_out=[]), marks)]
            branches.append((self.lookup(part, part.left_out, here, "left_out"), False))
        else:
            tests = self._tests(part, marks)
        if part.groups is not None:
            tests.insert(0, f"{len(branches)} IN met")
            branches.append((self._named(part, own), own is not None))
        elif (keep_all or not carry) and not any(all(t in marks and t.at_least for t in c) for c in part.clauses()):
            branches.append(([f"MATCH ({here}:{quote(part.label)})"], False))
        if carry and carry.way:
            branches.append((self._reach(part, carry), True))
        returned = [
            [*lines, f"RETURN {here}, {number} AS mark" + (f", {'reached' if has else 'null'} AS item" * bool(carry))]
            for number, (lines, has) in enumerate(branches)
        ]
        items = ", collect(item) AS items" * bool(carry)
        lines = [*union(returned), f"WITH {here}, collect(DISTINCT mark) AS met{items}{where(tests)}"]
        if carry:
            lines += [f"UNWIND items{' + [null]' * keep_all} AS reached", f"WITH {here}, reached"]
        return lines

    def _holders(self, part: Part, tie: Tie) -> list[str]:
        """The nodes for which a tie holds. For one with only an upper limit, those that exceed it."""
        here, (path, tests) = variable(part), self._hop(part, tie)
        grouped = _by_group(tie)
        lines = [*self.nodes(tie.to, Carry((), "group") if grouped else None), f"MATCH {path}{where(tests)}"]
        if tie.plain or tie.at_most == 0:
            return [*lines, f"WITH DISTINCT {here}"]
        if tie.to_each:
            test = f"linked = {len(tie.to.groups or ())}"
        else:
            test = _within("linked", tie) if tie.at_least else f"linked > {tie.at_most}"
        counted = "reached" if grouped else variable(tie.to)
        return [*lines, f"WITH {here}, count(DISTINCT {counted}) AS linked WHERE {test}"]

    def _reach(self, part: Part, carry: Carry) -> list[str]:
        tie, *rest = carry.way
        edge = not rest and carry.what == "edge"
        path, tests = self._hop(part, tie, edge=edge)
        lines = [*self.nodes(tie.to, None if edge else replace(carry, way=rest)), f"MATCH {path}{where(tests)}"]
        return lines + (self._edges(tie, variable(part)) if edge else [f"WITH DISTINCT {variable(part)}, reached"])

    def _edges(self, tie: Tie, kept: str) -> list[str]:
        if tie.transitive:
            return ["UNWIND relationships(chain) AS reached", f"WITH DISTINCT {kept}, reached"]
        return [f"WITH DISTINCT {kept}, e{variable(tie.to)[1:]} AS reached"]

    def _hop(self, part: Part, tie: Tie, *, outwards: bool = False, edge: bool = False) -> tuple[str, list[str]]:
        """A pattern that starts at the end that is already bound, and the tests of its edge."""
        steps = tie.steps if outwards else [step.reverse() for step in tie.steps]
        bound, new = (part, tie.to) if outwards else (tie.to, part)
        name, directions = f"e{variable(tie.to)[1:]}", {step.direction for step in steps}
        tests = self._passing(name, tie.tests)
        if len(directions) > 1:
            tests += self._pointing(name, variable(bound), steps)
        types = "|".join(dict.fromkeys(quote(step.edge.type) for step in steps))
        inside = f":{types}*" if tie.transitive else f"{name if tests or edge else ''}:{types}"
        arrow = _ARROWS[steps[0].direction if len(directions) == 1 else "either"].format(inside)
        if tie.transitive:
            tests.append(f"{variable(new)} <> {variable(bound)}")
        if tie.not_from:
            tests.append(f"NOT {_id(part)} IN {self.ids(part, tie.not_from, 'left_out')}")
        if part.lifted:
            below, term = f"[:{quote(part.lifted.type)}*0..]", f"(:{quote(part.label)})"
            arrow = f"<-{below}-{term}{arrow}" if outwards else f"{arrow}{term}-{below}->"
        path = f"({variable(bound)}){arrow}({variable(new)}:{quote(new.label)})"
        return f"chain = {path}" if edge and tie.transitive else path, tests

    def _pointing(self, edge: str, origin: str, steps: Sequence[Step]) -> list[str]:
        """Where types point different ways, the pattern has no arrow, and the wrong ones are ruled out here."""
        return [
            f"(type({edge}) <> {self.bind(step.edge.type, 'type')} OR "
            f"{'startNode' if step.direction == 'forward' else 'endNode'}({edge}) = {origin})"
            for step in steps
            if step.direction != "either"
            and any(
                other.edge.type == step.edge.type and other not in steps
                for other in self.graph.steps(step.origin, step.end)
            )
        ]

    def _passing(self, owner: str, tests: Sequence[Test]) -> list[str]:
        return [test.cypher(f"{owner}.{quote(test.field.name)}", self.bind) for test in tests]

    def _tests(self, part: Part, marks: dict[Tie, str] | None = None, *, skip: Tie | None = None) -> list[str]:
        tests = self._passing(variable(part), part.tests)
        if part.left_out:
            tests.append(f"NOT {_id(part)} IN {self.ids(part, part.left_out, 'left_out')}")
        for clause in part.clauses():
            if clause != [skip]:
                each = [
                    f"{'' if tie.at_least else 'NOT '}{marks[tie]}" if marks and tie in marks else self._test(part, tie)
                    for tie in clause
                ]
                tests.append(each[0] if len(each) == 1 else f"({' OR '.join(each)})")
        return tests

    def _test(self, part: Part, tie: Tie) -> str:
        path, tests = self._hop(part, tie, outwards=True)
        if tie.to.groups is not None:
            tests.append(f"{_id(tie.to)} IN {self.ids(tie.to, tie.to.ids)}")
        match = f"MATCH {path}{where([*tests, *self._tests(tie.to)])}"
        if tie.plain or tie.at_most == 0:
            return f"{'' if tie.plain else 'NOT '}EXISTS {{ {match} }}"
        number = f"COUNT {{ {match} RETURN DISTINCT {variable(tie.to)} }}"
        return f"({_within(number, tie)})"

    def _inline(self, part: Part, tie: Tie) -> bool:
        """Whether to test a tie on each candidate, which is right only where that cannot multiply."""
        to, few = tie.to, part.groups is not None and not part.hierarchy and len(part.ids) <= _FEW
        if (
            to.hierarchy
            or len(to.left_out) > _FEW
            or _by_group(tie)
            or (tie.transitive and (to.groups is not None or not few))
        ):
            return False
        if to.groups is not None:
            return few and len(to.ids) <= _FEW and not to.clauses()
        if to.clauses():
            return few and all(t.to.groups is None and not t.to.ties and not t.transitive for t in to.ties)
        return anchored(part) or not (to.tests and tie in part.required())

    @staticmethod
    def _filtered(lines: list[str], kept: str, tests: Sequence[str]) -> list[str]:
        if not tests:
            return lines
        tested = [lines[-1], f"WITH {kept}{where(tests)}"] if " WHERE " in lines[-1] else [lines[-1] + where(tests)]
        # Without a break here, the local server repeats the tests for each row of the next MATCH.
        return [*lines[:-1], *tested, *([f"WITH DISTINCT {kept}"] if tested[-1].startswith("MATCH") else [])]


def _id(part: Part) -> str:
    return f"{variable(part)}.{quote(part.node.id_property)}"


def _within(number: str, tie: Tie) -> str:
    if tie.at_least == tie.at_most:
        return f"{number} = {tie.at_least}"
    limits = [f"{number} >= {tie.at_least}"] if tie.at_least else []
    return " AND ".join(limits + ([] if tie.at_most is None else [f"{number} <= {tie.at_most}"]))


def _by_group(tie: Tie) -> bool:
    """Whether names are counted rather than nodes: two entries under one name are not "two of them"."""
    groups, things = tie.to.groups or [], tie.to.things
    wide = bool(tie.to.hierarchy) or any(len(group) > 1 for group in groups)
    twins = len(groups) > 1 and wide and not (things.narrower or things.longer_names)
    return tie.to_each or (twins and not tie.plain and tie.at_most != 0)
