"""Runs SQL that the user or a model wrote, and says what it may get wrong."""

from collections.abc import Sequence

from sqlglot import exp

from benchside import Answer, Ask, BadArguments, Context, EntityColumn, NotFound, Query, Table, escape
from benchside.data.tables import read
from benchside.data.tables.layout import Atlas, Column, TableLayout
from benchside.tables import CheckedSql, check_sql
from benchside.wording import capitalised
from benchside_agents.atlas import focus, grounding, names, repair, tally
from benchside_agents.atlas.checking import listed
from benchside_agents.atlas.request import Selection

MOST_HINTED_CHARACTERS = 3000
_LONGEST_TITLE = 160


def run(ctx: Context, sql: str, name: str | None) -> Answer | Ask:
    wanted, found = check_sql(sql).tables, grounding.atlases(ctx, name)
    fitting = [a for a in found if wanted <= {table.name for table in a.layout.tables}] or [
        a for a in found if all("." not in table and repair.table_meant(a, table) for table in wanted)
    ]
    if len(fitting) > 1:
        return Ask("On which atlas should this run?", {a.name: {"atlas": a.name} for a in fitting})
    if not fitting:
        have = listed(f"{table.name} (in {a.name})" for a in found for table in a.layout.tables)
        raise NotFound(
            f"A query reads the tables of one atlas, and none has {listed(sorted(wanted))}. The tables here: {have}."
        )
    [atlas] = fitting

    def spellings(table: TableLayout, column: Column, text: str) -> list[str]:
        return [str(value) for value in names.stored(ctx, atlas, table, column, [text])[text]]

    checked, changes, absent = repair.mend(atlas, sql, spellings)
    tables = [table for table in atlas.layout.tables if table.name in checked.tables]
    try:
        result = read.read(ctx._platform.db, atlas, checked.text)
    except BadArguments as error:
        have = " ".join(f"{t.name} has {', '.join(c.name for c in t.columns)}." for t in tables)
        raise BadArguments(f"{error} {have[:MOST_HINTED_CHARACTERS]}".strip()) from None
    text = [f"Ran the SQL on {atlas.name}.", *repair.inflation(atlas, checked), *absent, *_caveats(tables, checked)]
    plain = [head for head in result.columns if result.columns.count(head) == 1 and head not in checked.aliases]
    keyed = [table for table in tables if table.key in plain]
    entities = [
        *(EntityColumn(type=capitalised(t.row), id_column=t.key or "", namespace=atlas.namespace(t)) for t in keyed),
        *(
            EntityColumn(type=column.entity, id_column=column.name, name_column=column.name, namespace=atlas.name)
            for table in tables
            for column in table.columns
            if column.entity and column.name in plain
        ),
    ]
    if len({table.key for table in keyed}) < len(keyed):
        # Two tables have a key of this name, so it may be either's.
        entities, keyed = entities[len(keyed) :], []
    if keyed:
        focus.remember(ctx, Selection(atlas=atlas.name, table=keyed[0].name), listed=True)
    else:
        focus.forget(ctx)
    title = _title(atlas, checked, result.columns)
    query = Query(language="sql", text=checked.text, database=atlas.layout.schema_name)
    shown = Table(result.columns, result.rows, title=title, source=atlas.source.cite(), query=query, entities=entities)
    return Answer(escape(" ".join(text)), shown, reading=f"SQL: {title}", notes=changes)


def _caveats(tables: Sequence[TableLayout], checked: CheckedSql) -> list[str]:
    said = []
    for table in tables:
        said.append(f"The table {table.name} has one row per {table.row}, {table.count:,} in all.")
        for column in (column for column in table.columns if column.name in checked.columns):
            said += [f"{column.name} is missing in {column.missing:,} of them."] if column.missing else []
            said += [tally.censoring(column)] if column.censored_by else []
        if table.coverage and table.coverage.members not in checked.tables:
            said.append(f"Having no {table.row} may only mean that the gene was not profiled, which this SQL ignores.")
    return said


def _title(atlas: Atlas, checked: CheckedSql, columns: Sequence[str]) -> str:
    tree = checked.tree
    what = "Rows" if tree.is_star or len(columns) > 5 else ", ".join(columns).replace("?column?", "a value")
    tables = " and ".join(sorted(checked.tables - {atlas.name}))
    title = capitalised(f"{what} from {f'{tables} in ' if tables else ''}{atlas.name}")
    if isinstance(condition := tree.args.get("where"), exp.Where):
        title += f" where {condition.this.sql('postgres', comments=False)}"
    return title if len(title) <= _LONGEST_TITLE else title[:_LONGEST_TITLE].rsplit(" ", 1)[0] + "…"
