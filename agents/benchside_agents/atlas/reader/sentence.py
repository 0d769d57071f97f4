"""One reading of a question as a row of tokens. Each rule merges or removes those that it carries out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from benchside import Ref
from benchside.reader.pieces import Piece, roots
from benchside.tables import Scalar, TableLayout
from benchside_agents.atlas.reader.english import DECISIVE, INTERVAL, Unit
from benchside_agents.atlas.reader.fields import Family, Field
from benchside_agents.atlas.reader.lexicon import Meaning
from benchside_agents.atlas.request import Filter, Variable

DATA = ("column", "value", "gene")
_ASIDE = ("atlas", "source", "topic", "whole", "afresh", "claim", "about", "total", "ids", "only")
_RELATIVE = frozenset({"who", "whose", "that", "which", "where"})


class Unreadable(Exception):
    """These meanings of the words make no question."""


class Unsupported(Exception):
    """The question is plain, and no tool answers it. Its argument is that of the tool `lacking`."""


@dataclass
class Condition:
    table: TableLayout
    filters: list[Filter]
    field: Field | None = None
    genes: list[Scalar] | Ref | None = None
    negated: bool = False
    at_least: int = 1
    either: list["Condition"] | None = None
    """Its alternatives."""
    two_way: bool = False
    """It names a yes-or-no fact, so that it can also stand for the two groups."""


@dataclass(eq=False)
class Token:
    kind: str
    which: str = ""
    field: Field | None = None
    table: TableLayout | None = None
    values: tuple[Scalar, ...] = ()
    unit: Unit | None = None
    text: str = ""
    pieces: tuple[Piece, ...] = ()
    lead: tuple[str, ...] = ()
    """The words before it that mean nothing in themselves."""
    verb: bool = False
    """The sentence's main verb may be among them."""
    pause: bool = False
    condition: Condition | None = None
    variable: Variable | None = None
    owned: bool = False
    """A condition that describes a noun, as in "mutant patients"."""

    def after(self, *words: str) -> bool:
        return any(word in self.lead for word in words)

    @property
    def close(self) -> bool:
        """Nothing stands between it and the token before."""
        return not self.lead and not self.pause

    @property
    def at(self) -> int:
        return self.pieces[0].word if self.pieces else -1


@dataclass
class Sentence:
    family: Family
    tokens: list[Token] = field(default_factory=list)
    aside: list[Token] = field(default_factory=list)
    """Words that take no part in the grammar, though they may colour it."""
    heard: list[Token] = field(default_factory=list)
    """Every word as it was before the rules, to be checked against the call."""
    untrue: list[Token] = field(default_factory=list)
    """Those that failed the check."""
    said: list[str] = field(default_factory=list)
    used: set[Field] = field(default_factory=set)
    editing: bool = False
    """Its words change the last call."""
    doubt: str = ""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, family: Family, pieces: Sequence[Piece], chosen: Sequence[tuple[int, int, Meaning]]) -> "Sentence":
        s = cls(family, said=[piece.folded for piece in pieces])
        lead: list[str] = []
        verb = pause = False
        for start, stop, m in chosen:
            span = tuple(pieces[start:stop])
            pause, s.doubt = pause or span[0].pause, s.doubt or m.doubt
            if m.which == "remark":
                s.notes.append(f"I passed over “{' '.join(piece.text for piece in span)}”.")
            text = " ".join(piece.text for piece in span)
            token = Token(m.kind, m.which, m.field, m.table, m.values, m.unit, text, span, tuple(lead), verb, pause)
            s.heard.append(replace(token, pause=span[0].pause))
            if m.kind in ("filler", "link", "verb"):
                verb = verb or (m.kind == "verb" and _is_main(span[0].folded, lead, bool(s.tokens)))
                lead += [piece.folded for piece in span]
                continue
            s.tokens.append(token)
            lead, verb, pause = [], False, False
        for _, token in s.each(*_ASIDE):
            s.aside.append(token)
            s.drop(token)
        return s

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, at: int) -> Token:
        return self.tokens[at] if 0 <= at < len(self.tokens) else Token("edge")

    def each(self, *kinds: str) -> Iterator[tuple[int, Token]]:
        """The tokens of these kinds, each with its place at the time. Tokens may be merged or dropped meanwhile."""
        for token in [token for token in self.tokens if token.kind in kinds]:
            if token in self.tokens and token.kind in kinds:
                yield self.tokens.index(token), token

    def all(self, *kinds: str) -> list[Token]:
        return [token for token in self.tokens if token.kind in kinds]

    def has(self, *kinds: str) -> bool:
        return any(token.kind in kinds for token in (*self.tokens, *self.aside))

    def beside(self, token: Token, step: int) -> Token:
        return self[self.tokens.index(token) + step]

    def take(self, *kinds: str) -> list[Token]:
        found = self.all(*kinds)
        self.drop(*found)
        return found

    def drop(self, *tokens: Token) -> None:
        for token in tokens:
            at = self.tokens.index(token)
            following = self[at + 1]
            # "in the study" must not lend its "in" to what follows.
            place = token.kind in ("atlas", "source")
            following.lead = (*(word for word in token.lead if not place or word not in ("in", "of")), *following.lead)
            following.verb, following.pause = following.verb or token.verb, following.pause or token.pause
            self.used.update(filter(None, [token.field]))
            del self.tokens[at]

    def merge(self, first: int, last: int, made: Token) -> Token:
        """Put one token in the place of these."""
        parts = self.tokens[first : last + 1]
        made = replace(
            made,
            text=" ".join(part.text for part in parts),
            pieces=tuple(piece for part in parts for piece in part.pieces),
            lead=parts[0].lead,
            verb=parts[0].verb,
            pause=parts[0].pause,
        )
        self.tokens[first : last + 1] = [made]
        return made

    def conclude(self, first: int, last: int, condition: Condition) -> Token:
        self.used.update(filter(None, [condition.field]))
        return self.merge(first, last, Token("condition", field=condition.field, condition=condition))

    def wonder(self, doubt: str) -> None:
        self.doubt = self.doubt or doubt

    def unread(self) -> list[Token]:
        """What no rule carried out or is not true of the call, but for words that only repeat a column in use.

        A word of a column's name may stand anywhere. One of its description must stand beside it.
        """
        named = {word for used in self.used for name in used.names for word in roots(name)}
        named |= INTERVAL if any(used.is_interval and used.origin for used in self.used) else set()

        def repeats(token: Token) -> bool:
            if token.kind == "unit":
                return token.lead[-1:] == ("in",) and {used.unit for used in self.used if used.unit} == {token.unit}
            if token.kind == "column":
                return token.field in self.used and token.field is not None
            beside = {
                word
                for t in self.heard
                if t.field and abs(t.at - token.at) <= len(t.pieces) + 1
                for word in t.field.words
            }
            known = named | (beside - DECISIVE)
            return token.kind in ("about", "unknown") and all(piece.root in known for piece in token.pieces)

        return [token for token in (*self.tokens, *self.untrue) if not repeats(token)]


def _is_main(word: str, lead: Sequence[str], begun: bool) -> bool:
    """In "patients who had X" and "patients given X" the verb only describes the patients."""
    describes = word.endswith("ing") or word in ("given", "taken", "assigned", "randomised", "randomized", "enrolled")
    return not describes and not (begun and _RELATIVE & set(lead))
