"""One worker process: `python -m benchside_infra.local.workers.process DESCRIPTOR`.

It runs the worker handler. The gateway keeps the queue, sockets, launcher and embedding model, and is called for them.
"""

import logging
import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from benchside.platform.protocol.jobs import JobEvent
from benchside.platform.services import Platform
from benchside.platform.store import connections
from benchside.platform.store.database import Database
from benchside_functions import wiring
from benchside_infra.local.gateway import lambdas
from benchside_infra.local.gateway.sockets import measure
from benchside_infra.local.terminal import start_logging
from benchside_infra.local.workers.channel import Channel, Closed

_HAND_BACK_SECONDS = 5


@dataclass(frozen=True)
class _Gateway:
    """The Queue, Sockets, Launcher and Embedder ports."""

    channel: Channel

    def wake(self, thread: str) -> None:
        self.channel.tell("wake", thread)

    def keep(self, receipt: str, seconds: int) -> None:
        """A wake-up stays hidden for as long as its worker lives."""

    def post(self, connection: str, frame: str) -> bool:
        """Never waits. If the connection is gone, the gateway says so afterwards."""
        measure(frame)
        self.channel.tell("post", connection, frame)
        return True

    def close(self, connection: str) -> None:
        self.channel.tell("close", connection)

    def launch(self, job: str, task: str, payload: dict[str, Any]) -> None:
        self._call("launch", job, task, payload)

    def poll(self, job: str) -> JobEvent | None:
        event: JobEvent | None = self._call("poll", job)
        return event

    def log(self, job: str, lines: int) -> str:
        return str(self._call("log", job, lines))

    def stop(self, job: str) -> None:
        self._call("stop", job)

    def forget(self, job: str) -> None:
        self._call("forget", job)

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return list(self._call("embed", list(texts)))

    def _call(self, name: str, *arguments: object) -> Any:
        try:
            return self.channel.call(name, *arguments)
        except Closed:
            # This process is about to hand its turns back and end. An error would fail them for good first.
            threading.Event().wait()


def main(descriptor: int) -> None:
    start_logging()
    lambdas.prepare_environment()
    os.set_inheritable(descriptor, False)  # A tool's child must not keep the channel open after this process dies.
    channel, ended = Channel(descriptor), threading.Event()
    served = {
        "deliver": lambdas.deliver,
        "drain": lambda: wiring.supervisor().drain(),
        "gone": lambda connection: _in_background(connections.disconnect, wiring.platform().db, connection),
    }
    _in_background(_serve, channel, served, ended)
    _start(channel)
    signal.signal(signal.SIGTERM, lambda *_: _in_background(ended.set))
    channel.tell("ready")
    while not ended.wait(1):
        channel.tell("alive")
        sys.stdout.flush()
    _in_background(wiring.supervisor().hand_back).join(_HAND_BACK_SECONDS)
    _end()


def _start(channel: Channel) -> None:
    settings, files = channel.call("setup")
    gateway = _Gateway(channel)
    db = Database(settings.database_url.get_secret_value(), settings.database_pool)
    wiring.install(Platform(settings, db, gateway, gateway, files, gateway, gateway))
    desk = wiring.supervisor().desk
    desk.observers.append(lambda ending, seconds: channel.tell("ended", ending, seconds))
    desk.roster.start()


def _serve(channel: Channel, served: dict[str, Any], ended: threading.Event) -> None:
    try:
        channel.serve(served)
    finally:
        ended.set()
        threading.Timer(_HAND_BACK_SECONDS + 1, _end).start()  # Even if the start is stuck.


def _in_background(function: Any, *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _end() -> None:
    """Take along what the agents started, such as MCP servers. This process leads a group of its own."""
    with suppress(OSError):
        sys.stdout.flush()
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


if __name__ == "__main__":
    try:
        main(int(sys.argv[1]))
    except Exception:
        logging.exception("The worker could not go on")
        _end()
