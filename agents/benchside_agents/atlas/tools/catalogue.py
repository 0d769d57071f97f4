"""The tools that say what the atlases hold."""

from contextlib import suppress

from benchside import Answer, Ask, Context, NotFound, Offer, Table, escape, tables
from benchside.tables import Atlas, Column, TableLayout
from benchside.wording import capitalised
from benchside_agents.atlas import focus
from benchside_agents.atlas.query import checking, grounding, names
from benchside_agents.atlas.query.checking import listed
from benchside_agents.atlas.query.tally import censoring
from benchside_agents.atlas.request import AtlasName

FEW_VALUES = 8


def list_atlases(ctx: Context) -> Answer:
    """List the atlases, with their tables, sizes and credit."""
    atlases = tables.atlases(ctx)
    focus.keep(ctx)
    if not atlases:
        return Answer("No atlas has been loaded.")
    rows = [
        [a.name, a.source.title, t.name, t.row, t.count, len(t.columns), a.source.credit, a.source.licence]
        for a in atlases
        for t in a.layout.tables
        if not t.auxiliary
    ]
    text = "\n".join(f"- **{escape(atlas.name)}**: {escape(_about(atlas))}" for atlas in atlases)
    heads = ["atlas", "title", "table", "one row is", "rows", "columns", "credit", "licence"]
    return Answer(text, Table(heads, rows, title="Atlases"), reading="The atlases that you can ask about")


def search(ctx: Context, text: str) -> Answer:
    """Find which atlases, tables, columns and values match a word or two."""
    focus.keep(ctx)
    alias = names.alias(ctx, text)
    matches = tables.search(ctx, str(alias.values[0]) if alias else text)
    heads = ["found", "is a", "atlas", "table", "column", "rows"]
    rows = [[m.text, m.kind, m.atlas, m.table, m.column, m.rows] for m in matches.matches]
    title, more = f"Columns and values that match “{text}”", "" if matches.complete else " There may be more."
    more += f" {alias.note}" if alias else ""
    if not rows:
        return Answer(escape(f"No atlas has a table, column or value that matches “{text}”.{more}"), reading=title)
    said = (
        f"Found **{len(rows):,}** in {escape(listed(dict.fromkeys(m.atlas for m in matches.matches)))}.{escape(more)}"
    )
    return Answer(said, Table(heads, rows, title=title), reading=title)


def describe(
    ctx: Context, atlas: AtlasName = None, table: str | None = None, column: str | None = None
) -> Answer | Ask:
    """Describe an atlas's tables and columns, or one of them: type, meaning, missing count, and values or range."""
    atlases = grounding.atlases(ctx, atlas)
    places: list[tuple[Atlas, TableLayout]] = []
    for one in atlases:
        with suppress(NotFound):
            held = [checking.table(one, table)] if table else [t for t in one.layout.tables if not t.auxiliary]
            places += [(one, each) for each in held]
    if not places:
        have = listed(t.name for a in atlases for t in a.layout.tables)
        raise NotFound(f"There is no table called {table[:100]}. Here: {have}." if table else "No atlas is here.")
    if column is None:
        if len(named := dict.fromkeys(a.name for a, _ in places)) > 1:
            return Ask("Which atlas do you mean?", {name: {"atlas": name} for name in named})
        focus.keep(ctx, places[0][0].name)
        return _describe_tables(places[0][0], [each for _, each in places])
    fitting = [(a, t) for a, t in places if t.named(column)]
    if len(fitting) > 1:
        choices = {f"{a.place(t)}: {a.source.title}": {"atlas": a.name, "table": t.name} for a, t in fitting}
        return Ask("Which of these do you mean?", choices)
    if not fitting and len(places) > 1:
        raise NotFound(f"No table has a column {column[:100]}. Search for it, or describe an atlas.")
    one, found = (fitting or places)[0]
    focus.keep(ctx, one.name)
    return _describe_column(one, found, checking.column(found, column))


def offers(ctx: Context) -> list[Offer]:
    return [
        Offer(a.name, _about(a), _examples(a), f"{a.source.credit}. {a.source.licence}".strip(". "))
        for a in tables.atlases(ctx)
    ]


def _describe_tables(atlas: Atlas, layouts: list[TableLayout]) -> Answer:
    heads = ["column", "meaning", "type", "unit", "missing", "values", "table"]
    rows = [
        [c.name, _meaning(c), c.type, next(iter(c.units), None), c.missing, _values(c), table.name]
        for table in layouts
        for c in table.columns
    ]
    place = atlas.place(layouts[0]) if len(layouts) == 1 else atlas.name
    described = Table(heads, rows, title=f"The {len(rows):,} columns of {place}", source=atlas.source.cite())
    lines = []
    for table in layouts:
        parents = [f", joined to {j.parent} by {j.column}" for j in atlas.layout.joins if j.table == table.name]
        lines.append(f"- {escape(f'{table.name}: one row per {table.row}' + ''.join(parents))}")
    text = f"**{escape(atlas.name)}**: {escape(_about(atlas))}\n\n" + "\n".join(lines)
    return Answer(text, described, reading=f"Describe {place}")


def _describe_column(atlas: Atlas, table: TableLayout, column: Column) -> Answer:
    unit = f", in {column.units[0]}" if column.units else ""
    text = f"**{escape(column.name)}** " + escape(
        f"in {atlas.place(table)} ({column.type}{unit}). {_meaning(column)} It is missing for {column.missing:,} of "
        f"{table.counted(table.count)}, and has {column.distinct:,} distinct values: {_values(column)}."
    )
    title = f"{capitalised(column.shown)} in {atlas.place(table)}"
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


def _examples(atlas: Atlas) -> list[str]:
    table = checking.units(atlas)[0]
    columns = [c for c in table.columns if c.name != table.key and not c.censored_by and len(table.named(c.shown)) == 1]
    group = next((c for c in columns if not c.quantity and 1 < c.distinct <= FEW_VALUES), None)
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
    sizes = ", ".join(table.counted(table.count) for table in atlas.layout.tables if not table.auxiliary)
    return f"{atlas.source.title} ({sizes}). {atlas.layout.description}".strip()


def _meaning(column: Column) -> str:
    return f"{capitalised(column.shown)}. {column.description}".strip()


def _values(column: Column) -> str:
    if column.listed and (not column.quantity or column.distinct <= FEW_VALUES):
        return listed(f"{v.value}{f' = {v.label}' if v.label else ''} ({v.count:,})" for v in column.present)
    return f"{column.low} to {column.high}" if column.low is not None else "too many to list"
