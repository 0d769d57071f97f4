"""Points out what may be a slip in a table, without correcting it."""

import unicodedata
from collections import Counter

from benchside.data.tables.importing import headers
from benchside.data.tables.layout import Column, Scalar, TableLayout, plain


def report(table: TableLayout, notes: list[str]) -> None:
    for column in (c for c in table.columns if c.type == "integer" and _are_day_numbers(c)):
        notes.append(
            f"{column.header} holds numbers such as {column.low}. If they are a spreadsheet's dates, format them as "
            "dates there and import again."
        )
    for column in (column for column in table.columns if column.type == "text"):
        seen: dict[str, Scalar] = {}
        for value in column.values:
            if (first := seen.setdefault(_loosely(str(value.value)), value.value)) != value.value:
                notes.append(f"{column.header} has both “{first}” and “{value.value}”. Each is kept as written.")
                break
    for header, times in Counter(column.header for column in table.columns if column.header).items():
        if times > 1:
            named = ", ".join(column.name for column in table.columns if column.header == header)
            notes.append(f"{times} columns have the header {header}. They are {named}.")


def _loosely(text: str) -> str:
    return plain(unicodedata.normalize("NFKC", text)).rstrip(".") if len(text) > 1 else text


def _are_day_numbers(column: Column) -> bool:
    """Spreadsheets count days from 1900, so recent dates are a narrow band of numbers."""
    low, high = float(column.low or 0), float(column.high or 0)
    dated = {"date", "dob"} & set(headers.words(column.header))
    return not column.category and (1 < low <= high < 60_000 if dated else 36_500 < low <= high < 49_000)
