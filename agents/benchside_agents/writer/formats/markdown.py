"""A document as CommonMark, with GitHub's tables."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from benchside import escape
from benchside_agents.writer.document import (
    Block,
    Bullets,
    Document,
    Figure,
    Grid,
    Heading,
    Line,
    Listing,
    Paragraph,
    Span,
)


def render(document: Document) -> str:
    return f"# {text(document.title)}\n\n{blocks(document.blocks)}\n"


def blocks(parts: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, parts))


def figures(document: Document) -> dict[str, bytes]:
    return {_path(block): block.content for block in document.blocks if isinstance(block, Figure)}


def text(given: str) -> str:
    """Also keeps “1. Stage” from starting a list, and a pair of dollars from being set as a formula."""
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", escape(given)).replace("$", r"\$")


def _path(figure: Figure) -> str:
    return f"figures/{figure.label.lower().replace(' ', '-')}.{figure.extension}"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"{'#' * (block.level + 1)} {text(block.text)}"
        case Paragraph():
            return f"{'> ' * (block.tone == 'warning')}{_line(block.spans)}"
        case Bullets():
            return "\n".join(f"- {_line(item)}" for item in block.items)
        case Listing():
            fence = _ticks(block.text, 3)
            return f"{fence}{re.sub(r'[^a-z]', '', block.language.lower()) or 'text'}\n{block.text}\n{fence}"
        case Grid():
            table = "\n".join([_row(block.columns), "|---" * len(block.columns) + "|", *map(_row, block.rows)])
            return f"**{block.label}.** {text(block.caption)}\n\n{table}" if block.label else table
        case Figure():
            return f"![{block.label}]({_path(block)})\n\n**{block.label}.** {text(block.caption)}"


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(text, cells))} |"


def _line(spans: Line) -> str:
    return "".join(map(_span, spans)).strip()


def _span(span: Span) -> str:
    if not span.text.strip():
        return " "
    inner = text(span.text)
    if span.code:
        inner = f"{_ticks(span.text, 1)} {' '.join(span.text.split())} {_ticks(span.text, 1)}"
    if span.link:
        inner = f"[{inner}]({quote(span.link, safe='%/:?#=&+,;@~')})"
    mark = "*" * (2 * span.bold + span.italic)
    return f"{' ' * span.text[0].isspace()}{mark}{inner}{mark}{' ' * span.text[-1].isspace()}"


def _ticks(content: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", content))])
