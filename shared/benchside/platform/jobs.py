"""Carries a long job's events into its thread: progress to the run card, and the end to a new turn."""

import hmac
import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel

from benchside.errors import NotFound
from benchside.platform import ids, push
from benchside.platform.protocol.cards import RunCard
from benchside.platform.protocol.jobs import FINAL_STATES, JobEvent, JobState, JobStep
from benchside.platform.services import Platform
from benchside.platform.store import log, turns
from benchside.platform.store.database import Database, as_ordered_json, storable

logger = logging.getLogger(__name__)
_ORDER = ("QUEUED", "INITIALIZING", "RUNNING")
SAID: dict[JobState, str] = {
    "QUEUED": "queued",
    "INITIALIZING": "starting",
    "RUNNING": "running",
    "COMPLETE": "finished",
    "EXECUTOR_ERROR": "failed",
    "SYSTEM_ERROR": "failed",
    "CANCELED": "cancelled",
}
_AS_STEP: dict[JobState, Literal["waiting", "running", "done", "failed", "stopped"]] = {
    "QUEUED": "waiting",
    "INITIALIZING": "running",
    "RUNNING": "running",
    "COMPLETE": "done",
    "EXECUTOR_ERROR": "failed",
    "SYSTEM_ERROR": "failed",
    "CANCELED": "stopped",
}


class JobRecord(BaseModel):
    id: str
    thread: str
    plan: str
    step: str
    agent: str
    title: str
    task: str | None
    payload: dict[str, Any] | None
    event: JobEvent
    batch: str | None = None
    """The job that the step waits for, and whose card stands for this one."""

    def card(self) -> RunCard:
        state, message, steps = self.event.state, self.event.message, self.event.steps
        return RunCard(id=self.id, agent=self.agent, title=self.title, state=state, message=message, steps=steps)


def find(db: Database, job: str) -> JobRecord | None:
    row = db.one("SELECT * FROM jobs WHERE id = %s", [ids.parse(job)])
    return JobRecord.model_validate(row) if row else None


def add(writer: log.Writer, job: JobRecord) -> None:
    """Register a job before it starts, so that even its first event has somewhere to go."""
    added = writer.tx.execute(
        """INSERT INTO jobs (id, thread, plan, step, agent, title, task, payload, event, batch)
           VALUES (%(id)s, %(thread)s, %(plan)s, %(step)s, %(agent)s, %(title)s, %(task)s, %(payload)s, %(event)s,
                   %(batch)s)
           ON CONFLICT DO NOTHING""",
        {**storable(dict(job)), "payload": as_ordered_json(job.payload), "event": as_ordered_json(job.event)},
    )
    if added.rowcount and not job.batch:
        writer.show(job.card())


def launch(platform: Platform, job: JobRecord) -> None:
    if job.task:
        platform.launcher.launch(job.id, job.task, job.payload or {})
        # A cancellation or deletion that came before the launch found nothing to stop.
        now = find(platform.db, job.id)
        if now is None or now.event.state == "CANCELED":
            platform.launcher.stop(job.id)
        if now is None:
            platform.launcher.forget(job.id)


def callback(platform: Platform, job: str) -> str | None:
    """The address at which an outside system reports on a job, if there is one."""
    base, secret = platform.settings.public_url, _secret(platform.db, job)
    return f"{base.rstrip('/')}/api/jobs/{job}/events?secret={secret}" if base and secret else None


def admit(db: Database, job: str, secret: str) -> None:
    """Refuse whoever does not hold this job's callback."""
    own = _secret(db, job)
    if own is None or not hmac.compare_digest(own.encode(), secret.encode(errors="replace")):
        raise NotFound("There is no such job, or this is not its secret.")


def _secret(db: Database, job: str) -> str | None:
    """A launched task reports through the bus alone."""
    row = db.one("SELECT secret FROM jobs WHERE id = %s AND task IS NULL", [ids.parse(job)])
    return row["secret"] if row else None


def record(platform: Platform, event: JobEvent) -> None:
    """Apply an event, unless it is a repeat, is out of date, or follows the job's end."""
    job = find(platform.db, event.job)
    if job is None:
        logger.info("Ignored an event of the unknown job %r", event.job)
        return
    if job.event.state not in FINAL_STATES:
        with suppress(NotFound):  # Its thread has just been deleted.
            _apply(platform, job, event, awaited=True)
    elif job.task and job.event.state == "CANCELED" and event.state not in FINAL_STATES:
        platform.launcher.stop(job.id)  # Whoever cancelled it died before stopping it.


def _apply(platform: Platform, job: JobRecord, event: JobEvent, *, awaited: bool) -> None:
    with log.writing(platform, job.thread) as writer:
        writer.lock()
        changed = _store(writer, job.id, event)
        if changed and job.batch:
            changed = _store(writer, job.batch, _gathered(writer, job.batch))
        ended = awaited and changed is not None and changed.event.state in FINAL_STATES
        if changed and ended:
            # The turn follows the card, but the card belongs to no turn.
            follower = log.Writer(writer.tx, job.thread, ids.derive(changed.id, "ended"), None)
            turns.add(follower, writer.lock(), turns.JobEnded(job=changed.id), "")
    if ended:
        push.wake(platform, job.thread)


