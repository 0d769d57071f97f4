"""The local reader's proposals that run no query: to explain a part of the schema, and to list or cancel queries."""

import re
from collections.abc import Iterator, Sequence

from benchside import Context
from benchside.graphs import noun, queries
from benchside.reader import Clause, Proposal, Span, grammar
from benchside.wording import plural
from benchside_agents.kg.graph import Graph

_MEANING = ("mean", "meaning", "explain", "define", "definition", "stand for", "represent")
_PARTS = ("label", "node", "relationship", "relation", "edge", "type", "kind", "graph", "schema")
_JOINING = (*grammar.RELATED, "relate", "connect", "connection", "relationship", "relation", "edge")
_CANCEL = ("cancel", "stop", "abort", "kill", "terminate")
_STATE = ("status", "state", "progress", "going", "done", "finished", "ready", "still", "running")
_WHICH = ("graph", "cypher", "slow", "background", "running", "current", "last", "latest", "this", "it", "job")
_LABEL = re.compile(r"q[0-9]{1,18}")


def propose(ctx: Context, graphs: Sequence[Graph], clause: Clause) -> list[Proposal]:
    """Only readings that account for every word."""
    found = list(_of_queries(ctx, clause)) if graphs else []
    if clause.find([*_MEANING, *_JOINING, "property", "what is a", "what is an"]):
        found += [proposal for graph in graphs for proposal in _of_schema(graph, clause)]
    return [proposal for proposal in found if not proposal.unread(clause)]


def _words(clause: Clause, *phrases: str, exact: bool = False) -> frozenset[int]:
    return frozenset(index for span in clause.find(phrases, exact=exact) for index in span.words)


def _of_queries(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    labels = {i: word.folded for i, word in enumerate(clause.words) if _LABEL.fullmatch(word.folded)}
    said, cancel = _words(clause, "query"), _words(clause, *_CANCEL, exact=True)
    if len(labels) > 1:
        return
    given = {"query": min(labels.values())} if labels else {}
    read = said | _words(clause, *_WHICH) | labels.keys()
    if cancel and min(cancel) <= 3 and not _words(clause, "did", "was", "has", "have", "is", exact=True):
        which = given.get("query", "the running query")
        call = Proposal(
            "cancel_query", given, f"Cancel {which}", paraphrases=["cancel the query"], read=read | cancel, settled=True
        )
        # A bare "stop" means a query only while there is one.
        if not call.unread(clause) and (said or labels or _is_running(ctx)):
            yield call
    elif _words(clause, "queries", exact=True) or ((said or labels) and _words(clause, *_STATE, exact=True)):
        yield Proposal(
            "list_queries",
            given,
            "The state of your graph queries",
            paraphrases=["list my queries", "is my query finished yet", "what is the status of my query"],
            read=read | _words(clause, *_STATE, "how", "yet", "all", "any", "recent", "run", "and", "their"),
            settled=True,
        )


def _is_running(ctx: Context) -> bool:
    return any(record.open and record.thread == ctx.thread for record in queries(ctx))


def _of_schema(graph: Graph, clause: Clause) -> Iterator[Proposal]:
    own = _words(clause, graph.source.name, graph.source.title)
    labels, types = _named(graph, clause, own)
    frame = own | _words(clause, *_PARTS)
    if len(labels) == 2:
        # "Which compounds are related to diseases?" asks for compounds.
        opening = clause.words[0].folded in ("how", "explain") and not _words(clause, "many")
        asked = (opening or bool(_words(clause, "between"))) and bool(_words(clause, *_JOINING))
        masks = dict.fromkeys(labels, "this kind")
        names = list(labels.values())
        read = frame | _words(clause, *_JOINING, "how", "explain", "between", "and", "each other", "exist")
        says, like = f"how {' and '.join(plural(noun(name)) for name in names)} are related", "how are they related"
    else:
        types = {span: name for span, name in types.items() if not any(map(span.overlaps, labels))}
        every = {span: name for span, name in (labels | types).items() if not span.words <= frame} or labels | types
        if len(every) != 1:
            return
        meaning = _words(clause, *_MEANING, "property") | _words(clause, "what is a", "what is an", exact=True)
        names, masks = list(every.values()), dict.fromkeys(every, "this type")
        asked, read = bool(meaning - next(iter(every)).words), frame | meaning | _words(clause, "by")
        says, like = f"what {names[0]} means", "what does this type mean"
    if asked:
        arguments = {"types": names, "graph": graph.source.name}
        says = f"Explain {says}, from the schema of {graph.source.title}"
        yield Proposal("explain", arguments, says, paraphrases=[like], read=read, masks=masks)


def _named(graph: Graph, clause: Clause, taken: frozenset[int]) -> tuple[dict[Span, str], dict[Span, str]]:
    """The labels and the relationship types in a clause. Of two that overlap, the longer."""
    labels = [(node.label, [node.label, noun(node.label), *node.words]) for node in graph.layout.nodes]
    types = [(edge.type, [edge.type, noun(edge.type), *edge.forward]) for edge in graph.layout.edges]
    codes = {alias for edge in graph.layout.edges for alias in edge.aliases}
    found: list[dict[Span, str]] = []
    for known in (labels, types):
        spans = [(span, name) for name, said in known for span in clause.find(said) if not span.words & taken]
        kept: dict[Span, str] = {}
        for span, name in sorted(spans, key=lambda one: (-len(one[0].words), clause.quote(one[0]) != one[1])):
            if not any(map(span.overlaps, kept)):
                kept[span] = name
        found.append(dict(sorted(kept.items())))
    nodes, edges = found
    edges |= {Span(i, i + 1): word.text for i, word in enumerate(clause.words) if word.text in codes}
    inside = [span for span in nodes if any(span.words < other.words for other in edges)]
    return {span: name for span, name in nodes.items() if span not in inside}, edges
