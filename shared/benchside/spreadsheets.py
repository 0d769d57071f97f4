"""Writes rows as an Excel workbook, in flat memory. Text stays text, whatever it starts with."""

import math
from collections.abc import Iterable, Sequence
from datetime import date
from typing import IO, Any

from benchside.errors import TooLarge

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
SHEET_ROWS = 1_048_576
_COLUMNS, _CHARACTERS = 16_384, 32_767


def write_xlsx(
    target: IO[bytes], columns: Sequence[str], rows: Iterable[Sequence[object]], sheet_rows: int = SHEET_ROWS
) -> None:
    """Rows that one sheet cannot hold go on to the next, under the same header."""
    import xlsxwriter

    if len(columns) > _COLUMNS:
        raise TooLarge(f"Excel holds at most {_COLUMNS:,} columns. Export this table as CSV.")
    with xlsxwriter.Workbook(target, {"constant_memory": True, "use_zip64": True}) as book:
        bold = book.add_format({"bold": True})
        # With the text format, Excel leaves =1+1 and SEPT9 alone even when the cell is edited.
        text, day = book.add_format({"num_format": "@"}), book.add_format({"num_format": "yyyy-mm-dd"})

        def begin() -> Any:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            for across, name in enumerate(columns):
                _write_text(sheet, 0, across, name, bold)
            return sheet

        sheet, down = begin(), 0
        for row in rows:
            if (down := down + 1) == sheet_rows:
                sheet, down = begin(), 1
            for across, cell in enumerate(row):
                if isinstance(cell, bool):
                    sheet.write_boolean(down, across, cell)
                elif (isinstance(cell, float) and math.isfinite(cell)) or (isinstance(cell, int) and abs(cell) < 1e15):
                    sheet.write_number(down, across, cell)
                elif isinstance(cell, date) and cell >= date(1900, 3, 1):
                    sheet.write_datetime(down, across, cell, day)
                elif cell is not None:
                    _write_text(sheet, down, across, str(cell), text)


def _write_text(sheet: Any, down: int, across: int, text: str, style: Any) -> None:
    if len(text) > _CHARACTERS:
        raise TooLarge(f"Row {down:,} has a cell over Excel's {_CHARACTERS:,} characters. Export this table as CSV.")
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would copy this into the sheet as markup.
        sheet.write_rich_string(down, across, text[:1], text[1:2], text[2:], style)
    else:
        sheet.write_string(down, across, text, style)
