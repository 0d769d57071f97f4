"""Begins and ends a turn. Its status is worked out from the stored plan, so any worker would give the same one."""

from benchside import Problem, push
from benchside.protocol import events
from benchside.protocol.events import Ending, TurnStatus
from benchside.protocol.frames import Thread, ThreadChanged
from benchside.store import connections
from benchside.store.database import as_ordered_json, storable
from benchside.store.log import Writer
from benchside.store.turns import OpenTurn
from benchside_agents.supervisor import asking, history, running
from benchside_agents.supervisor import plan as plans
from benchside_agents.supervisor.plan import OPEN, Plan
from benchside_agents.supervisor.turn import Turn


def begin(writer: Writer, turn: OpenTurn) -> None:
    writer.turn = turn.id
    writer.add(events.turn_started(turn.thread, turn.id))


def _plan_of(writer: Writer) -> Plan | None:
    writer.lock()
    [row] = writer.tx.execute("SELECT plan FROM turns WHERE id = %s", [writer.turn])
    return plans.load(writer.tx, row["plan"]) if row["plan"] else None


def abandon(turn: Turn, problem: Problem | None) -> None:
    """Close whatever the turn was doing, because of a problem or, with none, because it was cancelled."""
    with turn.writing() as writer:
        plan = _plan_of(writer) or Plan(id=turn.key("plan"))
        if problem:
            turn.complain(writer, problem)
        for step in plan.steps:
            if step.state in OPEN:
                step.state = "cancelled"
        asking.withdraw(writer, plan.id)
        plan.reply, plan.ended = "failed" if problem else "cancelled", True
        plans.show(writer, plan)
    running.stop_jobs(turn, plan.id)


def end(turn: Turn) -> str | None:
    """Write the turn's one ending. Returns the id of its plan if that has ended too."""
    for flush in turn.before_ending:
        flush()
    with turn.writing() as writer:
        plan = _plan_of(writer)
        if plan is None:
            raise RuntimeError("A turn cannot end without a plan or a reply.")
        ending = Ending(
            status=_status(plan),
            agents=list(dict.fromkeys(step.agent for step in plan.steps if step.version)),
            plan=plan.id if plan.steps else None,
            waiting=any(step.state == "waiting" for step in plan.steps),
            usage=turn.total(),
            usage_by_agent={a: u.model_copy(update={"seconds": round(u.seconds, 3)}) for a, u in turn.usage.items()},
        )
        digest = storable(history.digest(writer, turn.open.seq))
        seq = writer.add(events.turn_ended(turn.open.thread, turn.open.id, ending))
        [row] = writer.tx.execute(
            """WITH ended AS (UPDATE turns SET ending = %s, digest = %s WHERE id = %s)
               SELECT id, title, show_plans, created_at, now() AS updated_at FROM threads WHERE id = %s""",
            [as_ordered_json(ending), digest, turn.open.id, turn.open.thread],
        )
    changed = ThreadChanged(thread=Thread(seq=seq, **row))
    push.send(turn.desk.platform, connections.watchers(turn.db, turn.open.owner), [changed])
    return plan.id if plan.ended else None


def _status(plan: Plan) -> TurnStatus:
    """A plan of which any part failed has failed, whatever else it showed: a script must not take it as whole."""
    states = {step.state for step in plan.steps if not step.replaced}
    if plan.reply:
        return plan.reply
    if plan.held or states & {"approval", "asked"} or any(step.dead_end for step in plan.steps):
        return "needs_input"
    return "failed" if "failed" in states else "cancelled" if "cancelled" in states else "answered"
