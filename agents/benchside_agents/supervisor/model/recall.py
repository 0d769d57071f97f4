"""What a model is told of the thread so far. Its size does not grow with the thread."""

import json

from benchside.platform.protocol.cards import ApprovalCard
from benchside.platform.store import asking, history, references
from benchside.platform.store.history import PastTurn
from benchside.platform.store.plans import Plan
from benchside_agents.supervisor.model import digests
from benchside_agents.supervisor.turn import Turn

RECENT_TURNS = 5
SUMMARISED_TURNS = 12
FOUND_TURNS = 4
MOST_NAMED = 20
_TOLD_CARDS = 6


def for_message(turn: Turn, message: str) -> str:
    """A rolling summary of older turns, the old turns that share words with the message, and the latest turns."""
    rows = history.latest(turn.db, turn.open.thread, RECENT_TURNS + SUMMARISED_TURNS)
    recent, older = rows[:RECENT_TURNS], rows[RECENT_TURNS:]
    named, given = references.saved(turn.db, turn.open.thread, MOST_NAMED), references.given(turn.db, turn.open.id)
    unapproved = []
    if turn.open.prompted:
        with turn.db.transaction() as tx:
            unapproved = asking.waiting(tx, turn.open.thread)
    sections = {
        "Plans waiting for approval": [_plan(turn, n, card, plan) for n, (card, plan) in enumerate(unapproved, 1)],
        "Saved results": [f"{name} = {digests.outline(turn, card)}" for name, card in named.items()],
        "Summary of older turns, oldest first (use look_up for more)": [_summary(turn, row) for row in reversed(older)],
        "Older turns that share words with the message": look_up(turn, message, recent[-1].seq) if older else [],
        "Latest turns, oldest first": [_entry(turn, row) for row in reversed(recent)],
        "Files and lists that came with this message": [digests.outline(turn, card) for card in given],
    }
    return "\n\n".join(f"## {title}\n" + "\n".join(lines) for title, lines in sections.items() if lines)


def _plan(turn: Turn, number: int, card: ApprovalCard, plan: Plan) -> str:
    steps = [f"  - {step.name} ({step.agent}, {step.state}): {digests.task(turn, step)[:400]}" for step in plan.steps]
    given = "" if turn.config.private_rows else json.dumps(card.parameters, ensure_ascii=False)[:600]
    return "\n".join([f"{number}. {json.dumps(plan.message[:300], ensure_ascii=False)} {given}", *steps])


def look_up(turn: Turn, text: str, before: int | None = None) -> list[str]:
    rows = history.matching(turn.db, turn.open.thread, text, before or turn.open.seq, FOUND_TURNS)
    return [_entry(turn, row) for row in rows]


def _said(turn: Turn, row: PastTurn, most: int | None = None) -> str:
    """A click is recorded in its card's words, which a tool wrote."""
    hidden = turn.config.private_rows and not row.typed
    return "(answered a card)" if hidden else json.dumps(row.said[:most], ensure_ascii=False)


def _summary(turn: Turn, row: PastTurn) -> str:
    labels = ", ".join(card.label for card in (row.cards or [])[:4])
    return f"- {_said(turn, row, 100)} → {labels or row.status}"


def _entry(turn: Turn, row: PastTurn) -> str:
    lines = [f"- User: {_said(turn, row)}" if row.said else "- A run ended."]
    words = "" if turn.config.private_rows else f": {json.dumps(row.digest, ensure_ascii=False)}"
    lines.append(f"  Reply ({row.status}){words}")
    cards = [card for card in row.cards or [] if card.kind != "chart"]
    lines += [f"  {digests.outline(turn, card)}" for card in cards[-_TOLD_CARDS:]]
    return "\n".join(lines)
