"""Stores results, and reads their rows back a page at a time."""

import json
import math
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from benchside.errors import NotFound, Problem, TooLarge
from benchside.platform import ids
from benchside.platform.ports import Files
from benchside.platform.protocol.cards import ArtifactCard, Cell, Source
from benchside.platform.results import Artifact, Chart, File, Stored, Subgraph, Table
from benchside.platform.store.database import Connection, Database, as_ordered_json, storable

PAGE_ROWS = 1000
PREVIEW_ROWS = 50
PREVIEW_CHARACTERS = 20_000
MOST_ROWS = 2_000_000


def cell(value: Any) -> Cell:
    """A value as JSON can carry it without loss: what a browser's numbers cannot hold becomes text."""
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, int):
        return value if abs(value) < 2**53 else str(value)
    if isinstance(value, float):
        return None if math.isnan(value) else float(value) if math.isfinite(value) else str(value)
    if isinstance(value, Decimal):
        return cell(int(value) if value.is_finite() and value == value.to_integral_value() else float(value))
    if isinstance(value, list | tuple | dict):
        return as_ordered_json(value)
    if hasattr(value, "isoformat"):
        return str(value.isoformat())
    return cell(value.item()) if hasattr(value, "item") else str(value)


def write_content(
    tx: Connection,
    files: Files,
    thread: str,
    key: str,
    agent: str,
    artifact: Artifact,
    check: Callable[[], None] = lambda: None,
) -> ArtifactCard:
    """Store the rows or bytes. This may take long, so it comes before the thread is locked; `register` follows."""
    source = Source(name=artifact.source) if isinstance(artifact.source, str) else artifact.source
    card = ArtifactCard(id=key, kind="table", label="", title=artifact.title, agent=agent, source=source)
    if isinstance(artifact, Table):
        _write_rows(tx, card, artifact, check)
        if artifact.workings is not None:
            files.put(workings_key(thread, key), json.dumps(artifact.workings, separators=(",", ":")).encode())
        return card
    if isinstance(artifact.content, bytes):
        files.put(_file_key(thread, key, artifact), artifact.content)
    elif not isinstance(artifact.content, Stored):
        with artifact.content as stream, tempfile.NamedTemporaryFile() as copy:
            if stream.seekable():
                stream.seek(0)
            shutil.copyfileobj(stream, copy)
            copy.flush()
            files.put(_file_key(thread, key, artifact), Path(copy.name))
    card.size = files.size(_file_key(thread, key, artifact))
    if card.size is None:
        raise NotFound(f"The file {artifact.name} is missing from storage.")
    card.kind, card.file_name, card.media_type = "file", artifact.name, artifact.media_type
    card.title = card.title or artifact.name
    return card


def _file_key(thread: str, key: str, file: File) -> str:
    return file.content.key if isinstance(file.content, Stored) else f"threads/{thread}/{key}"


def workings_key(thread: str, artifact: str) -> str:
    return f"threads/{thread}/{artifact}.workings"


def workings(files: Files, thread: str, artifact: str) -> dict[str, Any]:
    try:
        with files.open(workings_key(thread, artifact)) as stored:
            return dict(json.load(stored))
    except NotFound:
        return {}


def _write_rows(tx: Connection, card: ArtifactCard, table: Table, check: Callable[[], None]) -> None:
    card.columns, card.query, card.ranking = list(table.columns), table.query, table.ranking
    card.entities, card.subsets, card.method = list(table.entities), list(table.subsets), table.method
    if isinstance(table, Chart):
        card.kind, card.spec = "chart", {"data": {"name": "rows"}, **table.spec}
    elif isinstance(table, Subgraph):
        if tuple(card.columns[: len(Subgraph.COLUMNS)]) != Subgraph.COLUMNS:
            raise Problem(f"A subgraph's first columns must be {', '.join(Subgraph.COLUMNS)}.")
        card.kind = "subgraph"
    named = {column for entity in card.entities for column in (entity.id_column, entity.name_column) if column}
    if missing := named - set(card.columns):
        raise Problem(f"The table declares entities in {', '.join(sorted(missing))}, but has no such column.")
    stream = iter(table.rows)
    while page := [[cell(value) for value in row] for row in islice(stream, PAGE_ROWS)]:
        check()
        if any(len(row) != len(card.columns) for row in page):
            raise Problem(f"The table has {len(card.columns)} columns, but a row of another length.")
        if card.total + len(page) > MOST_ROWS:
            raise TooLarge(f"The result has more than {MOST_ROWS:,} rows, which is the limit. Narrow the question.")
        stored = [card.id, card.total // PAGE_ROWS, as_ordered_json(page)]
        tx.execute("INSERT INTO artifact_pages VALUES (%s, %s, %s)", stored, prepare=True)
        card.rows = card.rows if card.total else _preview(page)
        card.total += len(page)


def _preview(page: Sequence[list[Cell]]) -> list[list[Cell]]:
    kept, room = [], PREVIEW_CHARACTERS
    for row in page[:PREVIEW_ROWS]:
        if (room := room - len(str(row))) < 0:
            break
        kept.append(storable(row))
    return kept


def register(tx: Connection, thread: str, turn: str, card: ArtifactCard, artifact: Artifact, asked: str) -> None:
    """Give the artifact its label. The stored card has no rows, since the pages hold them."""
    [row] = tx.execute(
        "UPDATE threads SET artifacts = artifacts + 1 WHERE id = %s RETURNING artifacts", [thread], prepare=True
    )
    card.label = f"a{row['artifacts']}"
    tx.execute(
        """INSERT INTO artifacts (id, thread, number, turn, entity_types, card, file_key, words)
           VALUES (%s, %s, %s, %s, %s, %s, %s, to_tsvector('english', %s))""",
        [
            card.id,
            thread,
            row["artifacts"],
            turn,
            [entity.type for entity in card.entities],
            as_ordered_json(card.model_copy(update={"rows": []})),
            _file_key(thread, card.id, artifact) if isinstance(artifact, File) else None,
            storable(f"{card.title[:1000]} {asked[:1000]}"),
        ],
        prepare=True,
    )


def titles(db: Database, thread: str) -> set[str]:
    rows = db.all("SELECT card ->> 'title' AS title FROM artifacts WHERE thread = %s", [ids.parse(thread)])
    return {row["title"] for row in rows}


def owned(db: Database, user: str, artifact: str) -> tuple[ArtifactCard, str | None]:
    """An artifact's card, and its key in file storage if it is a file."""
    row = db.one(
        "SELECT card, file_key FROM artifacts a JOIN threads t ON t.id = a.thread WHERE a.id = %s AND t.owner = %s",
        [ids.parse(artifact), user],
    )
    if row is None:
        raise NotFound("There is no such artifact.")
    return ArtifactCard.model_validate(row["card"]), row["file_key"]


def rows(db: Database, artifact: str, offset: int = 0, limit: int | None = None) -> Iterator[list[Cell]]:
    def every() -> Iterator[list[Cell]]:
        page = offset // PAGE_ROWS
        query = "SELECT rows FROM artifact_pages WHERE artifact = %s AND page = %s"
        while row := db.one(query, [artifact, page], prepare=True):
            yield from row["rows"]
            if len(row["rows"]) < PAGE_ROWS:
                return
            page += 1

    start = offset % PAGE_ROWS
    return islice(every(), start, None if limit is None else start + limit)
