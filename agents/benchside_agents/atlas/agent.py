"""The Atlas agent's tools. None of them can write."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from benchside import Agent, Answer, Ask, Context, EntityColumn, Offer, Query, Ref, Table, escape
from benchside.errors import BadArguments, NotFound
from benchside.tables import read
from benchside_agents.atlas import answers, catalogue, proposals, resolve
from benchside_agents.atlas.plan import Filter, Statistic, Summary, sentence

agent = Agent(
    "atlas",
    "Lists, describes, filters, counts and groups curated tables, such as the patients of a clinical study. "
    "It cannot do survival analysis or statistical tests",
    prompt=Path(__file__).with_name("prompt.md"),
)
agent._proposes(proposals.propose)

AtlasName = Annotated[str | None, Field(description="Null if the user did not say which; they are asked if need be.")]
TableName = Annotated[str | None, Field(description="Needed only if the atlas has several tables.")]
Filters = Annotated[list[Filter] | None, Field(max_length=50, description="A row must pass all of them.")]
Among = Annotated[Ref | None, Field(description='An earlier table of rows, only if the user says "those" or the like.')]
Columns = Annotated[list[str] | None, Field(max_length=200)]

_CANNOT = {
    "survival": "I cannot do survival analysis (Kaplan-Meier curves, median survival, log-rank tests or Cox "
    "models). A plain mean or median of censored times would be wrong, so I do not give one in its place.",
    "statistics": "I cannot run statistical tests or draw charts.",
    "change": "I cannot change data: atlases are read-only, and nothing was changed. To leave rows out of an answer, "
    "ask with a filter.",
}


@agent.tool()
def list_atlases(ctx: Context) -> Answer:
    """List the atlases, with their tables, sizes and credit."""
    return catalogue.overview(resolve.atlases(ctx))


@agent.tool()
def describe(ctx: Context, atlas: AtlasName = None, table: TableName = None, column: str | None = None) -> Answer | Ask:
    """Describe an atlas's columns, or one of them: type, meaning, missing count, and values or range."""
    if table is None and column is None and len(found := resolve.atlases(ctx, atlas)) == 1:
        return catalogue.describe_tables(found[0], found[0].layout.tables)
    plan = resolve.place(ctx, atlas, table, [column] if column else [])
    if isinstance(plan, Ask):
        return plan
    if column is None:
        return catalogue.describe_tables(plan.atlas, [plan.table])
    return catalogue.describe_column(plan.atlas, plan.table, resolve.column(plan.table, column))


@agent.tool()
def summarise(
    ctx: Context,
    atlas: AtlasName = None,
    table: TableName = None,
    filters: Filters = None,
    group_by: Columns = None,
    summaries: Annotated[list[Summary] | None, Field(max_length=50, description="Null for a count alone.")] = None,
    among: Among = None,
) -> Answer | Ask:
    """Count the rows that pass the filters, in all or by group, with any mean, median, min, max or sum."""
    filters, group_by, summaries = filters or [], group_by or [], summaries or []
    names = [*(f.column for f in filters), *group_by, *(s.column for s in summaries)]
    plan = resolve.place(ctx, atlas, table, names, ctx.entities(among) if among else None)
    if isinstance(plan, Ask):
        return plan
    plan.groups = list({c.name: c for c in (resolve.column(plan.table, name) for name in group_by)}.values())
    plan.statistics = [Statistic(s.function, resolve.column(plan.table, s.column)) for s in summaries]
    for statistic in plan.statistics:
        column, function = statistic.column, statistic.function
        if column.censored_by and function in ("mean", "median"):
            return _decline(ctx, "survival", plan.atlas.name)
        if not (column.quantity or function == "distinct" or (column.type == "date" and function in ("min", "max"))):
            raise BadArguments(f"{sentence(column.shown)} is not a quantity, so it has no {function}. Count by it.")
    absent, answerable = resolve.add_filters(ctx, plan, filters)
    return answers.summary(ctx, plan, absent) if answerable else Answer(escape(" ".join(absent)))


