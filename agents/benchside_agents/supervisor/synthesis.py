"""Closes a plan of several steps, after their own results: what failed, what overlaps, and what it adds up to."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

from benchside import Ref, escape
from benchside.data.graphs.records import unscoped
from benchside.errors import ModelFailed
from benchside.model.types import Request, Said
from benchside.platform.protocol.cards import ArtifactCard
from benchside.platform.store import references
from benchside.reader.words import spell_out
from benchside_agents.supervisor import claims, digests
from benchside_agents.supervisor import plan as plans
from benchside_agents.supervisor.plan import Plan, Step
from benchside_agents.supervisor.roster import SUPERVISOR
from benchside_agents.supervisor.speech import Speech
from benchside_agents.supervisor.turn import Turn

_PROMPT = Path(__file__).with_name("synthesis.md").read_text(encoding="utf-8")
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
            _interpret(turn, plan, done, cards, overlaps)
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
        # With private rows this text reaches no model: see `_interpret` and `history`.
        listed = [f"{where}: {len(names)}{_some(names)}." for where, names in parts.items()]
        yield " ".join([f"{who[0]} and {who[1]} {verb} {noun}.", *listed])


def _some(names: Sequence[str]) -> str:
    return f" ({', '.join(names[:_NAMED])}{', …' * (len(names) > _NAMED)})" if names else ""


def _interpret(
    turn: Turn, plan: Plan, done: Sequence[Step], cards: dict[str, list[ArtifactCard]], overlaps: Sequence[str]
) -> None:
    found = {step.name: digests.results(turn, step.shown) for step in done}
    computed = "" if turn.config.private_rows else "\n".join(overlaps)
    makers = {name: step for step in done for name in (step.name, *(card.label for card in cards[step.name]))}

    def credit(match: re.Match[str]) -> str:
        by_agent: dict[str, list[str]] = {}
        for name in claims.cites(match[0]):
            by_agent.setdefault(makers[name].agent, []).append(name)
        return f"({'; '.join(agent + ': ' + ', '.join(names) for agent, names in by_agent.items())})"

    def vet(sentence: str) -> str | None:
        cited = claims.cites(sentence)
        if not cited or not set(cited) <= makers.keys():
            return None
        evidence = claims.Evidence(turn.db)
        evidence.allow_names(" ".join([plan.message, *makers, *(step.agent for step in done)]))
        steps = {makers[name].name for name in cited}
        evidence.add("\n".join([*(found[name] for name in steps), computed if len(steps) > 1 else ""]))
        return (
            None if evidence.unsupported(claims.CITATION.sub("", sentence)) else claims.CITATION.sub(credit, sentence)
        )

    parts = [f"The user's message: {plan.message}"]
    parts += [f"Step {step.name}, by the {step.agent} agent:\n{found[step.name]}" for step in done]
    parts += [f"Computed overlaps:\n{computed}"] if computed else []
    speech = Speech(turn, SUPERVISOR, turn.key("synthesis"), vet, turn.check)
    turn.ask_model(SUPERVISOR, Request(_PROMPT, [Said("user", "\n\n".join(parts))]), speech.listener)
    speech.finish()
