"""A plan is a small DAG of steps. It is stored before any effect, and it holds references, never rows."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal

from pydantic import BaseModel

from benchside.errors import BadPlan
from benchside.platform import ids
from benchside.platform.protocol.cards import PlanCard, PlanStep, ReadBy, StepState
from benchside.platform.protocol.events import TurnStatus
from benchside.platform.store.database import Connection, Database, as_ordered_json
from benchside.platform.store.log import Writer

MOST_STEPS = 12
OPEN: frozenset[StepState] = frozenset({"pending", "approval", "waiting", "asked"})


class Call(BaseModel):
    tool: str
    arguments: dict[str, Any]
    read_by: ReadBy
    says: str
    notes: list[str] = []
    on: str | None = None
    """The graph or atlas that the tool said it used."""
    about: Any = None
    worked_out: dict[str, Any] = {}
    """The arguments that a follow-up needs in another form than they were given in."""


class Shown(BaseModel):
    """One result of a step, as the user was shown it."""

    call: Call
    text: str
    artifacts: list[str]
    labels: list[str] = []
    lists: bool = False
    """One of its tables lists entities."""


class Parked(BaseModel):
    job: str
    then: str
    data: dict[str, Any]
    poll: str | None
    complete: bool = False


class Step(BaseModel):
    name: str
    agent: str
    task: str
    needs: list[str] = []
    after: list[str] = []
    """Steps that must end first, though they may fail."""
    call: Call | None = None
    """Without one, the model drives the agent."""
    grounding: str = ""
    yields: list[str] = []
    subsets: dict[str, list[str]] = {}

    state: StepState = "pending"
    approved: bool = False
    shown: list[Shown] = []
    parked: Parked | None = None
    begun: bool = False
    """Its approved call, which must not be repeated, was started."""
    spoke: bool = False
    """Some of the model's words about it are in the log."""
    dead_end: bool = False
    """It ended with a question that only a new message can answer."""
    reason: str = ""
    """Why it failed or was skipped."""
    replannable: bool = False
    """Its failure is one that another plan might avoid, unlike a time-out or a model that is down."""
    replaced: bool = False
    """A later round of planning took its place, so its failure is not the plan's."""
    version: int = 0
    """Counts its commits. Ids and idempotency keys derive from it."""

    @property
    def artifacts(self) -> list[str]:
        return [artifact for shown in self.shown for artifact in shown.artifacts]


class Plan(BaseModel):
    id: str
    message: str = ""
    on: str | None = None
    by_model: bool = False
    held: bool = False
    """The whole plan waits for the user's approval."""
    round: int = 1
    reviewed: list[str] = []
    """Steps whose surprising result the planner has seen."""
    reply: TurnStatus | None = None
    """Set if the supervisor answered by itself, with no steps."""
    unread: bool = False
    """That answer was that the message could not be read."""
    ended: bool = False
    steps: list[Step] = []

    def step(self, name: str) -> Step:
        return next(step for step in self.steps if step.name == name)

    def card(self) -> PlanCard:
        steps = [PlanStep.model_validate(step, from_attributes=True) for step in self.steps]
        return PlanCard(id=ids.derive(self.id, "card"), steps=steps)


def check(steps: Sequence[Step], agents: Collection[str], earlier: Sequence[Step] = ()) -> None:
    """Refuse a plan that could not run to its end. `earlier` holds the steps of rounds before."""
    if not 0 < len(steps) <= MOST_STEPS:
        raise BadPlan(f"A plan has 1 to {MOST_STEPS} steps, and this one has {len(steps)}.")
    names = [step.name for step in (*earlier, *steps)]
    usable = {step.name for step in steps} | {step.name for step in earlier if step.state == "done"}
    for step in steps:
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", step.name) or re.fullmatch(r"a\d+", step.name):
            raise BadPlan(f"{step.name[:50]!r} cannot name a step: use lower-case words and _, and no artifact label.")
        if names.count(step.name) > 1:
            raise BadPlan(f"Two steps are named {step.name}.")
        if step.agent not in agents:
            raise BadPlan(f"The step {step.name} names {step.agent[:50]!r}, but the agents are {', '.join(agents)}.")
        if missing := set(step.needs) - usable:
            raise BadPlan(f"The step {step.name} needs {min(missing)[:50]!r}, which is no step that gives a result.")
    try:
        TopologicalSorter({step.name: step.needs for step in steps}).prepare()
    except CycleError as error:
        raise BadPlan(f"Steps need each other in a circle: {' → '.join(error.args[1])}.") from None


def references(arguments: Any) -> Iterator[str]:
    """The results that a call's arguments refer to."""
    if isinstance(arguments, Mapping):
        if isinstance(arguments.get("artifact"), str):
            yield arguments["artifact"]
        arguments = list(arguments.values())
    if isinstance(arguments, list):
        for value in arguments:
            yield from references(value)


