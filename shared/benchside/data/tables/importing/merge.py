"""Adds a sheet's rows to a table, or updates the rows that have the same key."""

from pathlib import Path

from psycopg.sql import SQL, Composable, Identifier

from benchside.data.tables import storage
from benchside.data.tables.importing import headers
from benchside.data.tables.importing.sheet import Sheet
from benchside.data.tables.importing.stage import stage
from benchside.data.tables.layout import Column, TableLayout
from benchside.data.tables.options import Options
from benchside.data.tables.versions import Draft
from benchside.errors import BadArguments, NotFound


def merge(draft: Draft, table: TableLayout, sheet: Sheet, scratch: Path, options: Options, *, upsert: bool) -> None:
    tx, old = draft.tx, table.model_copy(deep=True)
    if upsert and not table.key:
        raise BadArguments(f"{table.name} has no key to match rows by. Give it one with annotate --key, or append.")
    targets = _targets(table, sheet)
    new = stage(tx, sheet, "new", scratch, options, {n: c.type for n, c in targets.items() if c.missing < table.count})
    if len(new.columns) != len(targets):
        raise BadArguments(f"{sheet.origin} has a column without a header.")
    given = {target.name: column for target, column in zip(targets.values(), new.columns, strict=True)}
    for column in table.columns:
        if (own := given.get(column.name)) and own.missing < new.count and column.type not in (own.type, "number"):
            column.type = own.type
        if own and column.missing == table.count and own.missing < new.count:
            column.type = own.type
    if table.key:
        if table.key not in given:
            raise BadArguments(f"{sheet.origin} lacks {table.key}, the key of {table.name}.")
        if fault := storage.key_fault(tx, new, given[table.key].name):
            raise BadArguments(f"{sheet.origin} cannot be added, since the key {fault}.")

    def cells(kept: bool, taken: bool) -> Composable:
        chosen: list[Composable] = []
        for column in table.columns:
            kind = storage.TYPES[column.type]
            was = SQL("o.{}::text::{}" if column.type != old.column(column.name).type else "o.{}::{}")
            before = was.format(Identifier(column.name), kind) if kept else SQL("NULL::{}").format(kind)
            if taken and column.name in given:
                now = SQL("n.{}::text::{}").format(Identifier(given[column.name].name), kind)
                before = SQL("CASE WHEN {} THEN {} ELSE {} END").format(matched, now, before) if kept else now
            chosen.append(before)
        return SQL(", ").join(chosen)

    before, added = storage.rows(old, "o"), storage.rows(new, "n")
    matched: Composable = SQL("false")
    if upsert:
        matched = SQL("o.{} = n.{}").format(Identifier(str(table.key)), Identifier(given[str(table.key)].name))
    query = SQL(
        """(SELECT {} FROM {} LEFT JOIN {} ON {} ORDER BY o.ctid)
           UNION ALL (SELECT {} FROM {} WHERE NOT EXISTS (SELECT FROM {} WHERE {}) ORDER BY n.ctid)"""
    ).format(cells(True, upsert), before, added, matched, cells(False, True), added, before, matched)
    storage.fill(tx, table, query)
    storage.drop(tx, new)
    if table.key and not storage.make_key(tx, table, table.key):
        raise BadArguments(
            f"With {sheet.origin} appended, the key {storage.key_fault(tx, table, table.key)}, so nothing was changed. "
            "To update rows that are there already, use upsert."
        )
    grown = table.count - old.count
    updated = f" and {new.count - grown:,} updated" if upsert else ""
    draft.note(f"{table.name}: {table.counted(grown)} added{updated} from {sheet.origin}.")
    if absent := [column.name for column in table.columns if column.name not in given]:
        sheet.notes.append(f"The file lacks {', '.join(absent[:20])}, so new rows have no value there.")
    for column, was in zip(table.columns, old.columns, strict=True):
        if column.event_values and (unseen := {v.value for v in column.present} - {v.value for v in was.present}):
            column.event_values = []
            sheet.notes.append(f"{column.name} now has “{min(map(str, unseen))}”. Say again which values are events.")


def _targets(table: TableLayout, sheet: Sheet) -> dict[int, Column]:
    """The table's column for each of the sheet's, by position in the sheet."""
    targets: dict[int, Column] = {}
    for n, header in enumerate(sheet.headers):
        free = [column for column in table.columns if all(column is not taken for taken in targets.values())]
        name = headers.sql_name(header, f"column_{n + 1}", ())
        found = [c for c in free if header and c.header == header] or [
            c for c in free if name in (c.name, headers.sql_name(c.header, c.name, ()))
        ]
        if found:
            targets[n] = found[0]
        elif header:
            raise NotFound(
                f"{sheet.origin} has a column {header} that {table.name} lacks. Its columns are "
                f"{', '.join(column.header or column.name for column in table.columns[:60])}. To change them, import "
                "the whole table again."
            )
    return targets
