"""The Atlas agent's tools. No question can change a table."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from benchside import Agent, Answer, Ask, Context, Offer, Preview, escape
from benchside.data.tables import cohorts as saved
from benchside.data.tables import search as searching
from benchside_agents.atlas import answers, briefing, catalogue, changes, checking, focus, grounding, names
from benchside_agents.atlas.analyses import tools as analyses
from benchside_agents.atlas.asking import asking
from benchside_agents.atlas.cohorts import Operation, combine, compare, overview, save
from benchside_agents.atlas.reader import proposals
from benchside_agents.atlas.request import Selection, Summary, Variable

agent = Agent(
    "atlas",
    "Describes, filters, counts, groups and analyses curated tables, such as the patients, samples and mutations of "
    "a study, and keeps cohorts of them",
    prompt=Path(__file__).with_name("prompt.md"),
)
agent.proposes(proposals.propose)

AtlasName = Annotated[str | None, Field(description="Null if the user did not say which; they are asked if need be.")]
Top = Annotated[int | None, Field(ge=1, le=100_000, description="Only this many, and any tied with the last.")]
CohortNames = Annotated[list[str], Field(min_length=2, max_length=10)]


@agent.tool()
def list_atlases(ctx: Context) -> Answer:
    """List the atlases, with their tables, sizes and credit."""
    return catalogue.overview(grounding.atlases(ctx))


@agent.tool()
def describe(
    ctx: Context, atlas: AtlasName = None, table: str | None = None, column: str | None = None
) -> Answer | Ask:
    """Describe an atlas's tables and columns, or one of them: type, meaning, missing count, and values or range."""
    return catalogue.describe(grounding.atlases(ctx, atlas), table, column)


@agent.tool()
def search(ctx: Context, text: str) -> Answer:
    """Find which atlases, tables, columns and values match a word or two."""
    alias = names.alias(ctx, text)
    matches = searching.search(ctx._platform.db, ctx.user, str(alias.values[0]) if alias else text)
    return catalogue.found(matches, text, alias.note if alias else "")


@agent.tool()
@asking
def summarise(
    ctx: Context,
    of: Selection,
    by: Annotated[list[Variable], Field(max_length=10)] = [],  # noqa: B006
    statistics: Annotated[list[Summary], Field(max_length=50)] = [],  # noqa: B006
    top: Top = None,
    ascending: bool = False,
    share_of: Annotated[Selection | None, Field(description="The denominator, if `of` is a share of it.")] = None,
) -> Answer | Ask:
    """Count patients, samples or rows, in all or by group, with any share, mean, median, min, max, sum or sd.

    Groups rank by the first statistic, the share or the count. By a gene column, it gives each gene's frequency.
    """
    plan = grounding.fit(
        ctx,
        checking.with_denominator(of, share_of),
        lambda atlas, placed: checking.summary(atlas, placed, by, statistics, top, ascending, share_of),
        [name for given in by for name in given.cohorts],
    )
    grounding.ground(ctx, plan.selected, plan.measures)
    answer = answers.summary(ctx, plan)
    focus.remember(ctx, checking.within(plan.selected.given, share_of))
    return answer


@agent.tool()
@asking
def list_rows(
    ctx: Context,
    of: Selection,
    columns: Annotated[list[Variable], Field(max_length=200, description="Empty for all of its own.")] = [],  # noqa: B006
    sort: Variable | None = None,
    descending: bool = False,
    top: Top = None,
) -> Answer | Ask:
    """List patients, samples or rows, sorted or cut to the top few if asked."""
    plan = grounding.fit(
        ctx,
        of,
        lambda atlas, placed: checking.listing(atlas, placed, columns, sort, descending, top),
        [name for given in columns for name in given.cohorts],
    )
    grounding.ground(ctx, plan.selected, plan.measures)
    answer = answers.rows(ctx, plan)
    if top and plan.selected.table.key is None:
        focus.forget(ctx)
    else:
        focus.remember(ctx, plan.selected.given, listed=bool(top))
    return answer


