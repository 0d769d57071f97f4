"""Runs agents' tasks in threads, on the chat's own database and files."""

import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchside.errors import Cancelled
from benchside.platform import jobs, tasks
from benchside.platform.protocol.jobs import JobEvent
from benchside.platform.services import Platform
from benchside.platform.tasks import Task
from benchside.sdk import task_order, task_process
from benchside.testing.adapters import NoLauncher


class ThreadLauncher(NoLauncher):
    def __init__(self, platform: Callable[[], Platform]) -> None:
        self._platform = platform
        self._lock = threading.Lock()
        self._running: dict[str, tuple[threading.Thread, threading.Event]] = {}
        self._latest: dict[str, JobEvent] = {}

    def launch(self, job: str, task: str, payload: dict[str, Any]) -> None:
        if task != task_order.TASK:
            super().launch(job, task, payload)
        with self._lock:
            if job not in self._running:
                stop = threading.Event()
                thread = threading.Thread(target=self._run, args=[job, payload, stop], daemon=True)
                self._running[job], self._latest[job] = (thread, stop), JobEvent(job=job, state="QUEUED")
                thread.start()

    def _run(self, job: str, payload: dict[str, Any], stop: threading.Event) -> None:
        with tempfile.TemporaryDirectory() as folder, suppress(Cancelled):
            task = Task(job, payload, Path(folder), self._platform().files, self)
            tasks.attempt(lambda: task_process.perform(self._platform(), task, stop), task)

    def publish(self, event: JobEvent) -> None:
        if not self._running[event.job][1].is_set():
            self._latest[event.job] = event
            jobs.record(self._platform(), event)

    def poll(self, job: str) -> JobEvent | None:
        return self._latest.get(job)

    def stop(self, job: str) -> None:
        if job in self._running:
            self._running[job][1].set()

    def close(self) -> None:
        for thread, stop in list(self._running.values()):
            stop.set()
            thread.join(10)
