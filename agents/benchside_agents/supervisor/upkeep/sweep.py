"""Finds what a crash left between two writes."""

import logging
from collections.abc import Callable
from concurrent.futures import wait
from functools import partial

from benchside import Job, JobEvent, Problem
from benchside.data.runs import queue, webhook
from benchside.platform import jobs, push
from benchside.platform.jobs import JobRecord
from benchside.platform.store import connections, feedback, plans, threads, turns
from benchside.platform.store.plans import Parked, Plan
from benchside.sdk.tool import settle
from benchside_agents.supervisor import background, checkpoints
from benchside_agents.supervisor.faults import as_problem
from benchside_agents.supervisor.turn import Desk

logger = logging.getLogger(__name__)
_POLL_SECONDS = 20
_UNCHECKED = "Its state cannot be checked just now."


def sweep(desk: Desk) -> int:
    """Returns how many threads had to be woken."""
    db = desk.platform.db
    stuck = turns.unattended(db)
    for thread in stuck:
        push.wake(desk.platform, thread)
    push.close(desk.platform, connections.expire(db))
    if feedback.is_any_due(db):
        push.wake(desk.platform, feedback.WAKE_UP)
    checkpoints.prune(db, plans.unpruned(db))
    # All at once, so that a system that does not answer holds up no other's jobs.
    chores: list[Callable[[], None]] = [partial(_follow, desk, job) for job in jobs.unfinished(db)]
    chores += [partial(_advance, desk)] if chores else []
    chores += [partial(webhook.send, desk.platform, run) for run in webhook.claim(desk.platform)]
    chores += [partial(queue.release, desk.platform)]
    wait([background.start(chore) for chore in chores], _POLL_SECONDS)
    return len(stuck)


def tidy(desk: Desk, thread: str, plan: Plan) -> None:
    """Do at the end of a turn what the next sweep would."""
    awaited = [step.parked.job for step in plan.steps if step.parked and step.state == "waiting"]
    open_jobs, has_checkpoints = plans.left_behind(desk.platform.db, thread, plan.id)
    for job in set(open_jobs).difference(awaited):
        _drop(desk, thread, job)
    checkpoints.prune(desk.platform.db, [plan.id] if has_checkpoints else [])
    if any(step.approved for step in plan.steps):  # Its run may just have left a place free.
        _advance(desk)


def _advance(desk: Desk) -> None:
    try:
        queue.advance(desk.platform)
    except Exception:
        logger.warning("Could not start the runs that wait", exc_info=True)


def _drop(desk: Desk, thread: str, job: str) -> None:
    """A job that nothing waits for must not go on running."""
    try:
        jobs.cancel(desk.platform, thread, job, awaited=False)
    except Exception:
        logger.warning("Could not stop the job %s", job, exc_info=True)


def _follow(desk: Desk, job: JobRecord) -> None:
    try:
        step = plans.load(desk.platform.db, job.plan).step(job.step)
        if step.state == "waiting" and step.parked and step.parked.job == (job.batch or job.id):
            if event := _poll(desk, job, step.parked):
                jobs.record(desk.platform, event.model_copy(update={"job": job.id}))
        elif step.state != "pending":  # A pending step may still be starting it.
            _drop(desk, job.thread, job.id)
    except Exception:
        logger.warning("Could not poll the job %s", job.id, exc_info=True)


def _poll(desk: Desk, job: JobRecord, parked: Parked) -> JobEvent | None:
    if job.task:
        if queue.is_held(desk.platform.db, job.id):
            return None
        lost = JobEvent(job=job.id, state="SYSTEM_ERROR", message="The run is no longer known to its engine.")
        return desk.platform.launcher.poll(job.id) or lost
    if parked.poll is None:
        return None
    owner = threads.owner(desk.platform.db, job.thread)
    try:
        # An agent that cannot be loaded or started today may be mended before the run ends.
        reason, agent = desk.roster.trouble(job.agent), desk.roster.agents.get(job.agent)
        poller = agent._pollers.get(parked.poll) if agent and desk.roster.is_started(job.agent) else None
        if poller is None:
            raise Problem(reason or f"The {job.agent} agent no longer has the poller {parked.poll}.")
        event = settle(poller(desk.roster.context(job.agent, owner, job.thread), Job(job.id, data=parked.data)))
    except Exception as error:
        # The run may be well, so it is not ended; but its card must not go on vouching for it.
        message = f"{_UNCHECKED} {as_problem(error, f'The {job.agent} agent')}"
        return job.event.model_copy(update={"message": message[:4000]})
    if event is None and job.event.message.startswith(_UNCHECKED):
        return job.event.model_copy(update={"message": ""})
    return event