@agent.tool()
@asking
def save_cohort(ctx: Context, name: str, of: Selection) -> Answer | Ask:
    """Freeze some patients or samples under a name, for use in any thread, with the count after each filter."""
    return save(ctx, name, of)


@agent.tool()
def list_cohorts(ctx: Context) -> Answer:
    """List the user's saved cohorts, with their sizes and filters."""
    return overview(ctx)


@agent.tool()
def combine_cohorts(ctx: Context, operation: Operation, cohorts: CohortNames, name: str | None = None) -> Answer:
    """Find those in all of some saved cohorts, in any, or in the first and no other. With a name, save them."""
    return combine(ctx, operation, cohorts, name)


@agent.tool()
def compare_cohorts(ctx: Context, cohorts: CohortNames) -> Answer:
    """Give the sizes and overlap of saved cohorts. To compare anything else between them, group by `cohorts`."""
    return compare(ctx, cohorts)


@agent.tool(effect="write")
def delete_cohort(ctx: Context, name: str) -> Answer:
    """Delete a saved cohort. The atlas is not changed."""
    saved.delete(ctx._platform.db, ctx.user, name)
    if (of := focus.current(ctx)) and (of.cohort or "").lower() == name.lower():
        focus.forget(ctx)
    return Answer(escape(f"Deleted the cohort {name}. The atlas is unchanged."))


@delete_cohort.preview
def _deletion(ctx: Context, name: str) -> Preview:
    cohort = saved.find(ctx._platform.db, ctx.user, name)
    details = {"Members": f"{cohort.size:,}", "From": f"{cohort.atlas}, version {cohort.version}"}
    return Preview(f"Delete the cohort {cohort.name}", details, {"name": cohort.name})


@agent.tool()
def run_sql(ctx: Context, sql: str, atlas: AtlasName = None) -> Answer | Ask:
    """Run one PostgreSQL SELECT on one atlas, for what the other tools cannot express. Name tables without a schema."""
    from benchside_agents.atlas import statements  # sqlglot is slow to import, and most turns do without it.

    return statements.run(ctx, sql, atlas)


@agent.tool(offered=False)
def rerun_query(ctx: Context, text: str, parameters: dict[str, Any], atlas: AtlasName = None) -> Answer | Ask:
    """Run an answer's SQL again, edited or not, with the values of its parameters."""
    from benchside_agents.atlas import placeholders, statements

    # A result cites its atlas by title, which two may share.
    named = [each.name for each in grounding.atlases(ctx) if atlas in (each.name, each.source.cite().name)]
    return statements.run(
        ctx, placeholders.filled(text, parameters), named[0] if len(named) == 1 else None if named else atlas
    )


@agent.tool()
def decline(ctx: Context, request: Literal["change"], atlas: AtlasName = None) -> Ask:
    """Say that a question cannot delete or edit rows, and offer to leave them out of the cohort instead."""
    of = focus.current(ctx)
    found = grounding.atlases(ctx, atlas or (of.atlas if of else None))
    row = "row"
    if len(found) == 1:
        here = of and of.table and of.atlas == found[0].name
        row = (checking.table(found[0], of.table or "") if of and here else checking.units(found[0])[0]).row
    cohort = f"the cohort {of.cohort}" if of and of.cohort else "your cohort"
    return Ask(
        f"I do not delete or edit a study's rows on a question, and nothing was changed. I can exclude a {row} from "
        f"{cohort} instead, which leaves the data whole: say “exclude” and the {row}'s id, or give a filter. "
        "Which should be left out?"
    )


@agent.offers
def offers(ctx: Context) -> list[Offer]:
    return [catalogue.offer(atlas) for atlas in grounding.atlases(ctx)]


@agent.briefing
def brief(ctx: Context) -> str:
    return briefing.of(
        grounding.atlases(ctx), saved.owned(ctx._platform.db, ctx.user), focus.current(ctx), ctx.private_rows
    )


analyses.register(agent)
changes.register(agent)
