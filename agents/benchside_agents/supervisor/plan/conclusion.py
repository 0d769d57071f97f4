"""Closes a plan of several steps, after their own results: what failed, what overlaps, and what it adds up to."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from benchside import Ref, escape
from benchside.data.graphs.records import unscoped
from benchside.errors import ModelFailed
from benchside.platform.protocol.cards import ArtifactCard
from benchside.platform.store import plans, references
from benchside.platform.store.plans import Plan
from benchside.reader.words import spell_out
from benchside_agents.supervisor.model import synthesis
from benchside_agents.supervisor.turn import Turn

_COMPARED_ROWS = 100_000
_NAMED = 8


def conclude(turn: Turn, plan_id: str) -> None:
    plan = plans.load(turn.db, plan_id)
    done = [step for step in plan.steps if step.state == "done" and step.shown]
    several = len(plan.steps) > 1 and not turn.stop.is_set()
    cards = {step.name: references.by_ids(turn.db, step.artifacts) for step in done} if several else {}
    overlaps = list(_overlaps(turn, plan, cards))
    summary = _summary(plan, cards, overlaps) if several and done else ""
    by_model = several and len(done) > 1 and plan.by_model and turn.desk.models
    plan.ended = True
    # The plan ends before the model speaks, so that a redelivery cannot say it all twice.
    with turn.writing() as writer:
        plans.save(writer, plan)
        if summary:
            turn.say(writer, summary)
    if by_model:
        try:
            synthesis.interpret(turn, plan, done, cards, overlaps)
        except ModelFailed as failure:
            with turn.writing() as writer:
                turn.say(writer, f"The results above are whole, but the model could not sum them up. {escape(failure)}")


def _summary(plan: Plan, cards: dict[str, list[ArtifactCard]], overlaps: Sequence[str]) -> str:
    lines = []
    for step in plan.steps:
        if step.state == "done":
            # A model's task may claim more than was done.
            did = step.shown[-1].call.says if step.shown else "Read an earlier result"
            made = [f"{escape(c.title)} ({c.label}{_size(c)})" for c in cards.get(step.name, [])]
            lines.append(f"- **{escape(step.agent)}**: {'; '.join(made) or escape(did)}")
        elif not step.replaced:
            outcome = "Failed" if step.state == "failed" else "Not done"
            lines.append(f"- **{escape(step.agent)}**: {escape(step.task)}. {outcome}: {escape(step.reason)}")
    whole = all(step.state == "done" or step.replaced for step in plan.steps)
    heading = "All steps are done." if whole else "**This answer is partial.**"
    return "\n\n".join([heading, "\n".join(lines), *map(escape, overlaps)])


def _size(card: ArtifactCard) -> str:
    return f", {card.total:,} row{'s' * (card.total != 1)}" if card.kind != "file" else ""


def _overlaps(turn: Turn, plan: Plan, cards: dict[str, list[ArtifactCard]]) -> Iterator[str]:
    """Where steps that did not feed each other list the same kind of thing: what they share, and what they do not."""

    def before(name: str) -> set[str]:
        return {name}.union(*map(before, plan.step(name).needs))

    lists = [
        (name, card)
        for name, own in cards.items()
        for card in [card for card in own if card.entities and card.total <= _COMPARED_ROWS][-1:]
    ]
    for (first_step, first), (second_step, second) in combinations(lists[:5], 2):
        chained = first_step in before(second_step) or second_step in before(first_step)
        if chained or first.entities[0].type.casefold() != second.entities[0].type.casefold():
            continue
        sets = [references.entities(turn.db, card, Ref(artifact=card.id)) for card in (first, second)]
        by_id = sets[0].namespace == sets[1].namespace
        if not by_id and not all(card.entities[0].name_column for card in (first, second)):
            continue
        one, other = (
            {unscoped(m.id) if by_id else (m.name or m.id).casefold(): m.name or m.id for m in s.members} for s in sets
        )
        who = [f"{card.agent} ({card.label})" for card in (first, second)]
        noun = f"{spell_out(sets[0].type)}s" + ("" if by_id else ", matched by name")
        parts = {
            "In both": [name for key, name in one.items() if key in other],
            f"Only in {first.label}": [name for key, name in one.items() if key not in other],
            f"Only in {second.label}": [name for key, name in other.items() if key not in one],
        }
        # The lists may answer different questions, so a difference is not called a conflict.
        verb = "list the same" if one.keys() == other.keys() else "share some" if parts["In both"] else "share no"
        # With private rows this text reaches no model: see `synthesis` and `recall`.
        listed = [f"{where}: {len(names)}{_some(names)}." for where, names in parts.items()]
        yield " ".join([f"{who[0]} and {who[1]} {verb} {noun}.", *listed])


def _some(names: Sequence[str]) -> str:
    return f" ({', '.join(names[:_NAMED])}{', …' * (len(names) > _NAMED)})" if names else ""
