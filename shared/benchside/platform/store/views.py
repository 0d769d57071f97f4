"""Sorts and filters a stored table once, in Postgres, and reads the outcome back a page at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

import psycopg

from benchside.errors import BadRequest, NotFound, TimedOut
from benchside.platform import ids
from benchside.platform.protocol.cards import ArtifactCard, Cell
from benchside.platform.protocol.views import View
from benchside.platform.store import artifacts
from benchside.platform.store.artifacts import PAGE_ROWS
from benchside.platform.store.database import Connection, Database

KEPT_PER_TABLE = 6
MOST_SECONDS = 25


@dataclass(frozen=True)
class Viewed:
    total: int
    rows: Iterator[tuple[int, list[Cell]]]
    """Each with its position in the whole table."""


def key(card: ArtifactCard, view: View) -> str:
    return ids.derive(card.id, view.model_dump_json())


@contextmanager
def read(db: Database, card: ArtifactCard, view: View, offset: int = 0) -> Iterator[Viewed]:
    """The view cannot be evicted while it is open."""
    if card.kind == "file":
        raise BadRequest("This artifact is a file, so it has no rows. Download it instead.")
    if view == View():
        yield Viewed(card.total, enumerate(artifacts.rows(db, card.id, offset), offset))
        return
    if (last := max([view.sort or 0, *(each.column for each in view.filters)])) >= len(card.columns):
        raise BadRequest(f"There is no column {last}: the table has {len(card.columns)}, counted from 0.")
    with db.transaction() as tx:
        own = key(card, view)
        while not tx.execute("SELECT FROM artifact_views WHERE id = %s FOR KEY SHARE", [own]).rowcount:
            _make(tx, card, view, own)
        [size] = tx.execute(
            """SELECT coalesce((SELECT page * %s + cardinality(positions) FROM artifact_view_pages
                                WHERE view = %s ORDER BY page DESC LIMIT 1), 0) AS total""",
            [PAGE_ROWS, own],
        )
        yield Viewed(size["total"], islice(_pages(tx, own, offset // PAGE_ROWS), offset % PAGE_ROWS, None))


def _pages(tx: Connection, view: str, page: int) -> Iterator[tuple[int, list[Cell]]]:
    query = "SELECT positions, rows FROM artifact_view_pages WHERE view = %s AND page = %s"
    while found := tx.execute(query, [view, page]).fetchone():
        yield from zip(found["positions"], found["rows"], strict=True)
        page += 1


def _number(column: int) -> str:
    """Infinities and very large integers are stored as text."""
    text = f"cells ->> {column}"
    is_number = f"json_typeof(cells -> {column}) = 'number' OR {text} ~ '^-?(inf|[0-9]{{16,100}})$'"
    return f"CASE WHEN {is_number} THEN ({text})::numeric END"


def _tests(view: View) -> Iterator[tuple[str, Any]]:
    if view.search:
        yield (
            "EXISTS (SELECT FROM json_array_elements_text(cells) c WHERE strpos(lower(c), lower(%s)) > 0)",
            view.search,
        )
    for each in view.filters:
        if each.contains:
            yield f"strpos(lower(cells ->> {each.column}), lower(%s)) > 0", each.contains
        for sign, bound in ((">=", each.low), ("<=", each.high)):
            if bound is not None:
                yield f"{_number(each.column)} {sign} %s", Decimal(repr(bound))


def _make(tx: Connection, card: ArtifactCard, view: View, own: str) -> None:
    tests, order = list(_tests(view)), "position"
    if view.sort is not None:
        way = "DESC NULLS LAST" if view.descending else "ASC NULLS LAST"
        order = f'{_number(view.sort)} {way}, lower(cells ->> {view.sort}) COLLATE "C" {way}, position'
    tx.execute(f"SET LOCAL statement_timeout = '{MOST_SECONDS}s'; SET LOCAL work_mem = '64MB'; SET LOCAL jit = off")
    try:
        # A second request for the same view waits here, and then reads the first one's pages.
        claim = "INSERT INTO artifact_views (id, artifact) VALUES (%s, %s) ON CONFLICT DO NOTHING"
        if not tx.execute(claim, [own, card.id]).rowcount:
            return
        tx.execute(
            f"""INSERT INTO artifact_view_pages
                SELECT %s, place / {PAGE_ROWS}, array_agg(position ORDER BY place), json_agg(cells ORDER BY place)
                FROM (SELECT position, cells, row_number() OVER (ORDER BY {order}) - 1 AS place
                      FROM (SELECT page * {PAGE_ROWS} + line - 1 AS position, cells
                            FROM artifact_pages, json_array_elements(rows) WITH ORDINALITY AS r (cells, line)
                            WHERE artifact = %s) every
                      WHERE {" AND ".join(test for test, _ in tests) or "true"}) placed
                GROUP BY 2""",
            [own, card.id, *(value for _, value in tests)],
        )
    except psycopg.errors.QueryCanceled:
        raise TimedOut(
            f"Sorting or filtering took over {MOST_SECONDS} seconds. Filter it first, or download it."
        ) from None
    except psycopg.errors.ForeignKeyViolation:
        raise NotFound("There is no such artifact.") from None
    tx.execute(
        """DELETE FROM artifact_views WHERE id IN (
             SELECT id FROM artifact_views WHERE id IN (
               SELECT id FROM artifact_views WHERE artifact = %s AND id <> %s ORDER BY made_at DESC OFFSET %s)
             FOR UPDATE SKIP LOCKED)""",
        [card.id, own, KEPT_PER_TABLE - 1],
    )
