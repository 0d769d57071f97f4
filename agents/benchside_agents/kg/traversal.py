"""Runs a traversal and says what it found, and what it left out."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from benchside import Answer, Table, escape
from benchside.entities.lookup import Node
from benchside.errors import BadArguments, TooLarge
from benchside_agents.kg import compile, grounding
from benchside_agents.kg.compile import Branch, Compiled
from benchside_agents.kg.graph import Graph, Step, counted, listed, noun, plural
from benchside_agents.kg.grounding import MOST_MISSING_NAMED, Grounded, distinct_names
from benchside_agents.kg.plan import Start

MOST_ROWS = 500_000
MOST_BRANCHES = 25
MOST_NAMED = 8


def check(graph: Graph, starts: Sequence[Start]) -> None:
    for start in starts:
        if bool(start.names) == bool(start.ref):
            raise BadArguments("Each start needs either names or a ref.")
        graph.walk(start.type, start.path)
        if start.narrower and not graph.hierarchy(graph.node(start.type).label):
            raise BadArguments(f"{graph.source.title} has no hierarchy of {plural(noun(start.type))}.")
    if len({graph.node(start.end).label for start in starts}) > 1:
        raise BadArguments("The paths of all starts must end at the same label.")


def condition(subject: str, steps: Sequence[Step], *, narrower: bool = False) -> str:
    """What one start demands of a result, in plain words."""
    text = f"{subject} or a narrower term" if narrower else subject
    if not steps:
        return f"that is {text}"
    for step in steps[:-1]:
        text = f"any {noun(step.end)} {step.says(text)}"
    return steps[-1].says(text)


def sentence(label: str, conditions: Sequence[str], *, others: bool, count: bool) -> str:
    return f"{'Count every' if count else 'Every'} {'other ' if others else ''}{noun(label)} {' and '.join(conditions)}"


def run(graph: Graph, starts: Sequence[Start], *, others: bool, count: bool) -> Answer:
    grounded = [grounding.ground(graph, starts, position) for position in range(len(starts))]
    end = graph.node(starts[0].end).label
    conditions = [condition(found.subject, found.steps, narrower=found.start.narrower) for found in grounded]
    reading = f"{sentence(end, conditions, others=others, count=count)}, in {graph.source.title}"
    notes = [note for found in grounded for note in found.notes]
    coverage = [found.coverage for found in grounded if found.coverage]
    if not all(found.groups for found in grounded):
        nothing = " ".join([*coverage, "So there was nothing to look up."])
        return Answer(nothing, *_missing(graph, grounded), reading=reading, notes=notes)

    if others:
        left_out = grounding.already_named(graph, grounded, end)
    else:
        # A path that goes out and back always reaches its own start.
        left_out = [n for found in grounded if _returns(found, end) and len(found.groups) == 1 for n in found.nodes]
    branches = [branch for found in grounded for branch in _branches(found)]
    if len(branches) > MOST_BRANCHES:
        raise TooLarge(f"A result can be matched against all of at most {MOST_BRANCHES} entities, not {len(branches)}.")
    first = grounded[0]
    several = len(first.nodes) > 1 or first.start.ref is not None
    show_start = len(branches) == 1 and bool(first.steps) and several and not count and not _twins_only(first)
    left_ids = [node.id for node in left_out]
    compiled = compile.traversal(graph, branches, left_ids, show_start=show_start)
    rows = _rows(graph, compiled)
    results = _nodes(rows, end)

    text = [*coverage, _summary(graph, results, end, others=bool(others and left_out), count=count)]
    if show_start and rows:
        text.append(_reach(first, rows, len(results)))
    if left_out:
        text.append(f"Left out, as already named: {listed([escape(name) for name in distinct_names(left_out)])}.")
    elif others:
        text.append(f"I could not tell which {noun(end)} “other” should leave out, so none was left out.")
    if first.missing and first.start.match == "all":
        text.append("“All” covers only those that were found.")
    text += _narrower(graph, branches, left_ids, len(results))
    table = _table(graph, compiled, rows, _title(grounded, end, others=others))
    return Answer(" ".join(filter(None, text)), table, *_missing(graph, grounded), reading=reading, notes=notes)


def every(graph: Graph, label: str, *, count: bool) -> Answer:
    compiled = compile.every(graph, label)
    rows = _rows(graph, compiled)
    title = f"Every {noun(label)} in {graph.source.title}"
    text = _summary(graph, _nodes(rows, label), label, others=False, count=count)
    return Answer(text, _table(graph, compiled, rows, title), reading=title)


def _returns(found: Grounded, end: str) -> bool:
    return found.label == end and len(found.steps) > 1


def _twins_only(found: Grounded) -> bool:
    return found.start.ref is None and len(found.groups) == 1


def _branches(found: Grounded) -> list[Branch]:
    groups = found.groups if found.start.match == "all" and found.steps else [found.nodes]
    return [Branch(found.label, [node.id for node in group], found.steps, found.start.narrower) for group in groups]


def _rows(graph: Graph, compiled: Compiled) -> list[list[Any]]:
    graph.ctx.progress(f"Querying {graph.source.title}")
    rows = list(islice(graph.read(compiled.query.text, compiled.query.parameters), MOST_ROWS + 1))
    if len(rows) > MOST_ROWS:
        raise TooLarge(f"The result has more than {MOST_ROWS:,} rows, which is the limit. Narrow the question.")
    return rows


def _nodes(rows: Sequence[Sequence[Any]], label: str) -> list[Node]:
    return list(dict.fromkeys(Node(str(row[1]), label, str(row[0] or row[1])) for row in rows))


def _table(graph: Graph, compiled: Compiled, rows: list[list[Any]], title: str) -> Table:
    return Table(
        compiled.columns,
        rows,
        title=title,
        source=graph.source.cite(),
        query=compiled.query,
        entities=compiled.entities,
    )


def _title(grounded: Sequence[Grounded], end: str, *, others: bool) -> str:
    """A reference's description holds its own table's title, which is dropped so that titles do not grow each turn."""
    conditions = [
        condition(f.subject.partition(" (")[0] if f.start.ref else f.subject, f.steps, narrower=f.start.narrower)
        for f in grounded
    ]
    return sentence(end, conditions, others=others, count=False)


def _summary(graph: Graph, results: Sequence[Node], label: str, *, others: bool, count: bool) -> str:
    word = f"other {noun(label)}" if others else noun(label)
    if not results:
        return f"{escape(graph.source.title)} records no such {word}. A link that a graph lacks may still exist."
    names = distinct_names(results)
    text = f"Found **{counted(len(results), word)}**"
    if len(names) < len(results):
        text += f" (under {counted(len(names), 'distinct name')}: entries that share a name are counted apart)"
    return f"{text}." if count or len(names) > MOST_NAMED else f"{text}: {listed([escape(name) for name in names])}."


def _reach(found: Grounded, rows: Sequence[Sequence[Any]], results: int) -> str:
    reached = {str(row[3]) for row in rows}
    idle = [group[0] for group in found.groups if not any(node.id in reached for node in group)]
    text = [f"The table has {len(rows):,} rows, one for each pair."] if len(rows) > results else []
    if idle:
        names = listed([escape(node.name) for node in idle])
        text.append(f"{counted(len(idle), noun(found.label))} in the graph gave no result: {names}.")
    return " ".join(text)


def _narrower(graph: Graph, branches: Sequence[Branch], left_out: Sequence[str], found: int) -> list[str]:
    """Say what is missed by not following a hierarchy down."""
    wider = [replace(branch, narrower=branch.narrower or _widens(graph, branch)) for branch in branches]
    if wider == list(branches):
        return []
    total = len(_rows(graph, compile.traversal(graph, wider, left_out, show_start=False)))
    if total <= found:
        return []
    return [
        f"Only direct links are counted. With narrower terms the total is {counted(total, noun(branches[0].end))}: "
        "add “including narrower terms” to the question."
    ]


def _widens(graph: Graph, branch: Branch) -> bool:
    hierarchy = graph.hierarchy(branch.label)
    return bool(hierarchy and branch.steps and branch.steps[0] != Step(hierarchy, "forward"))


def _missing(graph: Graph, grounded: Sequence[Grounded]) -> list[Table]:
    """A table of those not found, where they are too many to name in the text."""
    if all(len(found.missing) <= MOST_MISSING_NAMED for found in grounded):
        return []
    rows = [[member.name, member.id] for found in grounded for member in found.missing]
    return [Table(["name", "id"], rows, title=f"Not in {graph.source.title}", source=graph.source.cite())]
