"""Runs one step to an end that is stored, whatever its agent does."""

import logging
import threading
import time

from benchside import Problem, Unavailable
from benchside.errors import BadSettings, Cancelled, LeaseLost, ModelFailed, TimedOut
from benchside.platform.protocol.events import Usage
from benchside_agents.supervisor import asking, background, calling, tool_loop
from benchside_agents.supervisor import plan as plans
from benchside_agents.supervisor.faults import STOPPED, Unexpected, as_problem, is_lost_connection
from benchside_agents.supervisor.step_run import StepRun
from benchside_agents.supervisor.turn import Turn

logger = logging.getLogger(__name__)


def run(turn: Turn, plan_id: str, name: str) -> None:
    plan = plans.load(turn.db, plan_id)
    step = plan.step(name)
    began = time.monotonic()
    running: StepRun | None = None
    stop = threading.Event()

    def check() -> None:
        turn.check()
        if time.monotonic() - began > turn.config.step_timeout:
            limit = f"The {step.agent} agent took more than its limit of {turn.config.step_timeout:g} seconds."
            doing = f" It had got as far as “{running.doing}”." if running and running.doing else ""
            raise TimedOut(f"{limit}{doing} The limit is the setting step_timeout.")

    def work() -> None:
        nonlocal running
        if reason := turn.desk.roster.trouble(step.agent):
            raise Unavailable(f"The {step.agent} agent is not available. {reason}")
        running = StepRun(turn, plan, step, turn.desk.roster.agents[step.agent], stop)
        running.check()
        drive = calling.resume if step.parked else calling.call if step.call else tool_loop.drive
        drive(running)

    try:
        background.watched(work, check)
    except (Cancelled, Exception) as error:
        stop.set()
        _close(turn, plan_id, name, _problem(turn, step.agent, error) if isinstance(error, Exception) else None)
    except LeaseLost:
        stop.set()
        raise
    finally:
        turn.count(step.agent, Usage(seconds=time.monotonic() - began))


def _problem(turn: Turn, agent: str, error: Exception) -> Problem:
    # While our own connections hold, the one that keeps failing must be the agent's.
    if is_lost_connection(error) and turn.db.lost_at < turn.began and turn.open.attempts - turn.open.excused > 2:
        logger.error("The %s agent keeps losing a database connection", agent, exc_info=error)
        return Unavailable(f"The {agent} agent cannot reach its database.")
    return as_problem(error, f"The {agent} agent")


def _close(turn: Turn, plan_id: str, name: str, problem: Problem | None) -> None:
    with turn.writing() as writer:
        writer.lock()
        plan = plans.load(writer.tx, plan_id)
        step = plan.step(name)
        if step.state != "pending":
            return  # It committed its end just in time.
        step.state, step.reason = ("failed", str(problem)) if problem else ("cancelled", STOPPED)
        step.replannable = not isinstance(problem, ModelFailed | TimedOut | Unavailable)
        if problem:
            turn.complain(writer, problem, step.agent)
        if step.parked and isinstance(problem, Unavailable | TimedOut | BadSettings | Unexpected | None):
            asking.offer_result(writer, plan, step)
        plans.save_step(writer, plan, step)
