"""One way in which an agent could answer a clause."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from benchside.reader.clause import Clause
from benchside.reader.grammar import Span


@dataclass
class Proposal:
    """A tool call, and an account of which words it answers to.

    The reader acts on a proposal only if every word that is not filler is in `read` or `masks`, it has no `doubt`,
    and it is the only such proposal or its paraphrases are clearly nearest to the clause. Otherwise the best few
    become choices, or grounding for the model.
    """

    tool: str
    arguments: dict[str, Any]
    says: str
    """The reading in plain words, complete enough to choose by: "Genes linked to the disease Asthma"."""
    _: KW_ONLY
    paraphrases: Sequence[str]
    """Ways to ask for this, with each name or value replaced by the same stand-in as in `masks`."""
    read: frozenset[int] = frozenset()
    """The indexes of the words whose meaning the call carries out. Never add a word only to silence it."""
    masks: Mapping[Span, str] = field(default_factory=dict)
    """Names and values in the clause, each with a stand-in such as "this disease". They count as read."""
    notes: Sequence[str] = ()
    """Corrections to state, such as 'Read "asthme" as Asthma'."""
    exact: bool = True
    """False if a name was matched loosely. With a model at hand, only exact proposals are acted on."""
    doubt: str = ""
    """Why this may be offered but never assumed, as a sentence for the user."""
    yields: Sequence[str] = ()
    """The entity types of its table, the main one first."""
    subsets: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The named subsets of that table, each with the words for it."""
    fallback: bool = False
    """It takes some words without knowing them, so it yields to any other reading of the whole clause."""
    floor: float = 0
    """For a proposal whose words alone prove little: how near to a paraphrase the clause must be to act on it."""
    form: bool = False
    """The arguments are only a start: offer the tool's parameters as a form."""
    settled: bool = False
    """It has itself worked out what words such as "those" and "top 3" mean, so no earlier result is tried for them."""

    def unread(self, clause: Clause) -> list[int]:
        """A reference is never filler: a proposal that ignores "those" leaves it unread."""
        covered = self.read.union(*(span.words for span in self.masks))
        pointed = clause.reference.span.words if clause.reference else frozenset()
        return [i for i in range(len(clause.words)) if i not in covered and (i in pointed or not clause.is_filler(i))]

    def masked(self, clause: Clause) -> str:
        text = clause.text
        for span, stand_in in sorted(self.masks.items(), reverse=True):
            text = text[: clause.words[span.start].start] + stand_in + text[clause.words[span.stop - 1].end :]
        return text.lower()
