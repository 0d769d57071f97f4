"""Works out which run is meant, and lists runs."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from benchside import Ask, Context, Table, escape, runs
from benchside.runs import JobState, Record, Run

MOST_CHOICES = 10


def fitting(ctx: Context, states: Sequence[JobState] = ()) -> tuple[list[Record], bool]:
    """The latest runs of this thread or, if it has none that fit, of any; and whether they are this thread's."""
    here, _ = runs.search(ctx, states=states, this_thread=True, limit=MOST_CHOICES)
    return here or runs.search(ctx, states=states, limit=MOST_CHOICES)[0], bool(here)


def one(
    ctx: Context,
    name: str | None,
    verb: str,
    states: Sequence[JobState] = (),
    choice: Callable[[str], dict[str, object]] = lambda name: {"run": name},
) -> Record | Ask:
    """With no name, a run is assumed only if it is the one of this thread that fits."""
    if name:
        return runs.get(ctx, name)
    found, here = fitting(ctx, states)
    if here and len(found) == 1:
        return found[0]
    if not found:
        return Ask(f"You have no run to {verb}.")
    where = "" if here else "This thread has none, but others do. "
    return Ask(f"{where}Which run do you want to {verb}?", {label(each.run): choice(each.run.name) for each in found})


def label(run: Run) -> str:
    return f"{run.title}: {runs.SAID[run.state]}"


def headline(run: Run) -> str:
    said = runs.SAID[run.state]
    verb = {"finished": "has", "failed": "has", "cancelled": "was"}.get(said, "is")
    return f"**{run.name}** {verb} **{said}**: {escape(run.title.removesuffix(f' ({run.name})'))}."


def when(moment: datetime | None) -> str | None:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if moment else None


def table(ctx: Context, found: Sequence[Record], title: str) -> Table:
    columns = ["run", "what", "state", "steps done", "message", "tags", "priority", "submitted", "ended", "thread"]
    titles = runs.thread_titles(ctx, found)
    rows = [
        [
            run.name,
            run.title.removesuffix(f" ({run.name})"),
            runs.SAID[run.state],
            f"{sum(step.state == 'done' for step in run.steps)} of {len(run.steps)}" if run.steps else None,
            f"{run.message} Its outputs were deleted.".strip() if run.outputs_deleted_at else run.message,
            ", ".join(run.tags),
            run.priority,
            when(run.created_at),
            when(run.ended_at),
            "this one" if run.thread == ctx.thread else titles.get(run.thread),
        ]
        for run in (each.run for each in found)
    ]
    return Table(columns, rows, title=title)
