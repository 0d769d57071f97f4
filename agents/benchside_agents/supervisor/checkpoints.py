"""Saves a plan's checkpoints under the thread's lease, like everything else that a worker writes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.postgres import PostgresSaver

from benchside.platform.store import plans
from benchside.platform.store.database import Database
from benchside_agents.supervisor.conversation import STRICT
from benchside_agents.supervisor.turn import Turn


class FencedSaver(PostgresSaver):
    """LangGraph also saves as it fails, so a plain saver would leave rows of a thread that was deleted in mid-turn."""

    def __init__(self, turn: Turn, *, new: bool) -> None:
        super().__init__(turn.db.pool, serde=STRICT)
        self._turn, self._new = turn, new

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return None if self._new else super().get_tuple(config)

    def put(self, config: RunnableConfig, *arguments: Any, **named: Any) -> RunnableConfig:
        with self._fenced(config) as saver:
            return saver.put(config, *arguments, **named) if saver else config

    def put_writes(self, config: RunnableConfig, *arguments: Any, **named: Any) -> None:
        with self._fenced(config) as saver:
            if saver:
                saver.put_writes(config, *arguments, **named)

    @contextmanager
    def _fenced(self, config: RunnableConfig) -> Iterator[PostgresSaver | None]:
        """None for a plan that has ended or was never stored: nothing will resume it."""
        if self._turn.plan_is_over:
            yield None
            return
        with self._turn.writing() as writer:
            writer.lock()
            live = plans.keep_checkpoints(writer, config["configurable"]["thread_id"])
            yield PostgresSaver(writer.tx, serde=STRICT) if live else None


def prepare(db: Database) -> None:
    PostgresSaver(db.pool).setup()


def prune(db: Database, ended: Iterable[str]) -> None:
    for plan in ended:
        PostgresSaver(db.pool).delete_thread(plan)
        plans.mark_pruned(db, plan)
