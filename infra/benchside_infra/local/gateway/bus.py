"""Carries jobs' events to the feedback handler, as EventBridge does: later, and with two more tries."""

import threading
from contextlib import suppress
from queue import SimpleQueue

from tenacity import RetryError, Retrying, sleep_using_event, stop_after_attempt, wait_chain, wait_fixed

from benchside.platform.protocol.jobs import EVENT_DETAIL_TYPE, EVENT_SOURCE, JobEvent
from benchside_functions import feedback
from benchside_infra.local.gateway import lambdas


class LocalBus:
    def __init__(self) -> None:
        self._events: SimpleQueue[JobEvent | None] = SimpleQueue()
        self._stopped = threading.Event()

    def publish(self, event: JobEvent) -> None:
        self._events.put(event)

    def start(self) -> None:
        threading.Thread(target=self._carry, name="bus", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._events.put(None)

    def _carry(self) -> None:
        retrying = Retrying(
            stop=stop_after_attempt(3),
            wait=wait_chain(wait_fixed(0.5), wait_fixed(2)),
            sleep=sleep_using_event(self._stopped),
        )
        while (event := self._events.get()) and not self._stopped.is_set():
            # The handler logs its failures, and the sweeper polls for what never arrives.
            with suppress(RetryError):
                retrying(self._deliver, event)

    def _deliver(self, event: JobEvent) -> None:
        if not self._stopped.is_set():
            envelope = lambdas.bus_event(EVENT_SOURCE, EVENT_DETAIL_TYPE, event.model_dump(mode="json"))
            lambdas.invoke(feedback.handler, envelope)