@agent.tool()
def list_rows(
    ctx: Context,
    atlas: AtlasName = None,
    table: TableName = None,
    filters: Filters = None,
    columns: Columns = None,
    sort_by: str | None = None,
    descending: bool = False,
    top: Annotated[
        int | None, Field(ge=1, le=100_000, description="Only this many, and any tied with the last.")
    ] = None,
    among: Among = None,
) -> Answer | Ask:
    """List the rows that pass the filters, with all columns or those chosen, sorted or cut to the top few if asked."""
    filters, columns = filters or [], columns or []
    names = [*(f.column for f in filters), *columns, *([sort_by] if sort_by else [])]
    plan = resolve.place(ctx, atlas, table, names, ctx.entities(among) if among else None)
    if isinstance(plan, Ask):
        return plan
    plan.columns = [resolve.column(plan.table, name) for name in columns]
    plan.sort = resolve.column(plan.table, sort_by) if sort_by else None
    plan.descending, plan.top = descending, top
    absent, answerable = resolve.add_filters(ctx, plan, filters)
    return answers.rows(ctx, plan, absent) if answerable else Answer(escape(" ".join(absent)))


@agent.tool()
def run_sql(ctx: Context, sql: str, atlas: AtlasName = None) -> Answer | Ask:
    """Run one PostgreSQL SELECT on one atlas, for what the other tools cannot express. Name tables without a schema."""
    from benchside.tables import guard  # sqlglot is slow to import, and most turns do without it.

    checked = guard.check(sql)
    found = resolve.atlases(ctx, atlas)
    fitting = [a for a in found if checked.tables <= {table.name for table in a.layout.tables}]
    if len(fitting) > 1:
        return Ask("On which atlas should this run?", {a.name: {"atlas": a.name} for a in fitting})
    if not fitting:
        have = resolve.listing(f"{table.name} (in {a.name})" for a in found for table in a.layout.tables)
        wanted = resolve.listing(sorted(checked.tables))
        raise NotFound(f"A query reads the tables of one atlas, and none has {wanted}. The tables here: {have}.")
    [chosen] = fitting
    tables = [table for table in chosen.layout.tables if table.name in checked.tables]
    try:
        result = read.read(ctx._platform.db, chosen, checked.text)
    except BadArguments as error:
        have = " ".join(f"{t.name} has {', '.join(c.name for c in t.columns)}." for t in tables)
        raise BadArguments(f"{error} {have}".strip()) from None
    text = [escape(f"Ran the SQL on {chosen.name}.")]
    for table in tables:
        text.append(escape(f"The table {table.name} has one row per {table.row}, {table.count:,} in all."))
        for column in (column for column in table.columns if column.name in checked.columns):
            text += [escape(f"{column.name} is missing in {column.missing:,} of them.")] if column.missing else []
            text += [answers.censoring(column)] if column.censored_by else []
    entities = [
        EntityColumn(type=sentence(table.row), id_column=table.key, namespace=chosen.namespace(table))
        for table in tables
        if table.key and len(tables) == 1 and result.columns.count(table.key) == 1 and table.key not in checked.aliases
    ]
    title = f"SQL on {chosen.name}"
    query = Query(language="sql", text=checked.text)
    shown = Table(result.columns, result.rows, title=title, source=chosen.source.cite(), query=query, entities=entities)
    return Answer(" ".join(text), shown, reading=title)


@agent.tool()
def decline(ctx: Context, request: Literal["survival", "statistics", "change"], atlas: AtlasName = None) -> Answer:
    """Say that survival analysis, a statistical test or chart, or a change to data cannot be done, and what can."""
    return _decline(ctx, request, atlas)


def _decline(ctx: Context, request: str, atlas: str | None) -> Answer:
    found = resolve.atlases(ctx, atlas)
    examples = [example for each in found[:3] for example in catalogue.examples(each)[: 3 if len(found) == 1 else 1]]
    can = "I can describe, filter, count and group the rows, and give means, medians and ranges of other columns."
    text = f"{_CANNOT[request]} {can}\n\n" + "\n".join(f"- {escape(example)}" for example in examples)
    return Answer(text.strip(), reading=proposals.DECLINED[request])


@agent.offers
def offers(ctx: Context) -> list[Offer]:
    return [catalogue.offer(atlas) for atlas in resolve.atlases(ctx)]


@agent.briefing
def briefing(ctx: Context) -> str:
    return catalogue.briefing(resolve.atlases(ctx), ctx._private_rows)
