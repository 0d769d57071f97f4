"""A document as a Word file, in named styles, so that a journal's template can restyle it."""

import io
import re
from datetime import UTC, datetime

import docx
from docx.document import Document as Word
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor
from docx.text.paragraph import Paragraph as WordParagraph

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

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TEXT_CENTIMETRES = 17
_INK, _QUIET, _ACCENT, _ALARM = "1C2524", "4A5553", "17695F", "A33B00"
_MONOSPACE = "Consolas"
# Size, colour, and the space before and after, in points.
_STYLES = {
    "Normal": (10, _INK, 0, 5),
    "Title": (16, _ACCENT, 0, 6),
    "Heading 1": (13, _ACCENT, 14, 3),
    "Heading 2": (11, _ACCENT, 9, 2),
    "List Bullet": (10, _INK, 0, 5),
    "Caption": (8.5, _QUIET, 5, 4),
    "Note": (8.5, _QUIET, 0, 3),
    "Warning": (10, _ALARM, 3, 6),
    "Listing": (8, _INK, 2, 6),
    "Cell": (8.5, _INK, 1, 1),
}


def render(document: Document) -> bytes:
    word = _blank()
    about = word.core_properties
    about.title, about.author, about.comments = _clean(document.title)[:255], "Benchside", ""
    about.created = about.modified = datetime.now(UTC)
    _paragraph(word, "Title", [Span(document.title)])
    for block in document.blocks:
        _add(word, block)
    saved = io.BytesIO()
    word.save(saved)
    return saved.getvalue()


def _blank() -> Word:
    word = docx.Document()
    page = word.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
    for name, (size, colour, before, after) in _STYLES.items():
        if name not in word.styles:
            word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = word.styles["Normal"]
        style = word.styles[name]
        style.font.name = _MONOSPACE if name == "Listing" else "Calibri"
        style.font.size, style.font.color.rgb = Pt(size), RGBColor.from_string(colour)
        style.font.bold = name in ("Title", "Heading 1", "Heading 2", "Warning")
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.05
    return word


def _add(word: Word, block: Block) -> None:
    match block:
        case Heading():
            _paragraph(word, f"Heading {block.level}", [Span(block.text)])
        case Paragraph():
            _paragraph(word, "Normal" if block.tone == "plain" else block.tone.capitalize(), block.spans)
        case Bullets():
            for item in block.items:
                _paragraph(word, "List Bullet", item)
        case Listing():
            _paragraph(word, "Listing", [Span(block.text)])
        case Grid():
            if block.label:
                _caption(word, block).paragraph_format.keep_with_next = True
            _table(word, block)
        case Figure():
            holder = word.add_paragraph()
            holder.alignment, holder.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
            holder.add_run().add_picture(io.BytesIO(block.content), Cm(block.width), Cm(block.width * block.aspect))
            _caption(word, block)


def _caption(word: Word, block: Grid | Figure) -> WordParagraph:
    return _paragraph(word, "Caption", [Span(f"{block.label}. ", bold=True), Span(block.caption)])


def _table(word: Word, grid: Grid) -> None:
    rows = [grid.columns, *grid.rows]
    table = word.add_table(len(rows), len(grid.columns), "Table Grid")
    table.autofit = False
    # A column gets room for its longest word first, and some more for long text.
    needs = [
        3 + min(20, max(len(piece) for cell in cells for piece in cell.split(" "))) + min(90, max(map(len, cells))) / 3
        for cells in zip(*rows, strict=True)
    ]
    widths = [Cm(_TEXT_CENTIMETRES * need / sum(needs)) for need in needs]
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
    for number, (row, texts) in enumerate(zip(table.rows, rows, strict=True)):
        for cell, text, width in zip(row.cells, texts, widths, strict=True):
            cell.width, cell.paragraphs[0].style = width, word.styles["Cell"]
            cell.paragraphs[0].add_run(_clean(text)).bold = number == 0
    table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    word.add_paragraph(style="Cell").paragraph_format.line_spacing = Pt(3)


def _paragraph(word: Word, style: str, spans: Line) -> WordParagraph:
    paragraph = word.add_paragraph(style=style)
    for span in spans:
        run = paragraph.add_run(_clean(span.text))
        run.bold, run.italic = span.bold or None, span.italic or None
        if span.code:
            run.font.name = _MONOSPACE
        if span.link:
            run.underline = True
            target = paragraph.part.relate_to(span.link, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
            link = OxmlElement("w:hyperlink", {qn("r:id"): target})
            link.append(run._r)
            paragraph._p.append(link)
    return paragraph


def _clean(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)
