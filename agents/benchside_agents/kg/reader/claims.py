"""Checks the words that set nothing against the call. One that is not true of the call is left unread."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from benchside.graphs import EdgeType, noun
from benchside.reader import words
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.reader.slots.items import Item, Sentence, Slot
from benchside_agents.kg.reader.trees import Tree
from benchside_agents.kg.reader.words import english
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.lexicon import Lexicon
from benchside_agents.kg.reader.words.tags import Tag


@dataclass(frozen=True)
class Claim:
    """One word, with the question that it stands in and the call that was made of it."""

    graph: Graph
    lexicon: Lexicon
    sentence: Sentence
    tree: Tree
    arguments: Mapping[str, Any]
    tags: Sequence[Tag]
    at: int

    @property
    def tag(self) -> Tag:
        return self.tags[self.at]

    def beside(self, step: int, *kinds: Kind) -> bool:
        return 0 <= self.at + step < len(self.tags) and self.tags[self.at + step].kind in kinds

    def _after(self, items: Iterable[Item]) -> Item | None:
        return min((item for item in items if item.at > self.tag.tokens[0].start), key=lambda i: i.at, default=None)

    def slot(self, step: int) -> Slot | None:
        """The nearest slot after the word, or before it."""
        side = [slot for slot in self.sentence.slots if (slot.at - self.tag.tokens[0].start) * step > 0]
        return min(side, key=lambda slot: slot.at * step, default=None)

    def edges(self, item: Item | None) -> list[EdgeType]:
        """Those that an item is an end or the verb of. With none, all."""
        branches = self.tree.shape.branches
        own = [child for _, child, join in branches if item in (child, join.verb)]
        own = own or [child for parent, child, _ in branches if item in (parent, None)]
        routes = [half for child in own for route in self.tree.routes[child] for half in (route, route.then) if half]
        return [step.edge for route in routes for step in route.steps]

    def weak_verb(self) -> bool:
        """Its relationship has a sense that the word is said of, or is worded with it."""
        for edge in self.edges(self._after(self.sentence.items)):
            senses = {*self.lexicon.senses_of(edge), *["present"] * noun(edge.type).startswith("has ")}
            own = words.stems(" ".join([noun(edge.type), *edge.forward, *edge.backward]))
            if senses & english.WEAK.get(self.tag.said, set()) or words.stem(self.tag.said) in own:
                return True
        return False

    def variant(self) -> bool:
        """A gene stands for its variants only where it is linked to a disease."""
        slot = self.slot(1 if self.tag.said.endswith((" in", " of")) else -1)
        if slot is None or "gene" not in noun(label := self.tree.labels[slot]).split():
            return False
        ends = {edge.target if edge.source == label else edge.source for edge in self.edges(slot)}
        own = [edge for edge in self.edges(slot) if label in (edge.source, edge.target)]
        levels = any({"raise", "lower"} & self.lexicon.senses_of(edge).keys() for edge in own)
        return any(map(self.graph.is_disease, ends)) and not levels

    def people(self) -> bool:
        """They stand for the disease or the signs that they are said to have."""
        slot = self.slot(1)
        if self.beside(-1, Kind.NOUN, Kind.VERB):
            return False
        if slot is None or not (self.beside(1, Kind.HAVE) or self.tags[self.at + 1].said == "with"):
            return False
        shown = any("present" in self.lexicon.senses_of(edge) for edge in self.edges(slot))
        return not slot.open and (shown or self.graph.is_disease(self.tree.labels[slot]))

    def distinct(self) -> bool:
        slot, sentence = self.slot(1), self.sentence
        if slot is None or not self.beside(1, Kind.NOUN, Kind.ROLE, Kind.NAME):
            return False
        return bool(slot.bounds) or slot is sentence.counted or (slot is sentence.root and sentence.wanted == "count")

    def total(self) -> bool:
        counts = self.sentence.wanted == "count" or self.sentence.counted is not None
        return counts and (self.beside(-1, Kind.COUNT) or not self.beside(1, Kind.NAME, Kind.NOUN, Kind.ROLE))

    def entry(self) -> bool:
        after_noun = self.beside(-1, Kind.NOUN, Kind.ROLE, Kind.SIBLING) and not self.tag.before
        return after_noun or (self.beside(-1, Kind.ARTICLE, Kind.DEFINE) and self.beside(1, Kind.NAME))

    def listing(self) -> bool:
        of_results = self.sentence.root is self.slot(1 if self.tag.said.endswith(" of") else -1)
        return self.sentence.wanted == "list" and of_results

    def species(self) -> bool:
        """The graph's own description says that they are."""
        slot = self.slot(1)
        about = self.graph.node(self.tree.labels[slot]).description if slot else ""
        return words.stem(self.tag.said) in words.stems(f"{self.graph.source.title} {about}")

    def several(self) -> bool:
        given = any(slot.refers or slot.match_all for slot in self.sentence.slots)
        denied = any(tag.kind is Kind.NOT for tag in self.tags)
        return given or (len(self.sentence.slots) > 2 and not denied and len(self._parents()) < len(self.tree.routes))

    def _parents(self) -> set[Slot]:
        return {parent for parent, _, _ in self.tree.shape.branches}

    def between(self) -> bool:
        return self.beside(1, Kind.REFERENCE) or any(tag.said == "and" for tag in self.tags[self.at + 2 :])

    def whether(self) -> bool:
        opens = not any(tag.kind in english.THINGS for tag in self.tags[: self.at])
        return self.sentence.wanted == "yes_no" and opens and not (self.beside(-1, Kind.DO) or self.beside(1, Kind.DO))

    def asking(self) -> bool:
        """ "When", "where" and "how" ask for the results, but for the "where" that follows a noun."""
        if self.tag.said not in ("when", "where", "how", "who", "whom"):
            return True
        root = self.sentence.root
        if self.tag.said.startswith("who") and self.slot(1) is root:
            return True
        return self.tag.tokens == root.tag.tokens or (self.tag.said != "when" and self.beside(-1, Kind.NOUN))


