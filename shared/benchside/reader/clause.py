"""One request within a message, with what the grammar finds in it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from benchside.platform.protocol.cards import ArtifactCard
from benchside.platform.results import Ref
from benchside.reader import grammar, words
from benchside.reader.blocks import Block
from benchside.reader.edits import Edit
from benchside.reader.grammar import Comparison, Operator, Span
from benchside.reader.words import Word


@dataclass(frozen=True)
class Reference:
    """Words such as "those genes" or "the top 10", and the earlier result that they mean. The span has the noun."""

    span: Span
    ref: Ref
    type: str
    """The entity type, as its table declares it. Compare it by `words.stems(words.spell_out(…))`."""
    says: str
    artifact: str | None = None
    """The artifact's id, unless a step of this same plan has yet to make it."""


@dataclass
class Clause:
    text: str
    reference: Reference | None = None
    files: Sequence[ArtifactCard] = ()
    """Those attached to the message."""
    block: Block | None = None
    """The code that was taken out of the text."""
    follows: bool = False
    """Earlier clauses of the same message have been read, and have yet to run."""
    edit: Edit | None = None
    """Set for `@agent.edits`: these words are tried as a change to one of the agent's calls."""
    unknown: list[list[str]] = field(default_factory=list, compare=False)
    """From each reader that knew some of its things, the words that it did not know."""
    earlier_files: Callable[[], Sequence[ArtifactCard]] = field(default=tuple, compare=False, repr=False)
    """Fetches those of the last message that had any."""
    words: list[Word] = field(init=False)

    def __post_init__(self) -> None:
        self.words = words.split(self.text)

    def quote(self, span: Span) -> str:
        """These words as the user typed them."""
        return self.text[self.words[span.start].start : self.words[span.stop - 1].end]

    def find(self, phrases: Iterable[str], *, exact: bool = False) -> list[Span]:
        """Where any of the phrases stands, in order; of two that overlap, the longer.

        Endings are ignored ("symptoms" finds "symptom") unless `exact`. Case and accents always are.
        """
        own = [word.folded if exact else word.stem for word in self.words]
        found: set[Span] = set()
        for phrase in phrases:
            wanted = [word.folded if exact else word.stem for word in words.split(phrase)]
            if size := len(wanted):
                found.update(Span(i, i + size) for i in range(len(own) - size + 1) if own[i : i + size] == wanted)
        kept: list[Span] = []
        for span in sorted(found, key=lambda span: (span.start - span.stop, span.start)):
            if not any(span.overlaps(other) for other in kept):
                kept.append(span)
        return sorted(kept)

    def is_filler(self, index: int) -> bool:
        """A word in capitals among others that are not may be a symbol, as the gene WAS is."""
        word = self.words[index]
        symbol = word.text.isupper() and word.text != "I" and index > 0 and not self.text.isupper()
        return word.folded in grammar.FILLER and not symbol

    def spans(self, longest: int) -> list[Span]:
        """Every run of up to `longest` words that does not start or end with filler: what might be a name."""
        ends = [index for index in range(len(self.words)) if not self.is_filler(index)]
        return [Span(first, last + 1) for first in ends for last in ends if 0 <= last - first < longest]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Every number, with the words that compare it. `between` includes both ends."""
        folded = [word.folded for word in self.words]
        values = [grammar.number(word) for word in folded]
        before = self._operators(grammar.BEFORE_NUMBER)
        after = self._operators(grammar.AFTER_NUMBER)
        found: list[Comparison] = []
        for i, value in enumerate(values):
            if value is None or (found and i < found[-1].span.stop):
                continue
            high = values[i + 2] if i + 2 < len(values) else None
            if high is not None and i and (folded[i - 1], folded[i + 1]) in (("between", "and"), ("from", "to")):
                found.append(Comparison(Span(i - 1, i + 3), "between", (value, high)))
            elif lead := [(span, operator) for span, operator in before if span.stop == i]:
                span, operator = min(lead)
                found.append(Comparison(Span(span.start, i + 1), operator, (value,)))
            elif tail := [(s, operator) for s, operator in after if s.start == i + 1 and self._ends(s, values)]:
                found.append(Comparison(Span(i, tail[0][0].stop), tail[0][1], (value,)))
            else:
                found.append(Comparison(Span(i, i + 1), None, (value,)))
        return found

    def _operators(self, table: dict[Operator, tuple[str, ...]]) -> list[tuple[Span, Operator]]:
        return [(span, operator) for operator, phrases in table.items() for span in self.find(phrases, exact=True)]

    def _ends(self, span: Span, values: list[float | None]) -> bool:
        """In "2 and over 50" and "2 or more than 5", the words belong to the second number."""
        return span.stop == len(values) or (values[span.stop] is None and self.words[span.stop].folded != "than")
