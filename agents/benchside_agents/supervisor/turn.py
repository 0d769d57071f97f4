"""The turn that a worker is busy with: its lease, its clock, its budget and its one way of writing."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property

from benchside import Context, Problem
from benchside.errors import Busy, Cancelled, LeaseLost, ModelFailed, TimedOut
from benchside.model.types import Listener, Reply, Request
from benchside.platform import ids, limits
from benchside.platform.protocol import events
from benchside.platform.protocol.cards import ArtifactCard, ProblemCard
from benchside.platform.protocol.events import Ending, TurnStatus, Usage
from benchside.platform.protocol.frames import Message
from benchside.platform.services import Platform
from benchside.platform.state import State
from benchside.platform.store import log, plans, uploads
from benchside.platform.store.database import Database
from benchside.platform.store.turns import OpenTurn, Spent
from benchside.reader.vectors import Vectors
from benchside_agents.supervisor import conversation
from benchside_agents.supervisor.config import Config, Models
from benchside_agents.supervisor.roster import SUPERVISOR, Roster

SPARE_SECONDS = 30
_WORTH_SECONDS = 60


class OutOfTime(LeaseLost):
    """The turn is to go on in another worker."""


class Deadline:
    """The time that a worker has before Lambda ends it."""

    def __init__(self, seconds_left: Callable[[], float] = lambda: float("inf")) -> None:
        self.seconds_left = seconds_left
        self._whole = seconds_left()

    def allows(self, seconds: float) -> bool:
        return self.seconds_left() >= seconds + SPARE_SECONDS

    def require(self, seconds: float) -> None:
        """A worker that has only just begun is as good as the next. So each hand-over costs time, and they end."""
        if not self.allows(seconds) and self._whole - self.seconds_left() >= _WORTH_SECONDS:
            raise OutOfTime


@dataclass(frozen=True)
class Desk:
    """What outlives a turn."""

    platform: Platform
    config: Config
    roster: Roster
    models: Models
    vectors: Vectors
    observers: list[Callable[[Ending, float], None]] = field(default_factory=list)
    """Each is told of every ending, and of the seconds that its turn took."""


@dataclass
class Turn:
    desk: Desk
    open: OpenTurn
    lease: str
    deadline: Deadline = field(default_factory=Deadline)
    stop: threading.Event = field(default_factory=threading.Event)
    usage: defaultdict[str, Usage] = field(default_factory=lambda: defaultdict(Usage))
    began: float = field(default_factory=time.monotonic)
    before_ending: list[Callable[[], None]] = field(default_factory=list)
    announced: set[str] = field(default_factory=set)
    """Steps whose first report of progress was shown as the plan was stored."""
    plan_is_over: bool = False
    """Its plan has nothing left to do, and ends with the turn if it has not yet."""
    revised: str | None = None
    """The waiting plan that its message changed, which goes on in place of a new one."""
    was_last: bool = False
    """No turn was waiting when it ended, so its ending gave the lease up."""
    _counting: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        self._earlier = self.open.spent or Spent(seconds=0, usage={})
        self._had_left = self.deadline.seconds_left()
        self.began -= self._earlier.seconds
        self.usage.update(self._earlier.usage)

    @property
    def db(self) -> Database:
        return self.desk.platform.db

    @property
    def config(self) -> Config:
        return self.desk.config

    @cached_property
    def files(self) -> list[ArtifactCard]:
        """Those attached to its message."""
        request = self.open.request
        has_files = isinstance(request, Message) and request.uploads
        return uploads.attached(self.db, self.open.thread, self.open.id) if has_files else []

    @cached_property
    def state(self) -> State:
        """What the thread was about when this turn began."""
        return conversation.load(self.db, self.open)

    def writing(self) -> AbstractContextManager[log.Writer]:
        return log.writing(self.desk.platform, self.open.thread, self.open.id, self.lease)

    def key(self, *parts: object) -> str:
        return ids.derive(self.open.id, *parts)

    def context(self, agent: str, on: str | None = None) -> Context:
        ctx = self.desk.roster.context(agent, self.open.owner, self.open.thread, on)
        ctx._stop, ctx._state = self.stop, self.state
        return ctx

    def check(self) -> None:
        if self.stop.is_set():
            raise Cancelled
        if time.monotonic() - self.began > self.config.turn_timeout:
            raise TimedOut(f"The turn took more than its limit of {self.config.turn_timeout:g} seconds.")
        self.deadline.require(0)

    def check_room(self) -> None:
        """Before a step: it is begun only by a worker that would outlive its time limit."""
        left = self.config.turn_timeout - (time.monotonic() - self.began)
        if left > 0 and not self.stop.is_set():
            self.deadline.require(min(self.config.step_timeout, left))

    def spent(self) -> Spent:
        """For the worker that it is handed to."""
        seconds = self._earlier.seconds + self._had_left - self.deadline.seconds_left()
        with self._counting:
            return Spent(seconds=seconds, usage=dict(self.usage))

    def count(self, agent: str, spent: Usage) -> None:
        with self._counting:
            own = self.usage[agent]
            self.usage[agent] = Usage(**{name: value + getattr(spent, name) for name, value in own})

    def total(self) -> Usage:
        with self._counting:
            sums = {name: sum(getattr(own, name) for own in self.usage.values()) for name in Usage.model_fields}
        return Usage(**{**sums, "seconds": round(time.monotonic() - self.began, 3)})

    def ask_model(self, agent: str, request: Request, listener: Listener | None = None) -> Reply:
        spent = self.total()
        if spent.input_tokens + spent.output_tokens >= self.config.token_budget:
            raise ModelFailed(f"The turn has used its budget of {self.config.token_budget:,} tokens.")
        try:
            limits.admit_model_call(self.desk.platform, self.open.owner)
        except Busy as limit:
            raise ModelFailed(str(limit)) from None
        self.count(agent, Usage(model_calls=1))
        began = time.monotonic()
        reply = self.desk.models.of(agent).complete(request, listener or Listener(check=self.check))
        limits.charge_tokens(self.desk.platform, self.open.owner, reply.input_tokens + reply.output_tokens)
        # An agent's time is counted by its steps, which include their model calls.
        seconds = time.monotonic() - began if agent == SUPERVISOR else 0
        self.count(agent, Usage(input_tokens=reply.input_tokens, output_tokens=reply.output_tokens, seconds=seconds))
        return reply

    def say(self, writer: log.Writer, text: str) -> None:
        writer.add(events.agent_text(self.key("said", writer.lock()), SUPERVISOR, text))

    def complain(self, writer: log.Writer, problem: Problem, agent: str = SUPERVISOR) -> None:
        card = ProblemCard(id=self.key("problem", writer.lock()), agent=agent, code=problem.code, message=str(problem))
        writer.show(card)

    def reply(self, writer: log.Writer, status: TurnStatus, text: str = "", *, unread: bool = False) -> str:
        """Make what this writer shows the whole answer. It is stored as a plan with no steps, whose id is returned."""
        if text:
            self.say(writer, text)
        plan = plans.Plan(id=self.key("plan"), reply=status, unread=unread, ended=True)
        plans.save(writer, plan)
        return plan.id
