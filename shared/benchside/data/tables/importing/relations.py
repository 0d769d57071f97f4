"""Finds which tables belong to which, by the names of their columns and then by their values."""

from benchside.data.tables import joins
from benchside.data.tables.importing import headers, meaning
from benchside.data.tables.layout import Column, Join, TableLayout
from benchside.data.tables.versions import Draft


def relate(draft: Draft, fresh: set[str]) -> None:
    """Check the joins of the tables whose rows are new, and look for more."""
    layout = draft.layout
    tables = {table.name: table for table in layout.tables}
    earlier, layout.joins = layout.joins, []
    for join in earlier:
        if join.table in tables and join.parent in tables:
            if not {join.table, join.parent} & fresh:
                layout.joins.append(join)
            elif fault := joins.add(draft, join):
                draft.note(f"{join.table} is no longer joined to {join.parent}: {fault}.")
    # Of two tables with the same key, the parent is the one named after it, or else the larger.
    parents = sorted(
        (table for table in layout.tables if table.key and not table.auxiliary),
        key=lambda table: (table.row not in table.name, -table.count),
    )
    for parent in parents:
        for table in layout.tables:
            if table is not parent and not table.auxiliary and {table.name, parent.name} & fresh:
                _try(draft, table, parent, fresh)
    for join in list(layout.joins):
        nearer = [j for j in layout.joins if j.table == join.table and join.parent in joins.ancestors(layout, j.parent)]
        if join not in earlier and any(not tables[j.table].column(j.column).missing for j in nearer):
            layout.joins.remove(join)


def _try(draft: Draft, table: TableLayout, parent: TableLayout, fresh: set[str]) -> None:
    layout, key = draft.layout, parent.column(str(parent.key))
    if parent.name in joins.ancestors(layout, table.name) or table.name in joins.ancestors(layout, parent.name):
        return
    used = {join.column for join in layout.joins if join.table == table.name}
    free = [column for column in table.columns if column.name not in used and column.missing < table.count]
    named = [column for column in free if _is_named_for(column, parent, key)]
    alike = [c for c in free if c.type == key.type == "text" and headers.is_id(c.header) and c.name != table.key]
    for column in named or alike:
        join = Join(table=table.name, column=column.name, parent=parent.name)
        if (fault := joins.add(draft, join, least=0.5 if named else 0.95)) is None:
            if column.name == table.key and table.name in fresh:
                meaning.rename_dependent_rows(table, parent)
            return
        if named and column.name != table.key:
            draft.note(f"{table.name} was not joined to {parent.name}: {fault}.")


def _is_named_for(column: Column, parent: TableLayout, key: Column) -> bool:
    thing = headers.identified(column.header)
    if thing and parent.row in (thing, thing.rpartition(" ")[2]):
        return "norm" not in thing
    # Two tables that each have a column called id, or one without a header, are not related by it.
    return column.name == key.name and thing != "" and bool(key.header) and key.name != "name"
