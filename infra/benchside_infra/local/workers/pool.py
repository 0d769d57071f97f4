"""Keeps worker processes running, and hands each wake-up to the one that has least to do."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from benchside.errors import Unavailable
from benchside.platform.protocol.events import Ending
from benchside.platform.services import Platform
from benchside_infra.local.children import Children
from benchside_infra.local.workers.channel import Channel, Closed, Served

logger = logging.getLogger(__name__)
SILENT_SECONDS = 60
_START_SECONDS = 180
_LONGEST_PAUSE_SECONDS = 30
# A turn that kills its worker takes the worker's other turns along. Threads that have lost this many workers are
# kept apart, so that only the guilty one uses up its attempts.
_SUSPECT_DEATHS = 3


@dataclass(eq=False)
class _Worker:
    channel: Channel
    threads: set[str] = field(default_factory=set)
    started: bool = False


class Workers:
    def __init__(self, count: int, children: Children, on_ending: Callable[[Ending, float], None]) -> None:
        self.count = count
        self.restarts = 0
        self._children, self._on_ending = children, on_ending
        self._changed = threading.Condition()
        self._ready: list[_Worker] = []
        self._deaths: Counter[str] = Counter()
        self._failure: str | None = None
        self._draining = False

    @property
    def ready(self) -> int:
        return len(self._ready)

    def start(self, platform: Platform) -> None:
        """Returns when every worker can take turns."""
        for name in self._names():
            threading.Thread(target=self._keep, args=[name, platform], name=name, daemon=True).start()
        with self._changed:
            while self.ready < self.count:
                if self._failure:
                    raise Unavailable(f"A worker did not start: {self._failure}")
                self._changed.wait(0.2)

    def drain(self) -> None:
        """Start no more turns, and no more workers."""
        with self._changed:
            self._draining = True
            self._changed.notify_all()
        for worker in self._ready.copy():
            # A worker that has stopped reading must not hold up the server's stop.
            threading.Thread(target=worker.channel.tell, args=["drain"], daemon=True).start()

    def stop(self) -> None:
        """Each worker hands its turns back as it ends."""
        self.drain()
        self._children.stop_each(self._names())

    def deliver(self, thread: str, receives: int) -> bool:
        while worker := self._choose(thread):
            try:
                done = bool(worker.channel.call("deliver", thread, receives))
                self._deaths.pop(thread, None)
                return done
            except Closed:
                self._deaths[thread] += 1
                receives += 1
                self._withdraw(worker)
            finally:
                with self._changed:
                    worker.threads.discard(thread)
                    self._changed.notify_all()
        return False

    def _names(self) -> list[str]:
        return [f"worker-{number + 1}" for number in range(self.count)]

    def _choose(self, thread: str) -> _Worker | None:
        def suspect(each: str) -> bool:
            return self._deaths[each] >= _SUSPECT_DEATHS

        with self._changed:
            while not self._draining:
                if fit := [w for w in self._ready if not (suspect(thread) and any(map(suspect, w.threads)))]:
                    worker = min(fit, key=lambda each: len(each.threads))
                    worker.threads.add(thread)
                    return worker
                self._changed.wait()
        return None

    def _withdraw(self, worker: _Worker) -> None:
        with self._changed, suppress(ValueError):
            self._ready.remove(worker)

    def _keep(self, name: str, platform: Platform) -> None:
        pause = 0
        while not self._draining:
            try:
                started = self._run(name, platform)
                reason = self._children.last_words(name)
            except (OSError, Unavailable) as error:
                started, reason = False, str(error)
            if self._draining:
                return
            logger.warning("%s stopped, and is being restarted. See %s", name, self._children.log(name))
            with self._changed:
                self.restarts += 1
                self._failure = None if started else reason
            pause = 0 if started else min(2 * pause or 1, _LONGEST_PAUSE_SECONDS)
            time.sleep(pause)

    def _run(self, name: str, platform: Platform) -> bool:
        """One process's whole life. True if it got as far as taking turns."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            command = [sys.executable, "-P", "-m", "benchside_infra.local.workers.process", str(theirs.fileno())]
            process = self._children.start(name, command, pass_fds=[theirs.fileno()])
            worker = _Worker(Channel(ours.detach()))
        reading = threading.Thread(target=worker.channel.serve, args=[self._served(worker, platform)], daemon=True)
        reading.start()
        while reading.is_alive() and process.poll() is None:
            if time.monotonic() - worker.channel.heard_at > (SILENT_SECONDS if worker.started else _START_SECONDS):
                logger.warning("%s has stopped answering, so it is killed", name)
                break
            reading.join(1)
        self._withdraw(worker)
        _kill(process)
        return worker.started

    def _served(self, worker: _Worker, platform: Platform) -> Served:
        def ready() -> None:
            with self._changed:
                worker.started = True
                self._ready.append(worker)
                self._changed.notify_all()

        def post(connection: str, frame: str) -> None:
            if not platform.sockets.post(connection, frame):
                worker.channel.tell("gone", connection)

        return {
            "setup": lambda: (platform.settings, platform.files),
            "ready": ready,
            "alive": lambda: None,
            "ended": self._on_ending,
            "wake": platform.queue.wake,
            "post": post,
            "close": platform.sockets.close,
            "embed": platform.embedder.embed,
            **{name: getattr(platform.launcher, name) for name in ("launch", "poll", "log", "stop", "forget")},
        }


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
