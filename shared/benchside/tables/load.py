"""Stores one version of an atlas: its schema, rows, profile and reader, all or none."""

import secrets
import uuid
from collections.abc import Iterable, Mapping, Sequence
from datetime import date

import psycopg
from psycopg.sql import SQL, Identifier, Literal

from benchside.errors import BadSettings, Problem
from benchside.store import sources
from benchside.store.database import Connection, Database
from benchside.store.sources import DataSource
from benchside.tables.layout import AtlasLayout, Column, Scalar, TableLayout, Value

MOST_LISTED_TEXTS = 200
MOST_LISTED_NUMBERS = 20
_TYPES = {
    "text": SQL("text"),
    "integer": SQL("bigint"),
    "number": SQL("double precision"),
    "boolean": SQL("boolean"),
    "date": SQL("date"),
}

Rows = Iterable[Sequence[Scalar | None]]


def load(db: Database, source: DataSource, layout: AtlasLayout, rows: Mapping[str, Rows]) -> DataSource:
    """Publish `source` with these tables. Each table's rows are a stream, in the order of its columns."""
    layout = layout.model_copy(deep=True)
    # Roles belong to the whole cluster, so the name must be unique beyond this database.
    layout.schema_name = f"atlas_{uuid.uuid4().hex}"
    with db.transaction() as tx:
        tx.execute(SQL("CREATE SCHEMA {}").format(Identifier(layout.schema_name)))
        for table in layout.tables:
            _fill(tx, Identifier(layout.schema_name, table.name), table, rows[table.name])
        source = source.model_copy(update={"layout": layout.model_dump(mode="json", exclude_defaults=True)})
        sources.publish(tx, source)
        _add_reader(tx, source.id, layout.schema_name)
    return source


def _fill(tx: Connection, place: Identifier, table: TableLayout, rows: Rows) -> None:
    columns = SQL(", ").join(SQL("{} {}").format(Identifier(c.name), _TYPES[c.type]) for c in table.columns)
    tx.execute(SQL("CREATE TABLE {} ({})").format(place, columns))
    try:
        with tx.cursor() as cursor:
            with cursor.copy(SQL("COPY {} FROM STDIN").format(place)) as copy:
                for row in rows:
                    copy.write_row(row)
            table.count = cursor.rowcount
        if table.key:
            tx.execute(SQL("ALTER TABLE {} ADD PRIMARY KEY ({})").format(place, Identifier(table.key)))
    except (psycopg.DataError, psycopg.IntegrityError) as error:
        where = error.diag.message_detail or error.diag.context or ""
        cause = f"{error.diag.message_primary or error}. {where}"
        raise Problem(f"The table {table.name} was not loaded, and nothing was changed: {cause[:400]}") from None
    tx.execute(SQL("ANALYZE {}").format(place))
    for column in table.columns:
        _profile(tx, place, column)


def _profile(tx: Connection, place: Identifier, column: Column) -> None:
    name = Identifier(column.name)
    ends = SQL("min({0}) AS low, max({0}) AS high" if column.numeric or column.type == "date" else "NULL AS low")
    [found] = tx.execute(
        SQL("SELECT count(*) - count({0}) AS missing, count(DISTINCT {0}) AS kinds, {1} FROM {2}").format(
            name, ends.format(name), place
        )
    )
    column.missing, column.distinct = found["missing"], found["kinds"]
    if found["low"] is not None:
        column.low, column.high = _scalar(column, found["low"]), _scalar(column, found["high"])
    if column.distinct > (MOST_LISTED_NUMBERS if column.quantity else MOST_LISTED_TEXTS):
        return
    known = {column.parse(value.value): value for value in column.values}
    counts = SQL("SELECT {0} AS value, count(*) FROM {1} WHERE {0} IS NOT NULL GROUP BY 1 ORDER BY 1")
    for row in tx.execute(counts.format(name, place)):
        value = _scalar(column, row["value"])
        known.setdefault(value, Value(value=value)).count = row["count"]
    column.values = [value.model_copy(update={"value": key}) for key, value in known.items()]


def _scalar(column: Column, value: Scalar | date) -> Scalar:
    try:
        return value if isinstance(value, str) else column.parse(str(value))
    except ValueError:
        raise Problem(f"The column {column.name} holds {value}. Give a finite number, or leave it missing.") from None


def _add_reader(tx: Connection, source: str, name: str) -> None:
    """A login of its own, because a session that only switched role could switch back."""
    role, password = Identifier(name), secrets.token_urlsafe(32)
    # Hashed here, so that the server's log cannot hold the password.
    hashed = tx.pgconn.encrypt_password(password.encode(), name.encode(), b"scram-sha-256").decode()
    try:
        tx.execute(SQL("CREATE ROLE {} LOGIN NOINHERIT PASSWORD {}").format(role, Literal(hashed)))
    except psycopg.errors.InsufficientPrivilege:
        raise BadSettings("The database user needs CREATEROLE: each atlas is read by a role of its own.") from None
    tx.execute(SQL("GRANT CONNECT ON DATABASE {} TO {}").format(Identifier(tx.info.dbname), role))
    tx.execute(SQL("GRANT USAGE ON SCHEMA {0} TO {0}").format(role))
    tx.execute(SQL("GRANT SELECT ON ALL TABLES IN SCHEMA {0} TO {0}").format(role))
    tx.execute("INSERT INTO atlas_readers VALUES (%s, %s, %s)", [source, name, password])
