"""The Atlas agent, and all that it registers. No question can change a table."""

from pathlib import Path

from benchside import Agent, Context, tables
from benchside_agents.atlas import briefing, focus
from benchside_agents.atlas.reader import proposals
from benchside_agents.atlas.reader.follow_ups import proposals as edits
from benchside_agents.atlas.reader.forms import blanks, nearest
from benchside_agents.atlas.tools import catalogue, changes, cohorts, questions, sql, statistics

agent = Agent(
    "atlas",
    "Describes, filters, counts, groups and analyses curated tables, such as the patients, samples and mutations of "
    "a study, and keeps cohorts of them",
    prompt=Path(__file__).with_name("prompt.md"),
)
read, write = agent.tool(), agent.tool(effect="write")

# A model is shown the tools in this order.
read(catalogue.list_atlases)
read(catalogue.describe)
read(catalogue.search)

read(questions.summarise)
read(questions.list_rows)

read(cohorts.save_cohort)
read(cohorts.list_cohorts)
read(cohorts.combine_cohorts)
read(cohorts.compare_cohorts)
write(cohorts.delete_cohort).preview(cohorts.preview_deletion)

read(sql.run_sql)
agent.tool(offered=False)(sql.rerun_query)

read(changes.decline)

read(statistics.survival)
read(statistics.follow_up)
read(statistics.cox)
read(statistics.crosstab)
read(statistics.compare)
read(statistics.correlate)
read(statistics.distribution)
agent.tool(offered=False)(statistics.lacking)

write(changes.import_files).preview(changes.preview_import)
write(changes.add_rows).preview(changes.preview_rows)
write(changes.rename).preview(changes.preview_rename)
write(changes.annotate).preview(changes.preview_annotate)
write(changes.delete_atlas).preview(changes.preview_delete)
agent.continuation(changes.imported)

agent.proposes(proposals.propose)
agent.edits(edits.propose)
agent.form(nearest.form)
agent.filled(blanks.filled)
agent.offers(catalogue.offers)


@agent.briefing
def brief(ctx: Context) -> str:
    return briefing.of(tables.atlases(ctx), tables.cohorts(ctx), focus.current(ctx), ctx.private_rows)
