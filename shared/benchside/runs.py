"""Submits pipeline runs to the queue, and finds, follows, cancels, compares and tidies the user's own. Public."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from benchside.data.runs import bundle, comparison, queue, records, upkeep
from benchside.data.runs.order import SNAKEFILES, Order, StoredFile
from benchside.data.runs.queue import NewRun
from benchside.data.runs.records import Details, Listing, Record
from benchside.platform import jobs
from benchside.platform.jobs import SAID
from benchside.platform.protocol.jobs import JobState
from benchside.platform.protocol.runs import LOG_LINES, Comparison, Run
from benchside.platform.results import Job
from benchside.platform.store import threads
from benchside.sdk.context import Context

__all__ = [
    "LOG_LINES",
    "SAID",
    "SNAKEFILES",
    "Comparison",
    "Details",
    "JobState",
    "Listing",
    "NewRun",
    "Order",
    "Record",
    "Run",
    "ahead",
    "at_once",
    "cancel",
    "compare",
    "delete_outputs",
    "folders",
    "get",
    "log",
    "of_job",
    "pack",
    "resume",
    "resumed_as",
    "search",
    "submit",
    "tags",
    "thread_titles",
]


def folders(ctx: Context) -> list[Path]:
    """Where the operator keeps pipelines: each that BENCHSIDE_PIPELINES names, there or not, and then the home's."""
    settings = ctx._platform.settings
    named = [Path(part).expanduser() for part in (settings.pipelines or "").split(os.pathsep) if part]
    own = settings.home and settings.home / "pipelines"
    return [*named, own] if own and own.is_dir() else named


def at_once(ctx: Context) -> int:
    """How many runs, of all users, may be under way at one time."""
    return ctx._platform.settings.max_runs


def pack(ctx: Context, pipeline: str, folder: Path) -> StoredFile:
    """Store a pipeline's folder as it is now, for an Order's `workflow`."""
    return bundle.store(ctx._platform.files, pipeline, folder)


def submit(ctx: Context, title: str, new: Sequence[NewRun]) -> Job:
    """Queue one run, or a batch with this title, once. Then return Wait."""
    return ctx._submit(title, new)


def resume(ctx: Context, record: Record) -> Job:
    """Queue a run that goes on from where this one ended. Then return Wait."""
    before, order = record.run, Order.model_validate(record.payload)
    # One that was never launched has no steps of its own, but may itself have been a resumption.
    order.resume = before.id if record.launched else order.resume
    details = record.details.model_copy(update={"resumes": before.name})
    return submit(
        ctx, details.heading, [NewRun(order, details, f"resumes {before.name}", before.tags, before.priority)]
    )


def get(ctx: Context, name: str) -> Record:
    """By its name, such as r3, or its id. Raises NotFound."""
    return records.get(ctx._platform.db, ctx.user, name)


def of_job(ctx: Context, job: Job) -> list[Record]:
    """The run that `submit` or `resume` queued, or the runs of the batch in order."""
    return records.of_job(ctx._platform.db, job.id, ctx.user)


def search(
    ctx: Context,
    *,
    states: Collection[JobState] = (),
    tag: str | None = None,
    pipeline: str | None = None,
    this_thread: bool = False,
    limit: int | None = None,
) -> tuple[list[Record], int]:
    """The latest first, and how many there are in all."""
    db, thread = ctx._platform.db, ctx.thread if this_thread else None
    return records.search(db, ctx.user, states=states, tag=tag, pipeline=pipeline, thread=thread, limit=limit)


def tags(ctx: Context) -> list[str]:
    return records.tags(ctx._platform.db, ctx.user)


def thread_titles(ctx: Context, found: Sequence[Record]) -> dict[str, str]:
    """The titles of the threads that these were submitted in, by a run's `thread`."""
    return threads.titles(ctx._platform.db, ctx.user, [each.run.thread for each in found])


def ahead(ctx: Context, record: Record) -> int | None:
    """How many waiting runs come before this one. None if it is not waiting for a place."""
    return queue.ahead(ctx._platform.db, record.run.id)


def resumed_as(ctx: Context, record: Record) -> str | None:
    """The name of the run that went on from this one."""
    return records.resumed_as(ctx._platform.db, ctx.user, record.run.name)


def log(ctx: Context, record: Record, lines: int) -> list[str]:
    """The last lines of a run's log, during the run or after it."""
    return upkeep.tail(ctx._platform, record, lines)


def cancel(ctx: Context, chosen: Sequence[Record]) -> dict[str, Exception]:
    """Cancel those that have not ended. Gives, by a run's id, why its engine could not be told yet."""
    ctx.check_cancelled()
    found = (jobs.find(ctx._platform.db, each.run.id) for each in chosen if not each.ended)
    return jobs.end(ctx._platform, [job for job in found if job])


def compare(ctx: Context, first: Record, second: Record) -> Comparison:
    """Their records, and their output tables that list the same kind of thing."""
    return comparison.compare(ctx._platform.files, first, second)


def delete_outputs(ctx: Context, record: Record) -> None:
    """Delete the output files, working folder and log of a run that has ended. Its record stays."""
    ctx.check_cancelled()
    upkeep.delete_outputs(ctx._platform, record)
