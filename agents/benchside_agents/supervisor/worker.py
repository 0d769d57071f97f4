"""Takes a thread's lease and answers its open turns, oldest first.

`work` holds the lease, and `_answer` is one turn: a reply goes to the plan that waits for it, anything else gets a new
plan, `graph.py` carries the plan as far as it can go, and the turn gets its one ending.
"""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress

import psycopg
from tenacity import retry, retry_if_exception, stop_after_attempt

from benchside import Agent, Problem
from benchside.errors import Cancelled, LeaseLost
from benchside.model import tracing
from benchside.platform import push
from benchside.platform.services import Platform
from benchside.platform.store import log, migrate, turns
from benchside.reader.vectors import Vectors
from benchside_agents.supervisor import checkpoints, endings, graph, workflows
from benchside_agents.supervisor.config import Config, Models
from benchside_agents.supervisor.faults import as_problem, is_lost_connection
from benchside_agents.supervisor.plan import replies
from benchside_agents.supervisor.roster import Roster, installed
from benchside_agents.supervisor.turn import Deadline, Desk, OutOfTime, Turn
from benchside_agents.supervisor.upkeep import errands, sweep
from benchside_agents.supervisor.upkeep.heartbeat import Lookout, beating

logger = logging.getLogger(__name__)
MOST_ATTEMPTS = 5
_TURN_SECONDS = 600
"""With less left, a worker passes the next turn on whole, which is cheaper than handing it over half done."""


class Supervisor:
    def __init__(self, platform: Platform, config: Config | None = None, agents: Iterable[Agent] | None = None) -> None:
        config = config or Config.load(platform.settings.config)
        roster = Roster(platform, config, installed(config) if agents is None else agents)
        workflows.check(config, roster)
        self.desk = Desk(platform, config, roster, Models(platform.settings, config), Vectors(platform))
        self._leases: dict[str, str] = {}
        self._lookout = Lookout(platform.db)
        self._draining = False

    def migrate(self) -> None:
        db = self.desk.platform.db
        migrate.migrate(db)
        checkpoints.prepare(db)
        for agent in self.desk.roster:
            if agent.migrations:
                migrate.migrate(db, f"agent:{agent.name}", agent.migrations)

    def sweep(self) -> int:
        return sweep.sweep(self.desk)

    def take_over(self) -> None:
        """At the start of a database's only server: any lease is a dead worker's, so none is waited out."""
        turns.release_all(self.desk.platform.db)

    def drain(self) -> None:
        """Before the process stops: let each running turn end, and leave the ones behind it for the next start."""
        self._draining = True

    def hand_back(self) -> None:
        """Before the process stops: free the threads in mid-turn, so that the next start takes them up at once."""
        for lease, thread in self._leases.copy().items():
            turns.hand_back(self.desk.platform.db, thread, lease)

    def work(
        self,
        thread: str,
        keep: Callable[[int], None] = lambda seconds: None,
        seconds_left: Callable[[], float] = lambda: float("inf"),
    ) -> None:
        """Raises only if the database cannot be reached; the turn then stays open for the next delivery."""
        if errands.run(self.desk, thread):
            return
        platform, deadline = self.desk.platform, Deadline(seconds_left)
        lease = None
        try:
            if (lease := turns.acquire(platform.db, thread)) is None:
                return
            self._leases[lease] = thread
            with beating(platform.db, thread, lease, keep):
                while turn := self._next(thread, lease, deadline):
                    try:
                        with self._lookout.following(turn):
                            self._attempt(turn)
                    except OutOfTime:
                        self._hand_over(turn)
                        return
                    if turn.was_last:
                        return
                    if self._draining or not deadline.allows(min(self.desk.config.turn_timeout, _TURN_SECONDS)):
                        turns.release(platform.db, thread, lease)
                        if turns.unattended(platform.db, thread):
                            push.wake(platform, thread)
                        return
        except LeaseLost:
            logger.info("The thread %s was deleted, or has another worker", thread)
        except Exception:
            # The failed message blocks the thread's group for as long as it is hidden.
            with suppress(Exception):
                keep(turns.LEASE_SECONDS)
            if lease:
                with suppress(psycopg.Error):
                    turns.release(platform.db, thread, lease)
            raise
        finally:
            self._leases.pop(lease or "", None)

    def _hand_over(self, turn: Turn) -> None:
        """What the turn left running is told to stop, and without the lease can add nothing to the thread."""
        turn.stop.set()
        turns.hand_back(turn.db, turn.open.thread, turn.lease, turn.spent())
        push.wake(self.desk.platform, turn.open.thread)

    @retry(retry=retry_if_exception(is_lost_connection), stop=stop_after_attempt(2), reraise=True)
    def _next(self, thread: str, lease: str, deadline: Deadline) -> Turn | None:
        with log.writing(self.desk.platform, thread, lease=lease) as writer:
            taken = turns.take(writer)
            if taken and taken.attempts == 1:
                endings.begin(writer, taken)
        turn = Turn(self.desk, taken, lease, deadline) if taken else None
        if turn and turn.open.cancelled:
            turn.stop.set()
        return turn

    def _attempt(self, turn: Turn) -> None:
        try:
            with tracing.traced(self.desk.platform.settings, hide_content=self.desk.config.private_rows):
                self._answer(turn)
        except psycopg.OperationalError as error:
            if not is_lost_connection(error):
                raise
            logger.warning("Lost a database connection; the turn is taken again", exc_info=True)

    def _answer(self, turn: Turn) -> None:
        fault: endings.Fault | None = None
        try:
            if turn.open.attempts - turn.open.excused > MOST_ATTEMPTS:
                raise Problem(f"This was given up: its worker died or lost the database {MOST_ATTEMPTS} times.")
            graph.run(turn, turn.open.plan or replies.apply(turn))
        except Cancelled as cancelled:
            fault = cancelled
        except Exception as error:
            fault = as_problem(error, "The supervisor")
        try:
            plan = endings.end(turn, fault)
        except Exception as error:
            endings.give_up(turn, as_problem(error, "The supervisor"))
        else:
            sweep.tidy(self.desk, turn.open.thread, plan)
