"""Checks that a table's rows belong to those of another."""

from psycopg.sql import SQL, Identifier

from benchside.data.tables import storage
from benchside.data.tables.layout import AtlasLayout, Join
from benchside.data.tables.versions import Draft


def ancestors(layout: AtlasLayout, table: str) -> set[str]:
    parents = {join.parent for join in layout.joins if join.table == table}
    return parents.union(*(ancestors(layout, parent) for parent in parents))


def add(draft: Draft, join: Join, least: float = 0) -> str | None:
    """Add the join, or say why not. `least` is the share of the column's values that the parent must have."""
    table, parent = draft.layout.table(join.table), draft.layout.table(join.parent)
    column = next((column for column in table.columns if column.name == join.column), None)
    if column is None:
        return f"it has no column {join.column}"
    if parent.key is None:
        return f"{parent.name} has no key"
    if table.name in {parent.name, *ancestors(draft.layout, parent.name)}:
        return f"{parent.name} already belongs to {table.name}"
    key = parent.column(parent.key)
    if key.type != column.type:
        return f"{column.name} is {column.type} and {parent.name}.{key.name} is {key.type} (--text makes both text)"
    query = SQL(
        """SELECT count(*), min(t.{0}::text) AS example FROM {1}
           WHERE t.{0} IS NOT NULL AND NOT EXISTS (SELECT FROM {2} WHERE p.{3} = t.{0})"""
    ).format(Identifier(column.name), storage.rows(table), storage.rows(parent, "p"), Identifier(key.name))
    [strays] = draft.tx.execute(query)
    given = table.count - column.missing
    if strays["count"]:
        said = (
            f"{strays['count']:,} of the {given:,} values of {table.name}.{column.name}, such as "
            f"“{strays['example'][:60]}”, are not in {parent.name}"
        )
        if strays["count"] == given or strays["count"] > given * (1 - least):
            return said
        draft.note(f"{said}. Those rows are kept, and belong to no {parent.row}.")
    draft.layout.joins.append(join)
    return None
