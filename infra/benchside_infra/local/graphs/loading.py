"""Loads a graph into a new database of the local server, then publishes it. A failure leaves the old one serving."""

import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from benchside.data.graphs import ownership
from benchside.data.graphs.catalogue import current, publish
from benchside.data.graphs.layout import KIND, GraphLayout
from benchside.data.graphs.records import Edge, Graph, Progress
from benchside.errors import BadArguments, Problem
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside.platform.store.sources import DataSource
from benchside_infra.local.graphs.server import GraphServer

_BATCH = 10_000
_Record = TypeVar("_Record")
_Key = TypeVar("_Key")


@dataclass(frozen=True)
class Folders:
    """Where a home's graphs are, for a process that does not run their server."""

    home: Path

    @property
    def folder(self) -> Path:
        return self.home / "graph"

    @property
    def databases(self) -> Path:
        return self.folder / "databases"

    def served_at(self, uri: str) -> bool:
        """Whether this is the address of the home's own graph server."""
        access = self.folder / "access.json"
        return access.exists() and uri == f"bolt://127.0.0.1:{json.loads(access.read_text())['port']}"


Store = GraphServer | Folders


@dataclass(frozen=True)
class FolderStore:
    db: Database
    folders: Folders

    def check(self, database: str | None) -> None:
        if database:
            raise BadArguments("--database is for an existing Neo4j. This server makes a database for each load.")

    def load(self, source: DataSource, graph: Graph, database: str | None, progress: Progress) -> DataSource:
        return load(self.db, self.folders, source, graph, stage=progress.begin, advance=progress.advance)

    def sweep(self) -> list[str]:
        sweep(self.db, self.folders)
        return []


def is_loaded(db: Database, store: Store, source: DataSource, revision: str = "") -> bool:
    """Whether Postgres and the graph folder both have this version. `revision` tells apart two readings of one."""
    found = current(db, source.name, source.owner)
    if found is None:
        return False
    database: str = found.layout["database"]
    return database.startswith(_prefix(source, revision)) and is_held(store, found)


def is_held(store: Store, source: DataSource) -> bool:
    database: str = source.layout["database"]
    return (store.databases / database / "schema.json").exists()


def offer_only(db: Database, served: Callable[[DataSource], bool]) -> None:
    """Offer the graphs that the server in use holds, and those with their own. The rest come back with theirs."""
    with db.transaction() as tx:
        rows = tx.execute(
            "SELECT * FROM sources WHERE kind = %s AND NOT dropped ORDER BY created_at FOR UPDATE", [KIND]
        )
        versions = [s for s in map(DataSource.model_validate, rows.fetchall()) if s.layout.get("server") or served(s)]
        newest = {(source.owner, source.name.lower()): source.id for source in versions}
        tx.execute("UPDATE sources SET current = false WHERE kind = %s", [KIND])
        tx.execute("UPDATE sources SET current = true WHERE id = ANY(%s::uuid[])", [list(newest.values())])


def offer_existing(db: Database, settings: Settings, found: DataSource | None) -> None:
    """On an existing server: the graph that was found there, and those that were loaded into it."""
    own = found.id if found else None
    offer_only(db, lambda source: source.id == own or ownership.is_whole(db, settings, source.layout.get("claim")))


def load(
    db: Database,
    store: Store,
    source: DataSource,
    graph: Graph,
    *,
    revision: str = "",
    stage: Callable[[str, int | None], None] = lambda title, total: None,
    advance: Callable[[int], None] = lambda records: None,
    prebuilt: Path | None = None,
) -> DataSource:
    """Return the source as published, with its layout. The server may be running or not.

    `prebuilt` is a folder that `build` made from the same graph.
    """
    layout = graph.describe(_prefix(source, revision) + source.id.replace("-", "")[:12])
    # The writer of a killed load may outlive it for a moment, so each load has a folder of its own.
    draft = store.folder / "loading" / layout.database
    with _lock(store, lambda: stage("Waiting for another load to finish", None)):
        _sweep(db, store, source)
        try:
            stage("Writing the graph", len(graph.nodes) + sum(edge.count for edge in layout.edges))
            if prebuilt:
                shutil.copytree(prebuilt, draft)
            else:
                build(graph, layout, draft, advance)
            draft.rename(store.databases / layout.database)
            stage("Indexing the names", None)
            entities = ((node.id, node.label, node.name) for node in graph.nodes)
            return publish(db, source, layout, entities, graph.synonyms)
        finally:
            _sweep(db, store, source)


