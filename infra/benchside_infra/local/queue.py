"""Wake-ups in order, one at a time for each thread, as from an SQS FIFO queue.

Nothing is stored: open turns are in Postgres, and the sweeper wakes their threads again after a restart.
"""

import threading
import time
from collections.abc import Callable

MOST_RECEIVES = 6


class LocalQueue:
    def __init__(self, deliver: Callable[[str, int], bool], workers: int = 8, backoff: float = 0.5) -> None:
        """`deliver` gets the thread and the receive count. Unless it returns True, the wake-up comes again."""
        self._deliver, self._workers, self._backoff = deliver, workers, backoff
        self._changed = threading.Condition()
        self._waiting: dict[str, tuple[float, int]] = {}  # When each is due, and how often it has been received.
        self._busy: set[str] = set()
        self._stopped = False

    def wake(self, thread: str) -> None:
        with self._changed:
            self._waiting.setdefault(thread, (0, 0))
            self._changed.notify()

    def keep(self, receipt: str, seconds: int) -> None:
        """A wake-up stays hidden here for as long as its worker runs."""

    def start(self) -> None:
        for number in range(self._workers):
            threading.Thread(target=self._work, name=f"worker-{number}", daemon=True).start()

    def stop(self, grace: float = 0.5) -> None:
        """A turn that outlasts the grace is left to die with the process, and the next start resumes it."""
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._busy, grace)

    def _work(self) -> None:
        while taken := self._take():
            thread, receives = taken
            try:
                done = self._deliver(thread, receives)
            except BaseException:  # The handler has logged it, and the pool must not lose a worker.
                done = False
            with self._changed:
                self._busy.remove(thread)
                if not done and receives < MOST_RECEIVES:
                    self._waiting[thread] = (time.monotonic() + self._backoff * 2 ** (receives - 1), receives)
                self._changed.notify_all()

    def _take(self) -> tuple[str, int] | None:
        with self._changed:
            while not self._stopped:
                now = time.monotonic()
                free = {thread: due for thread, (due, _) in self._waiting.items() if thread not in self._busy}
                for thread, due in free.items():
                    if due <= now:
                        self._busy.add(thread)
                        return thread, self._waiting.pop(thread)[1] + 1
                self._changed.wait(min(free.values()) - now if free else None)
            return None
