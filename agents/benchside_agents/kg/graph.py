"""Which graph a call is about, and the ways in which its schema can be walked."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from rapidfuzz.distance import OSA

import benchside.graphs
from benchside import Ask, BadArguments, Context, NotFound, Problem, Query, entities, thread
from benchside.graphs import EdgeType, noun
from benchside.reader import words
from benchside.wording import listed

Direction = Literal["forward", "backward", "either"]

# What RDF Schema, OBO, SKOS and Biolink call the edge from a term to its wider term.
_HIERARCHY = frozenset({"is a", "isa", "subclass of", "sub class of", "broader"})
_DISEASES = frozenset({"disease", "disorder", "condition", "syndrome"})
SPECIES = frozenset({"species", "organism", "taxon", "host"})
_SMALL_TYPE = 100


class Question(Exception):
    """Carries a question for the user out of the depths of a tool."""

    def __init__(self, ask: Ask) -> None:
        self.ask = ask


def nearest(name: str, known: Mapping[str, Sequence[str]], what: str, notes: list[str]) -> str | None:
    """The one name of the schema that this is, or is a slip for. `known` gives the other words for each."""
    if name in known:
        return name
    said = words.stems(noun(name))
    for found in (
        [each for each in known if each.casefold() == name.casefold()],
        [each for each in known if words.stems(noun(each)) == said],
        [each for each, others in known.items() if said in map(words.stems, others)],
        [each for each in known if _slip(noun(name), noun(each))],
    ):
        if len(found) == 1:
            if found[0].casefold() != name.casefold():
                notes.append(f"Read the {what} {name} as {found[0]}.")
            return found[0]
        if found:
            break
    return None


def _slip(typed: str, word: str) -> bool:
    # Another first letter or number makes another word: "cause" and "pause", "score1" and "score2".
    same = typed[:3] == word[:3] and re.findall(r"\d+", typed) == re.findall(r"\d+", word)
    return same and len(word) > 4 and OSA.distance(typed, word) == 1


@dataclass(frozen=True)
class Step:
    """An edge type, walked one way."""

    edge: EdgeType
    direction: Direction

    @property
    def origin(self) -> str:
        return self.edge.target if self.direction == "backward" else self.edge.source

    @property
    def end(self) -> str:
        return self.edge.source if self.direction == "backward" else self.edge.target

    def __hash__(self) -> int:
        return hash((self.edge.type, self.edge.source, self.edge.target, self.direction))

    def reverse(self) -> "Step":
        if self.direction == "either":
            return self
        return Step(self.edge, "backward" if self.direction == "forward" else "forward")


def is_hierarchy(edge: EdgeType) -> bool:
    return edge.source == edge.target and bool(
        noun(edge.type) in _HIERARCHY if edge.hierarchy is None else edge.hierarchy
    )


def is_mutual(edge: EdgeType) -> bool:
    """Whether it reads the same both ways, as "interacts with" does."""
    if edge.source != edge.target:
        return False
    if edge.mutual is not None:
        return edge.mutual
    if edge.forward and edge.backward:
        return edge.forward[0] == edge.backward[0]
    return (edge.forward[0] if edge.forward else noun(edge.type)).endswith(" with")


class Graph(benchside.graphs.Graph):
    def rows(self, query: Query) -> Iterator[list[Any]]:
        return self.read(query.text, query.parameters)

    def steps(self, origin: str, end: str | None = None) -> list[Step]:
        found = []
        for edge in self.layout.edges:
            ways: list[Direction] = ["either"] if is_mutual(edge) else ["forward", "backward"]
            found += [Step(edge, way) for way in ways]
        return [step for step in found if step.origin == origin and end in (None, step.end)]

    def hierarchy(self, label: str) -> EdgeType | None:
        """The edge from a term of this type to its wider term."""
        own = [edge for edge in self.layout.edges if edge.source == edge.target == label]
        guessed = [edge for edge in own if edge.hierarchy is None and noun(edge.type) in _HIERARCHY]
        return next(iter([edge for edge in own if edge.hierarchy] or guessed), None)

    def is_disease(self, label: str) -> bool:
        return not _DISEASES.isdisjoint([*noun(label).split(), *self.node(label).words])

    def classes(self, label: str) -> dict[str, list[entities.Node]]:
        """A small ontology's terms by the word before their type's noun, as "… recessive inheritance" has one."""
        found: dict[str, list[entities.Node]] = {}
        if self.node(label).count <= _SMALL_TYPE and self.hierarchy(label):
            for node in entities.of_type(self, label):
                if (name := entities.key(node.name)).endswith(ending := f" {noun(label)}"):
                    found.setdefault(name.removesuffix(ending).split()[-1], []).append(node)
        return found


def pattern(edge: EdgeType) -> str:
    return f"(:{edge.source})-[:{edge.type}]->(:{edge.target})"


def graphs(ctx: Context) -> list[Graph]:
    return [Graph(ctx, graph.source) for graph in benchside.graphs.visible(ctx)]


def pick(ctx: Context, name: str | None, check: Callable[[Graph], object] = lambda graph: None) -> Graph:
    """The graph named, or else the thread's own or the only one that passes the check. Else the user chooses."""
    every = graphs(ctx)
    if not every:
        raise NotFound(f"{ctx.on} is not a knowledge graph." if ctx.on else "No knowledge graph is loaded.")
    named = [
        g for g in every if name is None or name.casefold() in (g.source.name.casefold(), g.source.title.casefold())
    ]
    if not named:
        there = listed([graph.source.name for graph in every], "or")
        raise NotFound(
            f"This question is set to {there}, not {name}." if ctx.on else f"No graph is called {name}. Use {there}."
        )
    fitting, faults = [], []
    for graph in named:
        try:
            check(graph)
            fitting.append(graph)
        except Problem as fault:
            faults.append(str(fault))
    if not fitting:
        raise BadArguments(" ".join(dict.fromkeys(faults)))
    fitting = [graph for graph in fitting if graph.source.name == thread.source(ctx)] or fitting
    if len(fitting) > 1:
        raise Question(Ask("Which graph do you mean?", {g.source.title: {"graph": g.source.name} for g in fitting}))
    ctx.remember(on=fitting[0].source.name)
    return fitting[0]
