"""Keeps a worker's lease and queue message alive, and notices when the user cancels."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Self

from benchside.store import turns
from benchside.store.database import Database
from benchside_agents.supervisor.turn import Turn

logger = logging.getLogger(__name__)
_LOOK_SECONDS = 0.25


class Heartbeat:
    def __init__(self, db: Database, thread: str, lease: str, keep: Callable[[int], None]) -> None:
        self._db, self._thread, self._lease, self._keep = db, thread, lease, keep
        self._turn: Turn | None = None
        self._done = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._beat, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()

    def follow(self, turn: Turn) -> None:
        self._turn = turn

    def _beat(self) -> None:
        # The first beat is at once: until then, the queue would hide a dead worker's message for a quarter of an hour.
        due, acquired = 0.0, time.monotonic()
        while not self._done.is_set():
            try:
                if time.monotonic() >= due:
                    if time.monotonic() - acquired > _LOOK_SECONDS:
                        turns.renew(self._db, self._thread, self._lease)
                    due = time.monotonic() + turns.LEASE_SECONDS / 4
                    self._keep(2 * turns.LEASE_SECONDS)
                if (turn := self._turn) and not turns.is_wanted(self._db, turn.open.id, self._lease):
                    turn.stop.set()
            except Exception:
                logger.warning("Missed a heartbeat", exc_info=True)
            self._done.wait(_LOOK_SECONDS)