_CHECKS: dict[str, Callable[[Claim], bool]] = {
    # Every answer is what the graph records, unless it has a property or a value of this name.
    "recorded": lambda claim: (claim.tag.said,) not in claim.lexicon.own_words,
    "distinct": Claim.distinct,
    "total": Claim.total,
    "entry": Claim.entry,
    "listing": Claim.listing,
    "table": lambda claim: claim.sentence.wanted == "list",
    "alphabetical": lambda claim: claim.sentence.wanted == "list" and "order" not in claim.arguments,
    "ties": lambda claim: "top" in claim.arguments.get("order", {}),
    "counts": lambda claim: claim.sentence.counted is not None,
    "verdict": lambda claim: claim.sentence.wanted == "yes_no",
    "naming": lambda claim: claim.beside(-1, Kind.NOUN) and claim.beside(1, Kind.NAME),
    "species": Claim.species,
    "too": lambda claim: claim.several() and not claim.beside(1, Kind.NAME, Kind.NOUN, Kind.ROLE),
    "source": lambda claim: claim.beside(1, Kind.GRAPH) or claim.beside(2, Kind.GRAPH),
    "variant": Claim.variant,
    "people": Claim.people,
    "kinds": lambda claim: claim.tree.labels[claim.sentence.root] in claim.lexicon.hierarchies,
}
_BY_KIND: dict[Kind, Callable[[Claim], bool]] = {
    Kind.WEAK: Claim.weak_verb,
    Kind.WH: Claim.asking,
    Kind.TOGETHER: Claim.several,
    Kind.WHETHER: Claim.whether,
}


def untrue(
    graph: Graph, lexicon: Lexicon, sentence: Sentence, tree: Tree, arguments: Mapping[str, Any], tags: Sequence[Tag]
) -> list[Tag]:
    def check(tag: Tag) -> Callable[[Claim], bool] | None:
        if tag.kind is Kind.PREPOSITION:
            return Claim.weak_verb if tag.said in english.WEAK else Claim.between if tag.said == "between" else None
        return _CHECKS[tag.name] if tag.kind is Kind.CLAIM else _BY_KIND.get(tag.kind)

    claims = (Claim(graph, lexicon, sentence, tree, arguments, tags, at) for at in range(len(tags)))
    return [claim.tag for claim in claims if (holds := check(claim.tag)) and not holds(claim)]
