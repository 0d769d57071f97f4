"""Groups a clause's names and its reference into the starts of a traversal."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

from benchside.reader.clause import Reference
from benchside.reader.grammar import Span
from benchside_agents.kg import vocabulary
from benchside_agents.kg.findings import Findings, Mention, Noun, covered, touch
from benchside_agents.kg.grounding import labels_for
from benchside_agents.kg.plan import MOST_STARTS


@dataclass(frozen=True)
class Anchor:
    """One name, a list of names of one type, or the reference."""

    span: Span
    labels: tuple[str, ...]
    read: frozenset[int]
    mentions: tuple[Mention, ...] = ()
    reference: Reference | None = None
    joint: Literal["and", "or"] | None = None

    @property
    def known(self) -> bool:
        return all(mention.known for mention in self.mentions)


def find(found: Findings) -> tuple[list[Anchor], list[Noun]] | None:
    """The anchors, and the nouns that are left to name other things. None if they cannot be told apart."""
    nouns = list(found.nouns)
    anchors: list[Anchor] = []
    for mention in found.mentions:
        anchor = Anchor(mention.span, mention.labels, mention.span.words, (mention,))
        for beside in [n for n in nouns if _describes(found, n, mention)][:1]:
            nouns.remove(beside)
            span = Span(min(beside.span.start, mention.span.start), max(beside.span.stop, mention.span.stop))
            labels = tuple(label for label in beside.labels if label in mention.labels)
            anchor = Anchor(span, labels, span.words, (mention,))
        if anchors and touch(found.clause, anchors[-1].span, anchor.span):
            return None
        if anchors and (joined := _join(found, anchors[-1], anchor)):
            anchors[-1] = joined
        else:
            anchors.append(anchor)
    if reference := found.clause.reference:
        labels = tuple(labels_for(found.graph, reference.type))
        anchors.append(Anchor(reference.span, labels, reference.span.words, reference=reference))
    return (sorted(anchors, key=lambda anchor: anchor.span), nouns) if len(anchors) <= MOST_STARTS else None


def typings(anchors: list[Anchor]) -> Iterator[tuple[str, ...]]:
    return product(*(anchor.labels for anchor in anchors))


def _describes(found: Findings, noun: Noun, mention: Mention) -> bool:
    """As in "the gene CFTR" and "the CFTR gene", but not "which genes CFTR regulates"."""
    if not set(noun.labels) & set(mention.labels):
        return False
    if touch(found.clause, noun.span, mention.span):
        return found.word(noun.span.start - 1) not in vocabulary.ASKING
    return mention.known and touch(found.clause, mention.span, noun.span)


def _join(found: Findings, left: Anchor, right: Anchor) -> Anchor | None:
    between = Span(left.span.stop, right.span.start)
    gap = [found.word(i) for i in sorted(between.words) if found.word(i) not in ("the", "a", "an", "to", "with")]
    ordered = (left.labels, right.labels) if left.known else (right.labels, left.labels)
    labels = tuple(label for label in ordered[0] if label in ordered[1])
    listed = gap in (["and"], ["or"]) or not between.words
    if not labels or not listed or (gap and left.joint not in (None, gap[0])):
        return None
    joint: Literal["and", "or"] | None = left.joint if not gap else "and" if gap == ["and"] else "or"
    read = left.read | right.read | covered([between])
    span = Span(left.span.start, right.span.stop)
    return replace(left, span=span, labels=labels, read=read, mentions=left.mentions + right.mentions, joint=joint)
