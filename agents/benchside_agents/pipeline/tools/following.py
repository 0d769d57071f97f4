"""Tools that say how runs are going, and stop them."""

from typing import Annotated

from pydantic import Field

from benchside import Answer, Ask, Context, Problem, Table, escape, runs
from benchside.runs import LOG_LINES, Record
from benchside_agents.pipeline.request import MOST_LISTED, STATES, Meant, RunName, State, Word
from benchside_agents.pipeline.tools import finding


def list_runs(
    ctx: Context, state: State | None = None, tag: Word = None, pipeline: Word = None, this_thread: bool = False
) -> Answer:
    """List the user's pipeline runs, from all their threads unless `this_thread`."""
    states = STATES[state] if state else ()
    found, total = runs.search(
        ctx, states=states, tag=tag, pipeline=pipeline, this_thread=this_thread, limit=MOST_LISTED
    )
    parts = [state, "run" if total == 1 else "runs", pipeline and f"of {pipeline}", tag and f"tagged {tag}"]
    what = " ".join(filter(None, [*parts, "in this thread" if this_thread else ""]))
    if not found:
        tags = ", ".join(sorted(runs.tags(ctx))[:30]) if tag else ""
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
    found = [runs.get(ctx, run)] if run else runs.search(ctx, this_thread=True, limit=MOST_LISTED)[0]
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
    if (ahead := runs.ahead(ctx, record)) is not None:
        said.append(f"It is number {ahead + 1} in line: the limit is {runs.at_once(ctx)} at once.")
    elif run.state not in ("COMPLETE", "CANCELED"):
        said.append(escape(run.message))
    if run.outputs_deleted_at:
        said.append(f"Its outputs were deleted on {finding.when(run.outputs_deleted_at)}.")
    elif later := runs.resumed_as(ctx, record):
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
    rows += [[kind, name, value] for (kind, name), value in record.facts.items()]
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
    if not (tail := runs.log(ctx, record, lines)):
        return Answer(f"{finding.headline(record.run)} It has no log{'' if record.ended else ' yet'}.", reading=reading)
    # A table, since a log can quote the data: it stays text, and reaches a model only as far as rows may.
    shown = Table(["line"], [[line] for line in tail], title=reading)
    return Answer(finding.headline(record.run), shown, reading=reading)


def cancel_runs(
    ctx: Context, runs: Annotated[list[RunName] | None, Field(max_length=MOST_LISTED)] = None
) -> Answer | Ask:
    """Stop pipeline runs that are queued or running, only if the user asks for that. Null if they named none."""
    return _cancel(ctx, runs)


def _cancel(ctx: Context, names: list[str] | None) -> Answer | Ask:
    if names:
        chosen = [runs.get(ctx, name) for name in dict.fromkeys(names)]
    else:
        meant = finding.one(ctx, None, "cancel", STATES["active"], lambda name: {"runs": [name]})
        if isinstance(meant, Ask):
            if not meant.choices:
                return Answer("You have no run that is queued or running.", reading="Cancel the run")
            here, _ = runs.search(ctx, states=STATES["active"], this_thread=True)
            every = {f"All {len(here)} in this thread": {"runs": [each.run.name for each in here]}} if here else {}
            return Ask(meant.question, {**meant.choices, **every})
        chosen = [meant]
    faults = runs.cancel(ctx, chosen)
    said = []
    for before in chosen:
        now = runs.get(ctx, before.run.id).run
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
