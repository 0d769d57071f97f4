"""Stores an atlas whose layout is written out in full, as the demo studies' are. For files, see `importing`."""

from collections.abc import Iterable, Mapping, Sequence

import psycopg
from psycopg.sql import SQL

from benchside.data.tables import storage, versions
from benchside.data.tables.layout import AtlasLayout, Scalar, TableLayout
from benchside.errors import Problem
from benchside.platform.store.database import Connection, Database
from benchside.platform.store.sources import DataSource

Rows = Iterable[Sequence[Scalar | None]]


def load(db: Database, source: DataSource, layout: AtlasLayout, rows: Mapping[str, Rows]) -> DataSource:
    """Publish `source` with these tables. Each table's rows are a stream, in the order of its columns."""
    layout = layout.model_copy(deep=True)
    with db.transaction() as tx:
        for table in layout.tables:
            _fill(tx, table, rows[table.name])
        return versions.publish(tx, source, layout)


def _fill(tx: Connection, table: TableLayout, rows: Rows) -> None:
    failed = f"The table {table.name} was not loaded, and nothing was changed"
    storage.create(tx, table)
    try:
        with tx.cursor() as cursor:
            with cursor.copy(SQL("COPY {} FROM STDIN").format(storage.place(table))) as copy:
                for row in rows:
                    copy.write_row(row)
            table.count = cursor.rowcount
    except psycopg.DataError as error:
        cause = f"{error.diag.message_primary or error}. {error.diag.message_detail or ''}"
        raise Problem(f"{failed}: {cause[:400]}") from None
    if table.key and not storage.make_key(tx, table, table.key):
        raise Problem(f"{failed}: its key {storage.key_fault(tx, table, table.key) or 'is too long'}.")
    for column in table.columns:
        storage.measure(tx, table, column)
