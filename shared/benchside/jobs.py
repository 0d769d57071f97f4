"""Carries a long job's events into its thread: progress to the run card, and the end to a new turn."""

import hmac
import logging
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from benchside import ids, push
from benchside.errors import NotFound
from benchside.platform import Platform
from benchside.protocol.cards import RunCard
from benchside.protocol.jobs import FINAL_STATES, JobEvent, JobStep
from benchside.store import log, turns
from benchside.store.database import Database, as_ordered_json, storable

logger = logging.getLogger(__name__)
_ORDER = ("QUEUED", "INITIALIZING", "RUNNING")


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

    def card(self) -> RunCard:
        state, message, steps = self.event.state, self.event.message, self.event.steps
        return RunCard(id=self.id, agent=self.agent, title=self.title, state=state, message=message, steps=steps)


def find(db: Database, job: str) -> JobRecord | None:
    row = db.one("SELECT * FROM jobs WHERE id = %s", [ids.parse(job)])
    return JobRecord.model_validate(row) if row else None


def add(writer: log.Writer, job: JobRecord) -> None:
    """Register a job before it starts, so that even its first event has somewhere to go."""
    added = writer.tx.execute(
        """INSERT INTO jobs (id, thread, plan, step, agent, title, task, payload, event)
           VALUES (%(id)s, %(thread)s, %(plan)s, %(step)s, %(agent)s, %(title)s, %(task)s, %(payload)s, %(event)s)
           ON CONFLICT DO NOTHING""",
        {**storable(dict(job)), "payload": as_ordered_json(job.payload), "event": as_ordered_json(job.event)},
    )
    if added.rowcount:
        writer.show(job.card())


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
    final = event.state in FINAL_STATES
    with log.writing(platform, job.thread) as writer:
        writer.lock()
        [row] = writer.tx.execute("SELECT event FROM jobs WHERE id = %s", [job.id])
        before = JobEvent.model_validate(row["event"])
        if before.state in FINAL_STATES or not (final or _is_newer(event, before)):
            return
        job.event = event.model_copy(update={"steps": _closed(event, before)}) if final else event
        writer.tx.execute(
            "UPDATE jobs SET event = %s, ended = %s, updated_at = now() WHERE id = %s",
            [as_ordered_json(job.event), final, job.id],
        )
        if (event.state, event.message, event.steps) != (before.state, before.message, before.steps):
            writer.show(job.card())
        if final and awaited:
            # The turn follows the card, but the card belongs to no turn.
            follower = log.Writer(writer.tx, job.thread, ids.derive(job.id, "ended"), None)
            turns.add(follower, writer.lock(), turns.JobEnded(job=job.id), "")
    if final and awaited:
        push.wake(platform, job.thread)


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
    note = "Cancelled." if job.task else "No longer followed. The outside system may still finish it."
    _apply(platform, job, JobEvent(job=job.id, state="CANCELED", message=note), awaited=awaited)
    if job.task:
        platform.launcher.stop(job.id)


def unfinished(db: Database) -> list[JobRecord]:
    return [JobRecord.model_validate(row) for row in db.all("SELECT * FROM jobs WHERE NOT ended ORDER BY updated_at")]
