"""The record of a user's graph queries: their ids and states."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from benchside.data.graphs.queries.job import OUT_OF_TIME
from benchside.errors import NotFound
from benchside.platform import ids
from benchside.platform.protocol.jobs import JobEvent
from benchside.platform.store.database import Database, storable

State = Literal["waiting", "running", "done", "failed", "timed out", "cancelled"]
_OF_JOB: dict[str, State] = {
    "QUEUED": "waiting",
    "INITIALIZING": "running",
    "RUNNING": "running",
    "COMPLETE": "done",
    "CANCELED": "cancelled",
}


@dataclass(frozen=True)
class QueryRecord:
    label: str
    title: str
    graph: str
    state: State
    rows: int | None
    seconds: float
    asked: datetime
    thread: str
    job: str | None

    @property
    def open(self) -> bool:
        return self.state in ("waiting", "running")


def note(
    db: Database,
    key: str,
    thread: str,
    graph: str,
    title: str,
    state: State,
    seconds: float,
    rows: int | None,
    job: str | None,
) -> str:
    """The one write that a query costs, made when it ends or becomes a job. Gives its id as the user sees it."""
    row = db.one(
        """INSERT INTO graph_queries (id, thread, graph, title, job, state, rows, seconds)
           SELECT %s, id, %s, %s, %s, %s, %s, %s FROM threads WHERE id = %s
           ON CONFLICT (id) DO UPDATE
           SET job = excluded.job, state = excluded.state, rows = excluded.rows, seconds = excluded.seconds
           RETURNING number""",
        [key, graph, storable(title[:300]), job, state, rows, seconds, ids.parse(thread)],
    )
    return f"q{row['number']}" if row else ""


def records(db: Database, user: str, thread: str, label: str | None, limit: int) -> list[QueryRecord]:
    found = db.all(
        """SELECT q.*, j.event,
                  extract(epoch FROM CASE WHEN j.ended THEN j.updated_at ELSE now() END - j.created_at) AS later
           FROM graph_queries q JOIN threads t ON t.id = q.thread LEFT JOIN jobs j ON j.id = q.job
           WHERE t.owner = %(user)s AND CASE WHEN %(label)s::text IS NULL THEN q.thread = %(thread)s OR NOT j.ended
                                             ELSE 'q' || q.number = lower(%(label)s) END
           ORDER BY j.ended IS FALSE DESC, q.number DESC LIMIT %(most)s""",
        {"user": user, "thread": ids.parse(thread), "label": label, "most": limit},
    )
    if label and not found:
        raise NotFound(f"You have no graph query {label}.")
    return [_record(row) for row in found]


def _record(row: dict[str, Any]) -> QueryRecord:
    state, rows = row["state"], row["rows"]
    if row["event"]:
        event = JobEvent.model_validate(row["event"])
        state = _OF_JOB.get(event.state, "timed out" if event.message.startswith(OUT_OF_TIME) else "failed")
        rows = event.result.get("total")
    seconds = round(row["seconds"] + float(row["later"] or 0), 2)
    label = f"q{row['number']}"
    return QueryRecord(
        label, row["title"], row["graph"], state, rows, seconds, row["created_at"], row["thread"], row["job"]
    )
