"""The durable queue of turns, and the lease that gives a thread one worker at a time."""

import uuid
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from benchside.errors import NotFound
from benchside.platform import ids
from benchside.platform.protocol.events import Ending, Usage
from benchside.platform.protocol.frames import Choose, Decide, Message, Thread
from benchside.platform.store.database import Connection, Database, as_ordered_json, storable
from benchside.platform.store.log import Writer

LEASE_SECONDS = 15


class JobEnded(BaseModel):
    type: Literal["job"] = "job"
    job: str


class Spent(BaseModel):
    seconds: float
    usage: dict[str, Usage]


class OpenTurn(BaseModel):
    id: str
    thread: str
    owner: str
    seq: int
    request: Annotated[Message | Decide | Choose | JobEnded, Field(discriminator="type")]
    reading: dict[str, Any] | None
    """The option that the user chose, if it leaves a message to be read."""
    plan: str | None
    """Set together with the turn's first effect, so a redelivery goes on from there."""
    attempts: int
    excused: int
    """Attempts that an orderly stop cut short."""
    spent: Spent | None
    """By the workers that handed it over."""
    cancelled: bool
    show_plans: bool
    titled: bool
    prompted: bool
    """Some approval or question of the thread's is open."""


def add(writer: Writer, seq: int, request: BaseModel, said: str) -> None:
    writer.tx.execute(
        "INSERT INTO turns (id, thread, seq, request, said) VALUES (%s, %s, %s, %s, %s)",
        [writer.turn, writer.thread, seq, as_ordered_json(request), storable(said)],
        prepare=True,
    )


def cancel(db: Database, thread: str, turn: str | None) -> bool:
    """Mark the given turn, or else the oldest open one. False if the thread never had the given one."""
    if turn:
        query = "UPDATE turns SET cancelled = cancelled OR ending IS NULL WHERE thread = %s AND id = %s RETURNING id"
        return db.one(query, [thread, ids.parse(turn)]) is not None
    db.all(
        """UPDATE turns SET cancelled = true
           WHERE id = (SELECT id FROM turns WHERE thread = %s AND ending IS NULL ORDER BY seq LIMIT 1)""",
        [thread],
    )
    return True


def acquire(db: Database, thread: str) -> str | None:
    """A new lease, or None if a live worker has the thread. That worker will take any new turn too."""
    row = db.one(
        """UPDATE threads SET lease = %s, lease_until = now() + make_interval(secs => %s)
           WHERE id = %s AND (lease IS NULL OR lease_until < now()) RETURNING lease""",
        [str(uuid.uuid4()), LEASE_SECONDS, thread],
        prepare=True,
    )
    return row["lease"] if row else None


def renew(db: Database, thread: str, lease: str) -> None:
    db.all(
        "UPDATE threads SET lease_until = now() + make_interval(secs => %s) WHERE id = %s AND lease = %s",
        [LEASE_SECONDS, thread, lease],
    )


def wanted(db: Database, turns: Sequence[str]) -> dict[str, str | None]:
    """Those that are neither cancelled nor deleted, each with the lease that its thread has now."""
    query = """SELECT turns.id, lease FROM turns JOIN threads ON threads.id = thread
               WHERE turns.id = ANY(%s::uuid[]) AND NOT cancelled"""
    return {row["id"]: row["lease"] for row in db.all(query, [list(turns)], prepare=True)}


def release(db: Database, thread: str, lease: str) -> None:
    db.all("UPDATE threads SET lease = NULL WHERE id = %s AND lease = %s", [thread, lease])


def hand_back(db: Database, thread: str, lease: str, spent: Spent | None = None) -> None:
    """Release a thread in mid-turn, without holding the attempt against the turn."""
    db.all(
        """WITH freed AS (UPDATE threads SET lease = NULL WHERE id = %s AND lease = %s RETURNING id)
           UPDATE turns SET excused = excused + 1, spent = coalesce(%s, spent)
           WHERE thread IN (SELECT id FROM freed) AND ending IS NULL AND attempts > excused""",
        [thread, lease, as_ordered_json(spent) if spent else None],
    )


