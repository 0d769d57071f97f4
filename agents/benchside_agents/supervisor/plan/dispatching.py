"""Decides what a stored plan does next: run steps, wait, plan again or end."""

import logging
from typing import Literal

from benchside.errors import ModelFailed
from benchside.platform.store import asking, plans, references
from benchside.platform.store.plans import OPEN, Plan, Step
from benchside_agents.supervisor.model import planner
from benchside_agents.supervisor.plan.approval import hold
from benchside_agents.supervisor.turn import Turn

logger = logging.getLogger(__name__)


def next_move(turn: Turn, plan_id: str) -> list[str] | Literal["wait", "replan", "conclude", "end"]:
    """The steps that can run now, all at once, or else what to do instead."""
    plan = plans.load(turn.db, plan_id)
    if plan.held:
        return "wait"
    if _surprises(turn, plan):
        return "replan"
    if _skip_the_hopeless(turn, plan):
        with turn.writing() as writer:
            asking.withdraw(writer, plan)
            plans.show(writer, plan)
    ready = [step.name for step in plan.steps if _is_ready(plan, step)]
    if ready or any(step.state in OPEN for step in plan.steps):
        return ready or "wait"
    return "conclude" if len(plan.steps) > 1 else "end"


def _is_ready(plan: Plan, step: Step) -> bool:
    fed = all(plan.step(name).state == "done" for name in step.needs)
    return step.state == "pending" and fed and not any(plan.step(name).state in OPEN for name in step.after)


def _surprises(turn: Turn, plan: Plan) -> list[Step]:
    """Steps that call for another look at a model's plan: they failed, or found nothing for a later step to use."""
    if not plan.by_model or plan.round >= turn.config.max_rounds or turn.stop.is_set():
        return []
    # Another round replaces the pending steps, so it must wait for any that was approved or has a run's result.
    if any(step.state in OPEN and (step.state != "pending" or step.approved or step.parked) for step in plan.steps):
        return []
    needed = {name for step in plan.steps if step.state == "pending" for name in step.needs}

    def surprising(step: Step) -> bool:
        if step.state == "failed":
            # What the user approved is not replaced behind their back.
            return turn.config.on_failure == "continue" and not step.approved and step.replannable
        if step.state != "done" or step.name not in needed:
            return False
        return not any(card.total for card in references.by_ids(turn.db, step.artifacts))

    return [step for step in plan.steps if step.name not in plan.reviewed and surprising(step)]


def _skip_the_hopeless(turn: Turn, plan: Plan) -> bool:
    failed = next((step for step in plan.steps if step.state == "failed" and not step.replaced), None)
    stopper = failed if turn.config.on_failure == "stop" else None
    for step in plan.steps:
        if step.state not in OPEN or step.parked:
            continue
        lost = [plan.step(name) for name in step.needs if plan.step(name).state not in {*OPEN, "done"}]
        if lost or stopper:
            step.state = "skipped"
            step.reason = "it needed a step that gave no result" if lost else "an earlier step failed"
            _skip_the_hopeless(turn, plan)
            return True
    return False


def replan(turn: Turn, plan_id: str) -> None:
    """Let the model plan another round after a surprise. If it cannot, the plan goes on as it was."""
    plan = plans.load(turn.db, plan_id)
    surprising = _surprises(turn, plan)
    try:
        steps = planner.reconsider(turn, plan, surprising)
    except ModelFailed as failure:
        logger.warning("Could not plan again: %s", failure)
        steps = []
    plan.reviewed += [step.name for step in surprising]
    with turn.writing() as writer:
        if steps:
            for step in plan.steps:
                if step.state == "pending":
                    step.state, step.replaced = "skipped", True
                step.replaced |= step.state == "failed" and step in surprising
            plan.steps += steps
            plan.round, plan.held = plan.round + 1, turn.open.show_plans
            turn.say(writer, "That did not work out, so I have changed the plan.")
        plans.show(writer, plan)
        if plan.held:
            hold(writer, plan)
