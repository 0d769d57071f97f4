"""The record of a user's graph queries: their ids and states, and the way to cancel one."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from benchside import Answer, Ask, Context, JobEvent, NotFound, Table, escape
from benchside.platform import ids, jobs
from benchside.platform.store.database import storable
from benchside.wording import counted
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.query_job import OUT_OF_TIME

MOST_LISTED = 100
State = Literal["waiting", "running", "done", "failed", "timed out", "cancelled"]
_OF_JOB: dict[str, State] = {
    "QUEUED": "waiting",
    "INITIALIZING": "running",
    "RUNNING": "running",
    "COMPLETE": "done",
    "CANCELED": "cancelled",
}


@dataclass(frozen=True)
class Record:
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


def note(graph: Graph, key: str, title: str, state: State, seconds: float, rows: int | None, job: str | None) -> str:
    """The one write that a query costs, made when it ends or becomes a job. Gives its id as the user sees it."""
    row = graph.db.one(
        """INSERT INTO graph_queries (id, thread, graph, title, job, state, rows, seconds)
           SELECT %s, id, %s, %s, %s, %s, %s, %s FROM threads WHERE id = %s
           ON CONFLICT (id) DO UPDATE
           SET job = excluded.job, state = excluded.state, rows = excluded.rows, seconds = excluded.seconds
           RETURNING number""",
        [key, graph.source.name, storable(title[:300]), job, state, rows, seconds, ids.parse(graph.ctx.thread)],
    )
    return f"q{row['number']}" if row else ""


def records(ctx: Context, label: str | None = None) -> list[Record]:
    """This thread's, and those still running in the user's other threads: the running ones first, then the newest."""
    found = ctx._platform.db.all(
        """SELECT q.*, j.event,
                  extract(epoch FROM CASE WHEN j.ended THEN j.updated_at ELSE now() END - j.created_at) AS later
           FROM graph_queries q JOIN threads t ON t.id = q.thread LEFT JOIN jobs j ON j.id = q.job
           WHERE t.owner = %(user)s AND CASE WHEN %(label)s::text IS NULL THEN q.thread = %(thread)s OR NOT j.ended
                                             ELSE 'q' || q.number = lower(%(label)s) END
           ORDER BY j.ended IS FALSE DESC, q.number DESC LIMIT %(most)s""",
        {"user": ctx.user, "thread": ids.parse(ctx.thread), "label": label, "most": MOST_LISTED},
    )
    if label and not found:
        raise NotFound(f"You have no graph query {label}.")
    return [_record(row) for row in found]


def _record(row: dict[str, Any]) -> Record:
    state, rows = row["state"], row["rows"]
    if row["event"]:
        event = JobEvent.model_validate(row["event"])
        state = _OF_JOB.get(event.state, "timed out" if event.message.startswith(OUT_OF_TIME) else "failed")
        rows = event.result.get("total")
    seconds = round(row["seconds"] + float(row["later"] or 0), 2)
    label = f"q{row['number']}"
    return Record(label, row["title"], row["graph"], state, rows, seconds, row["created_at"], row["thread"], row["job"])


def listing(ctx: Context, label: str | None) -> Answer:
    found, reading = records(ctx, label), f"The state of {label or 'your graph queries'}"
    if not found:
        return Answer("No graph query has been run in this thread, and none of yours is running.", reading=reading)
    text = f"{found[0].label} ({escape(found[0].title)}): **{found[0].state}**."
    if not label:
        going = sum(record.open for record in found)
        text = f"Still running: **{counted(going, 'query')}**. {text}" if going else f"None is running. Latest: {text}"
        text += f" The table has the latest {MOST_LISTED}." * (len(found) == MOST_LISTED)
    rows = [
        [r.label, r.title, r.graph, r.state, r.rows, r.seconds, f"{r.asked.astimezone(UTC):%Y-%m-%d %H:%M} UTC"]
        for r in found
    ]
    table = Table(["id", "query", "graph", "state", "rows", "seconds", "asked"], rows, title="Your graph queries")
    return Answer(text, table, reading=reading)


def cancel(ctx: Context, label: str | None) -> Answer | Ask:
    found = records(ctx, label)
    going = [record for record in found if record.open]
    if not going:
        why = f"{found[0].label} has already ended ({found[0].state})" if label else "None of your queries is running"
        return Answer(f"{why}, so there is nothing to cancel.")
    here = [record for record in going if label or record.thread == ctx.thread]
    if len(here) != 1:
        return Ask("Which query should I cancel?", {f"{r.label}: {r.title}": {"query": r.label} for r in going})
    [chosen] = here
    jobs.cancel(ctx._platform, chosen.thread, chosen.job or "")
    [after] = records(ctx, chosen.label)
    text = f"Cancelled {after.label}." if after.state == "cancelled" else f"{after.label} had just ended."
    return Answer(text, reading=f"Cancel the query {after.label}")
