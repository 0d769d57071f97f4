"""Runs one query as an atlas's own role, read-only and for a limited time."""

import time
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import psycopg

from benchside.data.tables.layout import Atlas
from benchside.errors import BadArguments, NotFound, TimedOut, Unavailable
from benchside.platform.store.database import Database

if TYPE_CHECKING:
    from sqlglot import exp

TIMEOUT_SECONDS = 30.0
_BATCH = 2000


@dataclass(frozen=True)
class CheckedSql:
    text: str
    tables: frozenset[str]
    columns: frozenset[str]
    aliases: frozenset[str]
    """Names that the query gives to expressions, so that they may not mean the column of that name."""
    tree: "exp.Expr"


@dataclass
class Result:
    columns: list[str]
    rows: Iterator[tuple[Any, ...]]
    """Holds a connection until it is used up or dropped."""


def read(
    db: Database, atlas: Atlas, sql: str, parameters: Mapping[str, Any] | None = None, timeout: float = TIMEOUT_SECONDS
) -> Result:
    """The first rows are fetched at once, so a faulty query fails here. The timeout counts the database's time."""
    stream = _stream(db, atlas, sql, parameters, timeout)
    return Result(list(next(stream)), stream)


def connect(db: Database, atlas: Atlas) -> psycopg.Connection[tuple[Any, ...]]:
    reader = db.one("SELECT role, password FROM atlas_readers WHERE source = %s", [atlas.source.id])
    if reader is None:
        raise NotFound(f"The atlas {atlas.name} is no longer here.")
    # Without a name in the URL, the database would default to the role's name.
    with db.pool.connection() as own:
        database = own.info.dbname
    connection = psycopg.connect(
        db.url, dbname=database, user=reader["role"], password=reader["password"], connect_timeout=10
    )
    connection.read_only = True
    connection.prepare_threshold = None
    return connection


def _stream(
    db: Database, atlas: Atlas, sql: str, parameters: Mapping[str, Any] | None, timeout: float
) -> Generator[tuple[Any, ...]]:
    """The columns' names, then the rows."""
    try:
        with connect(db, atlas) as connection, connection.cursor("result") as cursor:

            def allow(seconds: float) -> None:
                connection.execute("SELECT set_config('statement_timeout', %s, true)", [f"{max(seconds, 0.001):.3f}s"])

            # A subquery's keys are hashed only if they fit in work_mem; otherwise it is scanned again for each row.
            connection.execute(
                "SELECT set_config('search_path', %s, true), set_config('work_mem', '64MB', true), "
                "set_config('jit', 'off', true)",
                [atlas.layout.schema_name],
            )
            left, first = timeout, True
            while True:
                allow(left)
                began = time.monotonic()
                if first:
                    cursor.execute(sql.encode(), parameters or None)
                batch = cursor.fetchmany(_BATCH)
                if (left := left - (time.monotonic() - began)) < 0:
                    raise psycopg.errors.QueryCanceled
                if first:
                    yield tuple(column.name for column in cursor.description or ())
                    first = False
                yield from batch
                if len(batch) < _BATCH:
                    return
    except psycopg.errors.QueryCanceled:
        raise TimedOut(f"The query was stopped after {timeout:g} seconds. Narrow it.") from None
    except psycopg.Error as error:
        # No state: the connection failed. 08, 53 and 57: it broke, or the server is full or stopping.
        if isinstance(error, psycopg.OperationalError) and (error.sqlstate or "08")[:2] in ("08", "53", "57"):
            raise Unavailable(f"The atlas {atlas.name} cannot be read: {str(error).splitlines()[0][:300]}") from None
        cause = f"{error.diag.message_primary or error}. {error.diag.message_hint or ''}".strip()
        raise BadArguments(f"Postgres refused the query: {cause[:500]}") from None
