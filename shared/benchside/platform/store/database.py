"""The pool of connections to Postgres."""

import json
import select
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from psycopg.abc import QueryNoTemplate
from psycopg.rows import DictRow, dict_row
from psycopg.types.json import Jsonb
from psycopg.types.string import TextLoader
from psycopg_pool import ConnectionPool
from pydantic_core import PydanticSerializationError, to_json, to_jsonable_python

Connection = psycopg.Connection[DictRow]
Parameters = Sequence[Any] | Mapping[str, Any] | None
_TRUSTED_SECONDS = 1


def storable(value: Any) -> Any:
    """Replace what Postgres refuses in text and JSON: NULs and lone surrogates."""
    if isinstance(value, str):
        return value.replace("\x00", "").encode(errors="replace").decode()
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item) for item in value]
    return value


def as_json(value: Any) -> Jsonb:
    """Any value that pydantic can write, as a parameter for a jsonb column."""
    plain = storable(to_jsonable_python(storable(value), inf_nan_mode="null"))
    return Jsonb(plain, dumps=lambda body: json.dumps(body, ensure_ascii=False))


def as_ordered_json(value: Any) -> str:
    """The same for a json column, which keeps the order of keys and the spelling of numbers."""
    # Cleaning is most of the cost, and is seldom needed. A lone surrogate is refused here, and a NUL is escaped.
    with suppress(PydanticSerializationError):
        if b"\\u0000" not in (text := to_json(value, inf_nan_mode="null")):
            return text.decode()
    return json.dumps(as_json(value).obj, ensure_ascii=False, separators=(",", ":"))


def _configure(connection: Connection) -> None:
    connection.adapters.register_loader("uuid", TextLoader)
    # Behind a proxy, which makes up the process id that it reports, a prepared statement would be lost or would pin
    # the connection. Without one, a statement is prepared if it asks to be, and never just for being repeated.
    [row] = connection.execute("SELECT pg_backend_pid() AS pid")
    connection.prepare_threshold = sys.maxsize if row["pid"] == connection.info.backend_pid else None


class Database:
    def __init__(self, url: str, size: int = 20) -> None:
        self.url = url
        self.lost_at = 0.0
        """When a connection last broke or could not be had, by `time.monotonic`."""
        self._checked: WeakKeyDictionary[Connection, float] = WeakKeyDictionary()
        self.pool: ConnectionPool[Connection] = ConnectionPool(
            url,
            connection_class=Connection,
            kwargs={"autocommit": True, "row_factory": dict_row, "prepare_threshold": None, "connect_timeout": 10},
            configure=_configure,
            check=self._check,
            min_size=1,
            max_size=size,
            timeout=15,
            open=True,
        )

    def _check(self, connection: Connection) -> None:
        # A connection that the server has closed has something to read. One that died in silence, as in a frozen
        # Lambda, has not been tried for a while.
        waiting = select.poll()
        waiting.register(connection.fileno(), select.POLLIN)
        try:
            if time.time() - self._checked.get(connection, 0) > _TRUSTED_SECONDS or waiting.poll(0):
                ConnectionPool.check_connection(connection)
            self._checked[connection] = time.time()
        except psycopg.OperationalError:
            self.lost_at = time.monotonic()
            # The others died with it, and the pool would back off between them for longer than its timeout.
            self.pool.check()
            raise

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        connection = None
        try:
            with self.pool.connection() as connection:
                yield connection
        except psycopg.OperationalError:
            if connection is None or connection.closed:
                self.lost_at = time.monotonic()
            raise

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self._connection() as connection, connection.transaction():
            yield connection

    def all(self, query: QueryNoTemplate, parameters: Parameters = None, *, prepare: bool = False) -> list[DictRow]:
        """Run one statement in a transaction of its own.

        `prepare` saves planning a statement that every turn runs. It must name its columns: with `*`, it would fail
        once a newer version had added one.
        """
        with self._connection() as connection:
            cursor = connection.execute(query, parameters, prepare=prepare)
            return [] if cursor.rownumber is None else cursor.fetchall()

    def one(self, query: QueryNoTemplate, parameters: Parameters = None, *, prepare: bool = False) -> DictRow | None:
        return next(iter(self.all(query, parameters, prepare=prepare)), None)

    def close(self) -> None:
        self.pool.close()
