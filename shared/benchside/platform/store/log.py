"""A thread's append-only log. Events are numbered without gaps, committed, and only then pushed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from benchside.errors import LeaseLost, NotFound
from benchside.platform import push
from benchside.platform.protocol import events
from benchside.platform.protocol.cards import Card
from benchside.platform.protocol.events import Event
from benchside.platform.protocol.frames import Logged
from benchside.platform.services import Platform
from benchside.platform.store.database import Connection, Database, as_ordered_json, storable

_APPEND = """
WITH moved AS (UPDATE threads SET seq = %(seq)s, updated_at = now() WHERE id = %(thread)s),
     added AS (INSERT INTO events (thread, seq, turn, event)
               SELECT %(thread)s, %(seq)s - %(count)s + n, %(turn)s, event
               FROM json_array_elements(%(events)s) WITH ORDINALITY AS given (event, n))
SELECT c.id FROM subscriptions s JOIN connections c ON c.id = s.connection
WHERE s.thread = %(thread)s AND c.expires_at > now()"""


@dataclass
class Writer:
    """One transaction on a thread. Whatever else is written through `tx` commits together with the events."""

    tx: Connection
    thread: str
    turn: str | None
    lease: str | None
    added: list[Logged] = field(default_factory=list)
    subscribers: list[str] = field(default_factory=list)
    """The connections that the added events are pushed to, once they have been flushed."""
    _seq: int | None = None

    def lock(self) -> int:
        """Become the thread's only writer until the commit, check the lease, and return the last event's number."""
        if self._seq is None:
            row = self.tx.execute(
                "SELECT seq, lease FROM threads WHERE id = %s FOR NO KEY UPDATE", [self.thread], prepare=True
            ).fetchone()
            if self.lease and (row is None or row["lease"] != self.lease):
                raise LeaseLost
            if row is None:
                raise NotFound("There is no such thread.")
            self._seq = int(row["seq"])
        return self._seq

    def add(self, event: Event) -> int:
        self._seq = self.lock() + 1
        self.added.append(Logged(thread=self.thread, seq=self._seq, turn=self.turn, event=storable(event)))
        return self._seq

    def show(self, card: Card) -> int:
        return self.add(events.card(card))

    def flush(self) -> None:
        seq = self.lock()
        if self.added:
            rows = self.tx.execute(
                _APPEND,
                {
                    "thread": self.thread,
                    "seq": seq,
                    "count": len(self.added),
                    "turn": self.turn,
                    "events": as_ordered_json([logged.event for logged in self.added]),
                },
                prepare=True,
            )
            self.subscribers = [row["id"] for row in rows.fetchall()]


@contextmanager
def writing(platform: Platform, thread: str, turn: str | None = None, lease: str | None = None) -> Iterator[Writer]:
    with platform.db.transaction() as tx:
        writer = Writer(tx, thread, turn, lease)
        yield writer
        writer.flush()
    push.send(platform, writer.subscribers, writer.added)


def read(db: Database, thread: str, after: int, limit: int) -> list[Logged]:
    rows = db.all("SELECT * FROM events WHERE thread = %s AND seq > %s ORDER BY seq LIMIT %s", [thread, after, limit])
    return [Logged.model_validate(row) for row in rows]


def latest(db: Database, connection: str) -> list[Logged]:
    """The last event of each thread that a connection follows."""
    rows = db.all(
        """SELECT e.* FROM subscriptions s JOIN threads t ON t.id = s.thread
           JOIN events e ON e.thread = t.id AND e.seq = t.seq WHERE s.connection = %s""",
        [connection],
    )
    return [Logged.model_validate(row) for row in rows]
