"""Keeps a worker's lease and queue message alive, and notices when the user cancels."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from benchside.platform.store import turns
from benchside.platform.store.database import Database
from benchside_agents.supervisor.turn import Turn

logger = logging.getLogger(__name__)
_LOOK_SECONDS = 0.25
_LAST_BEAT_SECONDS = 5


@contextmanager
def beating(db: Database, thread: str, lease: str, keep: Callable[[int], None]) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        # The first beat is at once: until then, the queue would hide a dead worker's message for a quarter of an hour.
        pause = 0.0
        while not done.wait(pause):
            try:
                if pause:
                    turns.renew(db, thread, lease)
                keep(2 * turns.LEASE_SECONDS)
                pause = turns.LEASE_SECONDS / 4
            except Exception:
                logger.warning("Missed a heartbeat", exc_info=True)
                pause = _LOOK_SECONDS

    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        yield
    finally:
        done.set()
        heart.join(_LAST_BEAT_SECONDS)  # Or Lambda would freeze it in mid-beat, to finish in a later invocation.


class Lookout:
    """Stops the turns that are no longer wanted. One query serves all of a process's, so a slow turn costs little."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._turns: dict[str, Turn] = {}
        self._looking = False
        self._lock = threading.Lock()

    @contextmanager
    def following(self, turn: Turn) -> Iterator[None]:
        with self._lock:
            self._turns[turn.lease] = turn
            if not self._looking:
                threading.Thread(target=self._look, daemon=True).start()
                self._looking = True
        try:
            yield
        finally:
            with self._lock:
                del self._turns[turn.lease]

    def _look(self) -> None:
        while True:
            time.sleep(_LOOK_SECONDS)
            with self._lock:
                followed, self._looking = list(self._turns.values()), bool(self._turns)
            if not followed:
                return
            try:
                wanted = turns.wanted(self._db, [turn.open.id for turn in followed])
            except Exception:
                logger.warning("Could not look for cancelled turns", exc_info=True)
                continue
            for turn in followed:
                if wanted.get(turn.open.id) != turn.lease:
                    turn.stop.set()
