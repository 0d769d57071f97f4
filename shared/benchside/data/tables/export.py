"""Gives a table's rows back, under the headers and in the order of the files that they came from."""

import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import IO, Any, Literal

from psycopg.rows import tuple_row
from psycopg.sql import SQL

from benchside.data.files import exports, spreadsheets
from benchside.data.tables import storage
from benchside.data.tables.layout import Atlas, Column, Matrix, TableLayout
from benchside.platform.protocol.cards import Cell
from benchside.platform.services import Platform
from benchside.platform.store.database import Database

Format = Literal["csv", "xlsx"]
_BATCH_CELLS = 50_000


def stored_rows(
    db: Database, table: TableLayout, offset: int = 0, limit: int | None = None
) -> Generator[Sequence[Any]]:
    with db.transaction() as tx, tx.cursor("rows", row_factory=tuple_row) as cursor:
        tx.execute("SET LOCAL synchronize_seqscans = off")  # Or a scan may join another in the middle.
        cursor.itersize = max(_BATCH_CELLS // len(table.columns), 1)
        yield from cursor.execute(
            SQL("SELECT * FROM {} OFFSET %s LIMIT %s").format(storage.rows(table)), [offset, limit]
        )


def preview(db: Database, table: TableLayout, offset: int, limit: int) -> Iterator[list[Cell]]:
    for row in stored_rows(db, table, offset, limit):
        yield [cell.isoformat() if isinstance(cell, date) else cell for cell in row]


def write(db: Database, table: TableLayout, target: IO[bytes], form: Format) -> None:
    headers = [column.header if table.file else column.header or column.name for column in table.columns]
    with closing(stored_rows(db, table)) as stored:
        rows: Iterator[Sequence[Any]] = stored
        if form == "csv":
            rows = ([_written(column, cell) for column, cell in zip(table.columns, row, strict=True)] for row in stored)
        if table.matrix:
            headers, rows = headers[:-2] + table.matrix.samples, _wide(table.matrix, rows)
        (exports.write_csv if form == "csv" else spreadsheets.write_xlsx)(target, headers, rows)


def url(platform: Platform, atlas: Atlas, table: TableLayout, form: Format) -> str:
    key = f"atlases/{atlas.source.id}/{table.name}.{form}"
    if platform.files.size(key) is None:
        with tempfile.NamedTemporaryFile() as draft:
            write(platform.db, table, draft, form)
            draft.flush()
            platform.files.put(key, Path(draft.name))
    media_type = "text/csv" if form == "csv" else spreadsheets.MEDIA_TYPE
    return platform.files.download_url(key, f"{atlas.name}_{table.name}.{form}", media_type)


def _written(column: Column, cell: Any) -> Any:
    if isinstance(cell, bool):
        return (column.spellings or ["false", "true"])[cell]
    if not isinstance(cell, float):
        return cell
    if column.decimals is None:
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    whole, _, fraction = f"{Decimal(repr(cell)):f}".partition(".")
    return f"{whole}.{fraction.rstrip('0').ljust(column.decimals, '0')}".rstrip(".")


def _wide(matrix: Matrix, rows: Iterator[Sequence[Any]]) -> Iterator[list[Any]]:
    """The stored rows of one line follow each other, in the order of its samples."""
    place = {sample: n for n, sample in enumerate(matrix.samples)}
    blank, written = dict(matrix.blank), 0
    line: list[Any] = []
    last = -1
    for *labels, sample, value in rows:
        if line and (line[: len(labels)] != labels or place[sample] <= last):
            yield line
            line, written = [], written + 1
        while not line and written in blank:
            yield [*blank.pop(written), *[None] * len(place)]
            written += 1
        line = line or [*labels, *[None] * len(place)]
        last = place[sample]
        line[len(labels) + last] = value
    yield line
    yield from ([*labels, *[None] * len(place)] for labels in blank.values())
