"""Has the model say what several steps add up to. Each sentence must cite the results that bear it out."""

import re
from collections.abc import Sequence
from pathlib import Path

from benchside.model.types import Request, Said
from benchside.platform.protocol.cards import ArtifactCard
from benchside.platform.store.plans import Plan, Step
from benchside_agents.supervisor.model import claims, digests
from benchside_agents.supervisor.model.speech import Speech
from benchside_agents.supervisor.roster import SUPERVISOR
from benchside_agents.supervisor.turn import Turn

_PROMPT = Path(__file__).with_suffix(".md").read_text(encoding="utf-8")


def interpret(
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