_LOAD = """SELECT body, (SELECT json_agg(s.body ORDER BY position) FROM steps s WHERE plan = id) AS steps
           FROM plans WHERE id = %s"""
_OF_TURN = _LOAD % "(SELECT plan FROM turns WHERE id = %s)"


def load(source: Database | Connection, plan: str) -> Plan:
    [row] = (source.all if isinstance(source, Database) else source.execute)(_LOAD, [plan], prepare=True)
    return _read(row)


def of_turn(writer: Writer) -> Plan | None:
    row = writer.tx.execute(_OF_TURN, [writer.turn], prepare=True).fetchone()
    return _read(row) if row else None


def _read(row: Mapping[str, Any]) -> Plan:
    return Plan.model_validate({**row["body"], "steps": row["steps"] or []})


def save(writer: Writer, plan: Plan) -> None:
    """Store a plan and all its steps as the turn's plan. Never call it while steps run."""
    writer.lock()
    writer.tx.execute(
        """WITH mine AS (UPDATE turns SET plan = %(id)s WHERE id = %(turn)s),
           its AS (INSERT INTO steps (plan, name, position, body)
                   SELECT %(id)s, body ->> 'name', n, body
                   FROM json_array_elements(%(steps)s) WITH ORDINALITY AS given (body, n)
                   ON CONFLICT (plan, name) DO UPDATE SET body = excluded.body)
           INSERT INTO plans (id, thread, body, ended, pruned) VALUES (%(id)s, %(thread)s, %(body)s, %(ended)s, true)
           ON CONFLICT (id) DO UPDATE SET body = excluded.body, ended = excluded.ended""",
        {
            "id": plan.id,
            "thread": writer.thread,
            "turn": writer.turn,
            "body": as_ordered_json(plan.model_dump(exclude={"steps"}, exclude_defaults=True)),
            "ended": plan.ended,
            "steps": as_ordered_json([step.model_dump(exclude_defaults=True) for step in plan.steps]),
        },
        prepare=True,
    )


def save_step(writer: Writer, plan: Plan, step: Step) -> None:
    """Store one step, while its siblings may be doing the same."""
    writer.lock()
    step.version += 1
    writer.tx.execute(
        "UPDATE steps SET body = %s WHERE plan = %s AND name = %s",
        [as_ordered_json(step.model_dump(exclude_defaults=True)), plan.id, step.name],
        prepare=True,
    )
    if len(plan.steps) > 1 and step.state != "pending":
        writer.show(load(writer.tx, plan.id).card())


def mark(writer: Writer, plan: Plan, step: Step, flag: Literal["begun", "spoke"]) -> None:
    """Leave a sign for the next worker, should this one die. The step's version, and so its keys, stay the same."""
    writer.tx.execute(
        "UPDATE steps SET body = (body::jsonb || %s::jsonb)::json WHERE plan = %s AND name = %s",
        [as_ordered_json({flag: True}), plan.id, step.name],
    )


def show(writer: Writer, plan: Plan) -> None:
    """Save a plan and bring its card up to date. One step needs no card."""
    save(writer, plan)
    if len(plan.steps) > 1:
        writer.show(plan.card())


def keep_checkpoints(writer: Writer, plan: str) -> bool:
    """Note that a plan has checkpoints to prune later. False if it has ended, or was never stored."""
    return bool(writer.tx.execute("UPDATE plans SET pruned = false WHERE id = %s AND NOT ended", [plan]).rowcount)


def unpruned(db: Database) -> list[str]:
    """Plans that have ended, and whose checkpoints no open turn needs."""
    rows = db.all(
        """SELECT id FROM plans WHERE ended AND NOT pruned
           AND NOT EXISTS (SELECT FROM turns WHERE turns.plan = plans.id AND ending IS NULL)"""
    )
    return [row["id"] for row in rows]


def mark_pruned(db: Database, plan: str) -> None:
    db.all("UPDATE plans SET pruned = true WHERE id = %s", [plan])


def left_behind(db: Database, thread: str, plan: str) -> tuple[list[str], bool]:
    """A plan's open jobs, and whether it has ended with checkpoints."""
    [left] = db.all(
        """SELECT array(SELECT id::text FROM jobs WHERE thread = %(thread)s AND plan = %(plan)s AND NOT ended
                        AND batch IS NULL) AS jobs,
                  EXISTS (SELECT FROM plans WHERE id = %(plan)s AND ended AND NOT pruned) AS checkpoints""",
        {"thread": thread, "plan": plan},
        prepare=True,
    )
    return left["jobs"], left["checkpoints"]


def latest(db: Database, thread: str, before: int, limit: int) -> list[Plan]:
    """The plans of the last turns before this one, oldest first."""
    rows = db.all(
        "SELECT plan FROM turns WHERE thread = %s AND seq < %s AND plan IS NOT NULL ORDER BY seq DESC LIMIT %s",
        [thread, before, limit],
    )
    return [load(db, row["plan"]) for row in reversed(rows)]
