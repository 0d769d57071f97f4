"""The words of a clause, and what a run of them is taken for."""

from dataclasses import dataclass

from benchside.entities import How
from benchside.reader import Clause, grammar
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.lexicon import Meaning


@dataclass(frozen=True)
class Token:
    """A word of the clause, or a part of a hyphenated one."""

    text: str
    folded: str
    word: int
    start: int
    end: int
    before: str
    """The punctuation between it and the last."""


@dataclass(frozen=True)
class Tag:
    kind: Kind
    tokens: tuple[Token, ...]
    cost: float = 1
    labels: tuple[str, ...] = ()
    name: str = ""
    """An entity's name as typed, or a property's name."""
    how: How | None = None
    """How well a name matched. None for one that the graph lacks."""
    meanings: frozenset[Meaning] = frozenset()
    values: frozenset[tuple[str, str | bool]] = frozenset()
    number: grammar.Comparison | None = None
    ids: frozenset[str] = frozenset()
    """The nodes that a name may mean."""

    @property
    def said(self) -> str:
        return " ".join(token.folded for token in self.tokens)

    @property
    def words(self) -> frozenset[int]:
        return frozenset(token.word for token in self.tokens)

    @property
    def before(self) -> str:
        return self.tokens[0].before

    @property
    def plural(self) -> bool:
        return any(t.folded.endswith("s") and not t.folded.endswith(("ss", "is", "us")) for t in self.tokens)


def is_symbol(clause: Clause, token: Token) -> bool:
    """The gene WAS is not the verb, nor the A of "vitamin A" an article."""
    return token.text.isupper() and token.text != "I" and token.word > 0 and not clause.text.isupper()
