"""Finds atlases, tables, columns and values by their words, in all that a user may see."""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

import psycopg
from psycopg.sql import SQL, Identifier

from benchside.data.tables import storage, versions
from benchside.data.tables.layout import Atlas, Column, TableLayout, plain
from benchside.errors import BadArguments
from benchside.platform.store.database import Database, storable

MOST_MATCHES = 200
_SECONDS = 10
_VALUES_PER_COLUMN = 10


@dataclass(frozen=True)
class Match:
    kind: Literal["atlas", "table", "column", "value"]
    atlas: str
    table: str | None
    column: str | None
    text: str
    """The value, or the title and description."""
    rows: int | None = None


@dataclass
class Matches:
    matches: list[Match] = field(default_factory=list)
    complete: bool = True
    """False if there are more matches, or time ran out before every value was looked at."""


def search(db: Database, user: str, text: str) -> Matches:
    """Each word of `text` must start a word of a name or description. A value must hold it whole, in any case."""
    wanted = plain(storable(text))
    if not 0 < len(wanted) <= 200:
        raise BadArguments("Give 1 to 200 characters to search for.")
    found, deadline = Matches(), time.monotonic() + _SECONDS
    for atlas in versions.visible(db, user):
        found.matches += _described(atlas, wanted)
        for table in (table for table in atlas.layout.tables if not table.auxiliary):
            for column in table.columns:
                if column.listed:
                    values = [
                        (str(value.value), value.count)
                        for value in column.present
                        if any(wanted in plain(each) for each in (value.value, value.label, *value.words))
                        if column.type == "text" or value.label
                    ]
                elif column.type == "text" or (column.category and wanted.isdecimal()):
                    scanned = _scan(db, table, column, wanted, deadline - time.monotonic())
                    values, found.complete = scanned or [], found.complete and scanned is not None
                else:
                    continue
                values.sort(key=lambda pair: (plain(pair[0]) != wanted, -pair[1]))
                found.complete &= len(values) <= _VALUES_PER_COLUMN
                found.matches += [
                    Match("value", atlas.name, table.name, column.name, *pair) for pair in values[:_VALUES_PER_COLUMN]
                ]
    found.matches.sort(key=lambda match: (plain(match.text) != wanted, match.kind == "value"))
    return Matches(found.matches[:MOST_MATCHES], found.complete and len(found.matches) <= MOST_MATCHES)


def _described(atlas: Atlas, wanted: str) -> Iterator[Match]:
    starts = re.findall(r"[^\W_]+", wanted)

    def fits(texts: Iterable[str]) -> bool:
        words = re.findall(r"[^\W_]+", plain(" ".join(texts)))
        return bool(starts) and all(any(word.startswith(start) for word in words) for start in starts)

    layout = atlas.layout
    if fits([atlas.name, atlas.source.title, layout.description, *layout.words]):
        yield Match("atlas", atlas.name, None, None, atlas.source.title)
    for table in (table for table in layout.tables if not table.auxiliary):
        if fits([table.name, table.description, table.plural]):
            yield Match("table", atlas.name, table.name, None, table.description or table.plural, table.count)
        for column in table.columns:
            if fits([column.name, column.header, column.title, column.description, *column.words]):
                said = ": ".join(filter(None, [column.shown, column.description]))
                yield Match("column", atlas.name, table.name, column.name, said, table.count - column.missing)


def _scan(
    db: Database, table: TableLayout, column: Column, wanted: str, seconds: float
) -> list[tuple[str, int]] | None:
    if seconds <= 0:
        return None
    query = SQL(
        """SELECT {0}::text AS value, count(*) FROM {1} WHERE strpos(lower({0}::text), %(text)s) > 0
           GROUP BY 1 ORDER BY lower({0}::text) = %(text)s DESC, 2 DESC, 1 LIMIT %(most)s"""
    ).format(Identifier(column.name), storage.rows(table))
    try:
        with db.transaction() as tx:
            tx.execute("SELECT set_config('statement_timeout', %s, true)", [f"{seconds + 0.001:.3f}s"])
            rows = tx.execute(query, {"text": wanted, "most": _VALUES_PER_COLUMN + 1})
            return [(row["value"][:200], row["count"]) for row in rows]
    except psycopg.errors.QueryCanceled:
        return None
