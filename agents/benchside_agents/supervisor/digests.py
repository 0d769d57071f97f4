"""The only way by which results reach a model. It keeps to a budget, and to the `private_rows` setting."""

import json
from collections.abc import Iterable

from benchside.protocol.cards import ArtifactCard
from benchside.store import artifacts, references
from benchside_agents.supervisor.plan import Shown, Step
from benchside_agents.supervisor.turn import Turn

SAMPLE_ROWS = 10
WHOLE_ROWS = 25
MOST_ROWS = 100
PARTIAL = "This is a sample:"
"""Starts a line whose numbers are ours, and no evidence for a claim."""
_CHARACTERS_PER_ROW = 200
_CELL_CHARACTERS = 120
_MOST_COLUMNS = 25


def task(turn: Turn, step: Step) -> str:
    """Once a step has a call, its task spells that out, with any value that was chosen from a tool's options."""
    return step.call.tool if step.call and turn.config.private_rows else step.task


def outline(turn: Turn, card: ArtifactCard) -> str:
    """One line, with no rows. A title may quote a value, as "Visits of Jane Doe" does."""
    title = "" if turn.config.private_rows else f" {json.dumps(card.title[:160], ensure_ascii=False)}"
    if card.kind == "file":
        return f"{card.label}: file{title}"
    facts = [f"{card.total} row{'s' * (card.total != 1)}", f"from {card.source.name if card.source else card.agent}"]
    if card.entities:
        facts.append(f"entity types: {', '.join(entity.type for entity in card.entities)}")
    if card.ranking:
        facts.append(f"ranked {card.ranking}")
    return f"{card.label}: table{title} ({'; '.join(facts)})"


def table(turn: Turn, card: ArtifactCard, offset: int = 0, limit: int | None = None) -> str:
    """An outline, the columns, and then one JSON array for each row."""
    if card.kind == "file":
        return outline(turn, card)
    lines = [outline(turn, card), f"Columns: {', '.join(card.columns[:_MOST_COLUMNS])}"]
    if turn.config.private_rows:
        return "\n".join([*lines, "Its values are private. The user sees them; you do not."])
    limit = limit or (card.total if card.total <= WHOLE_ROWS else SAMPLE_ROWS)
    shown, room = [], 1000 + _CHARACTERS_PER_ROW * min(limit, MOST_ROWS)
    for row in artifacts.rows(turn.db, card.id, offset, min(limit, MOST_ROWS)):
        cut = [v[:_CELL_CHARACTERS] + "…" if isinstance(v, str) and len(v) > _CELL_CHARACTERS else v for v in row]
        line = json.dumps(cut[:_MOST_COLUMNS], ensure_ascii=False)
        if (room := room - len(line)) < 0:
            break
        shown.append(line)
    if len(shown) < card.total:
        lines.append(f"{PARTIAL} {len(shown)} rows from offset {offset} follow. The user has them all.")
    return "\n".join([*lines, *shown])


def results(turn: Turn, shown: Iterable[Shown]) -> str:
    lines = []
    for one in shown:
        # A tool's own words may quote values too.
        if not turn.config.private_rows:
            lines += [" ".join([f"Read as: {one.call.says}.", *one.call.notes]), one.text[:1500]]
        lines += [table(turn, card) for card in references.by_ids(turn.db, one.artifacts)]
    return "\n".join(filter(None, lines)) or "The result was shown to the user."
