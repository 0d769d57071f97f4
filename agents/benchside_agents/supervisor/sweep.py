"""Finds what a crash left between two writes."""

import logging
from collections.abc import Sequence

from langgraph.checkpoint.postgres import PostgresSaver

from benchside import Job, JobEvent, jobs
from benchside.jobs import JobRecord
from benchside.sdk.tool import settle
from benchside.store import connections, turns
from benchside_agents.supervisor import background
from benchside_agents.supervisor import plan as plans
from benchside_agents.supervisor.turn import Desk

logger = logging.getLogger(__name__)
_POLL_SECONDS = 20


def sweep(desk: Desk) -> int:
    """Returns how many threads had to be woken."""
    db = desk.platform.db
    stuck = turns.unattended(db)
    for thread in stuck:
        desk.platform.queue.wake(thread)
    for job in jobs.unfinished(db):
        try:
            if event := _poll(desk, job):
                jobs.record(desk.platform, event.model_copy(update={"job": job.id}))
        except Exception:
            logger.warning("Could not poll the job %s", job.id, exc_info=True)
    connections.expire(db)
    rows = db.all(
        """SELECT id FROM plans WHERE ended AND NOT pruned
           AND NOT EXISTS (SELECT FROM turns WHERE turns.plan = plans.id AND ending IS NULL)"""
    )
    prune(desk, [row["id"] for row in rows])
    return len(stuck)


def prune(desk: Desk, ended: Sequence[str]) -> None:
    for plan in ended:
        PostgresSaver(desk.platform.db.pool).delete_thread(plan)
        desk.platform.db.all("UPDATE plans SET pruned = true WHERE id = %s", [plan])


def _poll(desk: Desk, job: JobRecord) -> JobEvent | None:
    db = desk.platform.db
    step = plans.load(db, job.plan).step(job.step)
    if step.parked is None or step.parked.job != job.id:
        return None  # Its step is still starting it.
    if job.task:
        lost = JobEvent(job=job.id, state="SYSTEM_ERROR", message="The run is no longer known to its engine.")
        return desk.platform.launcher.poll(job.id) or lost
    if step.parked.poll is None:
        return None
    agent = desk.roster.agents.get(job.agent)
    poller = agent._pollers.get(step.parked.poll) if agent else None
    if poller is None:
        return JobEvent(job=job.id, state="SYSTEM_ERROR", message=f"The {job.agent} agent can no longer follow it.")
    [thread] = db.all("SELECT owner FROM threads WHERE id = %s", [job.thread])
    ctx, polled = desk.roster.context(job.agent, thread["owner"], job.thread), Job(job.id, data=step.parked.data)
    return background.start(lambda: settle(poller(ctx, polled))).result(_POLL_SECONDS)
