"""Runs one step to an end that is stored, whatever its agent does."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from benchside import Agent, Context, Job, JobEvent, Problem, Unavailable
from benchside.data.runs import queue
from benchside.errors import BadSettings, Cancelled, LeaseLost, ModelFailed, TimedOut
from benchside.platform import ids, jobs, limits
from benchside.platform.protocol.cards import ProgressCard
from benchside.platform.protocol.events import Usage
from benchside.platform.store import asking, plans, threads
from benchside.platform.store.log import Writer
from benchside.platform.store.plans import Plan, Step
from benchside_agents.supervisor import background
from benchside_agents.supervisor.faults import STOPPED, Unexpected, as_problem, is_lost_connection
from benchside_agents.supervisor.turn import Turn

_PROGRESS_SECONDS = 0.5
logger = logging.getLogger(__name__)


@dataclass
class StepRun:
    """A step while it runs. What it shows, its new state and the check of the lease commit together."""

    turn: Turn
    plan: Plan
    step: Step
    agent: Agent
    stop: threading.Event = field(default_factory=threading.Event)
    doing: str = ""
    """Its latest report of progress."""
    alternatives: dict[str, Mapping[str, Any]] = field(default_factory=dict)
    """Those that the current call has come across."""
    remembered: dict[str, Any] = field(default_factory=dict)
    """What the current call gave to `ctx.remember`."""
    _progressed: float = 0

    def key(self, *parts: object) -> str:
        return ids.derive(self.plan.id, self.step.name, self.step.version, *parts)

    def check(self) -> None:
        if self.stop.is_set():
            raise Cancelled

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        """A step that was left behind finds out here, under the thread's lock, and writes nothing."""
        self.check()
        try:
            with self.turn.writing() as writer:
                yield writer
                writer.lock()
                self.check()
        except (Cancelled, LeaseLost):
            threads.clear_if_deleted(self.turn.desk.platform, self.turn.open.thread)
            raise

    @contextmanager
    def advancing(self) -> Iterator[tuple[Writer, Step]]:
        """Commit a changed copy of the step. If the commit fails, the step is as it was."""
        step = self.step.model_copy(deep=True)
        with self.writing() as writer:
            yield writer, step
            plans.save_step(writer, self.plan, step)
        self.step = step

    def context(self) -> Context:
        ctx = self.turn.context(self.agent.name, self.plan.on)
        ctx.key, ctx._stop, ctx._progress, ctx._open_job = self.key("call"), self.stop, self.progress, self._open_job
        ctx._submit, ctx._alternatives = self._submit, self.alternatives
        ctx._remembered, ctx._step = self.remembered, (self.plan.id, self.step.name)
        # A model may correct itself, so a step's last call comes first.
        done = (step for step in self.plan.steps if step.state == "done")
        ctx._outputs = {step.name: [key for shown in step.shown[::-1] for key in shown.artifacts] for step in done}
        return ctx

    def progress(self, text: str) -> None:
        """Reports that come in quick succession are dropped, so a tool may report from a loop."""
        self.doing = text[:200]
        if time.monotonic() - self._progressed > _PROGRESS_SECONDS:
            self._progressed = time.monotonic()
            key = self.turn.key("progress", self.step.name)
            with self.writing() as writer:
                writer.show(ProgressCard(id=key, agent=self.agent.name, text=text[:500]))

    def _open_job(self, title: str, task: str | None, payload: dict[str, Any] | None) -> Job:
        job, platform = self._job(title, task, payload), self.turn.desk.platform
        with self.writing() as writer:
            writer.lock()
            limits.admit_runs(writer.tx, platform.settings, self.turn.open.owner, job.id)
            jobs.add(writer, job)
        jobs.launch(platform, job)
        return Job(job.id, callback=jobs.callback(platform, job.id))

    def _submit(self, title: str, orders: Sequence[queue.NewRun]) -> Job:
        job = self._job(title, None, None)
        with self.writing() as writer:
            writer.lock()
            limits.admit_runs(writer.tx, self.turn.desk.platform.settings, self.turn.open.owner, job.id, len(orders))
            queue.add(writer, self.turn.open.owner, job, orders)
        queue.advance(self.turn.desk.platform)
        return Job(job.id)

    def _job(self, title: str, task: str | None, payload: dict[str, Any] | None) -> jobs.JobRecord:
        return jobs.JobRecord(
            id=self.key("job"),
            thread=self.turn.open.thread,
            plan=self.plan.id,
            step=self.step.name,
            agent=self.agent.name,
            title=title,
            task=task,
            payload=payload,
            event=JobEvent(job=self.key("job"), state="QUEUED"),
        )


def run(turn: Turn, plan_id: str, name: str, drive: Callable[[StepRun], None]) -> None:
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
        check()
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
