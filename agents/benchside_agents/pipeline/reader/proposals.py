"""What the Pipeline agent proposes to the local reader."""

from collections.abc import Iterator

from benchside import Context
from benchside.reader import Clause, Proposal
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.reader import batches, earlier_runs, new_runs, questions
from benchside_agents.pipeline.reader.mentions import Mention
from benchside_agents.pipeline.reader.sources import Known

# Over this, a question about pipelines or runs only shares a word with a clause that is another agent's.
MOST_UNREAD = 1


def propose(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    mention = Mention.find(ctx, clause)
    own = list(earlier_runs.propose(mention)) if mention else []
    own = [each for each in own if len(each.unread(clause)) <= MOST_UNREAD or (mention and mention.names)]
    starts = batches.read(clause, lambda part: _about_pipelines(ctx, part), "vary")
    # "The differential expression run" is read both ways, but a question about a pipeline names no run.
    if not (mention and mention.names) and any(not each.unread(clause) for each in starts):
        own = [each for each in own if each.tool not in ("describe_run", "show_results", "run_status")]
    yield from (*own, *starts, *questions.about_the_plan(ctx, clause))


def _about_pipelines(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    known, pipelines = Known(ctx), catalogue.pipelines(ctx)
    runs = [run for pipeline in pipelines for run in new_runs.propose(known, clause, pipeline)]
    yield from runs
    if all(run.unread(clause) for run in runs):
        asked = questions.propose(known, clause, pipelines)
        yield from (question for question in asked if len(question.unread(clause)) <= MOST_UNREAD)
