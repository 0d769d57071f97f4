"""Says what a traversal may have missed, so that its count is not taken for the whole truth."""

from collections.abc import Sequence
from dataclasses import replace

from benchside import escape
from benchside.entities.lookup import Node
from benchside_agents.kg import compile, fetch
from benchside_agents.kg.compile import Branch
from benchside_agents.kg.graph import Graph, Step, counted, listed, noun
from benchside_agents.kg.grounding import Grounded, distinct_names


def narrower(graph: Graph, branches: Sequence[Branch], left_out: Sequence[str], found: int) -> list[str]:
    """Say what is missed by not following a hierarchy down."""
    wider = [replace(branch, narrower=branch.narrower or _widens(graph, branch)) for branch in branches]
    if wider == list(branches):
        return []
    total = len(fetch.rows(graph, compile.traversal(graph, wider, left_out, show_start=False)))
    if total <= found:
        return []
    return [
        f"Only direct links are counted. With narrower terms the total is {counted(total, noun(branches[0].end))}: "
        "add “including narrower terms” to the question."
    ]


def longer(graph: Graph, grounded: Sequence[Grounded], left_out: Sequence[str], results: Sequence[Node]) -> list[str]:
    """Say what is missed where a source has no hierarchy, and files the forms of a thing under longer names."""
    wider, unused = [], []
    for found in grounded:
        if found.longer and not found.start.longer_names:
            unused += [node for nodes in found.longer for node in nodes]
            found = replace(found, groups=[[*a, *b] for a, b in zip(found.groups, found.longer, strict=True)])
        wider += fetch.branches(found)
    if not unused:
        return []
    end, known = wider[0].end, set(results)
    every = fetch.nodes(fetch.rows(graph, compile.traversal(graph, wider, left_out, show_start=False)), end)
    if not (more := [node for node in every if node not in known]):
        return []
    names, added = (listed([escape(name) for name in distinct_names(nodes)], most=5) for nodes in (unused, more))
    return [
        f"Entries with longer names are not counted ({names}). They would add {counted(len(more), noun(end))} "
        f"({added}): add “including longer names” to the question."
    ]


def unrecorded(graph: Graph, branches: Sequence[Branch], left_out: Sequence[str]) -> list[str]:
    """Say how many candidates failed a condition only because the graph has no link of that kind for them."""
    text = []
    for step in dict.fromkeys(branch.steps[-1].hop() for branch in branches if branch.steps):
        own = [branch for branch in branches if branch.steps and branch.steps[-1].hop() == step]
        last = own[0].steps[-1]
        if last.origin == last.end:
            continue
        if not (rest := [branch for branch in branches if branch not in own]):
            # Every node of the type is a candidate, which is too many to visit. The schema's counts give a bound.
            total = graph.node(last.end).count
            if last.direction == "backward" and last.edge.count < total:
                text.append(
                    f"No {noun(last.origin)} is recorded in this way for at least {total - last.edge.count:,} of the "
                    f"graph's {counted(total, noun(last.end))}, so they could not match."
                )
            continue
        candidates = fetch.nodes(
            fetch.rows(graph, compile.traversal(graph, rest, left_out, show_start=False)), last.end
        )
        query = compile.linked(graph, last, [node.id for node in candidates])
        recorded = {str(row[0]) for row in graph.read(query.text, query.parameters)}
        if silent := [node for node in candidates if node.id not in recorded]:
            names = listed([escape(name) for name in distinct_names(silent)], most=3)
            text.append(
                f"No {noun(last.origin)} is recorded for {len(silent):,} of the "
                f"{counted(len(candidates), noun(last.end))} that met the rest of the question, so they could not "
                f"match: {names}."
            )
    return text


def _widens(graph: Graph, branch: Branch) -> bool:
    hierarchy = graph.hierarchy(branch.label)
    return bool(hierarchy and branch.steps and branch.steps[0] != Step(hierarchy, "forward"))
