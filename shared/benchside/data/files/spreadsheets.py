"""Writes rows as an Excel workbook, in flat memory. Text stays text, whatever it starts with.

The sheets' XML is written here because a million rows must be ready within one request: XlsxWriter takes a minute.
"""

import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import chain, islice, product
from string import ascii_uppercase
from typing import IO

from benchside.errors import TooLarge

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
SHEET_ROWS = 1_048_576
_COLUMNS, _CHARACTERS = 16_384, 32_767
# Excel counts a 29 February 1900, so only later days can be told from their number.
_FIRST_DAY, _DAY_ZERO = date(1900, 3, 1), datetime.fromisoformat("1899-12-30")

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN, _RELATIONS = f"{_SCHEMAS}/spreadsheetml/2006/main", f"{_SCHEMAS}/officeDocument/2006/relationships"
_PROLOGUE = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SHEET = (
    f'{_PROLOGUE}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><sheetData>'
)
# With the text format (49), Excel leaves =1+1 and SEPT9 alone even when the cell is edited.
_TEXT, _BOLD, _DAY = 1, 2, 3
_STYLES = (
    f'<styleSheet xmlns="{_MAIN}"><numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/></numFmts>'
    '<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="4">'
    + "".join(
        f'<xf numFmtId="{form}" fontId="{font}" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>'
        for form, font in ((0, 0), (49, 0), (49, 1), (164, 0))
    )
    + '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)
# What XML cannot hold is written as _xHHHH_, and so is the underscore of any text that already looks like that.
_SPECIAL = re.compile(r"[&<>\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}


def write_xlsx(
    target: IO[bytes], columns: Sequence[str], rows: Iterable[Sequence[object]], sheet_rows: int = SHEET_ROWS
) -> None:
    """Rows that one sheet cannot hold go on to the next, under the same header."""
    if len(columns) > _COLUMNS:
        raise TooLarge(f"Excel holds at most {_COLUMNS:,} columns. Export this table as CSV.")
    names = ("".join(name) for size in (1, 2, 3) for name in product(ascii_uppercase, repeat=size))
    letters, stream, sheets = list(islice(names, len(columns))), iter(rows), 0
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        while (first := list(islice(stream, 1))) or not sheets:
            sheets += 1
            own = enumerate(islice(chain(first, stream), sheet_rows - 1), 2)
            with book.open(f"xl/worksheets/sheet{sheets}.xml", "w") as sheet:
                size = sheet.write((_SHEET + _row(1, letters, columns, _BOLD)).encode())
                while batch := [_row(down, letters, row, _TEXT) for down, row in islice(own, 500)]:
                    # Beyond this the archive would need ZIP64, which not every spreadsheet reads.
                    if (size := size + sheet.write("".join(batch).encode())) > zipfile.ZIP64_LIMIT - 2**20:
                        raise TooLarge("This table is too large for a workbook. Export it as CSV.")
                sheet.write(b"</sheetData></worksheet>")
        for name, part in _parts(range(1, sheets + 1)):
            book.writestr(name, _PROLOGUE + part)


def _row(down: int, letters: Sequence[str], row: Sequence[object], style: int) -> str:
    number = str(down)
    parts = [f'<row r="{number}">']
    for letter, cell in zip(letters, row, strict=True):
        if cell is None:
            continue
        if not isinstance(cell, str) and (value := _value(cell)):
            parts.append(f'<c r="{letter}{number}"{value}</v></c>')
            continue
        text = str(cell)
        if len(text) > _CHARACTERS:
            raise TooLarge(
                f"Row {down:,} has a cell over Excel's {_CHARACTERS:,} characters. Export this table as CSV."
            )
        text = _SPECIAL.sub(_escaped, text)
        parts.append(
            f'<c r="{letter}{number}" s="{style}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
        )
    return "".join(parts) + "</row>"


def _value(cell: object) -> str | None:
    """None for what Excel could hold only by changing it."""
    if isinstance(cell, bool):
        return f' t="b"><v>{cell:d}'
    if (isinstance(cell, float) and math.isfinite(cell)) or (isinstance(cell, int) and abs(cell) < 1e15):
        return f"><v>{cell}"
    if isinstance(cell, date) and cell.toordinal() >= _FIRST_DAY.toordinal():
        moment = cell.replace(tzinfo=None) if isinstance(cell, datetime) else datetime.fromordinal(cell.toordinal())
        return f' s="{_DAY}"><v>{(moment - _DAY_ZERO) / timedelta(days=1)}'
    return None


def _escaped(match: re.Match[str]) -> str:
    return _ENTITIES.get(match[0]) or f"_x{ord(match[0]):04X}_"


def _parts(sheets: Sequence[int]) -> Iterator[tuple[str, str]]:
    """All that a workbook needs besides its sheets (ECMA-376)."""

    def relations(targets: Iterable[tuple[str, str]]) -> str:
        each = "".join(
            f'<Relationship Id="rId{n}" Type="{_RELATIONS}/{kind}" Target="{path}"/>'
            for n, (kind, path) in enumerate(targets, 1)
        )
        return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{each}</Relationships>'

    inner = [*(("worksheet", f"worksheets/sheet{n}.xml") for n in sheets), ("styles", "styles.xml")]
    types = "".join(
        f'<Override PartName="/xl/{path}" ContentType="{MEDIA_TYPE.removesuffix("sheet")}{kind}+xml"/>'
        for kind, path in [("sheet.main", "workbook.xml"), *inner]
    )
    types = f'<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}'
    tabs = "".join(f'<sheet name="Sheet{n}" sheetId="{n}" r:id="rId{n}"/>' for n in sheets)
    tabs = f"<bookViews><workbookView/></bookViews><sheets>{tabs}</sheets>"
    yield "[Content_Types].xml", f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">{types}</Types>'
    yield "_rels/.rels", relations([("officeDocument", "xl/workbook.xml")])
    yield "xl/workbook.xml", f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}">{tabs}</workbook>'
    yield "xl/_rels/workbook.xml.rels", relations(inner)
    yield "xl/styles.xml", _STYLES
