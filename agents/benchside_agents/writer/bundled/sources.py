"""Runs a saved query against its source, read-only."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any


class Reshaped(Exception):
    """The saved table was made from the query's rows, in a way that the export does not record."""


def sql(url: str, schema: str, text: str, parameters: dict[str, Any]) -> Iterator[Sequence[Any]]:
    import psycopg
    from psycopg.sql import Identifier

    with psycopg.connect(url, connect_timeout=10) as connection:
        connection.read_only = True
        if schema:
            if not connection.execute("SELECT FROM pg_namespace WHERE nspname = %s", [schema]).rowcount:
                raise LookupError(f"this version of the data (the schema {schema}) is not in that database")
            connection.execute("SELECT set_config('search_path', %s, true)", [Identifier(schema).as_string()])
        with connection.cursor("result") as cursor:
            yield from cursor.execute(text.encode(), parameters or None)


def cypher(
    server: Mapping[str, str], database: str, text: str, parameters: dict[str, Any], columns: Sequence[str]
) -> Iterator[Sequence[Any]]:
    import neo4j

    with (
        neo4j.GraphDatabase.driver(server["uri"], auth=(server["user"], server["password"])) as driver,
        driver.session(database=database or None, default_access_mode=neo4j.READ_ACCESS) as session,
    ):
        seen: set[str] = set()
        for record in session.run(text, parameters):  # type: ignore[arg-type, unused-ignore]
            if not set(columns) <= set(record.keys()):
                raise Reshaped
            row = [_plain(record[key]) for key in columns]
            if len(record) == len(columns):
                yield row
            elif repr(row) not in seen:  # Paths are saved as their edges, each once.
                seen.add(repr(row))
                yield row


def _plain(value: Any) -> Any:
    from neo4j import graph

    if isinstance(value, graph.Path):
        steps = zip(value.relationships, value.nodes[1:], strict=True)
        return _plain([value.start_node, *(part for step in steps for part in step)])
    if isinstance(value, graph.Relationship):
        return {"type": value.type, **_plain(dict(value))}
    if isinstance(value, graph.Node | dict):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_plain(inner) for inner in value]
    return value.iso_format() if hasattr(value, "iso_format") else value
