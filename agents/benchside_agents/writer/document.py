"""A document, apart from its format. All its strings are plain text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Self


@dataclass(frozen=True)
class Span:
    text: str
    bold: bool = False
    italic: bool = False
    code: bool = False
    link: str = ""


Line = Sequence[Span]


@dataclass
class Heading:
    text: str
    level: Literal[1, 2] = 1


@dataclass
class Paragraph:
    spans: Line
    tone: Literal["plain", "note", "warning"] = "plain"

    @classmethod
    def of(cls, text: str, tone: Literal["plain", "note", "warning"] = "plain") -> Self:
        return cls([Span(text)], tone)


@dataclass
class Bullets:
    items: list[Line]


@dataclass
class Listing:
    text: str
    language: str = ""


@dataclass
class Grid:
    columns: list[str]
    rows: list[list[str]]
    label: str = ""
    """Such as “Table 2”."""
    caption: str = ""


@dataclass
class Figure:
    label: str
    caption: str
    content: bytes
    extension: str
    aspect: float
    """Its height over its width."""
    most_height: float
    """In centimetres."""

    @property
    def width(self) -> float:
        return min(15.0, self.most_height / self.aspect)


Block = Heading | Paragraph | Bullets | Listing | Grid | Figure


@dataclass
class Document:
    title: str
    blocks: list[Block] = field(default_factory=list)


def plain(line: Line) -> str:
    return "".join(span.text for span in line)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def joined(parts: Sequence[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)


def sentence(text: str) -> str:
    text = text.strip()
    return text if not text or text[-1] in ".?!" else f"{text}."


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1].rstrip()}…"
