"""Tools that say how runs are going, and stop them."""

from typing import Annotated

from pydantic import Field

from benchside import Answer, Ask, Context, Problem, Table, escape
from benchside.data.runs import comparison, queue, records, upkeep
from benchside.data.runs.records import Record
from benchside.platform import jobs
from benchside.platform.protocol.runs import LOG_LINES
from benchside_agents.pipeline.runs import finding
from benchside_agents.pipeline.runs.finding import STATES, Meant, RunName, State

MOST_LISTED = 1000
Word = Annotated[str | None, Field(max_length=100)]


def list_runs(
    ctx: Context, state: State | None = None, tag: Word = None, pipeline: Word = None, this_thread: bool = False
) -> Answer:
    """List the user's pipeline runs, from all their threads unless `this_thread`."""
    db, thread = ctx._platform.db, ctx.thread if this_thread else None
    states = STATES[state] if state else ()
    found, total = records.search(
        db, ctx.user, states=states, tag=tag, pipeline=pipeline, thread=thread, limit=MOST_LISTED
    )
    parts = [state, "run" if total == 1 else "runs", pipeline and f"of {pipeline}", tag and f"tagged {tag}"]
    what = " ".join(filter(None, [*parts, thread and "in this thread"]))
    if not found:
        tags = ", ".join(sorted(records.tags(db, ctx.user))[:30]) if tag else ""
        hint = f" Your tags are: {escape(tags)}." if tags else ""
        return Answer(f"You have no {escape(what)}.{hint}", reading=f"Your {what}")
    cut = f" These are the latest {len(found):,}." if total > len(found) else ""
    return Answer(
        f"You have **{total:,}** {escape(what)}.{cut}",
        finding.table(ctx, found, f"Your {what}"),
        reading=f"Your {what}",
    )


def run_status(ctx: Context, run: Meant = None) -> Answer:
    """Say how a pipeline run is going, step by step, or why it failed. With no name: the runs of this thread."""
    db = ctx._platform.db
    found = [finding.named(ctx, run)] if run else records.search(db, ctx.user, thread=ctx.thread, limit=MOST_LISTED)[0]
    lead, reading = "", f"The state of {found[0].run.name if run else 'the runs of this thread'}"
    if not found:
        found, lead = finding.fitting(ctx)[0], "No run has been started in this thread."
        if not found:
            return Answer(lead, reading=reading)
        lead += " These are your latest in others."
    shown = [each for each in found if not each.ended][: finding.MOST_CHOICES] or found[:1]
    if len(found) > 1 and not lead:
        lead = f"This thread has {len(found):,} runs. {'The latest:' if shown[0].ended else 'Under way:'}"
    text = "\n\n".join(filter(None, [lead, *(_status(ctx, each) for each in shown)]))
    return Answer(
        text, finding.table(ctx, found, "Runs" if len(found) > 1 else f"Run {found[0].run.name}"), reading=reading
    )


def _status(ctx: Context, record: Record) -> str:
    run, said = record.run, [finding.headline(record.run)]
    if (ahead := queue.ahead(ctx._platform.db, run.id)) is not None:
        said.append(f"It is number {ahead + 1} in line: the limit is {ctx._platform.settings.max_runs} at once.")
    elif run.state not in ("COMPLETE", "CANCELED"):
        said.append(escape(run.message))
    if run.outputs_deleted_at:
        said.append(f"Its outputs were deleted on {finding.when(run.outputs_deleted_at)}.")
    elif later := records.resumed_as(ctx._platform.db, ctx.user, run.name):
        said.append(f"It was resumed as {later}.")
    elif record.ended and run.state != "COMPLETE":
        said.append(f"You can ask for “the log of {run.name}”, or say “resume {run.name}”.")
    steps = "\n".join(f"- {escape(step.name)}: {step.state}" for step in run.steps)
    return f"{' '.join(filter(None, said))}\n\n{steps}".strip()


def describe_run(ctx: Context, run: Meant = None) -> Answer | Ask:
    """Show a run's record: its parameters, the hashes of its inputs and workflow, its engine and tool versions."""
    record = finding.one(ctx, run, "see the record of")
    if isinstance(record, Ask):
        return record
    found = record.run
    history = {
        "id": found.id,
        "submitted": finding.when(found.created_at),
        "ended": finding.when(found.ended_at),
        "rerun of": found.rerun_of,
        "resumes": found.resumes,
        "tags": ", ".join(found.tags),
        "outputs deleted": finding.when(found.outputs_deleted_at),
    }
    rows = [["run", name, value] for name, value in history.items() if value]
    rows += [[kind, name, value] for (kind, name), value in comparison.facts(found).items()]
    text = f"{finding.headline(found)} Inputs and the workflow are given by their SHA-256."
    text += "" if found.versions else " Tool versions are recorded when a run finishes."
    return Answer(
        text,
        Table(["kind", "name", "value"], rows, title=f"The record of {found.name}"),
        reading=f"The record of {found.name}",
    )


def show_log(ctx: Context, run: Meant = None, lines: Annotated[int, Field(ge=1, le=LOG_LINES)] = 40) -> Answer | Ask:
    """Show the last lines of a run's log."""
    record = finding.one(ctx, run, "see the log of")
    if isinstance(record, Ask):
        return record
    reading = f"The end of the log of {record.run.name}"
    if not (tail := upkeep.tail(ctx._platform, record, lines)):
        return Answer(f"{finding.headline(record.run)} It has no log{'' if record.ended else ' yet'}.", reading=reading)
    # A table, since a log can quote the data: it stays text, and reaches a model only as far as rows may.
    shown = Table(["line"], [[line] for line in tail], title=reading)
    return Answer(finding.headline(record.run), shown, reading=reading)


def cancel_runs(
    ctx: Context, runs: Annotated[list[RunName] | None, Field(max_length=MOST_LISTED)] = None
) -> Answer | Ask:
    """Stop pipeline runs that are queued or running, only if the user asks for that. Null if they named none."""
    if runs:
        chosen = [finding.named(ctx, name) for name in dict.fromkeys(runs)]
    else:
        meant = finding.one(ctx, None, "cancel", STATES["active"], lambda name: {"runs": [name]})
        if isinstance(meant, Ask):
            if not meant.choices:
                return Answer("You have no run that is queued or running.", reading="Cancel the run")
            here, _ = records.search(ctx._platform.db, ctx.user, states=STATES["active"], thread=ctx.thread)
            every = {f"All {len(here)} in this thread": {"runs": [each.run.name for each in here]}} if here else {}
            return Ask(meant.question, {**meant.choices, **every})
        chosen = [meant]
    ctx.check_cancelled()
    found = (jobs.find(ctx._platform.db, each.run.id) for each in chosen if not each.ended)
    faults = jobs.end(ctx._platform, [job for job in found if job])
    said = []
    for before in chosen:
        now = finding.named(ctx, before.run.id).run
        if fault := faults.get(now.id):
            reason = escape(str(fault)) if isinstance(fault, Problem) else "The server's log has the cause."
            said.append(
                f"Cancelled **{now.name}**, but its engine has not stopped it and will be asked again. {reason}"
            )
        elif now.state == "CANCELED" and not before.ended:
            said.append(f"Cancelled **{now.name}**. To go on with it, say “resume {now.name}”.")
        else:
            said.append(f"{finding.headline(now)} There was nothing to stop.")
    return Answer("\n\n".join(said), reading=f"Cancel {', '.join(each.run.name for each in chosen)}")
