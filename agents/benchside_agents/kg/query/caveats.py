"""Says what an answer may have missed, so that its count is not taken for the whole truth.

A caveat runs a query only where it applies, and most such queries return one number.
"""

from collections.abc import Iterator
from dataclasses import replace

from benchside import TimedOut, escape
from benchside.graphs import noun
from benchside.wording import counted, listed, plural
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.query import compile, matching
from benchside_agents.kg.query.checking import Part, Plan, Tie
from benchside_agents.kg.query.grounding import Grounding, distinct_names
from benchside_agents.kg.request import Things


def of_results(graph: Graph, plan: Plan, grounded: Grounding, found: int) -> list[str]:
    root, cut = plan.root, bool(plan.ranked_by or (plan.order and plan.order.top))
    text = list(_from_schema(graph, root))
    # An answer that is in hand is not lost for a caveat.
    try:
        text += _longer(graph, root, grounded, None if cut else found)
        text += _zeros(graph, plan)
        text += _unrecorded(graph, root)
    except TimedOut:
        text.append("The check for what this may have missed ran out of time.")
    return text


def total(graph: Graph, part: Part) -> int:
    return sum(int(row[0]) for row in graph.rows(compile.count(graph, part)))


def any_link(tie: Tie, *, exists: bool = True) -> Tie:
    """A tie to any node at all by the same relationships, or the lack of one."""
    anything = Part(Things(label=tie.to.label), tie.to.node, (*tie.to.place, 99), [], [])
    return Tie(tie.steps, anything) if exists else Tie(tie.steps, anything, at_least=0, at_most=0)


def _longer(graph: Graph, root: Part, grounded: Grounding, found: int | None) -> Iterator[str]:
    """Where a source has no hierarchy, it may file the forms of a thing under longer names."""
    wider, unused = root, []
    for part in root.parts():
        own = grounded.named.get(part.place)
        if own and any(own.longer) and not part.things.longer_names:
            unused += [node for nodes in own.longer for node in nodes]
            groups = [[node.id for node in (*a, *b)] for a, b in zip(own.groups, own.longer, strict=True)]
            wider = _at(wider, part, replace(_now(wider, part), groups=groups))
    if not unused:
        return
    names = listed([escape(name) for name in distinct_names(unused)], most=5)
    text, advice = (
        f"Entries with longer names are not counted ({names})",
        "add “including longer names” to the question.",
    )
    if found is None:
        yield f"{text}. To count them, {advice}"
    elif (more := total(graph, wider) - found) < 0:
        yield f"{text}. They would rule out {counted(-more, noun(root.label))}: {advice}"
    elif more:
        known = {row[1] for row in graph.rows(compile.results(graph, Plan(root, "count")).query)}
        rows = graph.rows(compile.results(graph, Plan(wider, "count")).query)
        added = list(dict.fromkeys(escape(str(row[0])) for row in rows if row[1] not in known))
        yield f"{text}. They would add {counted(more, noun(root.label))} ({listed(added, most=5)}): {advice}"


def _zeros(graph: Graph, plan: Plan) -> Iterator[str]:
    """Those with none are the true "fewest", and are missed among things that were named."""
    root, fewest = plan.root, plan.order and not plan.order.descending and not plan.ranked_by
    if not plan.counted or compile.keeps_zeros(plan) or not (fewest or root.named):
        return
    tie = root.way_to(plan.counted)[0]
    lacking = replace(root, ties=[replace(t, at_least=0, at_most=0) if t is tie else t for t in root.ties])
    if tie.plain and (none := total(graph, lacking)):
        yield f"Another {counted(none, noun(root.label))} {'has' if none == 1 else 'have'} none."


def _unrecorded(graph: Graph, root: Part) -> Iterator[str]:
    """How many candidates passed or failed a condition only because they have no link of that kind at all."""
    word, seen = noun(root.label), set()
    for tie, *alternatives in root.clauses():
        kind = frozenset(tie.steps)
        if alternatives or tie.to.label == root.label or kind in seen or not (tie.to.named or tie.to.ties):
            continue
        seen.add(kind)
        rest = replace(root, ties=[t for t in root.ties if t.either is not None or frozenset(t.steps) != kind])
        if not matching.anchored(rest):
            # Every node of the type is a candidate, which is too many to visit. The schema's counts give a bound.
            silent = root.node.count - sum(step.edge.count for step in tie.steps)
            if silent > 0 and (not tie.at_least or all(step.direction == "forward" for step in tie.steps)):
                yield (
                    f"No {noun(tie.to.label)} is recorded in this way for at least {silent:,} of the graph's "
                    f"{counted(root.node.count, word)}, {_so(tie)}."
                )
            continue
        lacking = replace(rest, ties=[*rest.ties, any_link(tie, exists=False)])
        number, names = 0, list[str]()
        for row in graph.rows(compile.results(graph, Plan(lacking, "count")).query):
            number += 1
            names += [escape(str(row[0]))] if number <= 3 else []
        if number and (candidates := total(graph, rest)) > 1:
            more = [f"{number - 3:,} more"] if number > 3 else []
            yield (
                f"No {noun(tie.to.label)} is recorded for {number:,} of the {counted(candidates, word)} that met the "
                f"rest of the question, {_so(tie)}: {listed([*names, *more])}."
            )


def _so(tie: Tie) -> str:
    return "so they could not match" if tie.at_least else "so they pass for lack of data"


def _from_schema(graph: Graph, root: Part) -> Iterator[str]:
    for part in root.parts():
        owners = [(part.tests, plural(noun(part.label))), *((tie.tests, "such links") for tie in part.ties)]
        for tests, owner in owners:
            for field in dict.fromkeys(t.field for t in tests if t.operator not in ("missing", "present")):
                if field.share < 1:
                    share = f"{min(99, max(1, round(100 * field.share)))}%"
                    yield f"About {share} of {owner} record {escape(field.words)}; the rest fail any test of it."
        if part.named and not part.node.unique_ids:
            yield f"The graph's {plural(noun(part.label))} have no ids, so those that share a name are used together."
        if part.node.elsewhere and not part.named:
            more = counted(part.node.elsewhere, noun(part.label))
            yield f"The graph files another {more} under a more specific label, and they are not included."
    if graph.layout.left_out:
        yield f"{counted(graph.layout.left_out, 'bad row')} of this graph's files could not be loaded."


def _now(tree: Part, part: Part) -> Part:
    return next(each for each in tree.parts() if each.place == part.place)


def _at(tree: Part, part: Part, new: Part) -> Part:
    return tree.changed(_now(tree, part), new)