def _store(writer: log.Writer, key: str, event: JobEvent) -> JobRecord | None:
    """The job as it now is, unless the event changes nothing."""
    [job] = map(JobRecord.model_validate, writer.tx.execute("SELECT * FROM jobs WHERE id = %s", [key]))
    before, final = job.event, event.state in FINAL_STATES
    if before.state in FINAL_STATES or not (final or _is_newer(event, before)):
        return None
    job.event = event.model_copy(update={"steps": _closed(event, before)}) if final else event
    writer.tx.execute(
        "UPDATE jobs SET event = %s, ended = %s, updated_at = now() WHERE id = %s",
        [as_ordered_json(job.event), final, job.id],
    )
    if not job.batch and (event.state, event.message, event.steps) != (before.state, before.message, before.steps):
        writer.show(job.card())
    return job


def _gathered(writer: log.Writer, batch: str) -> JobEvent:
    query = "SELECT event FROM jobs LEFT JOIN runs USING (id) WHERE id = %s OR batch = %s ORDER BY number NULLS FIRST"
    own, *members = (JobEvent.model_validate(row["event"]) for row in writer.tx.execute(query, [batch, batch]))
    return of_batch(batch, [step.name for step in own.steps], members).model_copy(update={"sequence": own.sequence + 1})


def of_batch(batch: str, names: Sequence[str], members: Sequence[JobEvent]) -> JobEvent:
    """A batch's steps are its runs. It completes once all have ended, if any of them has a result to show."""
    steps = [JobStep(name=name, state=_AS_STEP[run.state]) for name, run in zip(names, members, strict=True)]
    counts = Counter(SAID[run.state] for run in members)
    message = ", ".join(f"{count} {said}" for said, count in counts.items()) + "."
    state: JobState
    if not all(run.state in FINAL_STATES for run in members):
        state = "QUEUED" if set(counts) == {"queued"} else "RUNNING"
    elif counts["finished"]:
        state = "COMPLETE"
    elif counts["failed"]:
        state, room = "EXECUTOR_ERROR", 3900 // len(members) - 1
        message += "".join(f" {f'{name[:80]}. {run.message}'[:room]}" for name, run in zip(names, members, strict=True))
    else:
        state = "CANCELED"
    return JobEvent(job=batch, state=state, message=message, steps=steps)


def _is_newer(event: JobEvent, before: JobEvent) -> bool:
    """A system that does not number its events leaves them all at 0. They are taken as they come, but never back."""
    if event.sequence == before.sequence == 0:
        return _ORDER.index(event.state) >= _ORDER.index(before.state)
    return event.sequence > before.sequence


def _closed(event: JobEvent, before: JobEvent) -> list[JobStep]:
    """The steps of an ended job, none of which may still be running or waiting."""
    closed = []
    for step in event.steps or before.steps:
        if step.state in ("running", "waiting"):
            broke = step.state == "running" and event.state != "CANCELED"
            state = "done" if event.state == "COMPLETE" else "failed" if broke else "stopped"
            step = step.model_copy(update={"state": state})
        closed.append(step)
    return closed


def cancel(platform: Platform, thread: str, job_id: str, *, awaited: bool = True) -> None:
    """The end is recorded first, so that neither a late result nor the death of the process is shown.

    Unless a step awaits the job, no turn follows.
    """
    job = find(platform.db, job_id)
    if job is None or job.thread != thread:
        raise NotFound("This thread has no such run.")
    members = platform.db.all("SELECT * FROM jobs WHERE batch = %s", [job.id])
    for fault in end(platform, [JobRecord.model_validate(row) for row in members] or [job], awaited=awaited).values():
        raise fault


def end(platform: Platform, chosen: Sequence[JobRecord], *, awaited: bool = True) -> dict[str, Exception]:
    """Cancel several jobs. The queued go first, or they would take the places that the others leave.

    Returns why an engine could not be told, by job. It is told at the job's next event or, for a run, the next sweep.
    """
    for job in sorted(chosen, key=lambda job: job.event.state != "QUEUED"):
        note = "Cancelled." if job.task else "No longer followed. The outside system may still finish it."
        _apply(platform, job, JobEvent(job=job.id, state="CANCELED", message=note), awaited=awaited)
    faults = {}
    for job in chosen:
        try:
            if job.task and job.event.state != "COMPLETE":
                platform.launcher.stop(job.id)
        except Exception as error:
            logger.warning("Could not stop the job %s", job.id, exc_info=True)
            faults[job.id] = error
    return faults


def unfinished(db: Database) -> list[JobRecord]:
    return [JobRecord.model_validate(row) for row in db.all("SELECT * FROM jobs WHERE NOT ended ORDER BY updated_at")]


def busy_agents(writer: log.Writer) -> list[str]:
    """Those that have a job going on in the thread."""
    rows = writer.tx.execute("SELECT DISTINCT agent FROM jobs WHERE thread = %s AND NOT ended", [writer.thread])
    return [row["agent"] for row in rows]
