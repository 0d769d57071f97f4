"""The tools that run SQL that the user or a model wrote, and say what it may get wrong."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import psycopg
from psycopg.sql import Literal

from benchside import Answer, Ask, BadArguments, Context, EntityColumn, NotFound, Query, Table, escape
from benchside.tables import Atlas, CheckedSql, Column, TableLayout, check_sql, read
from benchside.wording import capitalised
from benchside_agents.atlas import focus
from benchside_agents.atlas.query import grounding, names, tally
from benchside_agents.atlas.query.checking import listed
from benchside_agents.atlas.request import AtlasName, Selection

MOST_HINTED_CHARACTERS = 3000
_LONGEST_TITLE = 160


def run_sql(ctx: Context, sql: str, atlas: AtlasName = None) -> Answer | Ask:
    """Run one PostgreSQL SELECT on one atlas, for what the other tools cannot express. Name tables without a schema."""
    return _run(ctx, sql, atlas)


def rerun_query(ctx: Context, text: str, parameters: dict[str, Any], atlas: AtlasName = None) -> Answer | Ask:
    """Run an answer's SQL again, edited or not, with the values of its parameters."""
    # A result cites its atlas by title, which two may share.
    named = [each.name for each in grounding.atlases(ctx) if atlas in (each.name, each.source.cite().name)]
    return _run(ctx, _filled(text, parameters), named[0] if len(named) == 1 else None if named else atlas)


def _run(ctx: Context, sql: str, name: str | None) -> Answer | Ask:
    from benchside_agents.atlas.query import repair  # sqlglot is slow to import, and most turns do without it.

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
        result = read(ctx, atlas, checked.text)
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
        focus.forget(ctx, atlas.name)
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
    if condition := tree.args.get("where"):
        title += f" where {condition.this.sql('postgres', comments=False)}"
    return title if len(title) <= _LONGEST_TITLE else title[:_LONGEST_TITLE].rsplit(" ", 1)[0] + "…"


def _filled(sql: str, parameters: Mapping[str, Any]) -> str:
    """With the parameters written in, so that it can be checked like any SQL that a user wrote."""

    def literal(found: re.Match[str]) -> str:
        if found[1] is None:
            # As in psycopg, a doubled sign is an escape only in a query that has parameters.
            return "%" if parameters else "%%"
        if found[1] not in parameters:
            raise BadArguments(f"The query uses the parameter {found[1]}, which was not given.")
        try:
            return Literal(parameters[found[1]]).as_string()
        except psycopg.Error:
            raise BadArguments(f"The parameter {found[1]} must be a value, or a list of values of one type.") from None

    return re.sub(r"%\(([^()\n]{1,100})\)s|%%", literal, sql)
