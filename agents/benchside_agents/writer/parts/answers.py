"""Reads an answer's Markdown into a document's blocks. Of its markup, only emphasis, code and web links survive."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from benchside_agents.writer.document import Block, Bullets, Grid, Line, Listing, Paragraph, Span, plain

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode


def blocks(markdown: str) -> list[Block]:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").parse(markdown)
    return list(_blocks(SyntaxTreeNode(tokens)))


def _blocks(parent: "SyntaxTreeNode") -> Iterator[Block]:
    for node in parent.children:
        if node.type in ("paragraph", "heading"):
            yield Paragraph(list(_spans(node, Span("", bold=node.type == "heading"))))
        elif node.type in ("bullet_list", "ordered_list"):
            yield Bullets(list(_items(node)))
        elif node.type in ("fence", "code_block"):
            yield Listing(node.content.rstrip("\n"), node.info)
        elif node.type == "table":
            rows = [[plain(list(_spans(c, Span("")))) for c in row.children] for row in node.walk() if row.type == "tr"]
            yield Grid(rows[0], rows[1:])
        else:
            yield from _blocks(node)


def _items(node: "SyntaxTreeNode") -> Iterator[Line]:
    """A list within a list is flattened."""
    for item in node.children:
        number = [Span(f"{item.info}. ")] if item.info else []
        for block in _blocks(item):
            if isinstance(block, Paragraph):
                yield [*number, *block.spans]
            elif isinstance(block, Bullets):
                yield from block.items
            elif isinstance(block, Listing):
                yield [Span(block.text, code=True)]
            number = []


def _spans(node: "SyntaxTreeNode", style: Span) -> Iterator[Span]:
    if node.type in ("text", "code_inline"):
        if node.content:
            yield replace(style, text=node.content, code=node.type == "code_inline")
    elif node.type in ("softbreak", "hardbreak"):
        yield replace(style, text=" ")
    elif node.type == "strong":
        style = replace(style, bold=True)
    elif node.type == "em":
        style = replace(style, italic=True)
    elif node.type == "link" and (address := str(node.attrs["href"])).startswith(("https://", "http://")):
        style = replace(style, link=address)
    for child in node.children:
        yield from _spans(child, style)
