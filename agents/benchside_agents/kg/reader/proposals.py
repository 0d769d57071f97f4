"""Turns each graph's readings of a clause into proposals, of which at most one is beyond doubt."""

from collections.abc import Sequence
from dataclasses import replace

from benchside import Context, Ref, entities, thread
from benchside.entities import How
from benchside.graphs import noun
from benchside.reader import Clause, Proposal, Span, grammar
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.reader import asides, edits, leaning, readings
from benchside_agents.kg.reader.call import Reading
from benchside_agents.kg.reader.words import english
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.tags import Tag

MOST_OFFERED = 5
_WORTH_OFFERING = 2.0
_CLOSING = english.SMALL | {Kind.WH, Kind.PRONOUN}
_PRONOUNS = frozenset({"it", "its", "they", "them", "their", "those"})


def propose(ctx: Context, graphs: Sequence[Graph], clause: Clause) -> list[Proposal]:
    if block := clause.block:
        typed = Proposal("run_cypher", {"cypher": block.code}, "Run this Cypher", paraphrases=["run cypher"])
        return [replace(typed, read=block.asking(clause.words))] if graphs and block.language == "cypher" else []
    return asides.propose(ctx, graphs, clause) or questions(graphs, clause)


def questions(graphs: Sequence[Graph], clause: Clause) -> list[Proposal]:
    named = [graph for graph in graphs if clause.find([graph.source.name, graph.source.title])]
    best = ((graph, _best(graph, clause, readings.of(graph, clause))) for graph in named or graphs)
    each = [own for graph, found in best if (own := leaning.weigh(graph, clause, found))]
    complete = [own for own in each if not own[0].unread]
    if not complete:
        return [_proposal(clause, reading) for own in each for reading in own[:2] if _keeps_sense(reading)]
    known = [own for own in complete if not _unknown(own[0])]
    # Where no graph has the name, the one that knows most of the other words is the one to say so.
    complete = _on_same_graph(graphs, clause, known) or [
        min(_on_same_graph(graphs, clause, complete), key=lambda own: own[0].cost)
    ]
    sure = [own for own in complete if not own[0].doubt]
    found = [reading for own in sure or complete for reading in own]
    doubt = "This can be read in more than one way." if len(found) > 1 else ""
    found = found if named else [_moved(graphs, clause, reading) for reading in found]
    return [_proposal(clause, replace(reading, doubt=reading.doubt or doubt)) for reading in found[:MOST_OFFERED]]


def changes(graphs: Sequence[Graph], clause: Clause) -> list[Proposal]:
    """The readings of a follow-up, on the graph of the call that it changes."""
    if (edit := clause.edit) is None:
        return []
    on = edit.call.on or edit.call.arguments.get("graph")
    own = [graph for graph in graphs if graph.source.name == on or (on is None and len(graphs) == 1)]
    found = edits.read(own[0], clause, edit) if own else []
    doubt = "This can change the last question in more than one way." if len(found) > 1 else ""
    # That a name is not in the graph is the answer to the follow-up, whatever else the words could be.
    made = (_proposal(clause, replace(one, doubt=one.doubt or doubt)) for one in found)
    return [replace(proposal, fallback=False, masks={}) for proposal in made]


def _moved(graphs: Sequence[Graph], clause: Clause, reading: Reading) -> Reading:
    """Says so where only another graph has what is asked. To take a result there, or go on a guess, is only offered."""
    titles = {graph.source.name: graph.source.title for graph in graphs}
    before, now = thread.source(graphs[0].ctx), reading.arguments["graph"]
    if (home := _home(graphs, clause)) and home != now:
        doubt = f"That result is from {titles[home]}, and this would look for its entries in {titles[now]}."
        reading = replace(reading, doubt=reading.doubt or doubt)
    if before not in titles or before == now or _unknown(reading):
        return reading
    if loose := [tag.name for tag, _ in reading.named if _is_loose(tag)]:
        doubt = f"This would leave {titles[before]} for {titles[now]}, where “{loose[0]}” is not an exact name."
        reading = replace(reading, doubt=reading.doubt or doubt)
    note = f"This is from {titles[now]}, since {titles[before]} does not hold what was asked."
    return replace(reading, notes=(*reading.notes, note))


def _is_loose(name: Tag) -> bool:
    """A short synonym may be an everyday word, or the initials of something else."""
    short = name.how is How.SYNONYM and len(name.name) <= entities.LONGEST_ABBREVIATION
    return short or name.how in (How.FORM, How.TYPO)


def _home(graphs: Sequence[Graph], clause: Clause) -> str | None:
    """The graph that gave the result that the clause points at."""
    if not clause.reference or not clause.reference.artifact:
        return None
    source = graphs[0].ctx.artifact(Ref(artifact=clause.reference.artifact)).source
    return next((graph.source.name for graph in graphs if source and graph.source.title == source.name), None)


