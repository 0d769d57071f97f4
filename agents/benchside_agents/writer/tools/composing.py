"""Lays out a report, a brief or a methods section."""

import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Literal

from benchside import Exchange
from benchside_agents.writer.document import (
    Block,
    Bullets,
    Document,
    Figure,
    Grid,
    Heading,
    Listing,
    Paragraph,
    Span,
    counted,
    plain,
    sentence,
    shortened,
)
from benchside_agents.writer.material import USER, Material, gap
from benchside_agents.writer.parts import answers
from benchside_agents.writer.parts.exhibits import Exhibits, Pictures, is_picture
from benchside_agents.writer.parts.methods import Methods
from benchside_agents.writer.parts.references import References, papers
from benchside_agents.writer.request import Summary

REPORT_ROWS = 25
_BRIEF_ANSWERS = 5
# From the fullest brief to the barest: rows of its table, items of a list, and its figure's height in centimetres.
_CUTS = ((8, 8, 9.0), (5, 5, 7.5), (3, 4, 6.0), (0, 8, 10.0), (0, 5, 7.5), (0, 4, 5.5))
# What a page of the Word file holds, in lines of body text.
_PAGE_LINES, _LINE_CHARACTERS, _LINE_CENTIMETRES = 52, 105, 0.47


def report(pictures: Pictures, material: Material, summary: Summary | None) -> Document:
    references = References()
    exhibits = Exhibits(pictures.ctx, material, pictures, references)
    document = _opening("Report", material, material.answers, summary)
    document.blocks.append(Heading("Results"))
    asked = ""
    for answer in material.answers:
        if answer.agent == USER and material.whole_thread:
            continue
        pictures.ctx.check_cancelled()
        about = [f"Asked: “{shortened(answer.asked, 400)}”"] if answer.asked not in ("", asked) else []
        asked = answer.asked
        document.blocks += [Heading(_heading(answer), 2), *_note([*about, *_reading(answer)])]
        document.blocks += answers.blocks(answer.text)
        for card in answer.artifacts:
            document.blocks += exhibits.show(card, rows=REPORT_ROWS, height=11)
    methods = Methods(material.lineage, references)
    document.blocks += [*_left_out(material), Heading("Methods"), Paragraph.of(methods.paragraph())]
    document.blocks += [*_cited(references), *methods.appendix()]
    return document


def methods_section(material: Material) -> tuple[Document, list[Block]]:
    """The document, and its part that the chat shows."""
    references = References()
    methods = Methods(material.lineage, references)
    shown = [*_warnings(material), Paragraph.of(methods.paragraph())]
    return (
        Document("Methods", [*shown, *_cited(references), *methods.appendix()]),
        [*shown, *references.paragraphs()],
    )


def brief(pictures: Pictures, material: Material, summary: Summary | None) -> Document:
    """The fullest that fits a page. Only a whole thread loses answers, and no answer loses a caveat."""
    every = [each for each in material.answers if each.agent != USER or not material.whole_thread]
    if material.whole_thread:
        every = [each for each in every if each.artifacts] or every
    sizes = range(min(len(every), _BRIEF_ANSWERS), 0, -1) if material.whole_thread else [len(every)]
    for size in sizes:
        for cut in _CUTS:
            document = _brief(pictures, material, summary, every[-size:], len(every), *cut)
            if _title_lines(document) + sum(map(_lines, document.blocks)) <= _PAGE_LINES:
                return document
    return document


def _brief(
    pictures: Pictures,
    material: Material,
    summary: Summary | None,
    kept: Sequence[Exchange],
    out_of: int,
    rows: int,
    items: int,
    height: float,
) -> Document:
    references = References()
    exhibits = Exhibits(pictures.ctx, material, pictures, references)
    document = _opening("Brief", material, kept, summary, out_of)
    cards = [card for answer in kept for card in answer.artifacts]
    # An answer's first table is its main one.
    tables = [next((c for c in each.artifacts if c.kind != "file" and not is_picture(c)), None) for each in kept]
    table = next((c for c in cards if papers(c) and not is_picture(c)), next(filter(None, reversed(tables)), None))
    figure = next(filter(is_picture, reversed(cards)), None)
    for answer in kept:
        document.blocks.append(Heading(_heading(answer), 2))
        document.blocks += _abridged(answers.blocks(answer.text), items)
        document.blocks += _note(_reading(answer))
        for card in answer.artifacts:
            if card is figure or (card is table and (rows or papers(card))):
                document.blocks += exhibits.show(card, rows=rows or 3, height=height)
            elif not answer.text:
                size = "" if card.kind == "file" else f", {counted(card.total, 'row')}"
                document.blocks += _note([f"{card.title} ({card.label}{size})."])
    data = Methods(kept if material.whole_thread else material.lineage, references).data()
    document.blocks += _note([data, "A full report has the methods and the exact queries."])
    if material.whole_thread and (earlier := [each for each in material.missing if not each.current]):
        document.blocks += _note([f"{counted(len(earlier), 'step')} of this thread gave no result."])
    document.blocks += _cited(references, 2)
    return document


