"""Finds a graph's words in a clause: the names of entities, the nouns of types and the phrases of edges."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

from benchside.entities import linking, lookup
from benchside.entities.lookup import How, Match
from benchside.graphs.layout import EdgeType
from benchside.reader import grammar, words
from benchside.reader.clause import Clause
from benchside.reader.grammar import Span
from benchside.store import sources
from benchside_agents.kg import vocabulary
from benchside_agents.kg.graph import Graph, noun, plural

LONGEST_NAME = 16


@dataclass(frozen=True)
class Noun:
    span: Span
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Phrase:
    """Where one of an edge's phrases stands."""

    span: Span
    edge: EdgeType
    text: str
    forward: bool


@dataclass(frozen=True)
class Mention:
    """Words that name an entity, or stand where a name would."""

    span: Span
    text: str
    labels: tuple[str, ...]
    """The types that it may have, likeliest first."""
    how: How
    known: bool = True


def covered(spans: Iterable[Span]) -> frozenset[int]:
    return frozenset().union(*(span.words for span in spans))


def core(phrase: str) -> str:
    """A phrase without the small words at its ends, which change with the sentence: "is caused by" gives "caused"."""
    own = [word.folded for word in words.split(phrase)]
    kept = [i for i, word in enumerate(own) if word not in grammar.FILLER and word not in vocabulary.PREPOSITIONS]
    return " ".join(own[kept[0] : kept[-1] + 1]) if kept else ""


@dataclass
class Findings:
    graph: Graph
    clause: Clause
    mentions: list[Mention] = field(default_factory=list)

    def word(self, index: int) -> str:
        return self.clause.words[index].folded if 0 <= index < len(self.clause.words) else ""

    @cached_property
    def taken(self) -> frozenset[int]:
        """Words that are part of a name or of the reference, and so mean nothing else."""
        pointed = [self.clause.reference.span] if self.clause.reference else []
        return covered([*pointed, *(mention.span for mention in self.mentions)])

    def find(self, phrases: Iterable[str], *, exact: bool = False) -> list[Span]:
        return [span for span in self.clause.find(phrases, exact=exact) if not span.words & self.taken]

    @cached_property
    def place(self) -> frozenset[int]:
        """Words that say which graph is meant."""
        return covered(self.find([self.graph.source.name, self.graph.source.title, *vocabulary.GRAPH]))

    @cached_property
    def nouns(self) -> list[Noun]:
        labels: dict[Span, list[str]] = {}
        for node in self.graph.layout.nodes:
            own = [noun(node.label), *node.words]
            # By stems, the verb "find" would be the noun "finding".
            for span in self.find([*own, *map(plural, own)], exact=True):
                if not span.words & self.place:
                    labels.setdefault(span, []).append(node.label)
        found: list[Noun] = []
        for span in sorted(labels, key=lambda span: (span.start, -span.stop)):
            last = found[-1] if found else None
            if last and last.span.overlaps(span):
                continue
            gap = [self.word(i) for i in range(last.span.stop, span.start)] if last else None
            if last and last.labels == tuple(labels[span]) and gap in ([], ["and"], ["or"]):
                found[-1] = Noun(Span(last.span.start, span.stop), last.labels)
            else:
                found.append(Noun(span, tuple(labels[span])))
        return found

    @cached_property
    def phrases(self) -> list[Phrase]:
        found = []
        for edge in self.graph.layout.edges:
            own = [(text, True) for text in edge.forward or [noun(edge.type)]] + [
                (text, False) for text in edge.backward
            ]
            for text, forward in own:
                # A phrase of small words alone, such as "has" or "is a", has to stand whole.
                spans = (
                    self.find([core(text), core(text).removesuffix("s")])
                    if core(text)
                    else self.find(vocabulary.forms(text), exact=True)
                )
                if core(text):
                    spans = [span for span in spans if not all(map(self.clause.is_filler, span.words))]
                found += [Phrase(span, edge, text, forward) for span in spans]
        return found

    @cached_property
    def letters(self) -> frozenset[int]:
        """The "a" that ends "… type a" is no article, though the reader would skip it as one."""
        own = (i for i in range(len(self.clause.words)) if self.word(i) in ("a", "i") and i not in self.taken)
        return frozenset(i for i in own if self.word(i + 1) in ("", "and", "or"))

    @cached_property
    def plain(self) -> frozenset[int]:
        """Words that the schema or the grammar explains."""
        spans = [
            *(n.span for n in self.nouns),
            *(p.span for p in self.phrases),
            *self.find(vocabulary.RESERVED, exact=True),
        ]
        filler = (i for i in range(len(self.clause.words)) if self.clause.is_filler(i))
        return covered([*spans, *self.find(grammar.RELATED)]).union(filler, self.place)


def segment(bare: Findings) -> list[Findings]:
    """Ways to cut the clause into names, best first. The longest name wins, unless it swallows a type's noun."""
    clause = bare.clause
    spans = [span for span in _spans(clause) if not span.words & bare.taken and _may_be_name(bare, span)]
    if not spans:
        return [bare]
    found = lookup.find(bare.graph.db, bare.graph.source.id, {clause.quote(span) for span in spans})
    mentions = [_mention(span, clause.quote(span), matches) for span in spans if (matches := found[clause.quote(span)])]
    nouns = covered(n.span for n in bare.nouns)
    ways = [
        _longest(mentions),
        _longest([m for m in mentions if m.span.start not in nouns]),
        _longest([m for m in mentions if not m.span.words & nouns]),
    ]
    # An exact name is never cut up: "Wilson disease" is not the diseases of Wilson.
    whole = {m for m in ways[0] if m.how <= How.NAME}
    return [replace(bare, mentions=list(way)) for way in dict.fromkeys(ways) if whole <= set(way)]


