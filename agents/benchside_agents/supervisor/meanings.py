"""Finds the earlier results that a pointer may mean. Where several fit, all are returned, and the user is asked."""

from collections.abc import Sequence

from benchside import Ref
from benchside.protocol.cards import ArtifactCard
from benchside.reader import words
from benchside.reader.clause import Reference
from benchside.store import references
from benchside_agents.supervisor import plan as plans
from benchside_agents.supervisor.plan import Step
from benchside_agents.supervisor.pointers import Pointer
from benchside_agents.supervisor.turn import Turn

_COMPARED_ROWS = 5000
_MOST_MEANINGS = 3


def of(turn: Turn, pointer: Pointer, planned: Sequence[Step]) -> list[Reference]:
    """`planned` holds the steps for the clauses before the pointer's, which come before anything in the thread."""
    found = _in_plan(pointer, planned) or [
        _reference(pointer, card.label, [e.type for e in card.entities], f"in {card.label} ({card.title})", card.id)
        for card in _in_thread(turn, pointer)
    ]
    return found[:_MOST_MEANINGS]


def _reference(pointer: Pointer, target: str, types: Sequence[str], where: str, artifact: str | None) -> Reference:
    kind = pointer.type or next(iter(types), "")
    noun = f"{words.spell_out(kind)}s" if kind else "rows"
    says = f"the {f'top {pointer.top} ' if pointer.top else ''}{noun} {where}"
    return Reference(pointer.span, Ref(artifact=target, type=kind or None, top=pointer.top), kind, says, artifact)


def _last(steps: Sequence[Step]) -> list[Step]:
    """Of a chain, only its end."""
    return [step for step in steps if not any(step.name in other.needs for other in steps)]


def _in_plan(pointer: Pointer, planned: Sequence[Step]) -> list[Reference]:
    if pointer.name or pointer.about:
        return []
    listing = [step for step in planned if pointer.type in (None, *step.yields[:1])]
    fitting = listing or [step for step in planned if pointer.type in step.yields]
    return [_reference(pointer, s.name, s.yields, f"from step {planned.index(s) + 1}", None) for s in _last(fitting)]


def _in_thread(turn: Turn, pointer: Pointer) -> list[ArtifactCard]:
    if pointer.name:
        return _newest(turn, "(name = %s OR 'a' || number = %s)", pointer.name, pointer.name)
    if pointer.about:
        matching = "a.words @@ plainto_tsquery('english', %s)"
        return _newest(turn, f"{matching} AND entity_types[1] = %s", pointer.about, pointer.type) or _newest(
            turn, f"{matching} AND (%s::text IS NULL OR %s = ANY(entity_types))", pointer.about, *[pointer.type] * 2
        )
    if pointer.type is None:
        # With no noun, only the last answer can be meant: reaching further back would be a guess.
        tables = [card for card in _last_answer(turn, "true") if card.kind == "table"]
        return [card for card in tables if card.entities] or tables
    listing = _last_answer(turn, "entity_types[1] = %s", pointer.type)
    naming = _newest(turn, "%s = ANY(entity_types)", pointer.type)[:1]
    if not listing or pointer.top or naming[0].entities[0].type == pointer.type:
        return listing or naming
    # A later table shows things of that type in a side column, and may show only some of them.
    return listing if _same_members(turn, pointer.type, listing[0], naming[0]) else [*listing, *naming]


def _newest(turn: Turn, condition: str, *values: object) -> list[ArtifactCard]:
    rows = turn.db.all(
        f"SELECT card FROM artifacts a WHERE thread = %s AND {condition} ORDER BY number DESC LIMIT {_MOST_MEANINGS}",
        [turn.open.thread, *values],
    )
    return [ArtifactCard.model_validate(row["card"]) for row in rows]


def _last_answer(turn: Turn, condition: str, *values: object) -> list[ArtifactCard]:
    """The artifacts that fit, of the last plan that made one."""
    row = turn.db.one(
        f"""SELECT plan FROM artifacts a JOIN turns ON turns.id = a.turn
            WHERE a.thread = %s AND {condition} ORDER BY number DESC LIMIT 1""",
        [turn.open.thread, *values],
    )
    steps = plans.load(turn.db, row["plan"]).steps if row else []
    rows = turn.db.all(
        f"SELECT id, card FROM artifacts WHERE id = ANY(%s::uuid[]) AND {condition}",
        [[artifact for step in steps for artifact in step.artifacts], *values],
    )
    cards = {row["id"]: ArtifactCard.model_validate(row["card"]) for row in rows}
    makers = _last([step for step in steps if cards.keys() & step.artifacts])
    return [cards[artifact] for step in makers for artifact in step.artifacts if artifact in cards]


def _same_members(turn: Turn, kind: str, *cards: ArtifactCard) -> bool:
    if max(card.total for card in cards) > _COMPARED_ROWS:
        return False
    sets = (references.entities(turn.db, card, Ref(artifact=card.id, type=kind)) for card in cards)
    return len({frozenset(member.name or member.id for member in found.members) for found in sets}) == 1
