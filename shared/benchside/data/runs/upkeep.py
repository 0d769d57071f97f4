"""Reads a run's log, and deletes its outputs."""

from benchside.data.runs.records import Record
from benchside.platform import jobs
from benchside.platform.services import Platform
from benchside.platform.store import log

MOST_LINE_CHARACTERS = 2000


def tail(platform: Platform, record: Record, lines: int) -> list[str]:
    record.check_outputs()
    text = platform.launcher.log(record.run.id, lines) if record.launched else ""
    return [line[:MOST_LINE_CHARACTERS] for line in text.splitlines()[-lines:]]


def delete_outputs(platform: Platform, record: Record) -> None:
    """The record is marked first, so that half-deleted outputs are never read. Calling it again finishes the work."""
    record.check_ended()
    run = record.run
    job = jobs.find(platform.db, run.id)
    with log.writing(platform, run.thread) as writer:
        writer.lock()
        mark = "UPDATE runs SET outputs_deleted_at = now() WHERE id = %s AND outputs_deleted_at IS NULL"
        if writer.tx.execute(mark, [run.id]).rowcount and job and not job.batch:
            writer.show(job.card().model_copy(update={"message": f"{run.message} Its outputs were deleted.".strip()}))
    platform.launcher.forget(run.id)
    platform.files.delete(f"jobs/{run.id}")