def _abridged(blocks: Sequence[Block], items: int) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Bullets) and len(block.items) > items + 1:
            yield Bullets([*block.items[:items], [Span(f"…and {len(block.items) - items:,} more in the thread.")]])
        elif not isinstance(block, Listing):
            yield block


def _opening(
    kind: str, material: Material, shown: Sequence[Exchange], summary: Summary | None, out_of: int = 0
) -> Document:
    headings = [_heading(each) for each in shown if each.agent != USER and each.artifacts] or [_heading(shown[0])]
    more = f", and {counted(len(headings) - 1, 'more result')}" if len(headings) > 1 else ""
    title = (summary and summary.title) or f"{kind}: {shortened(headings[0], 90)}{more}"
    part = f"the last {len(shown)} of the {out_of} answers in " if len(shown) < out_of else ""
    today = datetime.now(UTC).date().isoformat()
    blocks = [*_note([f"Made by Benchside on {today} from {part}{material.says}."]), *_warnings(material)]
    if summary:
        blocks += [Heading(f"Summary for {summary.audience}" if summary.audience else "Summary", 2), *prose(summary)]
    return Document(title, blocks)


def prose(summary: Summary) -> list[Block]:
    what = "This summary and the title were" if summary.title else "This summary was"
    mark = f"{what} written by a language model. Numbers and names were checked against the results; reasoning was not."
    return [*(Paragraph.of(text) for text in summary.paragraphs), *_note([mark])]


def _warnings(material: Material) -> list[Block]:
    return [Paragraph.of(f"Incomplete. {gap(each)}", "warning") for each in material.missing if each.current]


def _left_out(material: Material) -> list[Block]:
    earlier = [each for each in material.missing if not each.current]
    return [Heading("Steps with no result", 2), Bullets([[Span(gap(each))] for each in earlier])] if earlier else []


def _heading(answer: Exchange) -> str:
    return shortened((answer.artifacts[0].title if answer.artifacts else answer.reading).rstrip("."), 200)


def _reading(answer: Exchange) -> list[str]:
    said = [f"Read as: {answer.reading}"] if answer.reading.rstrip(".") not in ("", _heading(answer)) else []
    return [sentence(each) for each in (*said, *answer.notes)]


def _note(sentences: Sequence[str]) -> list[Block]:
    text = " ".join(filter(None, sentences))
    return [Paragraph.of(text, "note")] if text else []


def _cited(references: References, level: Literal[1, 2] = 1) -> list[Block]:
    entries = references.paragraphs()
    return [Heading("References", level), *entries] if entries else []


def _title_lines(document: Document) -> float:
    return 1 + 1.7 * math.ceil(len(document.title) / 60)


def _lines(block: Block) -> float:
    """About how much of a page it takes."""

    def body(text: str) -> float:
        return math.ceil(len(text) / _LINE_CHARACTERS)

    def small(text: str) -> float:
        return 0.85 * math.ceil(0.85 * len(text) / _LINE_CHARACTERS) + 0.3

    match block:
        case Heading():
            return 1.15 * math.ceil(len(block.text) / 85) + 0.9
        case Paragraph():
            return small(plain(block.spans)) if block.tone == "note" else body(plain(block.spans)) + 0.4
        case Bullets():
            return sum(body(plain(item)) for item in block.items) + 0.4
        case Grid():
            rows = [block.columns, *block.rows]
            return small(block.caption) + sum(small("     ".join(row) + " " * 20) for row in rows) + 0.6
        case Figure():
            return block.width * block.aspect / _LINE_CENTIMETRES + small(block.caption) + 0.6
        case Listing():
            return block.text.count("\n") + 1.4