def sweep(db: Database, store: Store) -> None:
    """Delete the files of replaced and removed graphs, and of killed loads. A load under way does so itself."""
    with suppress(Timeout), FileLock(store.folder / "loading.lock", blocking=False):
        _sweep(db, store)


@contextmanager
def _lock(store: Store, waiting: Callable[[], None]) -> Iterator[None]:
    lock = FileLock(store.folder / "loading.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        waiting()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def build(graph: Graph, layout: GraphLayout, folder: Path, advance: Callable[[int], None]) -> None:
    """Write the database's files."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "benchside_infra.local.graphs.writer", str(folder.absolute())]
    # The engine writes logs to its working folder.
    with (
        tempfile.TemporaryDirectory() as scratch,
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, cwd=scratch) as writer,
    ):
        assert writer.stdin
        try:
            with suppress(BrokenPipeError), writer.stdin as pipe:
                for size, batch in _batches(graph, layout):
                    pipe.write(json.dumps(batch).encode() + b"\n")
                    advance(size)
            status = writer.wait()
        finally:
            writer.kill()
        if status:
            log.seek(0)
            lines = log.read().decode(errors="replace").strip().splitlines() or [f"exit status {status}"]
            raise Problem(f"The graph could not be written: {lines[-1][:500]}")


def _batches(graph: Graph, layout: GraphLayout) -> Iterator[tuple[int, dict[str, Any]]]:
    types = list(dict.fromkeys(edge.type for edge in layout.edges))
    yield 0, {"labels": [each.label for each in layout.nodes], "types": types}
    for label, nodes in _grouped(graph.nodes, lambda node: node.label):
        rows = [{"id": each.id, "name": each.name, **each.properties} for each in nodes]
        yield len(rows), {"label": label, "nodes": rows}
    for (kind, _), edges in _grouped(graph.edges, lambda edge: (edge.type, _cost(edge))):
        yield len(edges), {"type": kind, "edges": [(each.source, each.target, dict(each.properties)) for each in edges]}


def _cost(edge: Edge) -> int:
    """The engine takes a whole batch at the pace of its slowest edge: with a list, with properties, or with none."""
    return bool(edge.properties) + any(isinstance(value, list) for value in edge.properties.values())


def _grouped(records: Iterable[_Record], key: Callable[[_Record], _Key]) -> Iterator[tuple[_Key, list[_Record]]]:
    rest = iter(records)
    while batch := list(islice(rest, _BATCH)):
        groups = defaultdict(list)
        for record in batch:
            groups[key(record)].append(record)
        yield from groups.items()


def _sweep(db: Database, store: Store, loading: DataSource | None = None) -> None:
    """Files of a graph that this Postgres never heard of stay, since they may belong to another."""
    shutil.rmtree(store.folder / "loading", ignore_errors=True)
    rows = db.all("SELECT * FROM sources WHERE kind = %s", [KIND])
    kept = {row["layout"]["database"] for row in rows if not row["dropped"]}
    known = [*map(DataSource.model_validate, rows), *filter(None, [loading])]
    for family in {_family(source) for source in known}:
        for folder in store.databases.glob(f"{family}*"):
            if folder.name not in kept:
                shutil.rmtree(folder, ignore_errors=True)


def _family(source: DataSource) -> str:
    return f"g{_digest(source.owner, source.name.lower())}_"


def _prefix(source: DataSource, revision: str) -> str:
    return f"{_family(source)}{_digest(source.version, revision)}_"


def _digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]
