"""The Postgres tables that hold an atlas's rows. None changes after the transaction that made it."""

import uuid
from datetime import date

import psycopg
from psycopg.sql import SQL, Composable, Identifier

from benchside.data.tables.layout import Column, Scalar, TableLayout, Value
from benchside.errors import Problem
from benchside.platform.store.database import Connection

SCHEMA = "atlas_rows"
MOST_LISTED_TEXTS = 200
MOST_LISTED_NUMBERS = 20
TYPES = {
    "text": SQL("text"),
    "integer": SQL("bigint"),
    "number": SQL("double precision"),
    "boolean": SQL("boolean"),
    "date": SQL("date"),
}


def place(table: TableLayout) -> Identifier:
    return Identifier(SCHEMA, table.storage)


def names(table: TableLayout) -> Composable:
    return SQL(", ").join(Identifier(column.name) for column in table.columns)


def rows(table: TableLayout, alias: str = "t") -> Composable:
    """For a FROM clause. Columns are named by position, since they may have been renamed."""
    return SQL("{} AS {} ({})").format(place(table), Identifier(alias), names(table))


def create(tx: Connection, table: TableLayout) -> None:
    table.storage = f"t_{uuid.uuid4().hex}"
    columns = SQL(", ").join(SQL("{} {}").format(Identifier(c.name), TYPES[c.type]) for c in table.columns)
    tx.execute(SQL("CREATE TABLE {} ({})").format(place(table), columns))


def fill(tx: Connection, table: TableLayout, query: Composable) -> None:
    """Store a query's rows as the table's, and measure them."""
    create(tx, table)
    table.count = tx.execute(SQL("INSERT INTO {} {}").format(place(table), query)).rowcount
    for column in table.columns:
        measure(tx, table, column)


def drop(tx: Connection, table: TableLayout) -> None:
    tx.execute(SQL("DROP TABLE {}").format(place(table)))


def make_key(tx: Connection, table: TableLayout, column: str) -> bool:
    """Index a new table by this column, unless it has gaps or repeats."""
    try:
        with tx.transaction():
            tx.execute(SQL("ALTER TABLE {} ADD PRIMARY KEY ({})").format(place(table), Identifier(column)))
    except (psycopg.IntegrityError, psycopg.errors.ProgramLimitExceeded):
        return False
    return True


def key_fault(tx: Connection, table: TableLayout, column: str) -> str | None:
    """Why the column cannot name each row."""
    query = SQL("SELECT {0} AS value, count(*) FROM {1} GROUP BY 1 HAVING count(*) > 1 OR {0} IS NULL LIMIT 1")
    if (row := tx.execute(query.format(Identifier(column), rows(table))).fetchone()) is None:
        return None
    if row["value"] is None:
        return f"{column} is missing in {row['count']:,} of the rows"
    return f"{column} has “{str(row['value'])[:60]}” in {row['count']:,} rows"


def count_distinct(tx: Connection, table: TableLayout, column: Column) -> None:
    [row] = tx.execute(SQL("SELECT count(DISTINCT {}) FROM {}").format(Identifier(column.name), rows(table)))
    column.distinct, column.more = row["count"], False


def measure(tx: Connection, table: TableLayout, column: Column) -> None:
    name = Identifier(column.name)
    ranged = column.numeric or column.type == "date"
    ends = SQL("min({0}) AS low, max({0}) AS high" if ranged else "NULL AS low, NULL AS high").format(name)
    query = SQL("SELECT count(*) - count({0}) AS missing, count(DISTINCT {0}) AS kinds, {1} FROM {2}")
    [found] = tx.execute(query.format(name, ends, rows(table)))
    column.missing, column.distinct, column.more = found["missing"], found["kinds"], False
    column.low, column.high = (None if found[end] is None else _scalar(column, found[end]) for end in ("low", "high"))
    counts = {}
    if listable(column):
        query = SQL("SELECT {0} AS value, count(*) FROM {1} WHERE {0} IS NOT NULL GROUP BY 1")
        counts = {_scalar(column, row["value"]): row["count"] for row in tx.execute(query.format(name, rows(table)))}
    list_values(column, counts)


def listable(column: Column) -> bool:
    return column.distinct <= (MOST_LISTED_NUMBERS if column.quantity else MOST_LISTED_TEXTS)


def list_values(column: Column, counts: dict[Scalar, int]) -> None:
    """Those that were declared keep their order and their words."""
    known = {column.parse(v.value): v for v in column.values if v.label or v.words or v.near or not v.count}
    column.values = [
        known.get(value, Value(value=value)).model_copy(update={"value": value, "count": counts.get(value, 0)})
        for value in dict.fromkeys([*known, *sorted(counts)])
    ]


def _scalar(column: Column, value: Scalar | date) -> Scalar:
    try:
        return value if isinstance(value, str) else column.parse(str(value))
    except ValueError:
        raise Problem(f"The column {column.name} holds {value}. Give a finite number, or leave it missing.") from None
