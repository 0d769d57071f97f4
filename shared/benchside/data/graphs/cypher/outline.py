"""What a query uses and returns: all that the guard, the repairs and the answer need to know of it."""

from dataclasses import dataclass, field
from typing import Literal

from benchside.data.graphs.cypher.tokens import Token

Kind = Literal["node", "relationship", "relationships", "path", "value"]


@dataclass(frozen=True)
class Labels:
    """A label expression: one name, or `&`, `|` or `!` over its parts, or `%` for any."""

    sign: str
    parts: tuple["Labels", ...] = ()
    name: Token | None = None

    @property
    def names(self) -> list[Token]:
        return [self.name] if self.name else [name for part in self.parts for name in part.names]

    @property
    def closed(self) -> bool:
        """Whether all that it matches has one of its names."""
        return self.sign not in ("!", "%") and all(part.closed for part in self.parts)

    def admits(self, name: str) -> bool:
        if self.name:
            return self.name.value == name
        found = [part.admits(name) for part in self.parts]
        return {"&": all(found), "|": any(found), "!": not any(found), "%": True}[self.sign]


@dataclass(eq=False)
class Variable:
    """One thing that the query binds, under however many names. Anonymous nodes and relationships have one too."""

    kind: Kind = "value"
    labels: Labels | None = None
    clause: int = 0
    """Where the clause or predicate that binds it starts."""
    optional: bool = False
    uses: set[tuple[str, str]] = field(default_factory=set)
    """The clause and the enclosing function of each use."""
    hops: list["Hop"] = field(default_factory=list)
    """The hops that it ends, is, or is made of."""


@dataclass(frozen=True)
class Element:
    """A node or relationship at one place in a pattern."""

    variable: Variable
    own: Labels | None

    @property
    def labels(self) -> Labels | None:
        return self.own or self.variable.labels


@dataclass(frozen=True, eq=False)
class Hop:
    left: Element
    edge: Element
    right: Element
    head: Token | None
    """The `<` or `>`, if it has a direction."""
    dashes: tuple[Token, Token]
    fewest: int | None
    """None for a single step. For a variable length, the least."""
    clause: int
    required: bool
    """Whether the query has no match without it."""


@dataclass(frozen=True)
class Value:
    """An expression, as far as it is a plain one: a variable, a variable's property, or strings."""

    variable: Variable | None = None
    key: Token | None = None
    strings: tuple[Token, ...] = ()


@dataclass(frozen=True)
class Property:
    owner: Element
    key: Token
    strings: tuple[Token, ...] = ()
    """What it is tested to be, or not to be."""


@dataclass(frozen=True)
class Item:
    name: str
    value: Value
    unnamed_end: int | None = None
    """Where it ends, if it is an expression with no AS."""


@dataclass
class Projection:
    keyword: Token
    items: list[Item]
    star: bool = False
    order: Value | None = None
    paging: tuple[int, int, int, int] | None = None
    """Where SKIP and LIMIT start and end, and their numbers, if it has a LIMIT and they are plain numbers."""


@dataclass
class Outline:
    text: str
    """Up to its last token, without a semicolon."""
    labels: list[tuple[Kind, Token]] = field(default_factory=list)
    properties: list[Property] = field(default_factory=list)
    hops: list[Hop] = field(default_factory=list)
    functions: list[str] = field(default_factory=list)
    procedures: list[str] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)
    limits: int = 0
    results: list[Projection] = field(default_factory=list)
    """The RETURN of each side of a UNION."""
