"""Begins and ends a turn. Its status is worked out from the stored plan, so any worker would give the same one."""

import time

from benchside import Problem
from benchside.errors import Cancelled
from benchside.platform import jobs, push
from benchside.platform.protocol import events
from benchside.platform.protocol.events import Ending, TurnStatus
from benchside.platform.protocol.frames import ThreadChanged
from benchside.platform.state import State
from benchside.platform.store import asking, history, plans, turns
from benchside.platform.store.log import Writer
from benchside.platform.store.plans import OPEN, Plan, Step
from benchside.platform.store.turns import JobEnded, OpenTurn
from benchside_agents.supervisor import conversation
from benchside_agents.supervisor.faults import STOPPED
from benchside_agents.supervisor.turn import Turn

Fault = Problem | Cancelled


def begin(writer: Writer, turn: OpenTurn) -> None:
    writer.turn = turn.id
    writer.add(events.turn_started(turn.thread, turn.id))


def end(turn: Turn, fault: Fault | None) -> Plan:
    """Write the turn's one ending. After a fault, whatever the turn was doing is closed in the same commit."""
    for flush in turn.before_ending:
        flush()
    state = turn.state
    with turn.writing() as writer:
        writer.lock()
        plan = plans.of_turn(writer) or _unplanned(turn, writer)
        if fault:
            _abandon(turn, writer, plan, fault)
        elif turn.plan_is_over:
            plan.ended = True
            plans.save(writer, plan)
        ending = Ending(
            status=_status(plan, fault),
            agents=list(dict.fromkeys(step.agent for step in plan.steps if step.version)),
            plan=plan.id if plan.steps else None,
            waiting=any(step.state == "waiting" for step in plan.steps),
            usage=turn.total(),
            usage_by_agent={a: u.model_copy(update={"seconds": round(u.seconds, 3)}) for a, u in turn.usage.items()},
        )
        conversation.save(writer, turn.open, state.after(plan))
        changed = _close(turn, writer, ending, history.digest(writer, turn.open.seq))
        # A plan that goes on is tidied under the lease, or a job that its next turn starts could be taken for a stray.
        released = plan.ended and turns.release_if_idle(writer)
    turn.was_last = released
    _announce(turn, ending, changed)
    return plan


def give_up(turn: Turn, problem: Problem) -> None:
    """The last resort, which reads nothing that the turn stored: even a damaged plan must not block its thread."""
    state: State = vars(turn).get("state") or State()  # Only if it could be loaded.
    with turn.writing() as writer:
        turn.complain(writer, problem)
        conversation.save(writer, turn.open, state)
        ending = Ending(status="failed", usage=turn.total())
        changed = _close(turn, writer, ending, str(problem))
    _announce(turn, ending, changed)


def _announce(turn: Turn, ending: Ending, changed: ThreadChanged) -> None:
    for observer in turn.desk.observers:
        observer(ending, time.monotonic() - turn.began)
    push.to_watchers(turn.desk.platform, turn.open.owner, [changed])


def _close(turn: Turn, writer: Writer, ending: Ending, digest: str) -> ThreadChanged:
    seq = writer.add(events.turn_ended(turn.open.thread, turn.open.id, ending))
    return ThreadChanged(thread=turns.end(writer, seq, ending, digest))


def _unplanned(turn: Turn, writer: Writer) -> Plan:
    """The plan of a turn that failed before it had one. If it brought a run's end, no other turn will."""
    request = turn.open.request
    if isinstance(request, JobEnded) and (job := jobs.find(turn.db, request.job)):
        plan = plans.load(writer.tx, job.plan)
        step = plan.step(job.step)
        if step.state == "waiting" and step.parked and step.parked.job == job.id:
            step.state = "pending"
            return plan
    return Plan(id=turn.key("plan"))


def _abandon(turn: Turn, writer: Writer, plan: Plan, fault: Fault) -> None:
    """What waits for a run or for the user is not this turn's work, so it goes on waiting."""

    def waits(step: Step) -> bool:
        before = map(plan.step, [*step.needs, *step.after])
        return any(map(waits, before)) if step.state == "pending" else step.state in OPEN

    if isinstance(fault, Problem):
        turn.complain(writer, fault)
    for step in plan.steps:
        if step.state == "pending" and step.parked:
            asking.offer_result(writer, plan, step)
    for step in plan.steps:
        if step.state == "pending" and not waits(step):
            step.state, step.reason = ("failed", str(fault)) if isinstance(fault, Problem) else ("cancelled", STOPPED)
    plan.held, plan.ended = False, not any(step.state in OPEN for step in plan.steps)
    asking.withdraw(writer, plan)
    plans.show(writer, plan)


def _status(plan: Plan, fault: Fault | None) -> TurnStatus:
    """A plan of which any part failed has failed, whatever else it showed: a script must not take it as whole."""
    states = {step.state for step in plan.steps if not step.replaced}
    if fault:
        return "failed" if isinstance(fault, Problem) else "cancelled"
    if plan.reply:
        return plan.reply
    if uncollected := [step for step in plan.steps if step.state == "asked" and step.parked]:
        return "cancelled" if all(step.reason == STOPPED for step in uncollected) else "failed"
    if plan.held or states & {"approval", "asked"} or any(step.dead_end for step in plan.steps):
        return "needs_input"
    return "failed" if "failed" in states else "cancelled" if "cancelled" in states else "answered"
