"""The shortest paths between named things."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from benchside import Answer, BadArguments, Context, Subgraph, TooLarge, escape
from benchside.graphs import noun
from benchside.wording import counted, listed
from benchside_agents.kg.graph import Graph, is_mutual, pick
from benchside_agents.kg.query import checking, compile, grounding
from benchside_agents.kg.query.checking import Plan
from benchside_agents.kg.query.compile import Compiled
from benchside_agents.kg.query.grounding import Grounded
from benchside_agents.kg.request import Things
from benchside_agents.kg.tools import finding
from benchside_agents.kg.tools.execution import Work

MOST_PAIRS = 100
MOST_PATHS = 1000
MOST_SAID = 3


@dataclass(frozen=True)
class Search:
    graph: Graph
    ends: Sequence[Grounded]
    types: Sequence[str]
    most_hops: int
    notes: Sequence[str]
    compiled: Compiled

    @property
    def title(self) -> str:
        return f"Shortest paths between {self.ends[0].short_subject} and {self.ends[1].short_subject}"

    def answer(self, rows: Iterable[Sequence[Any]]) -> Answer:
        graph, (source, target) = self.graph, self.ends
        paths: list[list[Sequence[Any]]] = []
        for row in rows:
            if row[1] == 0:
                paths.append([])
            paths[-1].append(row)
        cut, paths = len(paths) > MOST_PATHS, paths[:MOST_PATHS]
        edges = {repr(row[2:]): row[2:] for path in paths for row in path}
        table = Subgraph(
            self.compiled.columns,
            list(edges.values()),
            title=self.title,
            source=graph.source.cite(),
            query=self.compiled.query,
        )
        along = listed([f"“{noun(each)}”" for each in self.types], "or") + " links" if self.types else "any link"
        return Answer(
            " ".join(filter(None, [source.coverage, target.coverage, self._summary(paths, cut=cut)])),
            table,
            *finding.reviews(graph, self.ends),
            reading=f"Shortest paths of up to {counted(self.most_hops, 'hop')} between {source.subject} and "
            f"{target.subject}, along {along} in either direction, in {graph.source.title}",
            notes=self.notes,
        )

    def _summary(self, paths: Sequence[Sequence[Sequence[Any]]], *, cut: bool) -> str:
        if not paths:
            title = escape(self.graph.source.title)
            return f"{title} records no path of up to {counted(self.most_hops, 'hop')} between them."
        shortest, longest = len(paths[0]), len(paths[-1])
        length = counted(longest, "hop") if shortest == longest else f"{shortest} to {longest} hops"
        text = f"Found **{'more than ' * cut}{counted(len(paths), 'shortest path')}** of {length}"
        if len(self.ends[0].nodes) * len(self.ends[1].nodes) > 1:
            text += ", taking each pair by itself"
        text += f". The result holds {MOST_PATHS:,} of them." if cut else "."
        text += " A path shows a connection in the graph, not a mechanism."
        text += " For example:" * (len(paths) > MOST_SAID)
        return text + "\n\n" + "\n".join(f"- {self._said(path)}" for path in paths[:MOST_SAID])

    def _said(self, path: Sequence[Sequence[Any]]) -> str:
        mutual = {edge.type for edge in self.graph.layout.edges if is_mutual(edge)}
        here, text = path[0][0], ""
        for _, _, source, source_id, source_type, kind, target, target_id, target_type, *_ in path:
            out = source_id == here
            arrow = "—" if kind in mutual and source_type == target_type else "→" if out else "←"
            text = text or escape(str(source if out else target))
            text += f" {arrow} *{escape(noun(kind))}* {arrow} {escape(str(target if out else source))}"
            here = target_id if out else source_id
        return text


def check(graph: Graph, source: Things, target: Things, relations: Sequence[str]) -> tuple[list[Plan], list[str]]:
    """The two ends, and the relationship types by the schema's names."""
    for end in (source, target):
        extra = end.links or end.where or end.narrower or end.except_names or end.except_ref
        if extra or not (end.names or end.ref):
            raise BadArguments("Each end of a path takes only names or a ref. Find the things first, then give a ref.")
    plans, types = [checking.check(graph, end) for end in (source, target)], []
    for name in relations:
        if (found := checking.relation_of(graph, name, plans[0].notes)) is None:
            there = listed(list(dict.fromkeys(edge.type for edge in graph.layout.edges)), most=40)
            raise BadArguments(f"{graph.source.title} has no relationship type {name}. It has {there}.")
        types.append(found)
    return plans, list(dict.fromkeys(types))


def prepare(graph: Graph, source: Things, target: Things, relations: Sequence[str], most_hops: int) -> Search | Answer:
    plans, types = check(graph, source, target, relations)
    ends = [
        grounding.ground_plan(graph, p, name).named[()] for p, name in zip(plans, ("source", "target"), strict=True)
    ]
    notes = [*plans[0].notes, *plans[1].notes, *ends[0].notes, *ends[1].notes]
    if not all(end.groups for end in ends):
        text = " ".join([*filter(None, (end.coverage for end in ends)), "So there was nothing to look up."])
        return Answer(text, *finding.reviews(graph, ends), notes=notes)
    if len({*ends[0].nodes, *ends[1].nodes}) == 1:
        return Answer(f"Both ends are {escape(ends[0].subject)}, so there is no path to find.", notes=notes)
    if (pairs := len(ends[0].nodes) * len(ends[1].nodes)) > MOST_PAIRS:
        raise TooLarge(f"Paths can be found for at most {MOST_PAIRS} pairs at once, not {pairs:,}.")
    graph.ctx.progress(f"Querying {graph.source.title}")
    compiled = compile.paths(graph, plans[0].root, plans[1].root, types, most_hops, MOST_PATHS + 1)
    return Search(graph, ends, types, most_hops, notes, compiled)


def work(
    ctx: Context, source: Things, target: Things, relations: Sequence[str], most_hops: int, graph: str | None
) -> Work | Answer:
    chosen = pick(ctx, graph, lambda g: check(g, source, target, relations))
    search = prepare(chosen, source, target, relations, most_hops)
    if isinstance(search, Answer):
        return search
    return Work(chosen, search.title, search.compiled.query, lambda rows, _: search.answer(rows))
