"""Writes to one database of an existing graph server, as the loader. No other code does."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import neo4j
from neo4j import exceptions

from benchside.data.graphs.guard import quote
from benchside.data.graphs.ownership import Marks, mark
from benchside.data.graphs.records import Graph
from benchside.errors import BadSettings, Problem, Unavailable
from benchside.platform.settings import Settings

BATCH = 5000
"""Rows in a transaction: few enough for the memory of Aura's smallest instance."""
_RETRY_SECONDS = 120


def marks(graph: Graph) -> Iterator[int]:
    yield from (mark(node.label, node.id) for node in graph.nodes)
    yield from (mark(edge.source, edge.type, edge.target) for edge in graph.edges)


class Writer:
    def __init__(self, session: neo4j.Session) -> None:
        self._session = session

    def size(self) -> tuple[int, int]:
        return self._run("MATCH (n) RETURN count(n)")[0][0], self._run("MATCH ()-[r]->() RETURN count(r)")[0][0]

    def write(self, graph: Graph, advance: Callable[[int], None]) -> None:
        labels = {node.id: node.label for node in graph.nodes}
        for label in dict.fromkeys(labels.values()):
            # Its index, by which each edge finds its ends, is ready when this returns. A plain index may not be.
            unique = f"FOR (n:{quote(label)}) REQUIRE n.id IS UNIQUE"
            self._run(f"CREATE CONSTRAINT {_constraint(label)} IF NOT EXISTS {unique}")
        nodes = (((node.label,), {"id": node.id, "name": node.name, **node.properties}) for node in graph.nodes)
        for (label,), rows in _batches(nodes):
            self._run(f"UNWIND $rows AS row CREATE (n:{quote(label)}) SET n = row", rows=rows)
            advance(len(rows))
        edges = (
            ((labels[source], kind, labels[target]), {"source": source, "target": target, "properties": dict(own)})
            for source, kind, target, own in graph.edges
        )
        for (first, kind, second), rows in _batches(edges):
            self._run(
                f"UNWIND $rows AS row MATCH (a:{quote(first)} {{id: row.source}}) "
                f"MATCH (b:{quote(second)} {{id: row.target}}) CREATE (a)-[r:{quote(kind)}]->(b)"
                + " SET r = row.properties"
                * any(row["properties"] for row in rows),
                rows=rows,
            )
            advance(len(rows))

    def erase(self, labels: Sequence[str], written: Marks) -> bool:
        """Delete all that a load wrote. If the database holds anything else, delete nothing and return False."""
        nodes, degree = defaultdict(list), Counter[str]()
        for own, key in self._stream("MATCH (n) RETURN labels(n) AS labels, n.id AS id"):
            if not written.take(mark(*own, key)):
                return False
            nodes[own[0]].append(key)
        for source, kind, target in self._stream("MATCH (a)-[r]->(b) RETURN a.id AS a, type(r) AS type, b.id AS b"):
            if not written.take(mark(source, kind, target)):
                return False
            degree.update((source, target))
        for label, keys in nodes.items():
            for ids in _light(keys, degree):
                self._run(f"UNWIND $ids AS id MATCH (n:{quote(label)} {{id: id}}) DETACH DELETE n", ids=ids)
        for label in labels:
            self._run(f"DROP CONSTRAINT {_constraint(label)} IF EXISTS")
        return True

    def _run(self, cypher: str, **parameters: Any) -> list[list[Any]]:
        """The driver retries what is transient, but not a commit whose answer was lost: that could write twice."""
        return self._session.execute_write(lambda tx: tx.run(cypher, parameters).values())

    def _stream(self, cypher: str) -> Iterable[neo4j.Record]:
        return self._session.run(cypher)


@contextmanager
def opened(settings: Settings, database: str) -> Iterator[Writer]:
    user, password = settings.neo4j_loader_user, settings.neo4j_loader_password
    if not (settings.neo4j_uri and user and password):
        raise BadSettings(
            "Writing to the server in BENCHSIDE_NEO4J_URI needs BENCHSIDE_NEO4J_LOADER_USER and "
            "BENCHSIDE_NEO4J_LOADER_PASSWORD, and Benchside was started without one of the three."
        )
    try:
        with neo4j.GraphDatabase.driver(
            settings.neo4j_uri,
            auth=(user, password.get_secret_value()),
            telemetry_disabled=True,
            connection_timeout=10,
            max_transaction_retry_time=_RETRY_SECONDS,
        ) as driver:
            driver.verify_connectivity()
            with driver.session(database=database, fetch_size=BATCH) as session:
                yield Writer(session)
    except exceptions.AuthError:
        raise BadSettings(
            f"The graph server refused the user {user}. "
            "Check BENCHSIDE_NEO4J_LOADER_USER and BENCHSIDE_NEO4J_LOADER_PASSWORD."
        ) from None
    except exceptions.Neo4jError as error:
        if "DatabaseNotFound" in (error.code or ""):
            raise Problem(f"The graph server has no database named {database}. Create it, empty, first.") from error
        raise Problem(f"The graph server refused the loader {user}: {(error.message or '')[:1000]}") from error
    except exceptions.DriverError as error:
        raise Unavailable(f"The graph server cannot be reached, or was lost: {str(error)[:300]}") from error


def _constraint(label: str) -> str:
    return f"benchside_{mark(label):016x}"


def _batches(
    rows: Iterable[tuple[tuple[str, ...], dict[str, Any]]],
) -> Iterator[tuple[tuple[str, ...], list[dict[str, Any]]]]:
    """Labels and types cannot be parameters, so a batch has one shape."""
    waiting = defaultdict(list)
    for shape, row in rows:
        waiting[shape].append(row)
        if len(waiting[shape]) == BATCH:
            yield shape, waiting.pop(shape)
    yield from waiting.items()


def _light(keys: Iterable[str], degree: Mapping[str, int]) -> Iterator[list[str]]:
    """Batches of nodes that, with their edges, are about as large as one that is written."""
    batch, weight = [], 0
    for key in keys:
        batch.append(key)
        if (weight := weight + 1 + degree[key]) >= BATCH:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch
