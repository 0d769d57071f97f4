"""Runs wait in Postgres for one of a limited number of places, whichever engine will run them.

A run is added, admitted, launched and marked as launched, in four commits. `advance` takes every run on from
wherever a crash left it, and an engine starts a job once however often it is asked.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from benchside.data.runs.order import TASK, Order
from benchside.data.runs.records import Details
from benchside.errors import Problem, Unavailable
from benchside.platform import ids, jobs
from benchside.platform.protocol.jobs import JobEvent
from benchside.platform.services import Platform
from benchside.platform.store.database import Database, as_ordered_json
from benchside.platform.store.log import Writer

logger = logging.getLogger(__name__)
LAUNCH_ATTEMPTS = 6
_RETRY_SECONDS = 30


@dataclass
class NewRun:
    order: Order
    details: Details
    label: str = ""
    """What sets it apart from the rest of its batch."""
    tags: list[str] = field(default_factory=list)
    priority: int = 0


def add(writer: Writer, owner: str, awaited: jobs.JobRecord, runs: Sequence[NewRun]) -> None:
    """`awaited` is the job that the step will wait for: it becomes the only run, or the batch of several."""
    writer.lock()
    if writer.tx.execute("SELECT FROM jobs WHERE id = %s", [awaited.id]).rowcount:
        return
    [counter] = writer.tx.execute(
        """INSERT INTO run_numbers VALUES (%s, %s)
           ON CONFLICT (owner) DO UPDATE SET last = run_numbers.last + excluded.last RETURNING last""",
        [owner, len(runs)],
    )
    numbered = list(enumerate(runs, counter["last"] - len(runs) + 1))
    batch = awaited.id if len(runs) > 1 else None
    members = []
    for number, run in numbered:
        key = ids.derive(batch, number) if batch else awaited.id
        event = JobEvent(job=key, state="QUEUED", message="Waiting its turn.")
        own = {"id": key, "task": TASK, "payload": run.order.model_dump(), "event": event, "batch": batch}
        title = f"{run.details.heading}{f'; {run.label}' if run.label else ''} (r{number})"
        members.append(awaited.model_copy(update=own | {"title": title}))
    if batch:
        names = [f"r{number}: {run.label}"[:200] for number, run in numbered]
        title = f"{awaited.title} (r{numbered[0][0]} to r{numbered[-1][0]})"
        event = jobs.of_batch(batch, names, [member.event for member in members])
        jobs.add(writer, awaited.model_copy(update={"title": title, "event": event}))
    for (number, run), member in zip(numbered, members, strict=True):
        jobs.add(writer, member)
        writer.tx.execute(
            "INSERT INTO runs (id, owner, number, pipeline, tags, priority, details) VALUES (%s,%s,%s,%s,%s,%s,%s)",
            [member.id, owner, number, run.order.pipeline, run.tags, run.priority, as_ordered_json(run.details)],
        )


def advance(platform: Platform) -> None:
    """Fill the free places, by priority and then age, and launch what has been admitted."""
    with platform.db.transaction() as tx:
        tx.execute("SELECT pg_advisory_xact_lock(hashtext('benchside.runs'))")
        tx.execute(
            """WITH open AS (SELECT r.* FROM runs r JOIN jobs USING (id) WHERE NOT ended)
               UPDATE runs SET launch_due = now() WHERE id IN (
                   SELECT id FROM open WHERE launch_due IS NULL ORDER BY priority DESC, arrival
                   LIMIT greatest(0, %s - (SELECT count(launch_due) FROM open)))""",
            [platform.settings.max_runs],
        )
    while claimed := platform.db.one(
        """UPDATE runs SET launch_due = now() + make_interval(secs => %s), launch_attempts = launch_attempts + 1
           WHERE id = (SELECT id FROM runs r JOIN jobs USING (id) WHERE NOT (ended OR launched) AND launch_due <= now()
                       ORDER BY priority DESC, arrival LIMIT 1 FOR UPDATE OF r SKIP LOCKED)
           RETURNING id, launch_attempts""",
        [_RETRY_SECONDS],
    ):
        _launch(platform, claimed["id"], claimed["launch_attempts"])


def _launch(platform: Platform, key: str, attempt: int) -> None:
    if (job := jobs.find(platform.db, key)) is None:
        return
    try:
        jobs.launch(platform, job)
    except Exception as error:
        logger.warning("Could not launch the run %s", key, exc_info=True)
        reason = str(error)[:3000] if isinstance(error, Problem) else "The server's log has the cause."
        if attempt < LAUNCH_ATTEMPTS and (isinstance(error, Unavailable) or not isinstance(error, Problem)):
            message = f"It could not be started, and will be tried again. {reason}"
            jobs.record(platform, JobEvent(job=key, state="QUEUED", message=message))
        else:
            jobs.record(platform, JobEvent(job=key, state="SYSTEM_ERROR", message=f"It could not start. {reason}"))
    else:
        platform.db.all("UPDATE runs SET launched = true WHERE id = %s", [key])


def release(platform: Platform) -> None:
    """Make sure that no engine goes on with a run that was ended here: a crash or an outage may have kept it going."""
    query = "SELECT id, event ->> 'state' AS state FROM runs JOIN jobs USING (id) WHERE ended AND launch_due NOTNULL"
    for run in platform.db.all(query):
        try:
            if run["state"] in ("CANCELED", "SYSTEM_ERROR"):
                platform.launcher.stop(run["id"])
        except Exception:
            logger.warning("Could not stop the run %s", run["id"], exc_info=True)
        else:
            platform.db.all("UPDATE runs SET launch_due = NULL WHERE id = %s", [run["id"]])


def is_held(db: Database, job: str) -> bool:
    """Whether this is a run that its engine may not have heard of yet."""
    return db.one("SELECT id FROM runs WHERE id = %s AND NOT launched", [job]) is not None


def ahead(db: Database, job: str) -> int | None:
    """How many waiting runs come before this one. None if it is not waiting for a place."""
    row = db.one(
        """SELECT before FROM (SELECT id, row_number() OVER (ORDER BY priority DESC, arrival) - 1 AS before
                               FROM runs JOIN jobs USING (id) WHERE NOT ended AND launch_due IS NULL) waiting
           WHERE id = %s""",
        [job],
    )
    return row["before"] if row else None
