"""The only way by which results reach a model. It keeps to a budget, and to the `private_rows` setting."""

import json
from collections.abc import Iterable, Iterator, Sequence

from benchside.platform.protocol.cards import ArtifactCard, Cell
from benchside.platform.store import artifacts, profiles, references
from benchside.platform.store.plans import Shown, Step
from benchside.platform.store.profiles import Profile
from benchside_agents.supervisor.turn import Turn

SAMPLE_ROWS = 10
WHOLE_ROWS = 25
MOST_ROWS = 100
PART_CHARACTERS = 24_000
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
    facts += [f"subset `{subset.name}`: {subset.says}" for subset in card.subsets]
    return f"{card.label}: {card.kind}{title} ({'; '.join(facts)})"


def table(turn: Turn, card: ArtifactCard, offset: int = 0, limit: int | None = None) -> str:
    """An outline, the columns, and one JSON array for each row. A first sample comes with statistics of all rows."""
    if card.kind == "file":
        return outline(turn, card)
    if turn.config.private_rows:
        columns = _heading(card, range(min(len(card.columns), _MOST_COLUMNS)))
        return "\n".join([outline(turn, card), columns, "Its values are private. The user sees them; you do not."])
    places, about = list(range(min(len(card.columns), _MOST_COLUMNS))), []
    if limit is None and card.total > WHOLE_ROWS:
        found = profiles.of(turn.db, card)
        places = _telling(card, found)
        about = [f"Over all rows, {p.column}: {p.says()}"[:500] for p in found[: 2 * _MOST_COLUMNS]]
    limit = min(limit or (card.total if card.total <= WHOLE_ROWS else SAMPLE_ROWS), MOST_ROWS)
    shown, room = [], 1000 + _CHARACTERS_PER_ROW * limit
    for line in _lines(artifacts.rows(turn.db, card.id, offset, limit), places):
        if (room := room - len(line)) < 0:
            break
        shown.append(line)
    lines = [outline(turn, card), *about, _heading(card, places)]
    if len(shown) < card.total:
        lines.append(f"{PARTIAL} {len(shown)} rows from offset {offset} follow, as many as fit. The user has them all.")
    return "\n".join([*lines, *shown])


def parts(turn: Turn, card: ArtifactCard, room: int) -> list[str] | None:
    """Every row, in pieces that each fit a prompt. None if they are private, or have more characters than `room`."""
    if turn.config.private_rows or card.kind == "file" or card.total * 4 > room:
        return None
    places = _telling(card, profiles.of(turn.db, card))
    pieces: list[str] = []
    for line in _lines(artifacts.rows(turn.db, card.id), places):
        if (room := room - len(line)) < 0:
            return None
        if not pieces or len(pieces[-1]) > PART_CHARACTERS:
            pieces.append(_heading(card, places))
        pieces[-1] += f"\n{line}"
    return pieces


def _telling(card: ArtifactCard, found: Sequence[Profile]) -> list[int]:
    """The columns worth showing: not those that never vary, nor ids that have a name beside them."""
    ids = card.named_id_columns()
    places = [i for i, p in enumerate(found) if p.distinct + bool(p.missing) > 1 and p.column not in ids]
    return (places or list(range(len(found))))[:_MOST_COLUMNS]


def _heading(card: ArtifactCard, places: Iterable[int]) -> str:
    return f"Columns: {', '.join(card.columns[place] for place in places)}"


def _lines(rows: Iterable[Sequence[Cell]], places: Sequence[int]) -> Iterator[str]:
    for row in rows:
        cells = (row[place] for place in places)
        cut = [v[:_CELL_CHARACTERS] + "…" if isinstance(v, str) and len(v) > _CELL_CHARACTERS else v for v in cells]
        yield json.dumps(cut, ensure_ascii=False)


def results(turn: Turn, shown: Iterable[Shown]) -> str:
    lines = []
    for one in shown:
        # A tool's own words may quote values too.
        if not turn.config.private_rows:
            lines += [" ".join([f"Read as: {one.call.says}.", *one.call.notes]), one.text[:1500]]
        cards = references.by_ids(turn.db, one.artifacts)
        # A chart's points say nothing that a table beside it does not.
        tabled = any(card.kind == "table" for card in cards)
        lines += [(outline if card.kind == "chart" and tabled else table)(turn, card) for card in cards]
    return "\n".join(filter(None, lines)) or "The result was shown to the user."
