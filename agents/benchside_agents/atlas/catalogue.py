"""Says what the atlases hold, from their layouts alone."""

from benchside import Answer, Offer, Table, escape
from benchside.tables.layout import Atlas, Column, TableLayout
from benchside_agents.atlas.answers import censoring
from benchside_agents.atlas.plan import sentence
from benchside_agents.atlas.resolve import listing

MOST_BRIEFED_CHARACTERS = 12_000
MOST_BRIEFED_VALUES = 8


def overview(atlases: list[Atlas]) -> Answer:
    if not atlases:
        return Answer("No atlas has been loaded.")
    rows = [
        [a.name, a.source.title, t.name, t.row, t.count, len(t.columns), a.source.credit, a.source.licence]
        for a in atlases
        for t in a.layout.tables
    ]
    text = "\n".join(f"- **{escape(atlas.name)}**: {escape(_about(atlas))}" for atlas in atlases)
    heads = ["atlas", "title", "table", "one row is", "rows", "columns", "credit", "licence"]
    return Answer(text, Table(heads, rows, title="Atlases"), reading="The atlases that you can ask about")


def describe_tables(atlas: Atlas, tables: list[TableLayout]) -> Answer:
    heads = ["column", "meaning", "type", "unit", "missing", "values"]
    described = [
        Table(
            heads,
            [[c.name, _meaning(c), c.type, next(iter(c.units), None), c.missing, _values(c)] for c in table.columns],
            title=f"The {len(table.columns)} columns of {atlas.place(table)}, with one row per {table.row}",
            source=atlas.source.cite(),
        )
        for table in tables
    ]
    return Answer(f"**{escape(atlas.name)}**: {escape(_about(atlas))}", *described, reading=f"Describe {atlas.name}")


def describe_column(atlas: Atlas, table: TableLayout, column: Column) -> Answer:
    unit = f", in {column.units[0]}" if column.units else ""
    text = f"**{escape(column.name)}** " + escape(
        f"in {atlas.place(table)} ({column.type}{unit}). {_meaning(column)} It is missing for {column.missing:,} of "
        f"{table.counted(table.count)}, and has {column.distinct:,} distinct values: {_values(column)}."
    )
    title = f"{sentence(column.shown)} in {atlas.place(table)}"
    if column.listed:
        heads = [column.name, "label", table.plural]
        rows = [[value.value, value.label or None, value.count] for value in column.present]
        rows += [[None, "missing", column.missing]] if column.missing else []
    else:
        heads = [table.plural, "missing", "distinct", "min", "max"]
        rows = [[table.count, column.missing, column.distinct, column.low, column.high]]
    caution = f" {censoring(column)}" if column.censored_by else ""
    described = Table(heads, rows, title=title, source=atlas.source.cite())
    return Answer(text + caution, described, reading=f"Describe {column.shown} in {atlas.place(table)}")


def briefing(atlases: list[Atlas], private: bool) -> str:
    """Every atlas, with its columns for as long as there is room."""
    lines, room = [], MOST_BRIEFED_CHARACTERS
    for atlas in atlases:
        lines.append(f"Atlas {atlas.name}: {atlas.source.title}. {atlas.layout.description}")
        for table in atlas.layout.tables:
            lines.append(f"Table {table.name}: one row per {table.row}, {table.count} rows.")
            columns = "\n".join(_brief(column, private) for column in table.columns)
            fits = len(columns) <= room
            room -= len(columns) if fits else 0
            lines.append(columns if fits else "- Call describe for its columns.")
    return "\n".join(lines) or "No atlas has been loaded."


def offer(atlas: Atlas) -> Offer:
    return Offer(
        atlas.name, _about(atlas), examples(atlas), f"{atlas.source.credit}. {atlas.source.licence}".strip(". ")
    )


def examples(atlas: Atlas) -> list[str]:
    table = atlas.layout.tables[0]
    columns = [c for c in table.columns if c.name != table.key and not c.censored_by and len(table.named(c.shown)) == 1]
    group = next((c for c in columns if not c.quantity and 1 < c.distinct <= MOST_BRIEFED_VALUES), None)
    amount = next((c for c in columns if c.quantity and c.distinct > 1), None)
    found = [f"Describe {atlas.name}"]
    if group:
        found.append(f"In {atlas.name}, count the {table.plural} by {group.shown}")
    if amount and isinstance(amount.low, int | float) and isinstance(amount.high, int | float):
        middle = round((amount.low + amount.high) / 2)
        found.append(f"How many {table.plural} in {atlas.name} have {amount.shown} over {middle}?")
    if group and amount:
        found.append(f"In {atlas.name}, what is the median {amount.shown} of {table.plural} by {group.shown}?")
    return found[::-1]


def _about(atlas: Atlas) -> str:
    sizes = ", ".join(table.counted(table.count) for table in atlas.layout.tables)
    return f"{atlas.source.title} ({sizes}). {atlas.layout.description}".strip()


def _meaning(column: Column) -> str:
    return f"{sentence(column.shown)}. {column.description}".strip()


def _values(column: Column) -> str:
    if column.listed and (not column.quantity or column.distinct <= MOST_BRIEFED_VALUES):
        return listing(f"{v.value}{f' = {v.label}' if v.label else ''} ({v.count:,})" for v in column.present)
    return f"{column.low} to {column.high}" if column.low is not None else "too many to list"


def _brief(column: Column, private: bool) -> str:
    parts = [f"- {column.name} {column.type}", column.title, *column.units[:1], column.description[:160]]
    if column.censored_by:
        parts.append(f"CENSORED time, event in {column.censored_by}")
    if not private and column.listed and column.distinct <= MOST_BRIEFED_VALUES:
        parts.append(" | ".join(f"{v.value}={v.label}" if v.label else str(v.value)[:40] for v in column.present))
    if column.missing:
        parts.append(f"{column.missing} missing")
    return "; ".join(filter(None, parts))