def break_lease(db: Database, thread: str) -> None:
    """For a thread whose worker is known to be gone. One that lived after all could write nothing more."""
    db.all("UPDATE threads SET lease = NULL WHERE id = %s", [ids.parse(thread)])


def release_all(db: Database) -> None:
    db.all("UPDATE threads SET lease = NULL WHERE lease IS NOT NULL")


def take(writer: Writer) -> OpenTurn | None:
    """The oldest open turn. With none, the lease is given up under the same lock, so no new turn can be missed."""
    writer.lock()
    row = writer.tx.execute(
        """UPDATE turns SET attempts = attempts + 1 FROM threads
           WHERE threads.id = thread
             AND turns.id = (SELECT id FROM turns WHERE thread = %s AND ending IS NULL ORDER BY seq LIMIT 1)
           RETURNING turns.id, thread, owner, turns.seq, request, reading, plan, attempts, excused, cancelled,
             EXISTS (SELECT FROM prompts p WHERE p.thread = threads.id AND answered_by IS NULL) AS prompted,
             show_plans, titled, spent""",
        [writer.thread],
        prepare=True,
    ).fetchone()
    if row is None:
        writer.tx.execute("UPDATE threads SET lease = NULL WHERE id = %s", [writer.thread])
        return None
    return OpenTurn.model_validate(row)


def release_if_idle(writer: Writer) -> bool:
    """Give the lease up with this commit, unless a turn is open."""
    writer.lock()
    query = """UPDATE threads SET lease = NULL
               WHERE id = %s AND NOT EXISTS (SELECT FROM turns WHERE thread = threads.id AND ending IS NULL)"""
    return bool(writer.tx.execute(query, [writer.thread], prepare=True).rowcount)


def unattended(db: Database, only: str | None = None) -> list[str]:
    """Threads with an open turn and no live worker: of all threads, or of `only` this one."""
    rows = db.all(
        """SELECT DISTINCT thread FROM turns JOIN threads ON threads.id = thread
           WHERE ending IS NULL AND (lease IS NULL OR lease_until < now()) AND thread = coalesce(%s, thread)""",
        [only],
    )
    return [row["thread"] for row in rows]


def being_answered(db: Database, thread: str) -> str:
    row = db.one(
        "SELECT said FROM turns WHERE thread = %s AND ending IS NULL ORDER BY seq LIMIT 1", [ids.parse(thread)]
    )
    return row["said"] if row else ""


def set_reading(writer: Writer, chosen: BaseModel) -> None:
    writer.tx.execute("UPDATE turns SET reading = %s WHERE id = %s", [as_ordered_json(chosen), writer.turn])


def set_trace(db: Database, turn: str, trace: uuid.UUID) -> None:
    db.all("UPDATE turns SET trace = %s WHERE id = %s", [trace, turn])


def end(writer: Writer, seq: int, ending: Ending, digest: str) -> Thread:
    """Store the turn's ending, whose event has this number, and give the thread as it now is."""
    [row] = writer.tx.execute(
        """WITH ended AS (UPDATE turns SET ending = %s, digest = %s WHERE id = %s)
           SELECT id, title, show_plans, created_at, now() AS updated_at FROM threads WHERE id = %s""",
        [as_ordered_json(ending), storable(digest), writer.turn, writer.thread],
        prepare=True,
    )
    return Thread(seq=seq, **row)


def place_of(tx: Connection, thread: str, turn: str) -> int:
    """The number of a turn or, if that was itself asked in the place of another, of the first."""
    query = "SELECT seq, request ->> 'in_place_of' AS earlier FROM turns WHERE thread = %s AND id = %s"
    while row := tx.execute(query, [thread, ids.parse(turn)]).fetchone():
        if not (turn := row["earlier"]):
            return int(row["seq"])
    raise NotFound("This thread has no such turn to ask again.")
