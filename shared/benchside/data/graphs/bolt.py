"""Reads from a graph server over Bolt. The driver is imported on first use, since that takes a while."""

from __future__ import annotations

import threading
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from benchside.data.graphs import guard
from benchside.data.graphs.stopping import MARK, Watch
from benchside.data.graphs.values import plain
from benchside.errors import BadSettings, Cancelled, Problem, TimedOut, Unavailable
from benchside.platform.settings import Settings

if TYPE_CHECKING:
    from neo4j import Driver

LONGEST_SECONDS = 3600
_OUT_OF_TIME = "The graph query ran out of time. Narrow it, or bound the length of its paths."
_drivers: dict[tuple[str, str, str], Driver] = {}
_lock = threading.Lock()


def read(
    settings: Settings,
    database: str,
    cypher: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    timeout: float = 30,
    columns: list[str] | None = None,
    stop: threading.Event | None = None,
) -> Generator[list[Any], None, None]:
    """Check a query now, and stream its rows as plain values. Close the iterator to abandon the rest.

    `columns` is filled with the names of the rows' values when iteration starts, which `RETURN *` needs. When
    `timeout` has passed or `stop` is set, the query is terminated on the server, and TimedOut or Cancelled is raised.
    """
    names = guard.check(cypher)
    return _stream(settings, database, cypher, dict(parameters or {}), timeout, names, columns, stop)


def check(settings: Settings, database: str | None = None) -> None:
    """Raise unless these settings can log in and, if a database is named, query it."""
    if database:
        list(read(settings, database, "RETURN 1", timeout=5))
        return
    with _explained(settings, ""):
        driver(settings).verify_connectivity()


def driver(settings: Settings) -> Driver:
    """The process's one driver for this server and user."""
    import neo4j

    if not settings.neo4j_uri:
        raise BadSettings("No graph server is set. Set BENCHSIDE_NEO4J_URI.")
    password = settings.neo4j_password.get_secret_value() if settings.neo4j_password else ""
    key = settings.neo4j_uri, settings.neo4j_user, password
    with _lock:
        if key not in _drivers:
            _drivers[key] = neo4j.GraphDatabase.driver(
                settings.neo4j_uri,
                auth=(settings.neo4j_user, password) if password else None,
                telemetry_disabled=True,
                connection_timeout=3,
                connection_acquisition_timeout=10,
                # A pooled connection dies when the server restarts or a Lambda is frozen.
                liveness_check_timeout=0,
                max_connection_pool_size=32,
            )
        return _drivers[key]


def close(uri: str) -> None:
    """Drop the connections to a server. The next read opens new ones."""
    with _lock:
        for key in [key for key in _drivers if key[0] == uri]:
            _drivers.pop(key).close()


def _stream(
    settings: Settings,
    database: str,
    cypher: str,
    parameters: dict[str, Any],
    timeout: float,
    names: list[str],
    columns: list[str] | None,
    stop: threading.Event | None,
) -> Generator[list[Any], None, None]:
    import neo4j

    with (
        _explained(settings, database),
        Watch(driver(settings), database, timeout, stop) as watch,
        driver(settings).session(database=database, default_access_mode=neo4j.READ_ACCESS, fetch_size=2000) as session,
    ):
        try:
            result = session.run(neo4j.Query(watch.mark + cypher, timeout=timeout), parameters)  # type: ignore[arg-type, unused-ignore]
            keys = list(result.keys())
            # Values follow the query's order of columns, whatever order the server lists them in.
            order = names if sorted(names) == sorted(keys) else keys
            places = [keys.index(name) for name in order]
            if columns is not None:
                columns[:] = order or names
            for record in result:
                values = [plain(value) for value in record]
                yield [values[place] for place in places]
        except GeneratorExit:
            watch.stopping = True
            with suppress(neo4j.exceptions.Neo4jError):
                result.consume()
            return
        except neo4j.exceptions.Neo4jError:
            if not watch.stopping:
                raise
        # A query that ended just as it was terminated may have given only some of its rows.
        if watch.stopping:
            raise Cancelled if stop and stop.is_set() else TimedOut(_OUT_OF_TIME)


@contextmanager
def _explained(settings: Settings, database: str) -> Iterator[None]:
    from neo4j import exceptions

    try:
        yield
    except exceptions.AuthError:
        raise BadSettings(
            f"The graph server refused the user {settings.neo4j_user}. "
            "Check BENCHSIDE_NEO4J_USER and BENCHSIDE_NEO4J_PASSWORD."
        ) from None
    except exceptions.ConfigurationError as error:
        raise BadSettings(f"BENCHSIDE_NEO4J_URI cannot be used: {error}") from None
    except exceptions.Neo4jError as error:
        code, message = error.code or "", MARK.sub("", error.message or "")[:1000]
        if "TimedOut" in code:
            raise TimedOut(_OUT_OF_TIME) from error
        if "Terminated" in code:
            raise Problem("The query was stopped on the graph server.") from error
        if "DatabaseNotFound" in code:
            raise Problem(f"The graph server has no database named {database}.") from error
        if error.is_retryable():
            raise Unavailable(f"The graph server cannot answer just now: {message}") from error
        raise Problem(f"The graph server refused the query: {message}") from error
    except (exceptions.DriverError, OSError) as error:
        raise Unavailable("The graph server cannot be reached. Try again in a moment.") from error
    except (OverflowError, ValueError) as error:
        raise Problem(f"The query could not be sent to the graph server: {str(error)[:200]}") from error
