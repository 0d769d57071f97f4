"""`benchside up`."""

import logging
import os
import signal
from types import FrameType

import click

from benchside.errors import Problem
from benchside.platform.settings import Settings
from benchside_infra.local.home import Home

DEFAULT_PORT = 8642
_BRIEF_GRACE_SECONDS = 0.5


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs BENCHSIDE_PUBLIC_URL.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0 picks a free one."
)
@click.option("--workers", type=click.IntRange(0, 32), default=0, help="Worker processes besides the gateway.")
@click.option(
    "--grace",
    type=click.IntRange(0, 900),
    default=30,
    show_default=True,
    help="Seconds that running turns get to end after SIGTERM.",
)
@click.option("--no-demo", is_flag=True, help="Do not fetch the demo graph, tables and counts.")
def up(host: str, port: int, workers: int, grace: int, no_demo: bool) -> None:
    """Start everything, in the foreground. Ctrl-C stops it."""
    from benchside_infra.local.terminal import Terminal

    settings = Settings.load()
    home = Home.find(settings)
    status = 0
    with home.claim():
        terminal = Terminal(home.log)
        stack, signals = None, _Signals()
        try:
            signals.catch()
            from benchside_infra.local.stack import Stack

            stack = Stack(settings, home, terminal, host, port, workers)
            terminal.say(f"Starting Benchside in {home.path}")
            with terminal.progress:
                server = stack.start(demo=not no_demo)
            # Others may read a service's log.
            logged = server.page and not server.signs_in and not terminal.is_watched
            link = f"{server.page}/ (`benchside status` gives the link with its token)" if logged else server.link
            terminal.say(f"Benchside is ready: {link}\nCtrl-C stops it. The log is {home.log}")
            stack.watch()
        except KeyboardInterrupt:
            patient = signals.seen[:1] == [signal.SIGTERM]
            terminal.say(f"Stopping. Running turns get {grace} s to end." if patient else "Stopping")
            if stack:
                stack.drain(grace if patient else _BRIEF_GRACE_SECONDS, lambda: len(signals.seen) > 1)
        except Exception as error:
            signals.stopping = True
            status = 1
            logging.exception("Benchside could not go on")
            terminal.warn("Error", str(error) if isinstance(error, Problem) else f"{error!r} (see {home.log})")
        finally:
            if stack:
                stack.stop()
    terminal.flush()
    # A download or a turn may still be running in a thread. Both are safe to cut off, and neither is worth the wait.
    os._exit(status)


class _Signals:
    """The first interrupts. Later ones are only noted, since cutting the stop short would leave children behind."""

    def __init__(self) -> None:
        self.seen: list[int] = []
        self.stopping = False

    def catch(self) -> None:
        under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        for number in (signal.SIGINT, signal.SIGTERM, *([] if under_nohup else [signal.SIGHUP])):
            signal.signal(number, self._receive)

    def _receive(self, number: int, frame: FrameType | None) -> None:
        self.seen.append(number)
        if not self.stopping:
            self.stopping = True
            raise KeyboardInterrupt
