"""`benchside up`."""

import logging
import os
import signal
from types import FrameType

import click

from benchside.errors import Problem
from benchside.settings import Settings
from benchside_infra.local.home import Home

DEFAULT_PORT = 8642


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0 picks a free one."
)
@click.option("--no-demo", is_flag=True, help="Do not fetch the demo graph, tables and counts.")
def up(port: int, no_demo: bool) -> None:
    """Start everything, in the foreground. Ctrl-C stops it."""
    from benchside_infra.local.terminal import Terminal

    settings = Settings.load()
    home = Home.find(settings)
    status = 0
    with home.claim():
        terminal = Terminal(home.log)
        stack = None
        try:
            _stop_on_signals()
            from benchside_infra.local.stack import Stack

            stack = Stack(settings, home, port, terminal)
            terminal.say(f"Starting Benchside in {home.path}")
            with terminal.progress:
                server = stack.start(demo=not no_demo)
            terminal.say(f"Benchside is ready: {server.link}\nCtrl-C stops it. The log is {home.log}")
            stack.watch()
        except KeyboardInterrupt:
            terminal.say("Stopping")
        except Exception as error:
            _ignore_signals()
            status = 1
            logging.exception("Benchside could not go on")
            terminal.warn("Error", str(error) if isinstance(error, Problem) else f"{error!r} (see {home.log})")
        finally:
            if stack:
                stack.stop()
    terminal.flush()
    # A download or a turn may still be running in a thread. Both are safe to cut off, and neither is worth the wait.
    os._exit(status)


def _signals() -> list[signal.Signals]:
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([] if under_nohup else [signal.SIGHUP])]


def _stop_on_signals() -> None:
    def stop(number: int, frame: FrameType | None) -> None:
        _ignore_signals()
        raise KeyboardInterrupt

    for number in _signals():
        signal.signal(number, stop)


def _ignore_signals() -> None:
    """A second Ctrl-C must not leave children behind. SIG_IGN would pass on to a child that is just starting."""
    for number in _signals():
        signal.signal(number, lambda *_: None)
