"""Has the model plan a turn, and refuses what could not run."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError, model_validator

from benchside import Ref
from benchside.errors import BadArguments, BadPlan, ModelFailed, NotFound
from benchside.model.types import Item, Request, Said, ToolSpec
from benchside.platform.store import plans
from benchside.platform.store.plans import Plan, Step
from benchside.reader import grammar
from benchside.reader.choose import Candidate
from benchside.sdk.tool import schema_of
from benchside.wording import explain, fold
from benchside_agents.supervisor import capabilities, workflows
from benchside_agents.supervisor.model import digests, recall
from benchside_agents.supervisor.model.claims import Evidence
from benchside_agents.supervisor.roster import SUPERVISOR, sums_up
from benchside_agents.supervisor.turn import Turn

_PROMPT = Path(__file__).with_name("planner.md").read_text(encoding="utf-8")
_MOST_CALLS = 4
_MOST_OFFERS = 12


class DraftStep(BaseModel):
    name: str
    agent: str
    task: str
    needs: list[str] = []

    @model_validator(mode="after")
    def _tidy_names(self) -> Self:
        """A space or a capital in a name is no reason to plan again."""
        self.name, *self.needs = (re.sub(r"[\s-]+", "_", name.strip().lower()) for name in (self.name, *self.needs))
        return self


class Parameter(BaseModel):
    name: str
    value: str


class Decision(BaseModel):
    kind: Literal["steps", "workflow", "ask", "cannot", "capabilities", "small_talk", "approval", "look_up"]
    steps: list[DraftStep] = []
    text: str = ""
    options: list[str] = []
    parameters: list[Parameter] = []
    replaces: int | None = None


def _output(turn: Turn) -> ToolSpec:
    """The schema names only what exists, so an endpoint that enforces it cannot choose anything else."""
    schema = schema_of(Decision)
    schema["$defs"]["DraftStep"]["properties"]["agent"]["enum"] = list(turn.desk.roster.agents)
    if not turn.config.workflows:
        schema["properties"]["kind"]["enum"].remove("workflow")
    return ToolSpec("decision", "What to do with the message.", schema)


def decide(turn: Turn, message: str, on: str | None) -> tuple[Decision, list[Step]]:
    picked = f"The user has picked the graph or atlas {json.dumps(on)}.\n" if on else ""
    return _converse(turn, on, f"{recall.for_message(turn, message)}\n\n## The message\n{picked}{message}".strip(), [])


def reconsider(turn: Turn, plan: Plan, surprises: Sequence[Step]) -> list[Step]:
    """Steps to take the place of those that have not run, or none to carry on as planned."""
    lines = []
    for step in plan.steps:
        reason = "" if turn.config.private_rows else step.reason
        found = digests.results(turn, step.shown) if step.shown else ""
        lines.append(
            f"- {step.name} ({step.agent}, {step.state}): {digests.task(turn, step)}\n{reason}\n{found}".strip()
        )
    text = (
        f"## The message\n{plan.message}\n\n## Its plan so far\n" + "\n".join(lines) + "\n\n"
        f"This failed or found nothing: {', '.join(step.name for step in surprises)}. If other steps would answer the "
        "same question, give them, with new names: they replace the failed and pending steps, and may need steps "
        "that are done. Do not loosen the question or repeat a step. Otherwise reply `cannot`, and the user is told "
        "what happened."
    )
    decision, steps = _converse(turn, plan.on, text, plan.steps)
    return steps if decision.kind == "steps" else []


def _converse(turn: Turn, on: str | None, text: str, earlier: Sequence[Step]) -> tuple[Decision, list[Step]]:
    system, fault = f"{_PROMPT}\n{_catalogue(turn, on)}", "It kept searching the thread."
    items: list[Item] = [Said("user", text)]
    for _ in range(_MOST_CALLS):
        reply = turn.ask_model(SUPERVISOR, Request(system, list(items), output=_output(turn)))
        try:
            decision = Decision.model_validate_json(re.sub(r"^\s*```(?:json)?|```\s*$", "", reply.text))
            if decision.kind in ("ask", "cannot"):
                evidence = Evidence(turn.db)
                evidence.add("\n".join([system, *(item.text for item in items if isinstance(item, Said))]))
                decision.text = evidence.trim(decision.text)
            if decision.kind != "look_up":
                return decision, _steps(turn, decision, earlier)
            answer = "\n".join(recall.look_up(turn, decision.text)) or "No earlier turn has those words."
        except (ValidationError, BadPlan, BadArguments, NotFound) as error:
            fault = explain(error) if isinstance(error, ValidationError) else str(error)
            answer = f"That decision was refused: {fault} Reply with a corrected one, as JSON in the schema."
        items += [Said("assistant", reply.text[:4000] or "{}"), Said("user", answer)]
    raise ModelFailed(f"The model gave no usable plan in {_MOST_CALLS} tries. {fault}")


def _steps(turn: Turn, decision: Decision, earlier: Sequence[Step]) -> list[Step]:
    if decision.kind == "workflow":
        values = {parameter.name: parameter.value for parameter in decision.parameters}
        flow = turn.config.workflows.get(decision.text)
        return (
            []
            if flow and workflows.missing(flow, values)
            else workflows.steps(turn.desk, decision.text, values, "model")
        )
    if decision.kind != "steps":
        return []
    steps = [Step(**draft.model_dump()) for draft in decision.steps]
    plans.check(steps, list(turn.desk.roster.agents), earlier)
    for position, step in enumerate(steps):
        # It must tell of a step that fails, not be skipped for it. A step that another needs could close a circle.
        if sums_up(turn.desk.roster.agents[step.agent]) and not any(step.name in s.needs for s in steps):
            step.after, step.needs = list(dict.fromkeys([*(s.name for s in steps[:position]), *step.needs])), []
    for label in {label for step in steps for label in re.findall(r"\b(?:in|of|from) (a\d{1,9})\b", step.task)}:
        turn.context(SUPERVISOR).artifact(Ref(artifact=label))
    return steps


def _catalogue(turn: Turn, on: str | None) -> str:
    lines = ["## Agents"]
    for entry in capabilities.catalogue(turn, on):
        lines.append(
            f"- {entry.agent.name}: {entry.agent.description}" + (" (unavailable now)" if entry.trouble else "")
        )
        lines += [f"  - {offer.name}: {offer.description[:300]}" for offer in entry.offers[:_MOST_OFFERS]]
        if more := entry.offers[_MOST_OFFERS:]:
            lines.append(f"  - also: {', '.join(offer.name for offer in more)}"[:2000])
    if turn.config.workflows:
        lines.append("\n## Workflows")
    for name, flow in turn.config.workflows.items():
        parameters = "; ".join(f"{key}: {own.description}" for key, own in flow.parameters.items())
        lines.append(f"- {name}: {flow.description} (parameters: {parameters or 'none'})")
    return "\n".join(lines)


def grounding(candidates: Sequence[Candidate]) -> str:
    """What the local reader found, for the model that takes over. A call that skips a "not" would only mislead."""
    lines = []
    for candidate in [c for c in candidates if not set(map(fold, c.unread)) & set(grammar.NEGATION)][:3]:
        proposal = candidate.proposal
        caveats = [*proposal.notes, proposal.doubt]
        if candidate.unread:
            caveats.append(f"It takes no account of “{' '.join(candidate.unread)}”, so it may miss the point.")
        lines.append(
            " ".join(["-", proposal.tool, json.dumps(proposal.arguments, ensure_ascii=False), *caveats]).strip()
        )
    return "\n".join(["A word matcher suggests these calls. Check them against the task:", *lines]) if lines else ""
