"""Loads a graph into a new database of the local server, then publishes it. A failure leaves the old one serving."""

import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from benchside.errors import Problem
from benchside.graphs.catalogue import current, publish
from benchside.graphs.layout import KIND, GraphLayout
from benchside.graphs.records import Edge, Graph, Node
from benchside.store.database import Database
from benchside.store.sources import DataSource
from benchside_infra.local.graph_server import GraphServer

_BATCH = 10_000


def is_loaded(db: Database, server: GraphServer, source: DataSource, revision: str = "") -> bool:
    """Whether Postgres and the graph folder both have this version. `revision` tells apart two readings of one."""
    found = current(db, source.name, source.owner)
    if found is None:
        return False
    database: str = found.layout["database"]
    return database.startswith(_prefix(source, revision)) and is_held(server, found)


def is_held(server: GraphServer, source: DataSource) -> bool:
    database: str = source.layout["database"]
    return (server.databases / database / "schema.json").exists()


def offer_only(db: Database, served: Callable[[DataSource], bool]) -> None:
    """Offer each graph's newest version that the server in use holds. The rest come back with their own server."""
    with db.transaction() as tx:
        rows = tx.execute("SELECT * FROM sources WHERE kind = %s ORDER BY created_at FOR UPDATE", [KIND]).fetchall()
        versions = filter(served, map(DataSource.model_validate, rows))
        newest = {(source.owner, source.name.lower()): source.id for source in versions}
        tx.execute("UPDATE sources SET current = false WHERE kind = %s", [KIND])
        tx.execute("UPDATE sources SET current = true WHERE id = ANY(%s::uuid[])", [list(newest.values())])


def load(
    db: Database,
    server: GraphServer,
    source: DataSource,
    graph: Graph,
    *,
    revision: str = "",
    advance: Callable[[int], None] = lambda records: None,
    prebuilt: Path | None = None,
) -> DataSource:
    """Return the source as published, with its layout. The server may be running or not.

    `prebuilt` is a folder that `build` made from the same graph.
    """
    layout = graph.describe(_prefix(source, revision) + source.id.replace("-", "")[:12])
    draft, final = server.folder / "loading", server.databases / layout.database
    with FileLock(server.folder / "loading.lock"):
        shutil.rmtree(draft, ignore_errors=True)
        try:
            if prebuilt:
                shutil.copytree(prebuilt, draft)
            else:
                build(graph, layout, draft, advance)
            draft.rename(final)
            entities = ((node.id, node.label, node.name) for node in graph.nodes)
            return publish(db, source, layout, entities, graph.synonyms)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            _drop_unpublished(db, server, source)


def build(graph: Graph, layout: GraphLayout, folder: Path, advance: Callable[[int], None]) -> None:
    """Write the database's files."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "benchside_infra.local.graph_writer", str(folder.absolute())]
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
    nodes: dict[str, list[Node]] = defaultdict(list)
    edges: dict[str, list[Edge]] = defaultdict(list)
    for node in graph.nodes:
        nodes[node.label].append(node)
    for edge in graph.edges:
        edges[edge.type].append(edge)
    yield 0, {"labels": [each.label for each in layout.nodes], "types": list(edges)}
    for label, group in nodes.items():
        for start in range(0, len(group), _BATCH):
            rows = [{"id": each.id, "name": each.name, **each.properties} for each in group[start : start + _BATCH]]
            yield len(rows), {"label": label, "nodes": rows}
    for kind, links in edges.items():
        for start in range(0, len(links), _BATCH):
            pairs = [(each.source, each.target, dict(each.properties)) for each in links[start : start + _BATCH]]
            yield len(pairs), {"type": kind, "edges": pairs}


def _drop_unpublished(db: Database, server: GraphServer, source: DataSource) -> None:
    """Remove this graph's databases that no version names: those of a failed load, or of a deleted Postgres."""
    named = {row["name"] for row in db.all("SELECT layout ->> 'database' AS name FROM sources WHERE kind = 'graph'")}
    for folder in server.databases.glob(f"{_family(source)}*"):
        if folder.name not in named:
            shutil.rmtree(folder)


def _family(source: DataSource) -> str:
    return f"g{_digest(source.owner, source.name.lower())}_"


def _prefix(source: DataSource, revision: str) -> str:
    return f"{_family(source)}{_digest(source.version, revision)}_"


def _digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]
