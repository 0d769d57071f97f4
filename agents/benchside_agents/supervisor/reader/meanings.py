"""Finds the earlier results that a pointer may mean. Where several fit, all are returned, and the user is asked."""

import re
from collections.abc import Sequence
from dataclasses import replace

from benchside import Ref
from benchside.platform.protocol.cards import ArtifactCard
from benchside.platform.store import history, plans, references, search
from benchside.platform.store.plans import Step
from benchside.platform.store.search import Wanted
from benchside.reader import words
from benchside.reader.clause import Clause, Reference
from benchside_agents.supervisor.reader import pointers
from benchside_agents.supervisor.reader.pointers import Pointer
from benchside_agents.supervisor.turn import Turn

_COMPARED_ROWS = 5000
_MOST_MEANINGS = 3
_TURNS_BACK = 5


def of(turn: Turn, pointer: Pointer, planned: Sequence[Step]) -> list[Reference]:
    """`planned` holds the steps for the clauses before the pointer's, which come before anything in the thread."""
    in_plan = _in_plan(pointer, planned)
    if in_plan and not pointer.back:
        return in_plan[:_MOST_MEANINGS]
    earlier = [
        _reference(pointer, card.label, [e.type for e in card.entities], f"in {card.label} ({card.title})", card.id)
        for card in _in_thread(turn, pointer)
    ]
    if earlier and not (in_plan or pointer.name or pointer.about or pointer.subset):
        # A step that does not say what it lists may list these too.
        in_plan = [_from_step(pointer, step, planned) for step in planned[-1:] if not step.yields]
    return [*in_plan, *earlier][:_MOST_MEANINGS]


def doubt(turn: Turn, pointer: Pointer, meant: Reference, planned: Sequence[Step]) -> str:
    """Why the only result that fits may still not be the one that the user has in mind."""
    if meant.artifact is None:
        said = " ".join(step.task for step in planned if step.name == meant.ref.artifact)
        if pointer.top and (kept := re.search(r"\btop (\d+)", said)) and int(kept[1]) < pointer.top:
            return f"The step before keeps only the {kept[0]}. For more, put “top {pointer.top}” in its question."
        return "" if pointer.size is None else f"There may not be {pointer.size} of them."
    [card] = references.by_ids(turn.db, [meant.artifact])
    if pointer.size is not None:
        size = len(references.entities(turn.db, card, meant.ref).members) if card.entities else card.total
        if size != pointer.size:
            return f"{card.label} has {size:,} of them, not {pointer.size:,}."
    elif not (pointer.name or pointer.back) and _overtaken(turn, pointer, card):
        return f"Your last question left no such list, so this goes back to {card.label}."
    return ""


def _overtaken(turn: Turn, pointer: Pointer, card: ArtifactCard) -> bool:
    """Whether the user has since asked for other such things, and got a failure, a bare count or only words."""
    for row in history.asked_since(turn.db, turn.open.thread, card.id, turn.state.before or turn.open.seq, _TURNS_BACK):
        asked, steps = Clause(row.said), plans.load(turn.db, row.plan).steps if row.plan else []
        if row.status != "answered":
            # A follow-up that went wrong is often said again in other words.
            if pointers.find(turn, asked, []) is None:
                return True
        elif steps and pointer.type:
            yielded = any(pointer.type in step.yields[:1] for step in steps)
            if _is_cut_down(turn, card, steps):
                return True
            return (yielded or bool(asked.find([words.spell_out(pointer.type)]))) and not pointers.find(turn, asked, [])
        elif steps and pointers.find(turn, asked, []) is None:
            return True
    return False


def _is_cut_down(turn: Turn, card: ArtifactCard, steps: Sequence[Step]) -> bool:
    """Whether code made a shorter table of it, but left out the column that says whose rows they are."""
    made = references.by_ids(turn.db, [artifact for step in steps for artifact in step.artifacts])
    tables = (each for each in made if each.kind == "table" and not each.entities and each.total < card.total)
    return any(each.query and card.label in each.query.parameters.get("inputs", ()) for each in tables)


