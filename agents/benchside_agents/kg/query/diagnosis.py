"""Says why a plan found nothing: at which hop or condition it emptied, and whether it could have found anything."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from benchside import TimedOut, escape
from benchside.graphs import noun
from benchside.wording import capitalised, counted, listed, plural
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.query import caveats, compile, wording
from benchside_agents.kg.query.checking import Part, Plan, Tie
from benchside_agents.kg.query.filters import Test
from benchside_agents.kg.query.grounding import Grounding
from benchside_agents.kg.query.wording import Subjects
from benchside_agents.kg.request import Things

# Where the schema does not list a property's values, each one costs a query.
_MOST_PROBED = 5


def why_empty(graph: Graph, plan: Plan, grounded: Grounding) -> str:
    root, subjects = plan.root, {place: found.subject for place, found in grounded.named.items()}
    try:
        if plan.ranked_by and _any(graph, root):
            text = f"There are {wording.results(root, subjects)}, but none has a {plan.ranked_by.field.words}."
        else:
            text = " ".join([capitalised(_why(graph, root, subjects)), *_near_relationships(graph, root)]).strip()
    except TimedOut:
        return "The search for the reason ran out of time."
    return escape(capitalised(text))


def _near_relationships(graph: Graph, root: Part) -> Iterator[str]:
    """What the question would find by each other relationship between the same two types."""
    others = [
        (part, tie, step)
        for part in root.parts()
        for tie in part.required()
        for step in graph.steps(part.label, tie.to.label)
        if all(step.edge.type != own.edge.type for own in tie.steps)
        and not (tie.transitive or tie.tests or step.edge == graph.hierarchy(part.label))
    ]
    for part, tie, step in others[:_MOST_PROBED]:
        near = replace(tie, steps=[step])
        changed = root.changed(part, replace(part, ties=[near if own is tie else own for own in part.ties]))
        if number := caveats.total(graph, changed):
            rows = graph.rows(compile.results(graph, Plan(changed, "count")).query)
            names = [str(row[0] or row[1]) for row in islice(rows, _MOST_PROBED)]
            names += [f"{number - len(names):,} more"] * (number > len(names))
            found = f"{counted(number, noun(root.label))}: {listed(names)}"
            yield f"With {_kinds(near)} in place of {_kinds(tie)}, it has {found}."
            whole = own = root.things.model_dump(mode="json", exclude_defaults=True)
            for position in part.place:
                own = own["links"][position]["to"]
            way = {"forward": "out", "backward": "in"}.get(step.direction, "either")
            own["links"][part.ties.index(tie)] |= {"relations": [step.edge.type], "direction": way}
            graph.ctx.suggest(f"{_kinds(near)} in place of {_kinds(tie)}", {"things": whole})


def unknown_values(graph: Graph, root: Part) -> Iterator[str]:
    """A text that never occurs is more likely a wrong word than a finding, whether or not anything was found."""
    for part in root.parts():
        bare = _bare(part)
        for test in part.tests:
            for one in _doubted(test):
                if test.field.values is not None or not _any(graph, replace(bare, tests=[one])):
                    yield _never(one, noun(part.label))
        for tie in part.ties:
            for test in tie.tests:
                for one in _doubted(test):
                    probe = replace(bare, ties=[replace(caveats.any_link(tie), tests=[one])])
                    if test.field.values is not None or not _any(graph, probe):
                        yield _never(one, "such link")


def _doubted(test: Test) -> list[Test]:
    if test.operator not in ("=", "!=", "in"):
        return []
    texts = [value for value in test.values if isinstance(value, str)]
    if test.field.values is None:
        return [Test(test.field, "=", (text,)) for text in texts[:_MOST_PROBED]]
    known = {str(value).lower() for value in test.field.values}
    unknown = tuple(text for text in texts if text.lower() not in known)
    return [Test(test.field, "in", unknown)] if unknown else []


def _never(test: Test, owner: str) -> str:
    text = f"No {owner} has the {test.field.words} {listed([f'“{value}”' for value in test.values], 'or')}."
    known = list(dict.fromkeys(map(str, test.field.values or ())))
    return escape(text + (f" The values are {listed(known, most=20)}." if known else ""))


def _why(graph: Graph, part: Part, subjects: Subjects) -> str:
    """`part` is known to be empty."""
    for tie in part.required():
        if (tie.to.ties or tie.to.tests or tie.to.left_out) and not _any(graph, tie.to):
            return _why(graph, tie.to, subjects)
    for tie in part.required():
        if silent := _silent(graph, part, tie, subjects):
            return silent
    bare, clauses = _bare(part), part.clauses()
    conditions = [replace(bare, tests=[test]) for test in part.tests] + [replace(bare, ties=ties) for ties in clauses]
    if len(conditions) == 1 and not part.named:
        return _lone(graph, part, subjects)
    met = []
    for condition in conditions:
        if not (number := caveats.total(graph, condition)):
            return f"There are no {wording.results(condition, subjects)}."
        met.append(f"{number:,} for “{wording.results(condition, subjects)}”")
    if part.named and met:
        return f"The graph has {listed(met)}, but none of those asked about {'meets all' if met[1:] else 'is one'}."
    return f"Each condition has matches, but none has them all: {listed(met)}." if met else ""


def _lone(graph: Graph, part: Part, subjects: Subjects) -> str:
    if part.left_out and _any(graph, replace(part, left_out=[])):
        return "The only matches were left out."
    for tie in part.required():
        loose = replace(tie, tests=[], at_least=1, at_most=None, to=_any_of(tie.to))
        if (tie.tests or not tie.plain) and (number := caveats.total(graph, replace(part, ties=[loose]))):
            said = wording.results(replace(_bare(part), ties=[loose]), subjects if not tie.to_each else {})
            return f"The graph has {number:,} for “{said}”, but none meets the condition on the link."
        if tie.to.ties or tie.to.tests:
            number, said = caveats.total(graph, tie.to), wording.results(tie.to, subjects)
            return (
                f"It got as far as {counted(number, noun(tie.to.label))} ({said}), with no {_kinds(tie)} link to any "
                f"{noun(part.label)}."
            )
    return f"There are no {wording.results(part, subjects)}." if part.place else ""


def _silent(graph: Graph, part: Part, tie: Tie, subjects: Subjects) -> str:
    """Says so if the named things at either end have no edge of this type at all."""
    back = Tie([step.reverse() for step in tie.steps], part)
    for end, link in ((tie.to, back), (part, tie)):
        if end.named and not _any(graph, replace(end, tests=[], left_out=[], ties=[caveats.any_link(link)])):
            return (
                f"There is no {_kinds(tie)} link at all between {subjects[end.place]} and "
                f"{plural(noun(link.to.label))}, so the graph may not cover this."
            )
    return ""


def _kinds(tie: Tie) -> str:
    return listed(list(dict.fromkeys(f"“{noun(step.edge.type)}”" for step in tie.steps)), "or")


def _any_of(part: Part) -> Part:
    return replace(part, things=part.things.model_copy(update={"match": "any"}))


def _bare(part: Part) -> Part:
    return Part(Things(label=part.label), part.node, part.place, [], [])


def _any(graph: Graph, part: Part) -> bool:
    return bool(list(graph.rows(compile.exists(graph, part))))
