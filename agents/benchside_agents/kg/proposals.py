"""Gives the local reader the calls that each graph's schema allows for a clause."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchside import Ref
from benchside.entities.lookup import How
from benchside.reader import grammar
from benchside.reader.clause import Clause
from benchside.reader.proposal import Proposal
from benchside_agents.kg import anchors, findings, readings, vocabulary
from benchside_agents.kg.anchors import Anchor
from benchside_agents.kg.findings import Findings, Noun, covered
from benchside_agents.kg.graph import Graph, noun, plural

# "Match" and "create" also start English sentences, so a pattern or capitals must follow.
_CYPHER = re.compile(
    r"\s*(?:(?i:(?:optional\s+)?match|create|merge)\s*(?:\w+\s*=\s*\w*)?\(\s*\w*\s*[:){]"
    r"|(?:UNWIND|WITH|CALL|LOAD CSV)\s.*\bRETURN\b|RETURN\s|CALL\s+[\w.]+\()",
    re.DOTALL,
)


def propose(graphs: Sequence[Graph], clause: Clause) -> list[Proposal]:
    if graphs and _CYPHER.match(clause.text):
        every = frozenset(range(len(clause.words)))
        return [
            Proposal("run_cypher", {"cypher": clause.text}, "Run this Cypher", paraphrases=["run cypher"], read=every)
        ]
    named = [graph for graph in graphs if clause.find([graph.source.name, graph.source.title])]
    cuts = [findings.segment(Findings(graph, clause)) for graph in named or graphs]
    own = [_first_complete(ways) for ways in cuts]
    complete = [proposal for proposals in own for proposal in proposals if not proposal.unread(clause)]
    if not complete:
        # A graph that knows less of the clause than another has no business calling the rest a name.
        known = [(len(ways[0].taken | ways[0].plain), ways[0]) for ways in cuts]
        most = max((size for size, _ in known), default=0)
        unknown = (findings.with_unknown_names(found) for size, found in known if size == most)
        complete = [p for found in unknown if found for p in _proposals(found) if not p.unread(clause)]
    if not complete:
        # Without its "not", a reading is the opposite of the question rather than a part of it.
        denying = covered(clause.find(vocabulary.DENYING, exact=True))
        return [p for proposals in own for p in proposals if denying.isdisjoint(p.unread(clause))]
    complete = _on_same_graph(graphs, clause, complete)
    # What sets these apart (a type, a direction, a graph) is nothing that a paraphrase could settle.
    doubt = "This can be read in more than one way." if len(complete) > 1 else ""
    return [replace(proposal, doubt=proposal.doubt or doubt) for proposal in complete]


def _first_complete(ways: Sequence[Findings]) -> list[Proposal]:
    tried = []
    for found in ways:
        tried.append(list(_proposals(found)))
        if any(not proposal.unread(found.clause) for proposal in tried[-1]):
            return tried[-1]
    return tried[0]


def _on_same_graph(graphs: Sequence[Graph], clause: Clause, proposals: list[Proposal]) -> list[Proposal]:
    """A question about an earlier result stays on the graph that gave it, if that graph can answer."""
    if len(graphs) < 2 or not clause.reference or not clause.reference.artifact:
        return proposals
    source = graphs[0].ctx.artifact(Ref(artifact=clause.reference.artifact)).source
    names = [graph.source.name for graph in graphs if source and graph.source.title == source.name]
    return [proposal for proposal in proposals if proposal.arguments["graph"] in names] or proposals


def _proposals(found: Findings) -> Iterator[Proposal]:
    if (parsed := anchors.find(found)) is None or found.letters:
        return
    starts, nouns = parsed
    if not starts:
        yield from _whole_graph(found, nouns)
        return
    yield from readings.traversals(found, starts, nouns)
    if len(starts) == 1 and len(starts[0].mentions) == 1 and not nouns:
        yield from _look_up(found, starts[0])


def _look_up(found: Findings, anchor: Anchor) -> Iterator[Proposal]:
    [mention] = anchor.mentions
    asked = covered(found.find(vocabulary.DEFINE))
    if not asked and (not mention.known or (mention.how > How.SYNONYM and len(mention.span.words) == 1)):
        return
    likewise = not asked and found.find(vocabulary.LIKEWISE, exact=True)
    typed = {"label": anchor.labels[0]} if anchor.span != mention.span else {}
    proposal = Proposal(
        "look_up",
        {"name": mention.text, "graph": found.graph.source.name} | typed,
        f"Look up {mention.text} in {found.graph.source.title}",
        paraphrases=["what is this term", "define this term"],
        read=anchor.read | asked | found.place,
        masks={mention.span: "this term"},
        exact=mention.how <= How.IDENTIFIER,
        doubt="I cannot repeat the last question with another name: ask it in full." if likewise else "",
        yields=anchor.labels,
    )
    # "Who has X?" is all filler but for the name, and is no request for a definition.
    others = {found.word(i) for i in range(len(found.clause.words)) if i not in anchor.read}
    if not proposal.unread(found.clause) and not others & {*vocabulary.HAVE, "had", "who"}:
        yield proposal


def _whole_graph(found: Findings, nouns: list[Noun]) -> Iterator[Proposal]:
    source = found.graph.source
    about = covered(found.find(vocabulary.SCHEMA))
    if not nouns and (found.place or found.find(["schema"])):
        yield Proposal(
            "describe_graph",
            {"graph": source.name},
            f"Describe the schema of {source.title}",
            paraphrases=["describe the knowledge graph", "what is the schema of the graph"],
            read=found.place | about | covered(found.find([*vocabulary.DESCRIBE, *(["and"] if about else [])])),
        )
    if len(nouns) != 1:
        return
    count = found.find(grammar.COUNT, exact=True)
    every = found.find(vocabulary.EVERY)
    for label in nouns[0].labels:
        things = plural(noun(label))
        proposal = Proposal(
            "list_nodes",
            {"label": label, "graph": source.name} | ({"count": True} if count else {}),
            f"{'Count' if count else 'List'} all {things} in {source.title}",
            paraphrases=[f"{'how many' if count else 'list all'} {things} in the knowledge graph"],
            read=found.place | covered([nouns[0].span, *count, *every]),
            # A bare "which genes?" more likely follows on from the last answer.
            doubt="" if found.place or every or found.find(["there"]) else f"The question does not say which {things}.",
            yields=[label],
        )
        if not proposal.unread(found.clause):
            yield proposal