def _unknown(reading: Reading) -> bool:
    return any(tag.how is None or tag.how >= How.RELATED for tag, _ in reading.named)


def _best(graph: Graph, clause: Clause, found: Sequence[Reading]) -> list[Reading]:
    """The reading that clearly wins, or else those worth choosing from."""
    found = [reading for reading in found if not _names_a_source(graph, clause, reading)]
    if not found:
        return []
    best = found[0]
    alike = [reading for reading in found if bool(reading.unread) == bool(best.unread)]
    close = [reading for reading in alike if reading.cost < best.cost + readings.MARGIN]
    if not best.unread and any(tag.how is None for tag, _ in best.named):
        # However it is read, the answer is that the name is not there.
        return [replace(_likeliest(graph, alike), doubt="")]
    if len(close) == 1 and not best.doubt:
        return close
    return [reading for reading in alike if reading.cost <= best.cost + _WORTH_OFFERING]


def _likeliest(graph: Graph, found: Sequence[Reading]) -> Reading:
    """The reading that gives an unknown name the type of the names nearest to it, so that those are suggested."""
    name = next(tag.name for tag, _ in found[0].named if tag.how is None)
    near = [candidate.type for candidate in entities.link(graph, name, []).candidates]
    for label in near:
        for reading in found:
            if reading.cost <= found[0].cost + _WORTH_OFFERING and (name, label) in [
                (t.name, own) for t, own in reading.named
            ]:
                return reading
    return found[0]


def _names_a_source(graph: Graph, clause: Clause, reading: Reading) -> bool:
    """The name of a study is no misspelt entity."""
    unknown = [tag for tag, _ in reading.named if tag.how is None]
    if not unknown:
        return False
    titles = entities.source_names(graph.ctx)
    return any(span.words & tag.words for span in clause.find(titles) for tag in unknown)


def _keeps_sense(reading: Reading) -> bool:
    """Without its "not", a reading is the opposite of the question rather than a part of it."""
    return not any(tag.kind in (Kind.NOT, Kind.EXCEPT) for tag in reading.unread) and not _unknown(reading)


def _on_same_graph(graphs: Sequence[Graph], clause: Clause, found: list[list[Reading]]) -> list[list[Reading]]:
    """A question stays on the graph that gave the result it is about, or else the last answer, if that one can."""
    if len(found) < 2:
        return found
    stays = _home(graphs, clause) or thread.source(graphs[0].ctx)
    return [own for own in found if own[0].arguments["graph"] == stays] or found


def _proposal(clause: Clause, reading: Reading) -> Proposal:
    unread = frozenset().union(*(tag.words for tag in reading.unread))
    masks = {Span(min(tag.words), max(tag.words) + 1): f"this {noun(label)}" for tag, label in reading.named}
    doubt = reading.doubt
    if unread and all(map(clause.is_filler, unread)):
        doubt = doubt or f"I could not place “{reading.unread[0].said}”."
    paraphrase = reading.says
    for tag, _ in reading.named:
        paraphrase = paraphrase.replace(tag.name, "")
    return Proposal(
        reading.tool,
        reading.arguments,
        reading.says,
        paraphrases=[paraphrase.rpartition(", in ")[0] or paraphrase],
        read=frozenset(range(len(clause.words))) - unread,
        masks=_closing(clause, masks, reading) | masks,
        notes=reading.notes,
        exact=not reading.loose
        and not reading.notes
        and all((t.how or 0) <= How.IDENTIFIER for t, _ in reading.named)
        and not _unknown(reading),
        doubt=doubt,
        yields=reading.yields,
        fallback=any(tag.how is None for tag, _ in reading.named),
        settled=not (clause.reference or reading.repeats) and any(word.folded in _PRONOUNS for word in clause.words),
    )


def _closing(clause: Clause, masks: dict[Span, str], reading: Reading) -> dict[Span, str]:
    """A last sentence such as "List them." or "Top 5" is no second request, so the break before it is claimed."""
    end = clause.text.rstrip("?.! ").rfind("?")
    rest = [i for i, word in enumerate(clause.words) if word.start > end >= 0]
    small = {word for phrase, kinds in english.PHRASES.items() if set(kinds) & _CLOSING for word in phrase}
    if top := reading.arguments.get("order", {}).get("top"):
        small |= {"top", "first", *(word.folded for word in clause.words if grammar.number(word.folded) == top)}
    if reading.unread or not rest or not rest[0] or any(clause.words[i].folded not in small for i in rest):
        return {}
    last = next((span for span in masks if span.stop == rest[0]), Span(rest[0] - 1, rest[0]))
    return {Span(last.start, rest[-1] + 1): masks.pop(last, clause.quote(last))}
