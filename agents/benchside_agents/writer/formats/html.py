"""A document as one HTML file that runs nothing and loads nothing."""

import base64
from collections.abc import Sequence
from html import escape
from pathlib import Path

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

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def render(document: Document) -> str:
    title, style = escape(document.title), Path(__file__).with_name("style.css").read_text(encoding="utf-8")
    head = [
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n<h1>{title}</h1>",
    ]
    return "\n".join([*head, *map(_block, document.blocks), "</body>\n</html>\n"])


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"<h{block.level + 1}>{escape(block.text)}</h{block.level + 1}>"
        case Paragraph():
            return f'<p class="{block.tone}">{_line(block.spans)}</p>'
        case Bullets():
            return f"<ul>{''.join(f'<li>{_line(item)}</li>' for item in block.items)}</ul>"
        case Listing():
            return f"<pre><code>{escape(block.text)}</code></pre>"
        case Grid():
            caption = f"<caption>{_caption(block)}</caption>" if block.label else ""
            body = "\n".join(_row("td", row) for row in block.rows)
            return f"<table>{caption}<thead>{_row('th', block.columns)}</thead><tbody>\n{body}\n</tbody></table>"
        case Figure():
            address = f"data:image/{block.extension};base64,{base64.b64encode(block.content).decode()}"
            image = f'<img alt="{escape(block.caption)}" style="width:{block.width:.1f}cm" src="{address}">'
            return f"<figure>{image}<figcaption>{_caption(block)}</figcaption></figure>"


def _caption(block: Grid | Figure) -> str:
    return f"<strong>{block.label}.</strong> {escape(block.caption)}"


def _row(tag: str, cells: Sequence[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"


def _line(spans: Line) -> str:
    return "".join(map(_span, spans))


def _span(span: Span) -> str:
    inner = escape(span.text)
    for tag, wanted in (("code", span.code), ("em", span.italic), ("strong", span.bold)):
        inner = f"<{tag}>{inner}</{tag}>" if wanted else inner
    return f'<a href="{escape(span.link)}" rel="noreferrer">{inner}</a>' if span.link else inner
