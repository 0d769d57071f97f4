"""Tools that start a new run from an earlier one."""

from typing import Any

from benchside import Ask, BadArguments, Context, Preview, Problem, Wait, runs
from benchside.runs import Record
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.plans import snapshots
from benchside_agents.pipeline.request import STATES, Changes, Meant, Priority, Tags, Varied, Workflow
from benchside_agents.pipeline.tools import finding, submitting
from benchside_agents.pipeline.tools.submitting import Submission


def resume_run(ctx: Context, run: Meant = None) -> Wait | Ask:
    """Go on with a run that failed or was cancelled, unchanged, from its last finished step."""
    record = _resumable(ctx, run)
    if isinstance(record, Ask):
        return record
    return submitting.wait(ctx, runs.resume(ctx, record))


def preview_resume(ctx: Context, run: str | None = None) -> Preview | Ask:
    record = _resumable(ctx, run)
    if isinstance(record, Ask):
        return record
    before = record.run
    if later := runs.resumed_as(ctx, record):
        state = runs.SAID[runs.get(ctx, later).run.state]
        raise BadArguments(f"{before.name} was already resumed as {later} ({state}).")
    done = [] if before.outputs_deleted_at else [step.name for step in before.steps if step.state == "done"]
    details = {
        "How it ended": before.message or runs.SAID[before.state],
        "Kept, if its engine can": "; ".join(done) or "Nothing: it starts from the beginning",
        "To do": "; ".join(step.name for step in before.steps if step.name not in done) or "All the rest",
        "Unchanged": "The inputs, the parameters and the workflow",
    }
    return Preview(f"Resume {before.title}", details, {"run": before.name})


def _resumable(ctx: Context, name: str | None) -> Record | Ask:
    states = (*STATES["failed"], *STATES["cancelled"])
    record = finding.one(ctx, name, "resume", states)
    if isinstance(record, Record) and (run := record.run).state not in states:
        why = f"has finished. To repeat it, say “rerun {run.name}”" if record.ended else "is still under way"
        raise BadArguments(f"Only a run that failed or was cancelled can be resumed, and {run.name} {why}.")
    if isinstance(record, Record):
        snapshots.read(ctx, record)
    return record


def rerun(
    ctx: Context,
    run: Meant = None,
    changes: Changes = None,
    tags: Tags = None,
    priority: Priority = None,
    workflow: Workflow = None,
) -> Wait | Ask:
    """Run a pipeline again on the very inputs of an earlier run. Give only the parameters that change."""
    made = _again(ctx, run, changes, tags, priority, workflow)
    return made if isinstance(made, Ask) else made[1].submit(ctx)


def preview_rerun(ctx: Context, **arguments: Any) -> Preview | Ask:
    made = _again(ctx, **arguments)
    if isinstance(made, Ask):
        return made
    record, again = made
    first, before = again.plans[0], record.details.arguments
    changed = []
    for name in first.pipeline.parameters:
        values = list(dict.fromkeys(each.arguments.get(name) for each in again.plans))
        if values != [before.get(name)]:
            changed.append(f"{name}: {before.get(name)} → {' and '.join(map(str, values))}")
    details = {"Changed": "; ".join(changed) or "No parameter", "Inputs": f"The very files that {record.run.name} read"}
    if (workflow := first.arguments.get("workflow")) != before.get("workflow"):
        details["New workflow"] = f"It has been changed since {record.run.name}, and this run takes the new one"
    fixed = {"run": record.run.name, "workflow": workflow}
    return Preview(f"Rerun {record.run.name}. {again.title}", details | again.details(), fixed)


def _again(
    ctx: Context,
    run: str | None = None,
    changes: list[Varied] | None = None,
    tags: list[str] | None = None,
    priority: int | None = None,
    workflow: str | None = None,
) -> tuple[Record, Submission] | Ask:
    record = finding.one(ctx, run, "rerun")
    if isinstance(record, Ask):
        return record
    before, pipeline = record.run, catalogue.find(ctx, record.run.pipeline)
    inputs = snapshots.restore(ctx, record, pipeline)
    given = {name: value for name, value in before.parameters.items() if name not in inputs.arguments}
    if gone := [name for name in given if name not in pipeline.parameters]:
        raise Problem(f"{pipeline.name} no longer takes {', '.join(gone)}, as it did for {before.name}. Start it anew.")
    plans = submitting.plans(ctx, pipeline, given | {"workflow": workflow}, changes or [], inputs)
    if isinstance(plans, Ask):
        raise Problem(f"Say this too, and ask for the rerun again. {plans.question}")
    level = before.priority if priority is None else priority
    return record, Submission(plans, [*before.tags, *(tags or ())], level, before.name)
