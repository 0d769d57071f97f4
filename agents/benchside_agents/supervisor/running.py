"""Runs one step to an end that is stored, whatever its agent does."""

import time

from benchside import Problem, Unavailable, jobs
from benchside.errors import Cancelled, ModelFailed, TimedOut
from benchside.protocol.events import Usage
from benchside_agents.supervisor import background, calling, tool_loop
from benchside_agents.supervisor import plan as plans
from benchside_agents.supervisor.faults import as_problem
from benchside_agents.supervisor.step_run import StepRun
from benchside_agents.supervisor.turn import Turn


def run(turn: Turn, plan_id: str, name: str) -> None:
    plan = plans.load(turn.db, plan_id)
    step = plan.step(name)
    began = time.monotonic()
    running: StepRun | None = None

    def check() -> None:
        # Hours of compute are not thrown away because Stop was pressed as their result came in.
        if not step.parked:
            turn.check()
        if time.monotonic() - began > turn.config.step_timeout:
            raise TimedOut(f"The {step.agent} agent took more than its limit of {turn.config.step_timeout:g} seconds.")

    try:
        if reason := background.watched(lambda: turn.desk.roster.trouble(step.agent), check):
            raise Unavailable(f"The {step.agent} agent is not available. {reason}")
        running = StepRun(turn, plan, step, turn.desk.roster.agents[step.agent])
        drive = calling.resume if step.parked else calling.call if step.call else tool_loop.drive
        background.watched(lambda: drive(running), check)
    except (Cancelled, Exception) as error:
        if running:
            running.stop.set()
        problem = as_problem(error, f"The {step.agent} agent") if isinstance(error, Exception) else None
        _close(turn, plan_id, name, problem)
    finally:
        turn.count(step.agent, Usage(seconds=time.monotonic() - began))


def _close(turn: Turn, plan_id: str, name: str, problem: Problem | None) -> None:
    with turn.writing() as writer:
        writer.lock()
        plan = plans.load(writer.tx, plan_id)
        step = plan.step(name)
        if step.state != "pending":
            return  # It committed its end just in time.
        step.state, step.reason = ("failed", str(problem)) if problem else ("cancelled", "you stopped it")
        step.replannable = not isinstance(problem, ModelFailed | TimedOut | Unavailable)
        if problem:
            turn.complain(writer, problem, step.agent)
        plans.save_step(writer, plan, step)
    stop_jobs(turn, plan_id, name)


def stop_jobs(turn: Turn, plan: str, step: str | None = None) -> None:
    """A job that nothing waits for must not go on running."""
    rows = turn.db.all(
        "SELECT id FROM jobs WHERE thread = %s AND plan = %s AND step = coalesce(%s, step) AND NOT ended",
        [turn.open.thread, plan, step],
    )
    for row in rows:
        jobs.cancel(turn.desk.platform, turn.open.thread, row["id"])
