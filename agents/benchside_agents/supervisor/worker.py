"""Takes a thread's lease and answers its open turns, oldest first."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress

import psycopg
from langgraph.checkpoint.postgres import PostgresSaver

from benchside import Agent, Problem, tracing
from benchside.errors import Cancelled, LeaseLost
from benchside.platform import Platform
from benchside.reader.vectors import Vectors
from benchside.store import log, migrate, turns
from benchside_agents.supervisor import endings, graph, replies, sweep, workflows
from benchside_agents.supervisor.config import Config
from benchside_agents.supervisor.faults import as_problem
from benchside_agents.supervisor.heartbeat import Heartbeat
from benchside_agents.supervisor.models import Models
from benchside_agents.supervisor.roster import Roster, installed
from benchside_agents.supervisor.turn import Desk, Turn

logger = logging.getLogger(__name__)
MOST_ATTEMPTS = 5
_SPARE_SECONDS = 30


class Supervisor:
    def __init__(self, platform: Platform, config: Config | None = None, agents: Iterable[Agent] | None = None) -> None:
        config = config or Config.load(platform.settings.config)
        roster = Roster(platform, config, installed(config) if agents is None else agents)
        workflows.check(config, roster)
        self.desk = Desk(platform, config, roster, Models(platform.settings, config), Vectors(platform))

    def migrate(self) -> None:
        db = self.desk.platform.db
        migrate.migrate(db)
        PostgresSaver(db.pool).setup()
        for agent in self.desk.roster:
            if agent.migrations:
                migrate.migrate(db, f"agent:{agent.name}", agent.migrations)

    def sweep(self) -> int:
        return sweep.sweep(self.desk)

    def work(
        self,
        thread: str,
        keep: Callable[[int], None] = lambda seconds: None,
        seconds_left: Callable[[], float] = lambda: float("inf"),
    ) -> None:
        """Raises only if the database cannot be reached; the turn then stays open for the next delivery."""
        platform = self.desk.platform
        lease = turns.acquire(platform.db, thread)
        if lease is None:
            return
        try:
            with Heartbeat(platform.db, thread, lease, keep) as heartbeat:
                while turn := self._next(thread, lease):
                    heartbeat.follow(turn)
                    with tracing.traced(platform.settings, hide_content=self.desk.config.private_rows):
                        self._answer(turn)
                    if seconds_left() < self.desk.config.turn_timeout + _SPARE_SECONDS:
                        turns.release(platform.db, thread, lease)
                        if thread in turns.unattended(platform.db):
                            platform.queue.wake(thread)
                        return
        except LeaseLost:
            logger.info("The thread %s was deleted, or has another worker", thread)
        except Exception:
            with suppress(psycopg.Error):
                turns.release(platform.db, thread, lease)
            raise

    def _next(self, thread: str, lease: str) -> Turn | None:
        with log.writing(self.desk.platform, thread, lease=lease) as writer:
            taken = turns.take(writer)
            if taken and taken.attempts == 1:
                endings.begin(writer, taken)
        turn = Turn(self.desk, taken, lease) if taken else None
        if turn and turn.open.cancelled:
            turn.stop.set()
        return turn

    def _answer(self, turn: Turn) -> None:
        try:
            if turn.open.attempts > MOST_ATTEMPTS:
                raise Problem(f"This was tried {MOST_ATTEMPTS} times, and the worker died each time. It was given up.")
            plan = turn.open.plan or replies.apply(turn)
            graph.run(turn, plan)
        except Cancelled:
            endings.abandon(turn, None)
        except Exception as error:
            endings.abandon(turn, as_problem(error, "The supervisor"))
        if ended := endings.end(turn):
            sweep.prune(self.desk, [ended])
