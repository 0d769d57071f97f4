"""What a thread's tools have answered, read from its stored plans."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from benchside.errors import NotFound
from benchside.platform import ids
from benchside.platform.protocol.cards import USER, ArtifactCard
from benchside.platform.store.database import Database

# A step keeps this much of an answer. The log has all of it.
_KEPT_CHARACTERS = 4000


@dataclass(frozen=True, kw_only=True)
class Exchange:
    """One answer of a tool, a step that gave none, or what the user attached."""

    asked: str
    """The user's whole message."""
    agent: str
    reading: str = ""
    notes: tuple[str, ...] = ()
    text: str = ""
    """The tool's own Markdown. A model's remarks on it are not here."""
    artifacts: tuple[ArtifactCard, ...] = ()
    problem: str = ""
    """Why there is no answer: the step failed, was skipped or cancelled, or has not ended."""
    current: bool = False
    """It is a step of the plan that is asking."""


def exchanges(db: Database, thread: str, plan: str, step: str) -> list[Exchange]:
    """Oldest first, without the step that is asking."""
    if (key := ids.parse(thread)) is None:
        raise NotFound("There is no thread here, so there is no history.")
    steps = db.all(
        """SELECT s.plan, s.body, t.seq, coalesce(nullif(p.body ->> 'message', ''), t.said, '') AS asked
           FROM plans p JOIN steps s ON s.plan = p.id
           LEFT JOIN (SELECT DISTINCT ON (plan) plan, seq, said FROM turns WHERE thread = %(thread)s
                      ORDER BY plan, seq) t ON t.plan = p.id
           WHERE p.thread = %(thread)s ORDER BY t.seq, s.position""",
        {"thread": key},
    )
    # Read second, so that it has the results of every step above.
    stored = db.all(
        """SELECT a.card, t.seq, t.said FROM artifacts a LEFT JOIN turns t ON t.id = a.turn
           WHERE a.thread = %s ORDER BY a.number""",
        [key],
    )
    cards = {row["card"]["id"]: ArtifactCard.model_validate(row["card"]) for row in stored}
    found = [
        (row["seq"] or 0, Exchange(asked=row["said"] or "", agent=USER, artifacts=(cards[row["card"]["id"]],)))
        for row in stored
        if row["card"]["agent"] == USER
    ]
    for row in steps:
        current = str(row["plan"]) == plan
        if not (current and row["body"]["name"] == step):
            found += [(row["seq"] or 0, each) for each in _of_step(db, thread, row, cards, current)]
    return [each for _, each in sorted(found, key=lambda pair: pair[0])]


def _of_step(
    db: Database, thread: str, row: dict[str, Any], cards: dict[str, ArtifactCard], current: bool
) -> Iterator[Exchange]:
    step = row["body"]
    common = {"asked": row["asked"], "agent": step["agent"], "current": current}
    for shown in step.get("shown", []):
        yield Exchange(
            **common,
            reading=shown["call"]["says"],
            notes=tuple(shown["call"].get("notes", ())),
            text=_whole(db, thread, shown["text"]),
            artifacts=tuple(cards[key] for key in shown["artifacts"] if key in cards),
        )
    if (state := step.get("state", "pending")) != "done" and not step.get("replaced"):
        reason = step.get("reason", "").rstrip(".")
        said = {"failed": "It failed", "skipped": "It was skipped", "cancelled": "It was cancelled"}
        problem = f"{said[state]}{f': {reason}' if reason else ''}." if state in said else "It has not ended."
        yield Exchange(**common, reading=step["task"], problem=problem)


def _whole(db: Database, thread: str, text: str) -> str:
    if len(text) < _KEPT_CHARACTERS:
        return text
    row = db.one(
        """SELECT event ->> 'delta' AS text FROM events
           WHERE thread = %s AND event ->> 'role' = 'assistant' AND starts_with(event ->> 'delta', %s) LIMIT 1""",
        [thread, text],
    )
    return str(row["text"]) if row else text
