"""Answers a plan: `prepare` grounds and compiles it, and `Search.answer` says what its rows come to."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from benchside import Answer, Context, Subgraph, Table, entities, escape
from benchside.graphs import noun, spool
from benchside.wording import counted, listed, plural
from benchside_agents.kg.graph import Graph, pick
from benchside_agents.kg.query import caveats, checking, compile, diagnosis, grounding, wording
from benchside_agents.kg.query.checking import Plan
from benchside_agents.kg.query.compile import Compiled
from benchside_agents.kg.query.grounding import (
    MOST_ASKED_ABOUT,
    MOST_MISSING_NAMED,
    Grounded,
    Grounding,
    distinct_names,
)
from benchside_agents.kg.request import Order, Things, Wanted
from benchside_agents.kg.tools.execution import Work

MOST_NAMED = 8
# Beyond this many results, nothing is remembered of each.
_MOST_REMEMBERED = 100_000


@dataclass
class _Tally:
    """What the text needs of rows that pass once. Those of one result come together, unless edges are ranked."""

    paired: bool
    scattered: bool
    results: int = 0
    first: list[Sequence[Any]] = field(default_factory=list)
    ids: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    partners: set[str] = field(default_factory=set)

    def watch(self, rows: Iterable[Sequence[Any]]) -> Iterator[Sequence[Any]]:
        last = None
        for row in rows:
            key = str(row[1])
            if not self.paired or (key != last and not (self.scattered and key in self.ids)):
                self.results += 1
                if self.results <= _MOST_REMEMBERED or self.scattered:
                    self.ids.add(key)
                    self.names.add(entities.key(_name(row)) or key)
                if len(self.first) < MOST_MISSING_NAMED:
                    self.first.append(row)
            if self.paired and len(self.partners) < _MOST_REMEMBERED:
                self.partners.add(str(row[-1]))
            last = key
            yield row


@dataclass(frozen=True)
class Search:
    graph: Graph
    plan: Plan
    grounded: Grounding
    compiled: Compiled

    @property
    def title(self) -> str:
        return wording.sentence(self.plan, {place: found.short_subject for place, found in self.grounded.named.items()})

    def answer(self, rows: Iterable[Sequence[Any]]) -> Answer:
        graph, plan, grounded, compiled = self.graph, self.plan, self.grounded, self.compiled
        details: dict[str, Any] = {"title": self.title, "source": graph.source.cite(), "query": compiled.query}
        table: Table
        if plan.wanted == "evidence":
            total, kept = spool(rows)
            table = Subgraph(compiled.columns, kept, **details)
            text = [f"Found **{counted(total, 'edge')}** as evidence." if total else self._none(), *self._covered()]
        else:
            tally = _Tally(bool(compiled.paired), bool(plan.ranked_by and compiled.paired))
            total, kept = spool(tally.watch(rows))
            table = Table(compiled.columns, kept, entities=compiled.entities, ranking=wording.ranking(plan), **details)
            text = [self._verdict(tally), self._summary(tally), *self._pairs(tally, total), *self._ranks(total)]
            text += [*self._covered(), *caveats.of_results(graph, plan, grounded, tally.results)]
        if not total:
            text.insert(2 if plan.wanted != "evidence" else 1, diagnosis.why_empty(graph, plan, grounded))
        text += [*self._left_out(), *diagnosis.unknown_values(graph, plan.root)]
        # A verdict comes first, and otherwise what the answer is about.
        at = int(plan.wanted == "yes_no")
        text[at:at] = [found.coverage for found in grounded.every]
        return _answer(graph, plan, grounded, text, table)

    def _verdict(self, tally: _Tally) -> str:
        root = self.plan.root
        if self.plan.wanted != "yes_no":
            return ""
        own = self.grounded.named.get(())
        idle = _idle(own, tally.ids) if own and tally.results and not root.hierarchy else []
        if idle and root.things.match == "all":
            return f"**No**, not for {listed(idle)}."
        if idle:
            return f"**Yes**, but not for {listed(idle)}."
        if tally.results and (unmet := self._unmet()):
            return f"**Yes**, but not for {listed(unmet)}."
        return "**Yes**." if tally.results else "**No**."

    def _unmet(self) -> list[str]:
        """A bare yes to "is it A or B?" would not say which."""
        root, found = self.plan.root, []
        for part in root.parts():
            way, groups = root.way_to(part), part.groups or []
            if way and part.things.names and all(tie.plain for tie in way) and 1 < len(groups) <= MOST_ASKED_ABOUT:
                for nodes in self.grounded.named[part.place].groups:
                    alone = root.changed(part, replace(part, groups=[[node.id for node in nodes]]))
                    found += [] if list(self.graph.rows(compile.exists(self.graph, alone))) else [escape(nodes[0].name)]
        return found

    def _summary(self, tally: _Tally) -> str:
        plan = self.plan
        word = f"{'other ' * bool(plan.others and self.grounded.left_out)}{noun(plan.root.label)}"
        if not tally.results:
            return f"Found **{counted(0, word)}**. " * (plan.wanted == "count") + self._none()
        if plan.root.named and tally.results == len(plan.shown) == 1 and not (plan.root.ties or plan.order):
            row = tally.first[0]
            return f"The {escape(plan.shown[0].field.words)} of {escape(_name(row))} is **{_figure(row[2])}**."
        text = f"Found **{counted(tally.results, word)}**"
        if len(tally.names) < tally.results <= _MOST_REMEMBERED:
            text += (
                f" (under {counted(len(tally.names), 'distinct name')}: entries that share a name are counted apart)"
            )
        if plan.wanted == "count" or (len(tally.names) > MOST_NAMED and not plan.order):
            return f"{text}."
        if len(self.compiled.columns) > 2 and (plan.counted or plan.shown):
            names = [f"{escape(_name(row))} ({_figure(row[2])})" for row in tally.first[:MOST_NAMED]]
            more = [f"{tally.results - len(names):,} more"] if tally.results > len(names) else []
            return f"{text}, with the {escape(self.compiled.columns[2].replace('_', ' '))}: {listed([*names, *more])}."
        names = list({entities.key(_name(row)): escape(_name(row)) for row in reversed(tally.first)}.values())
        return f"{text}: {listed(sorted(names))}."

    def _none(self) -> str:
        root = self.plan.root
        # "No such disease" would seem to deny the very thing that was asked about.
        word = "link" if root.named and root.ties else noun(root.label)
        text = f"{escape(self.graph.source.title)} records no such {word}."
        return text + " A link that a graph lacks may still exist." * bool(root.ties)

    def _pairs(self, tally: _Tally, rows: int) -> Iterator[str]:
        paired = self.compiled.paired
        if paired is None or not rows:
            return
        by_edge = any(column.tie for column in self.plan.shown)
        if rows > tally.results:
            yield f"The table has {rows:,} rows, one for each {'link' if by_edge else 'pair'}."
        start = None if by_edge or len(tally.partners) >= _MOST_REMEMBERED else self.grounded.named[paired.place]
        if start and (idle := _idle(start, tally.partners)):
            yield f"{counted(len(idle), noun(start.label))} in the graph gave no result: {listed(idle)}."

    def _ranks(self, rows: int) -> Iterator[str]:
        plan = self.plan
        if plan.order and plan.order.top and rows > plan.order.top:
            yield f"That is more than {plan.order.top:,} because of ties for the last place."
        if plan.ranked_by and (plan.ranked_by.field.share < 1 or not plan.ranked_by.field.kind):
            yield f"Those with no {escape(plan.ranked_by.field.words)} are not ranked."
        if plan.counted and rows:
            word = noun(plan.counted.label)
            if compile.keeps_zeros(plan):
                yield "Counts of zero are included."
            else:
                yield f"Only {plural(noun(plan.root.label))} with at least one such {word} are included."
            if compile.leaves_itself_out(plan):
                yield f"No {word} is counted for itself."

    def _covered(self) -> Iterator[str]:
        if covered := [escape(each) for found in self.grounded.every for each in found.covered]:
            said = listed(list(dict.fromkeys(covered)), most=MOST_NAMED)
            yield f"This covers {said}. Say “only that term” to leave them out."

    def _left_out(self) -> Iterator[str]:
        if left := self.grounded.left_out:
            yield f"Left out, as already named: {listed([escape(name) for name in distinct_names(left)])}."
        elif self.plan.others and not compile.leaves_itself_out(self.plan):
            yield f"I could not tell which {noun(self.plan.root.label)} “other” should leave out, so none was left out."
        parts = (part for part in self.plan.root.parts() if part.named and part.things.match == "all")
        if any(self.grounded.named[part.place].missing for part in parts):
            yield "“All” covers only those that were found."


def prepare(graph: Graph, plan: Plan) -> Search | Answer:
    """The query to run, or the answer where there is nothing to look up."""
    grounded, root = grounding.ground_plan(graph, plan), plan.root
    for part in root.parts():
        if part.groups == [] and all(tie.at_least and tie.either is None for tie in root.way_to(part)):
            coverage = [found.coverage for found in grounded.every]
            return _answer(graph, plan, grounded, [*coverage, "So there was nothing to look up."])
    graph.ctx.progress(f"Querying {graph.source.title}")
    return Search(
        graph, plan, grounded, (compile.evidence if plan.wanted == "evidence" else compile.results)(graph, plan)
    )


def reviews(graph: Graph, every: Sequence[Grounded]) -> list[Table]:
    """A table of the names that were not used as given, where the text cannot say all there is to say of them."""
    rows = [row for found in every for row in found.review]
    near = any(row[2] and row[1] != "read as" for row in rows)
    if not near and len(rows) <= MOST_ASKED_ABOUT:
        return []
    title = f"Names to check against {graph.source.title}"
    return [Table(["name", "status", "nearest"], rows, title=title, source=graph.source.cite())]


def _answer(graph: Graph, plan: Plan, grounded: Grounding, text: Iterable[str], *tables: Table) -> Answer:
    reading = wording.sentence(plan, {place: found.subject for place, found in grounded.named.items()})
    return Answer(
        " ".join(filter(None, text)),
        *tables,
        *reviews(graph, grounded.every),
        reading=f"{reading}, in {graph.source.title}",
        notes=dict.fromkeys([*plan.notes, *(note for found in grounded.every for note in found.notes)]),
    )


def _idle(found: Grounded, reached: set[str]) -> list[str]:
    return [escape(group[0].name) for group in found.groups if not any(node.id in reached for node in group)]


def _name(row: Sequence[Any]) -> str:
    return str(row[0] or row[1])


def _figure(value: Any) -> str:
    if isinstance(value, list):
        return escape(", ".join(map(str, value))[:200])
    return "not recorded" if value is None else escape(str(value)[:200])


def work(
    ctx: Context,
    things: Things,
    wanted: Wanted,
    order: Order | None,
    show: Sequence[str],
    others: bool,
    graph: str | None,
) -> Work | Answer:
    chosen = pick(ctx, graph, lambda g: checking.check(g, things, wanted, order, show))
    search = prepare(chosen, checking.check(chosen, things, wanted, order, show, others))
    if isinstance(search, Answer):
        return search
    return Work(chosen, search.title, search.compiled.query, lambda rows, _: search.answer(rows))
