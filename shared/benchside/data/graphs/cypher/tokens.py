"""Splits a query into tokens that know their place in it, so that a repair can change one and nothing else."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NoReturn

from benchside.errors import Problem, TooLarge

MAX_NESTING = 24

_TOKEN = re.compile(
    r"""(?P<space>\s+|//[^\n]*|/\*.*?\*/)
    |(?P<string>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    |(?P<quoted>`(?:[^`]|``)*`)
    |(?P<number>(?:0[xo][0-9a-fA-F_]+|(?:\d[\d_]*(?:\.\d[\d_]*)?|\.\d[\d_]*)(?:[eE][+-]?\d+)?)(?!\w))
    |(?P<word>[^\W\d]\w*)
    |(?P<parameter>\$(?:\w+|`[^`]+`))
    |(?P<sign><>|<=|>=|!=|=~|\.\.|::|\|\||/(?!\*)|[-+*%^=<>()\[\]{},.:;|&!$])""",
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}

Edit = tuple[int, int, str]
"""The text to put between two offsets."""


@dataclass(frozen=True, slots=True)
class Token:
    kind: str
    text: str
    start: int
    key: str
    """A word in capitals, or a sign. Strings and quoted names have none, so they never pass for a keyword."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_name(self) -> bool:
        return self.kind in ("word", "quoted")

    @property
    def value(self) -> str:
        if self.kind == "string":
            return re.sub(r"\\(u(?!d[89a-f])[0-9a-f]{4}|.)", _unescape, self.text[1:-1], flags=re.DOTALL | re.I)
        text = self.text.removeprefix("$")
        return text[1:-1].replace("``", "`") if text.startswith("`") else text

    def becomes(self, value: str) -> Edit:
        """Another string or name in this one's place, quoted as this one is."""
        if self.kind == "string":
            mark = self.text[0]
            return self.start, self.end, mark + value.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark
        return self.start, self.end, quote(value) if self.kind == "quoted" else written(value)


def _unescape(found: re.Match[str]) -> str:
    return chr(int(found[1][1:], 16)) if len(found[1]) > 1 else _ESCAPES.get(found[1], found[1])


def quote(name: str) -> str:
    """A label, relationship type or property name, as it must be written in a query."""
    return "`" + name.replace("`", "``") + "`"


def written(name: str) -> str:
    """The same, with backticks only if it needs them."""
    return name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else quote(name)


def edited(text: str, edits: Iterable[Edit]) -> str:
    for start, end, new in sorted(set(edits), reverse=True):
        text = text[:start] + new + text[end:]
    return text


class Cursor:
    """A place among a query's tokens. It never moves back, so the work is bounded by the query's length."""

    def __init__(self, text: str) -> None:
        self.text, self.place = text, 0
        self.tokens: list[Token] = []
        self.closer: dict[int, int] = {}
        """For each opening bracket, the place of the one that closes it."""
        opened: list[int] = []
        offset = 0
        while offset < len(text):
            if not (found := _TOKEN.match(text, offset)):
                unclosed = text[offset] in "'\"`/"
                self._fault(offset, "this is never closed" if unclosed else "this is not Cypher")
            kind, part = found.lastgroup or "", found[0]
            if kind != "space":
                key = part.upper() if kind in ("word", "sign") else ""
                if key in _CLOSERS:
                    opened.append(len(self.tokens))
                elif opened and key == _CLOSERS[self.tokens[opened[-1]].key]:
                    self.closer[opened.pop()] = len(self.tokens)
                if len(opened) > MAX_NESTING:
                    raise TooLarge(f"A query's brackets may be nested {MAX_NESTING} deep.")
                self.tokens.append(Token(kind, part, offset, key))
            offset = found.end()
        self.tokens.append(Token("end", "", len(text), ""))

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[min(self.place + ahead, len(self.tokens) - 1)]

    @property
    def last(self) -> Token:
        return self.tokens[self.place - 1]

    def at(self, *keys: str, ahead: int = 0) -> bool:
        """Whether these come next, in this order."""
        return all(self.peek(ahead + step).key == key for step, key in enumerate(keys))

    def advance(self) -> Token:
        token = self.peek()
        self.place += token.kind != "end"
        return token

    def take(self, *keys: str) -> bool:
        if found := self.at(*keys):
            self.place += len(keys)
        return found

    def take_any(self, *keys: str) -> bool:
        if found := self.peek().key in keys:
            self.place += 1
        return found

    def expect(self, key: str) -> Token:
        return self.advance() if self.at(key) else self.expected(key)

    def name(self) -> Token:
        return self.advance() if self.peek().is_name else self.expected("a name")

    def expected(self, what: str) -> NoReturn:
        self._fault(self.peek().start, f"expected {what}")

    def _fault(self, offset: int, reason: str) -> NoReturn:
        line, column = self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset)
        there = " ".join(self.text[offset : offset + 30].split())
        place = f"line {line}, column {column} (“{there}”)" if there else "its end"
        raise Problem(f"The query could not be parsed, so it was not run. At {place}: {reason}.")
