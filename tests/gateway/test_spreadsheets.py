import io
from datetime import date, datetime

import openpyxl
import pytest
from openpyxl.utils.escape import unescape

from benchside.data.files.spreadsheets import write_xlsx
from benchside.errors import TooLarge


def written(columns, rows):
    write_xlsx(target := io.BytesIO(), columns, rows)
    return openpyxl.load_workbook(target).active


def test_text_comes_back_as_the_same_text():
    texts = ["=1+1", "SEPT9", " a\tb\r\n", "<r>&amp;</r>", "]]>", "\x01\ufffe", "_x0041_", "_x0041\x01", "β 🧬", "007"]
    cells = written(["text"], [[text] for text in texts])["A"][1:]
    assert [unescape(cell.value) for cell in cells] == texts
    assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}


def test_values_keep_their_types_and_columns():
    row = [*[None] * 26, True, -3, 1.5e-300, float("inf"), date(2024, 2, 29), date(1899, 1, 1)]
    sheet = written([f"c{n}" for n in range(len(row))], [row])
    assert [cell.value for cell in sheet[2]] == [*row[:-3], "inf", datetime.fromisoformat("2024-02-29"), "1899-01-01"]
    assert sheet.freeze_panes == "A2"
    assert sheet["A1"].font.b


def test_an_empty_table_keeps_its_header():
    assert list(written(["a", "b"], []).values) == [("a", "b")]


def test_a_cell_that_excel_would_cut_is_refused():
    with pytest.raises(TooLarge, match="Row 2"):
        written(["a"], [["x" * 40_000]])
