"""What a model is told of the thread so far. Its size does not grow with the thread."""

import json
import re
from collections.abc import Mapping
from typing import Any

from benchside.platform.protocol.cards import USER, ApprovalCard, ArtifactCard
from benchside.platform.protocol.outcome import Outcome
from benchside.platform.store.database import Connection, storable
from benchside.platform.store.log import Writer
from benchside_agents.supervisor import asking, digests
from benchside_agents.supervisor import plan as plans
from benchside_agents.supervisor.plan import Plan
from benchside_agents.supervisor.turn import Turn

RECENT_TURNS = 5
SUMMARISED_TURNS = 12
FOUND_TURNS = 4
MOST_NAMED = 20
MOST_WAITING = 5
_DIGEST_CHARACTERS = 500
_TOLD_CARDS = 6

_TURNS = """SELECT seq, left(said, 400) AS said, request ->> 'type' = 'message' AS typed, digest,
              ending ->> 'status' AS status,
              (SELECT json_agg(card ORDER BY number) FROM artifacts a WHERE a.turn = t.id) AS cards
            FROM turns t WHERE thread = %(thread)s AND ending IS NOT NULL"""


def digest(writer: Writer, since: int) -> str:
    """The gist of what a turn said, kept on the turn for searching and for later prompts."""
    outcome = Outcome()
    rows = writer.tx.execute(
        """SELECT event FROM events WHERE thread = %s AND seq > %s AND turn = %s
           AND coalesce(event ->> 'activityType', '') IN ('', 'question', 'problem', 'approval') ORDER BY seq""",
        [writer.thread, since, writer.turn],
        prepare=True,
    )
    for row in rows:
        outcome.add(row["event"])
    # The answer comes last, and a cut within a word could leave half a number.
    if len(whole := " ".join(outcome.text.split())) <= _DIGEST_CHARACTERS:
        return whole
    room = _DIGEST_CHARACTERS // 2
    return f"{whole[:room].rpartition(' ')[0]} … {whole[-room:].partition(' ')[2]}"


def recall(turn: Turn, message: str) -> str:
    """A rolling summary of older turns, the old turns that share words with the message, and the latest turns."""
    where = {"thread": turn.open.thread}
    rows = turn.db.all(f"{_TURNS} ORDER BY seq DESC LIMIT {RECENT_TURNS + SUMMARISED_TURNS}", where, prepare=True)
    recent, older = rows[:RECENT_TURNS], rows[RECENT_TURNS:]
    named = turn.db.all(
        "SELECT name, card FROM artifacts WHERE thread = %(thread)s AND name IS NOT NULL ORDER BY number DESC LIMIT "
        f"{MOST_NAMED}",
        where,
        prepare=True,
    )
    given = turn.db.all(
        "SELECT card FROM artifacts WHERE turn = %s AND card ->> 'agent' = %s ORDER BY number",
        [turn.open.id, USER],
        prepare=True,
    )
    unapproved = []
    if turn.open.prompted:
        with turn.db.transaction() as tx:
            unapproved = waiting(tx, turn.open.thread)
    sections = {
        "Plans waiting for approval": [_plan(turn, n, card, plan) for n, (card, plan) in enumerate(unapproved, 1)],
        "Saved results": [
            f"{r['name']} = {digests.outline(turn, ArtifactCard.model_validate(r['card']))}" for r in named
        ],
        "Summary of older turns, oldest first (use look_up for more)": [_summary(turn, row) for row in reversed(older)],
        "Older turns that share words with the message": look_up(turn, message, recent[-1]["seq"]) if older else [],
        "Latest turns, oldest first": [_entry(turn, row) for row in reversed(recent)],
        "Files and lists that came with this message": [
            digests.outline(turn, ArtifactCard.model_validate(row["card"])) for row in given
        ],
    }
    return "\n\n".join(f"## {title}\n" + "\n".join(lines) for title, lines in sections.items() if lines)


def waiting(tx: Connection, thread: str) -> list[tuple[ApprovalCard, Plan]]:
    """The latest approvals that are open, oldest first, each with its plan."""
    prompts = [stored.body for stored in asking.unanswered(tx, thread)]
    found = [(p.card, p.plan) for p in prompts if isinstance(p.card, ApprovalCard) and p.plan]
    return [(card, plans.load(tx, plan)) for card, plan in found[-MOST_WAITING:]]


def _plan(turn: Turn, number: int, card: ApprovalCard, plan: Plan) -> str:
    steps = [f"  - {step.name} ({step.agent}, {step.state}): {digests.task(turn, step)[:400]}" for step in plan.steps]
    given = "" if turn.config.private_rows else json.dumps(card.parameters, ensure_ascii=False)[:600]
    return "\n".join([f"{number}. {json.dumps(plan.message[:300], ensure_ascii=False)} {given}", *steps])


def look_up(turn: Turn, text: str, before: int | None = None) -> list[str]:
    """The turns that best match the text. A word that few turns have counts for most."""
    # The thread's turns are picked first: the index of words would fetch those of every thread.
    rows = turn.db.all(
        f"""WITH own AS MATERIALIZED (
              SELECT id, words FROM turns WHERE thread = %(thread)s AND seq < %(before)s AND ending IS NOT NULL),
            asked AS MATERIALIZED (
              SELECT word, quote_literal(word)::tsquery AS query
              FROM unnest(tsvector_to_array(to_tsvector('english', %(text)s))) AS word),
            hits AS (
              SELECT id, 1.0::float8 / count(*) OVER (PARTITION BY word) AS weight
              FROM asked JOIN own ON words @@ query)
            {_TURNS} AND id IN (SELECT id FROM hits GROUP BY id ORDER BY sum(weight) DESC, id LIMIT {FOUND_TURNS})
            ORDER BY seq""",
        {
            "thread": turn.open.thread,
            "text": " ".join(re.findall(r"\w+", storable(text))[:60]),
            "before": before or turn.open.seq,
        },
        prepare=True,
    )
    return [_entry(turn, row) for row in rows]


def _said(turn: Turn, row: Mapping[str, Any], most: int | None = None) -> str:
    """A click is recorded in its card's words, which a tool wrote."""
    hidden = turn.config.private_rows and not row["typed"]
    return "(answered a card)" if hidden else json.dumps(row["said"][:most], ensure_ascii=False)


def _summary(turn: Turn, row: Mapping[str, Any]) -> str:
    labels = ", ".join(card["label"] for card in (row["cards"] or [])[:4])
    return f"- {_said(turn, row, 100)} → {labels or row['status']}"


def _entry(turn: Turn, row: Mapping[str, Any]) -> str:
    lines = [f"- User: {_said(turn, row)}" if row["said"] else "- A run ended."]
    words = "" if turn.config.private_rows else f": {json.dumps(row['digest'], ensure_ascii=False)}"
    lines.append(f"  Reply ({row['status']}){words}")
    cards = [card for card in row["cards"] or [] if card["kind"] != "chart"]
    lines += [f"  {digests.outline(turn, ArtifactCard.model_validate(card))}" for card in cards[-_TOLD_CARDS:]]
    return "\n".join(lines)