def _reference(pointer: Pointer, target: str, types: Sequence[str], where: str, artifact: str | None) -> Reference:
    kind = pointer.type or next(iter(types), "")
    noun = f"{words.spell_out(kind)}s" if kind else "rows"
    says = " ".join(filter(None, ["the", f"top {pointer.top}" if pointer.top else "", pointer.subset, noun, where]))
    ref = Ref(artifact=target, type=kind or None, top=pointer.top, subset=pointer.subset)
    return Reference(pointer.span, ref, kind, says, artifact)


def _last(steps: Sequence[Step]) -> list[Step]:
    """Of a chain, only its end."""
    return [step for step in steps if not any(step.name in other.needs for other in steps)]


def _in_plan(pointer: Pointer, planned: Sequence[Step]) -> list[Reference]:
    if pointer.name or pointer.about or pointer.picked:
        return []
    if pointer.subset:
        having = [step for step in planned if pointer.subset in step.subsets]
        return [_from_step(pointer, step, planned) for step in having if pointer.type in (None, *step.yields[:1])]
    listing = [step for step in planned if pointer.type in (None, *step.yields[:1])]
    fitting = listing or [step for step in planned if pointer.type in step.yields]
    return [_from_step(pointer, step, planned) for step in _last(fitting)]


def _from_step(pointer: Pointer, step: Step, planned: Sequence[Step]) -> Reference:
    return _reference(pointer, step.name, step.yields, f"from step {planned.index(step) + 1}", None)


def _in_thread(turn: Turn, pointer: Pointer) -> list[ArtifactCard]:
    if pointer.name:
        return _newest(turn, Wanted(name=pointer.name))
    if pointer.picked:
        return _newest(turn, Wanted(picked=True, any_type=pointer.type))[:1]
    if pointer.subset:
        return _last_answer(turn, Wanted(subset=pointer.subset, no_other_main_type=pointer.type))
    if pointer.about:
        listing = _newest(turn, Wanted(about=pointer.about, main_type=pointer.type))
        return listing or _newest(turn, Wanted(about=pointer.about, any_type=pointer.type))
    if pointer.type is None:
        # With no noun, only the last answer can be meant: reaching further back would be a guess.
        # A chart of an earlier table does not take its place.
        tables = [card for card in _last_answer(turn, Wanted(not_redrawn=True)) if card.kind == "table"]
        return [card for card in tables if card.entities] or tables
    listing = _last_answer(turn, Wanted(main_type=pointer.type))
    naming = _newest(turn, Wanted(any_type=pointer.type))[:1]
    if not listing or pointer.top or naming[0].entities[0].type == pointer.type:
        return listing or naming
    # A later table shows things of that type in a side column, and may show only some of them.
    return listing if _same_members(turn, pointer.type, listing[0], naming[0]) else [*listing, *naming]


def _in_time(turn: Turn, wanted: Wanted) -> Wanted:
    """A retry means what its turn meant. A label or a name means the same at any time."""
    return wanted if wanted.name else replace(wanted, before=turn.state.before)


def _newest(turn: Turn, wanted: Wanted) -> list[ArtifactCard]:
    return search.newest(turn.db, turn.open.thread, _in_time(turn, wanted), _MOST_MEANINGS)


def _last_answer(turn: Turn, wanted: Wanted) -> list[ArtifactCard]:
    steps, cards = search.of_last_plan(turn.db, turn.open.thread, _in_time(turn, wanted))
    makers = _last([step for step in steps if cards.keys() & step.artifacts])
    return [cards[artifact] for step in makers for artifact in step.artifacts if artifact in cards]


def _same_members(turn: Turn, kind: str, *cards: ArtifactCard) -> bool:
    if max(card.total for card in cards) > _COMPARED_ROWS:
        return False
    sets = (references.entities(turn.db, card, Ref(artifact=card.id, type=kind)) for card in cards)
    return len({frozenset(member.name or member.id for member in found.members) for found in sets}) == 1
