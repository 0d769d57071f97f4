"""Ratings of answers, and which of them LangSmith has yet to hear of."""

from dataclasses import dataclass
from datetime import datetime

from benchside.errors import NotFound
from benchside.platform import ids
from benchside.platform.protocol.feedback import Feedback
from benchside.platform.store.database import Database

WAKE_UP = "feedback:"
_DUE = """turns.id = feedback.turn AND trace IS NOT NULL AND sent IS DISTINCT FROM updated_at
          AND updated_at > now() - interval '1 day' AND coalesce(tried_at < now() - interval '1 minute', true)"""


@dataclass(frozen=True)
class Unsent:
    turn: str
    trace: str
    rating: str | None
    comment: str
    updated_at: datetime


def give(db: Database, thread: str, given: Feedback) -> None:
    stored = db.one(
        """INSERT INTO feedback (turn, rating, comment)
           SELECT id, %s, %s FROM turns WHERE id = %s AND thread = %s AND ending IS NOT NULL
           ON CONFLICT (turn) DO UPDATE
           SET rating = excluded.rating, comment = excluded.comment, updated_at = now(), tried_at = NULL
           RETURNING turn""",
        [given.rating, given.comment if given.rating else "", ids.parse(given.turn), thread],
    )
    if stored is None:
        raise NotFound("This thread has no such turn, or the turn has not ended.")


def of_thread(db: Database, thread: str) -> list[Feedback]:
    rows = db.all(
        """SELECT turn, rating, comment FROM feedback JOIN turns ON turns.id = turn
           WHERE thread = %s AND rating IS NOT NULL ORDER BY seq""",
        [thread],
    )
    return [Feedback.model_validate(row) for row in rows]


def is_any_due(db: Database) -> bool:
    return db.one(f"SELECT turn FROM feedback, turns WHERE {_DUE} LIMIT 1") is not None


def claim(db: Database) -> Unsent | None:
    """One rating to send. Unless it is marked as sent, it is due again in a minute, for a day."""
    row = db.one(
        f"""WITH due AS (SELECT turn, trace FROM feedback, turns WHERE {_DUE}
                         ORDER BY tried_at NULLS FIRST LIMIT 1 FOR UPDATE OF feedback SKIP LOCKED)
            UPDATE feedback SET tried_at = now() FROM due WHERE due.turn = feedback.turn
            RETURNING due.turn, trace, rating, comment, updated_at"""
    )
    return Unsent(**row) if row else None


def mark_sent(db: Database, sent: Unsent) -> None:
    db.all("UPDATE feedback SET sent = %s WHERE turn = %s", [sent.updated_at, sent.turn])
