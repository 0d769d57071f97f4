"""Loads a graph into an existing graph server. A database holds one version of one graph, and nothing else.

So counts and free Cypher need no filter to be right, and the version that answers is never written to.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psycopg

from benchside.data.graphs import bolt, bolt_writer, catalogue, ownership
from benchside.data.graphs.bolt_writer import Writer
from benchside.data.graphs.layout import KIND, GraphLayout
from benchside.data.graphs.ownership import Claim
from benchside.data.graphs.records import Graph, Progress
from benchside.errors import BadArguments, Problem
from benchside.platform.settings import Settings
from benchside.platform.store import sources
from benchside.platform.store.database import Database
from benchside.platform.store.sources import SYSTEM, DataSource

_LOCK = "hashtextextended('graph loading', 0)"
_REPLICA_SECONDS = 30


class BoltStore:
    def __init__(self, db: Database, settings: Settings) -> None:
        self._db, self._settings, self._uri = db, settings, settings.neo4j_uri or ""

    def check(self, database: str | None) -> None:
        database = database or self._settings.neo4j_database
        with bolt_writer.opened(self._settings, database) as writer:
            self._refuse_served(database)
            if any(writer.size()) and not ownership.find(self._db, self._uri, database):
                raise _foreign(database)
        bolt.check(self._settings, database)

    def load(self, source: DataSource, graph: Graph, database: str | None, progress: Progress) -> DataSource:
        layout = graph.describe(database or self._settings.neo4j_database)
        labels = [node.label for node in layout.nodes]
        # Neo4j expands \u escapes before it parses, even between backticks.
        if odd := [name for name in (*labels, *(edge.type for edge in layout.edges)) if "\\" in name]:
            raise BadArguments(f"The label or type {odd[0]} has a backslash, which is not safe on Neo4j. Rename it.")
        with (
            self._lock(lambda: progress.begin("Waiting for another load to finish", None)),
            bolt_writer.opened(self._settings, layout.database) as writer,
        ):
            self._refuse_served(layout.database)
            if earlier := ownership.find(self._db, self._uri, layout.database):
                progress.begin("Deleting what an earlier load left", None)
                self._erase(writer, earlier)
            if any(writer.size()):
                raise _foreign(layout.database)
            claim = ownership.make(self._db, self._uri, layout.database, labels, bolt_writer.marks(graph))
            layout.claim = claim.id
            try:
                progress.begin("Writing the graph", layout.node_count + layout.edge_count)
                writer.write(graph, progress.advance)
                self._verify(writer, layout)
                ownership.set_whole(self._db, claim, True)
                progress.begin("Indexing the names", None)
                entities = ((node.id, node.label, node.name) for node in graph.nodes)
                return catalogue.publish(self._db, source, layout, entities, graph.synonyms)
            except Exception:
                # Whatever this cannot delete, the next change does.
                with suppress(Exception):
                    self._sweep()
                raise

    def sweep(self) -> list[str]:
        with self._lock(None) as held:  # A load under way sweeps when it ends.
            return self._sweep() if held else []

    def _sweep(self) -> list[str]:
        notes = []
        for claim in ownership.unused(self._db, self._uri):
            try:
                with bolt_writer.opened(self._settings, claim.database) as writer:
                    if not self._erase(writer, claim):
                        notes.append(
                            f"Nothing was deleted from the database {claim.database}, since someone else has added "
                            "to it. Benchside no longer uses it."
                        )
            except Problem as problem:
                notes.append(f"The database {claim.database} is left for the next load to empty. {problem}")
        return notes

    def _erase(self, writer: Writer, claim: Claim) -> bool:
        ownership.set_whole(self._db, claim, False)
        erased = writer.erase(claim.labels, ownership.marks(self._db, claim))
        ownership.release(self._db, claim)
        return erased

    def _refuse_served(self, database: str) -> None:
        for source in sources.visible(self._db, SYSTEM, KIND):
            layout = GraphLayout.model_validate(source.layout)
            here = layout.server is None or layout.server.uri == self._uri
            if here and layout.database.lower() == database.lower():
                if not layout.claim:
                    raise BadArguments(
                        f"The database {database} is in use as the graph {source.name}, which Benchside did not "
                        "load and never writes to. Give an empty one with --database."
                    )
                if ownership.is_whole(self._db, self._settings, layout.claim):
                    raise BadArguments(
                        f"The database {database} holds {source.name}, version {source.version}, and a database "
                        "holds one version of one graph. Give an empty one with --database. If the server has only "
                        f"this one, run `benchside kg remove {source.name}` first: no graph then answers until the "
                        "load has ended."
                    )

    def _verify(self, writer: Writer, layout: GraphLayout) -> None:
        wanted = layout.node_count, layout.edge_count
        if (found := writer.size()) != wanted:
            raise Problem(
                f"The database has {found[0]:,} nodes and {found[1]:,} edges, where {wanted[0]:,} and {wanted[1]:,} "
                "were written, so the graph is not used. Something else may be writing to it."
            )
        # A cluster's readers lag behind its writer, and the reader's role may hide a part.
        deadline = time.monotonic() + _REPLICA_SECONDS
        while (self._count(layout, "(x)"), self._count(layout, "()-[x]->()")) != wanted:
            if time.monotonic() > deadline:
                raise Problem(f"The user {self._settings.neo4j_user} cannot read all of the graph, so it is not used.")
            time.sleep(1)

    def _count(self, layout: GraphLayout, pattern: str) -> int:
        rows = bolt.read(self._settings, layout.database, f"MATCH {pattern} RETURN count(x)", timeout=900)
        return sum(row[0] for row in rows)

    @contextmanager
    def _lock(self, waiting: Callable[[], None] | None) -> Iterator[bool]:
        """One load at a time. Postgres lets go of it however the process ends."""
        with self._db.pool.connection() as connection:
            held = bool(connection.execute(f"SELECT WHERE pg_try_advisory_lock({_LOCK})").rowcount)
            if waiting and not held:
                waiting()
                held = bool(connection.execute(f"SELECT pg_advisory_lock({_LOCK})").rowcount)
            try:
                yield held
            finally:
                with suppress(psycopg.OperationalError):
                    connection.execute("SELECT pg_advisory_unlock_all()")


def _foreign(database: str) -> Problem:
    return BadArguments(
        f"The database {database} holds data that Benchside did not load, so nothing was written. "
        "Give an empty one with --database."
    )
