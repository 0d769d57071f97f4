"""One choice of meaning for each place in a clause, and the account of which places have been read."""

from dataclasses import dataclass, field

from benchside.reader.clause import Clause
from benchside.reader.grammar import Span
from benchside.tables.layout import Column
from benchside_agents.atlas.vocabulary import Meaning, Token


@dataclass
class Tokens:
    clause: Clause
    tokens: tuple[Token, ...]
    read: set[int] = field(default_factory=set)
    doubt: str = ""

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, at: int) -> Meaning:
        return self.tokens[at].meaning

    def kind(self, at: int) -> str:
        return self[at].kind if 0 <= at < len(self) else ""

    def free(self, at: int, *kinds: str) -> bool:
        return at not in self.read and self.kind(at) in kinds

    def every(self, *kinds: str) -> list[int]:
        return [at for at in range(len(self)) if self.free(at, *kinds)]

    def column(self, at: int, kind: str = "column") -> Column | None:
        return self[at].column if self.free(at, kind) else None

    def take(self, *places: int) -> None:
        self.read.update(places)

    def text(self, at: int) -> str:
        return self.clause.quote(self.tokens[at].span)

    def gap(self, at: int) -> list[int]:
        """The filler words just before a place, or after the last."""
        start = self.tokens[at - 1].span.stop if at else 0
        return list(range(start, self.tokens[at].span.start if at < len(self) else len(self.clause.words)))

    def before(self, at: int) -> set[str]:
        return {self.clause.words[i].folded for i in self.gap(at)}

    def joined(self, at: int, *allowed: str) -> bool:
        """Whether a place follows the one before with no comma, and no words between but these."""
        if not 0 < at < len(self):
            return False
        between = Span(self.tokens[at - 1].span.stop - 1, self.tokens[at].span.start)
        words = self.clause.words
        signs = self.clause.text[words[between.start].end : words[between.stop].start]
        return self.before(at) <= set(allowed) and not {",", ";"} & set(signs)

    def words(self) -> frozenset[int]:
        return frozenset(i for at in self.read for i in self.tokens[at].span.words)