def _spans(clause: Clause) -> list[Span]:
    """As `Clause.spans`, but a name may end in a letter that is also a word, as "hemophilia a" does."""
    spans = clause.spans(LONGEST_NAME)
    letters = {i for i, word in enumerate(clause.words) if len(word.text) == 1 and clause.is_filler(i)}
    return [*spans, *(Span(span.start, span.stop + 1) for span in spans if span.stop in letters)]


def _may_be_name(bare: Findings, span: Span) -> bool:
    text = bare.clause.quote(span)
    symbol = text.isupper() and not bare.clause.text.isupper() and not span.words & bare.place
    return symbol or not span.words <= bare.plain


def _mention(span: Span, text: str, matches: Sequence[Match]) -> Mention:
    best = matches[0].how
    # Between types, a name and a synonym are equally good: the rest of the question decides.
    close = [match for match in matches if match.how <= max(best, How.SYNONYM)]
    return Mention(span, text, tuple(dict.fromkeys(match.node.type for match in close)), best)


def _longest(mentions: Sequence[Mention]) -> tuple[Mention, ...]:
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda m: (m.span.start - m.span.stop, m.how, m.span.start)):
        if not any(mention.span.overlaps(other.span) for other in kept):
            kept.append(mention)
    return tuple(sorted(kept, key=lambda mention: mention.span))


def with_unknown_names(found: Findings) -> Findings | None:
    """Take unexplained words for a name that the graph lacks, where only a name could stand.

    A known name that they touch is part of it, so "Marfan syndrome type 9" is never read as Marfan syndrome.
    """
    clause, graph = found.clause, found.graph
    named = covered(mention.span for mention in found.mentions)
    stray = {i for i in range(len(clause.words)) if i not in found.plain and i not in found.taken}
    stray |= found.letters
    stray |= {b.span.start for a, b in pairwise(found.mentions) if touch(clause, a.span, b.span)}
    # A word that is being numbered, as in "type 9", is not an edge's phrase.
    numbered = {i - 1 for i in stray if found.word(i).isdigit() or len(found.word(i)) == 1}
    stray |= numbered & covered(phrase.span for phrase in found.phrases if core(phrase.text))
    if not stray:
        return None
    runs = [
        run
        for run in _runs(clause, stray | named | covered(n.span for n in found.nouns), stray | named)
        if run.words & stray
    ]
    if len(runs) != 1 or not _stands_as_name(found, run := runs[0]):
        return None
    elsewhere = (name for source in sources.visible(graph.db, graph.ctx.user) for name in (source.name, source.title))
    if covered(clause.find(elsewhere)) & run.words or any(
        c.operator and c.span.overlaps(run) for c in clause.comparisons
    ):
        return None
    text = clause.quote(run)
    near = linking.link(graph.db, graph.source.id, text, []).candidates
    said = [label for n in found.nouns if n.span.overlaps(run) for label in n.labels]
    labels = tuple(dict.fromkeys([*said, *(candidate.type for candidate in near), *graph.labels]))
    others = [mention for mention in found.mentions if not mention.span.overlaps(run)]
    mentions = sorted([*others, Mention(run, text, labels, How.NEAR, known=False)], key=lambda mention: mention.span)
    return replace(found, mentions=mentions)


def touch(clause: Clause, left: Span, right: Span) -> bool:
    """Whether nothing but space lies between them."""
    return (
        left.stop == right.start
        and not clause.text[clause.words[left.stop - 1].end : clause.words[right.start].start].strip()
    )


def _runs(clause: Clause, inside: set[int], first: set[int]) -> list[Span]:
    runs: list[Span] = []
    for index in sorted(inside):
        if runs and touch(clause, runs[-1], Span(index, index + 1)):
            runs[-1] = Span(runs[-1].start, index + 1)
        elif index in first:
            runs.append(Span(index, index + 1))
    return runs


def _stands_as_name(found: Findings, run: Span) -> bool:
    start = run.start
    start = next((n.span.start for n in found.nouns if n.span.stop == start and n.span.start > 1), start)
    start -= found.word(start - 1) in ("the", "a", "an")
    before = found.word(start - 1)
    relations = covered([*(phrase.span for phrase in found.phrases), *found.find(grammar.RELATED)])
    listing = [m.span for m in found.mentions if m.span.stop <= start]
    if before in ("and", "or") or any(span.stop == start for span in listing):
        return bool(listing)
    if any(not mention.span.overlaps(run) for mention in found.mentions):
        return False
    if found.clause.reference:
        return start - 2 in relations
    if before in vocabulary.DEFINING and not found.nouns:
        return True
    return (
        before in vocabulary.BEFORE_NAME
        or start - 1 in relations
        or (start - 2 in relations and before in vocabulary.PREPOSITIONS)
    )
