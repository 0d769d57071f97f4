"""What the Pipeline agent proposes to the local reader."""

from collections.abc import Iterator

from benchside import Context
from benchside.reader import Clause, Proposal
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.reader import questions, running
from benchside_agents.pipeline.reader.running import changes
from benchside_agents.pipeline.reader.sources import Known

__all__ = ["changes", "propose"]

# Over this, a question about pipelines only shares a word with a clause that is another agent's.
MOST_UNREAD = 1


def propose(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    known, pipelines = Known(ctx), catalogue.pipelines(ctx._platform.settings)
    runs = [run for pipeline in pipelines for run in running.propose(known, clause, pipeline)]
    yield from runs
    if all(run.unread(clause) for run in runs):
        asked = questions.propose(known, clause, pipelines)
        yield from (question for question in asked if len(question.unread(clause)) <= MOST_UNREAD)
