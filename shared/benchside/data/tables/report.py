"""An atlas in plain words, for the command line and the chat."""

from benchside.data.tables.wire import AtlasDetail, ColumnDetail, TableDetail

COLUMNS = ("table", "column", "header", "type", "unit", "missing", "distinct", "values")


def heading(atlas: AtlasDetail) -> str:
    title = f" ({atlas.title})" if atlas.title != atlas.name else ""
    seen = "private" if atlas.visibility == "private" else "shared with the workspace"
    return f"{atlas.name}{title}, version {atlas.version}, {seen}"


def size(table: TableDetail) -> str:
    return f"{table.rows:,} {table.row if table.rows == 1 else table.row_plural}"


def tables(atlas: AtlasDetail) -> list[str]:
    """A line for each table: its size, and what was inferred or said of it."""
    lines = []
    for table in atlas.tables:
        width, columns = len(table.columns), {column.name: column for column in table.columns}
        facts = [f"{table.name}: {size(table)}, {width} {'column' if width == 1 else 'columns'}"]
        facts += [f"key {table.key}"] if table.key else []
        facts += [f"{j.column} joins {j.parent}" for j in atlas.joins if j.table == table.name]
        facts += [f"{c.name} names {c.entity.lower()}s" for c in table.columns if c.entity]
        for time in (column for column in table.columns if column.censored_by):
            status = columns[str(time.censored_by)]
            events = " or ".join(map(str, status.events)) or "a value that is not yet known"
            facts.append(f"{time.name} is the time until {status.name} is {events}")
        facts += [f"panel coverage {table.coverage}"] if table.coverage else []
        lines.append("; ".join(facts))
    return lines


def profile(table: TableDetail) -> list[list[str | int]]:
    """A row of `COLUMNS` for each column."""
    return [[table.name, c.name, c.header, c.type, c.unit, c.missing, _distinct(c), _values(c)] for c in table.columns]


def _distinct(column: ColumnDetail) -> str:
    return f"over {column.distinct_over:,}" if column.distinct is None else f"{column.distinct:,}"


def _values(column: ColumnDetail) -> str:
    if column.low is not None and not any(value.label for value in column.values):
        return f"{column.low} to {column.high}"
    common = sorted((value for value in column.values if value.count), key=lambda value: -value.count)
    shown = (f"{(value.label or str(value.value))[:40]} ({value.count:,})" for value in common[:5])
    return ", ".join(shown) + (", …" if common[5:] else "")
