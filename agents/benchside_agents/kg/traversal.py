"""Runs a traversal and says what it found, and what it left out."""

from collections.abc import Sequence
from typing import Any

from benchside import Answer, Table, escape
from benchside.entities.lookup import Node
from benchside.errors import BadArguments, TooLarge
from benchside_agents.kg import caveats, compile, fetch, grounding, phrases
from benchside_agents.kg.compile import Compiled
from benchside_agents.kg.graph import Graph, counted, listed, noun, plural
from benchside_agents.kg.grounding import MOST_MISSING_NAMED, Grounded, distinct_names
from benchside_agents.kg.plan import Start
from benchside_agents.kg.phrases import Condition

MOST_BRANCHES = 25
MOST_NAMED = 8


def check(graph: Graph, starts: Sequence[Start]) -> None:
    for start in starts:
        if bool(start.names) == bool(start.ref):
            raise BadArguments("Each start needs either names or a ref.")
        if start.longer_names and start.ref:
            raise BadArguments("longer_names goes with names, not with a ref.")
        graph.walk(start.type, start.path)
        if start.narrower and not graph.hierarchy(graph.node(start.type).label):
            raise BadArguments(f"{graph.source.title} has no hierarchy of {plural(noun(start.type))}.")
    if len({graph.node(start.end).label for start in starts}) > 1:
        raise BadArguments("The paths of all starts must end at the same label.")


def run(graph: Graph, starts: Sequence[Start], *, others: bool, count: bool) -> Answer:
    grounded = [grounding.ground(graph, starts, position) for position in range(len(starts))]
    end = graph.node(starts[0].end).label
    conditions = [Condition(found.start, found.subject, found.steps) for found in grounded]
    reading = f"{phrases.phrase(end, conditions, others=others, count=count)}, in {graph.source.title}"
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
    branches = [branch for found in grounded for branch in fetch.branches(found)]
    if len(branches) > MOST_BRANCHES:
        raise TooLarge(f"A result can be matched against all of at most {MOST_BRANCHES} entities, not {len(branches)}.")
    first = grounded[0]
    several = len(first.nodes) > 1 or first.start.ref is not None
    show_start = len(branches) == 1 and bool(first.steps) and several and not count and not _twins_only(first)
    left_ids = [node.id for node in left_out]
    compiled = compile.traversal(graph, branches, left_ids, show_start=show_start)
    rows = fetch.rows(graph, compiled)
    results = fetch.nodes(rows, end)

    text = [*coverage, _summary(graph, results, end, others=bool(others and left_out), count=count)]
    if not results and not all(found.steps for found in grounded):
        # "No such disease" would seem to deny the very thing that was asked about.
        text[-1] = _none(graph, "link")
    if show_start and rows:
        text.append(_reach(first, rows, len(results)))
    if left_out:
        text.append(f"Left out, as already named: {listed([escape(name) for name in distinct_names(left_out)])}.")
    elif others:
        text.append(f"I could not tell which {noun(end)} “other” should leave out, so none was left out.")
    if first.missing and first.start.match == "all":
        text.append("“All” covers only those that were found.")
    text += caveats.narrower(graph, branches, left_ids, len(results))
    text += caveats.longer(graph, grounded, left_ids, results)
    text += caveats.unrecorded(graph, branches, left_ids)
    title = phrases.phrase(end, [Condition(f.start, f.short_subject, f.steps) for f in grounded], others=others)
    table = _table(graph, compiled, rows, title)
    return Answer(" ".join(filter(None, text)), table, *_missing(graph, grounded), reading=reading, notes=notes)


def every(graph: Graph, label: str, *, count: bool) -> Answer:
    compiled = compile.every(graph, label)
    rows = fetch.rows(graph, compiled)
    title = f"All {plural(noun(label))} in {graph.source.title}"
    text = _summary(graph, fetch.nodes(rows, label), label, others=False, count=count)
    return Answer(text, _table(graph, compiled, rows, title), reading=title)


def _returns(found: Grounded, end: str) -> bool:
    return found.label == end and len(found.steps) > 1


def _twins_only(found: Grounded) -> bool:
    return found.start.ref is None and len(found.groups) == 1 and not found.start.longer_names


def _table(graph: Graph, compiled: Compiled, rows: list[list[Any]], title: str) -> Table:
    return Table(
        compiled.columns,
        rows,
        title=title,
        source=graph.source.cite(),
        query=compiled.query,
        entities=compiled.entities,
    )


def _summary(graph: Graph, results: Sequence[Node], label: str, *, others: bool, count: bool) -> str:
    word = f"other {noun(label)}" if others else noun(label)
    if not results:
        return _none(graph, word)
    names = distinct_names(results)
    text = f"Found **{counted(len(results), word)}**"
    if len(names) < len(results):
        text += f" (under {counted(len(names), 'distinct name')}: entries that share a name are counted apart)"
    return f"{text}." if count or len(names) > MOST_NAMED else f"{text}: {listed([escape(name) for name in names])}."


def _none(graph: Graph, word: str) -> str:
    return f"{escape(graph.source.title)} records no such {word}. A link that a graph lacks may still exist."


def _reach(found: Grounded, rows: Sequence[Sequence[Any]], results: int) -> str:
    reached = {str(row[3]) for row in rows}
    idle = [group[0] for group in found.groups if not any(node.id in reached for node in group)]
    text = [f"The table has {len(rows):,} rows, one for each pair."] if len(rows) > results else []
    if idle:
        names = listed([escape(node.name) for node in idle])
        text.append(f"{counted(len(idle), noun(found.label))} in the graph gave no result: {names}.")
    return " ".join(text)


def _missing(graph: Graph, grounded: Sequence[Grounded]) -> list[Table]:
    """A table of those not found, where they are too many to name in the text."""
    if all(len(found.missing) <= MOST_MISSING_NAMED for found in grounded):
        return []
    rows = [[member.name, member.id] for found in grounded for member in found.missing]
    return [Table(["name", "id"], rows, title=f"Not in {graph.source.title}", source=graph.source.cite())]
