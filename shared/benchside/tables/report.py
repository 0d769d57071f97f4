"""An atlas in plain words, for the command line and the chat."""

from benchside.tables.layout import Atlas, Column, TableLayout

COLUMNS = ("table", "column", "header", "type", "unit", "missing", "distinct", "values")


def heading(atlas: Atlas) -> str:
    source = atlas.source
    title = f" ({source.title})" if source.title != source.name else ""
    seen = "private" if source.visibility == "private" else "shared with the workspace"
    return f"{source.name}{title}, version {source.version}, {seen}"


def tables(atlas: Atlas) -> list[str]:
    """A line for each table: its size, and what was inferred or said of it."""
    lines = []
    for table in (table for table in atlas.layout.tables if not table.auxiliary):
        width = len(table.columns)
        facts = [f"{table.name}: {table.counted(table.count)}, {width} {'column' if width == 1 else 'columns'}"]
        facts += [f"key {table.key}"] if table.key else []
        facts += [f"{j.column} joins {j.parent}" for j in atlas.layout.joins if j.table == table.name]
        facts += [f"{c.name} names {c.entity.lower()}s" for c in table.columns if c.entity]
        for time in (column for column in table.columns if column.censored_by):
            status = table.column(str(time.censored_by))
            events = " or ".join(map(str, status.event_values)) or "a value that is not yet known"
            facts.append(f"{time.name} is the time until {status.name} is {events}")
        facts += ["panel coverage " + ("inferred" if table.coverage.inferred else "known")] if table.coverage else []
        lines.append("; ".join(facts))
    return lines


def profile(table: TableLayout) -> list[list[str | int]]:
    """A row of `COLUMNS` for each column."""
    return [
        [table.name, c.name, c.header, c.type, "".join(c.units[:1]), c.missing, _distinct(c), _values(c)]
        for c in table.columns
    ]


def _distinct(column: Column) -> str:
    return f"over {column.distinct - 1:,}" if column.more else f"{column.distinct:,}"


def _values(column: Column) -> str:
    if column.low is not None and not column.labelled:
        return f"{column.low} to {column.high}"
    common = sorted(column.present, key=lambda value: -value.count)
    return ", ".join(f"{value.shown[:40]} ({value.count:,})" for value in common[:5]) + (", …" if common[5:] else "")
