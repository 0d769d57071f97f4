"""Makes the gateway's queue and bus as unreliable as SQS and EventBridge may be. They have no wire to stand on."""

import random
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from benchmarks.faults.ledger import Ledger
from benchside_infra.local.gateway import lambdas
from benchside_infra.local.gateway.bus import LocalBus
from benchside_infra.local.gateway.queue import LocalQueue

_CHANCE = 0.06
_LONGEST_DELAY_SECONDS = 3


def begin(ledger: Ledger, seed: int) -> None:
    """A worker process has neither, so there this changes nothing."""
    draws = random.Random(f"{seed} meddling")

    def later(seconds: float, send: Callable[[Any, Any], object], *arguments: object) -> None:
        def attempt() -> None:
            with suppress(Exception):  # The handler has logged it.
                send(*arguments)

        timer = threading.Timer(seconds, attempt)
        timer.daemon = True
        timer.start()

    def unreliable(what: str, send: Callable[[Any, Any], None], again: Callable[[Any, Any], object]) -> Any:
        def sent(port: object, message: object) -> None:
            [fate] = draws.choices(["duplicated", "delayed", "lost", ""], [_CHANCE] * 3 + [1 - 3 * _CHANCE])
            if not fate or ledger.is_calm:
                return send(port, message)
            ledger.add("fault", f"{what} {fate}")
            if fate == "duplicated":
                send(port, message)
                later(draws.random() ** 3 * _LONGEST_DELAY_SECONDS, again, port, message)
            if fate == "delayed":
                later(draws.random() * _LONGEST_DELAY_SECONDS, send, port, message)
            return None

        return sent

    # The local queue would merge a duplicate with the original. Handled here, it races a worker for the lease.
    LocalQueue.wake = unreliable("wake-up", LocalQueue.wake, lambda _, thread: lambdas.deliver(thread, 1))
    LocalBus.publish = unreliable("job event", LocalBus.publish, LocalBus.publish)
