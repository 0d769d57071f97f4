"""Wake-ups in order, one at a time for each thread, as from an SQS FIFO queue.

Nothing is stored: open turns are in Postgres, and the sweeper wakes their threads again after a restart.
"""

import threading
import time
from collections.abc import Callable

MOST_RECEIVES = 6
AT_ONCE = 128
"""Threads that one process answers at a time. They mostly wait, on a model or a service."""


class LocalQueue:
    def __init__(self, deliver: Callable[[str, int], bool], at_once: int = AT_ONCE, backoff: float = 0.5) -> None:
        """`deliver` gets the thread and the receive count. Unless it returns True, the wake-up comes again."""
        self.deliver, self.at_once, self._backoff = deliver, at_once, backoff
        self._changed = threading.Condition()
        self._waiting: dict[str, tuple[float, int]] = {}  # When each is due, and how often it has been received.
        self._busy: set[str] = set()
        self._stopped = False

    @property
    def busy(self) -> int:
        return len(self._busy)

    def wake(self, thread: str) -> None:
        with self._changed:
            self._waiting.setdefault(thread, (0, 0))
            self._changed.notify()

    def keep(self, receipt: str, seconds: int) -> None:
        """A wake-up stays hidden here for as long as its worker runs."""

    def start(self) -> None:
        threading.Thread(target=self._hand_out, name="queue", daemon=True).start()

    def stop(self) -> None:
        """Deliver nothing more. What is being delivered goes on."""
        with self._changed:
            self._stopped = True
            self._changed.notify()

    def _hand_out(self) -> None:
        while taken := self._take():
            try:
                threading.Thread(target=self._work, args=taken, name="worker", daemon=True).start()
            except RuntimeError:  # The system has no thread to spare.
                self._settle(*taken, done=False)

    def _work(self, thread: str, receives: int) -> None:
        try:
            done = self.deliver(thread, receives)
        except BaseException:  # The handler logs its own failures.
            done = False
        self._settle(thread, receives, done=done)

    def _settle(self, thread: str, receives: int, *, done: bool) -> None:
        with self._changed:
            self._busy.remove(thread)
            if not done and receives < MOST_RECEIVES:
                self._waiting[thread] = (time.monotonic() + self._backoff * 2 ** (receives - 1), receives)
            self._changed.notify()

    def _take(self) -> tuple[str, int] | None:
        with self._changed:
            while not self._stopped:
                now, waiting = time.monotonic(), self._waiting if self.busy < self.at_once else {}
                free = {thread: due for thread, (due, _) in waiting.items() if thread not in self._busy}
                for thread, due in free.items():
                    if due <= now:
                        self._busy.add(thread)
                        return thread, self._waiting.pop(thread)[1] + 1
                self._changed.wait(min(free.values()) - now if free else None)
            return None
