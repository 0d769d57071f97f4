"""`benchside chat`: a thread in the terminal."""

import math
import os
import select
import sys

import click

from benchside.client.address import locator
from benchside.client.exchange import message
from benchside.client.link import Client
from benchside.errors import NotFound, Problem
from benchside.platform.ids import parse
from benchside.platform.protocol.frames import Logged
from benchside_infra.cli.screen import Screen, harmless

_POLL_SECONDS = 0.05


class _Lines:
    """Standard input without blocking, so that results can be shown while the user thinks."""

    def __init__(self) -> None:
        self._buffer = b""
        self._ended = False

    def next(self) -> str | None:
        while b"\n" not in self._buffer and not self._ended:
            if not select.select([sys.stdin], [], [], 0)[0]:
                return None
            block = os.read(sys.stdin.fileno(), 65536)
            self._buffer, self._ended = self._buffer + block, not block
        if not self._buffer:
            raise EOFError
        line, _, self._buffer = self._buffer.partition(b"\n")
        return line.decode(errors="surrogateescape").strip()


class _Conversation:
    def __init__(self, client: Client, screen: Screen, on: str | None, model: bool) -> None:
        self._client, self._screen, self._on, self._model = client, screen, on, model
        self._lines = _Lines()
        self._turn: str | None = None
        self._cancelled: str | None = None

    def recall(self, thread: str) -> None:
        if parse(thread) is None:
            raise NotFound("There is no such thread.")
        last = self._client.get(f"/api/threads/{thread}")["seq"]
        self._client.follow(thread)
        while last and (update := self._client.receive()):
            self._screen.show(update)
            if isinstance(update, Logged) and update.seq >= last:
                return

    def run(self) -> None:
        while True:
            try:
                self._step()
            except EOFError:
                return
            except KeyboardInterrupt:
                if self._turn in (None, self._cancelled):
                    return
                self._cancelled = self._turn
                self._client.cancel(self._turn)
                self._screen.say("Cancelling. Ctrl-C again leaves.", "dim")

    def _step(self) -> None:
        if update := self._client.receive(_POLL_SECONDS):
            ours = self._turn is not None and update.turn == self._turn
            if not (ours and update.event.get("role") == "user" and sys.stdin.isatty()):
                self._screen.show(update)
            if ours and update.event["type"] == "RUN_FINISHED":
                self._turn = None
        elif self._turn is None:
            if sys.stdin.isatty():
                self._screen.prompt()
            if (line := self._lines.next()) is not None:
                self._screen.entered()
                self._send(line)

    def _send(self, line: str) -> None:
        try:
            if line:
                self._turn = self._client.send(message(line, self._client.thread, self._on, self._model)).turn
        except Problem as problem:
            self._screen.say(str(problem), "red")


@click.command()
@click.option("--thread", metavar="ID", help="Show this thread and go on with it.")
@click.option("--on", metavar="NAME", help="The graph or atlas to use.")
@click.option("--model", is_flag=True, help="Have the model read every message, not the local reader.")
def chat(thread: str | None, on: str | None, model: bool) -> None:
    """Talk to Benchside. Ctrl-C cancels a turn, and Ctrl-D leaves."""
    screen = Screen()
    try:
        with Client(locator(), patience=math.inf) as client:
            conversation = _Conversation(client, screen, on, model)
            if thread:
                conversation.recall(thread)
            elif sys.stdin.isatty():
                screen.say('Ask a question, or "What can you do?". Ctrl-C cancels a turn, and Ctrl-D leaves.', "dim")
            conversation.run()
    except Problem as problem:
        raise click.ClickException(harmless(str(problem))) from None
    finally:
        screen.end_line()
    if client.thread:
        click.echo(f"To go on: benchside chat --thread {client.thread}", err=True)
