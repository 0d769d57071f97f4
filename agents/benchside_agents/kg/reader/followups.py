"""Reads "what about TSC2?" as the last question with another name in it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from benchside import BadArguments, thread
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.reader.call import Reading, find_call
from benchside_agents.kg.reader.words import english
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.lexicon import Lexicon
from benchside_agents.kg.reader.words.tags import Tag
from benchside_agents.kg.request import Order, Things

_OPENINGS = ("what about", "how about", "and ", "same for", "same with", "do the same", "now for", "now the same")
_FRAME = english.IDLE | {Kind.WH, Kind.AND, Kind.PREPOSITION, Kind.SHARE, Kind.DO}


def read(graph: Graph, lexicon: Lexicon, tags: Sequence[Tag]) -> list[Reading]:
    names = [tag for tag in tags if tag.kind is Kind.NAME]
    if len(names) != 1 or not " ".join(tag.said for tag in tags).startswith(_OPENINGS):
        return []
    nouns = [tag for tag in tags if tag.kind is Kind.NOUN]
    if any(tag.kind not in _FRAME for tag in tags if tag not in names and tag not in nouns):
        return []
    if (last := last_call(graph)) is None:
        return []
    things, [name] = Things.model_validate(last["things"]), names
    if any(things.label not in noun.labels for noun in nouns):
        return []
    order = Order.model_validate(last["order"]) if last.get("order") is not None else None
    found = []
    for changed, label in _renamed(things, name, keep_root=bool(nouns)):
        try:
            reading = find_call(graph, None, last | {"things": changed, "order": order, "others": False})
        except BadArguments:
            continue
        found.append(replace(reading, cost=-1, named=((name, label),)))
    # With a noun of its own, it follows on only from a question of the same simple form.
    simple = len(things.links) == 1 and not things.links[0].to.links and not (things.where or things.ref or order)
    return found if simple or not nouns else []


def _renamed(things: Things, name: Tag, *, keep_root: bool) -> Iterator[tuple[Things, str]]:
    if (things.names or things.ref) and not keep_root and (not name.labels or things.label in name.labels):
        yield things.model_copy(update={"names": [name.name], "ref": None, "match": "any"}), things.label
    for i, link in enumerate(things.links):
        for changed, label in _renamed(link.to, name, keep_root=False):
            links = [*things.links[:i], link.model_copy(update={"to": changed}), *things.links[i + 1 :]]
            yield things.model_copy(update={"links": links}), label


def last_call(graph: Graph) -> dict[str, Any] | None:
    """The arguments of the thread's latest step, if it was a `find` on this graph."""
    if not graph.ctx.thread:
        return None
    call = thread.last_call(graph.ctx)
    if call and call.tool == "find" and call.arguments.get("graph") in (None, graph.source.name):
        return call.arguments
    return None
