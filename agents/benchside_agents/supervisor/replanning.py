"""Another round of planning, after a step has failed or found nothing."""

import logging

from benchside.errors import ModelFailed
from benchside_agents.supervisor import dispatching, planner
from benchside_agents.supervisor import plan as plans
from benchside_agents.supervisor.adopting import hold
from benchside_agents.supervisor.turn import Turn

logger = logging.getLogger(__name__)


def review(turn: Turn, plan_id: str) -> None:
    """Let the model plan another round after a surprise. If it cannot, the plan goes on as it was."""
    plan = plans.load(turn.db, plan_id)
    surprises = dispatching.surprises(turn, plan)
    try:
        steps = planner.reconsider(turn, plan, surprises)
    except ModelFailed as failure:
        logger.warning("Could not plan again: %s", failure)
        steps = []
    plan.reviewed += [step.name for step in surprises]
    with turn.writing() as writer:
        if steps:
            for step in plan.steps:
                if step.state == "pending":
                    step.state, step.replaced = "skipped", True
                step.replaced |= step.state == "failed" and step in surprises
            plan.steps += steps
            plan.round, plan.held = plan.round + 1, turn.open.show_plans
            turn.say(writer, "That did not work out, so I have changed the plan.")
        plans.show(writer, plan)
        if plan.held:
            hold(writer, plan)
