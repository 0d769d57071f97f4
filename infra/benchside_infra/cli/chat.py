"""`benchside chat`: a thread in the terminal."""

import math
import os
import select
import sys
import uuid
from typing import Any

import click

from benchside.client import forms
from benchside.client.address import locator
from benchside.client.exchange import message
from benchside.client.link import Client, Update
from benchside.errors import BadArguments, NotFound, Problem
from benchside.platform.ids import parse
from benchside.platform.protocol.cards import QuestionCard
from benchside.platform.protocol.frames import Choose, Logged, Request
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


class _Filling:
    """A form that is being filled in, a field to a line."""

    def __init__(self, screen: Screen, question: QuestionCard, option: int) -> None:
        self._screen, self.question, self.option = screen, question, option
        self.values: dict[str, Any] = dict(question.options[option].values)
        self.left: list[forms.Field] = []

    def begin(self) -> None:
        self.left = forms.fields(self.question.options[self.option])
        self._screen.say("Enter keeps a value, - empties it, and Ctrl-C leaves the form.", "dim")
        self._ask()

    def take(self, line: str) -> None:
        field = self.left[0]
        try:
            value = field.default if line == "-" else field.read(line) if line else self.values.get(field.name)
            if field.required and value in (None, "", []):
                raise BadArguments(f"{field.label} is needed.")
        except BadArguments as problem:
            self._screen.say(str(problem), "red")
            return
        if line and (value is not None or field.name in self.values):
            self.values[field.name] = value
            self._screen.say(f"{field.label}: {forms.shown(value)}", "dim")
        del self.left[0]
        self._ask()

    def _ask(self) -> None:
        if self.left:
            self._screen.say(self.left[0].describe(self.values.get(self.left[0].name)), "yellow")


class _Conversation:
    def __init__(self, client: Client, screen: Screen, on: str | None, model: bool) -> None:
        self._client, self._screen, self._on, self._model = client, screen, on, model
        self._lines = _Lines()
        self._turn: str | None = None
        self._cancelled: str | None = None
        self._question: QuestionCard | None = None
        self._filling: _Filling | None = None

    def recall(self, thread: str) -> None:
        if parse(thread) is None:
            raise NotFound("There is no such thread.")
        last = self._client.get(f"/api/threads/{thread}")["seq"]
        self._client.follow(thread)
        while last and (update := self._client.receive()):
            self._note(update)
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
                if self._filling and self._filling.left:
                    self._filling.left = []
                    self._screen.say("The form was not sent.", "dim")
                    continue
                if self._turn in (None, self._cancelled):
                    return
                self._cancelled = self._turn
                self._client.cancel(self._turn)
                self._screen.say("Cancelling. Ctrl-C again leaves.", "dim")

    def _step(self) -> None:
        if update := self._client.receive(_POLL_SECONDS):
            self._note(update)
            ours = self._turn is not None and update.turn == self._turn
            if not (ours and update.event.get("role") == "user" and sys.stdin.isatty()):
                self._screen.show(update)
            if ours and update.event["type"] == "RUN_FINISHED":
                self._turn = None
                if self._filling and self._filling.question is self._question:
                    self._screen.say(f"The form is still open. Answer {self._filling.option + 1} to change it.", "dim")
        elif self._turn is None:
            if sys.stdin.isatty():
                self._screen.prompt()
            if (line := self._lines.next()) is not None:
                self._screen.entered()
                self._send(line)

    def _note(self, update: Update) -> None:
        """Keep the question that a number would answer: the latest, until it closes or something else is said."""
        event, question = update.event, self._question
        if event.get("activityType") == "question":
            card = QuestionCard.model_validate(event["content"])
            if not card.closed or (question and question.id == card.id):
                self._question = None if card.closed else card
        elif event.get("role") == "user" and question and event["delta"] not in (o.label for o in question.options):
            self._question = None

    def _send(self, line: str) -> None:
        try:
            if request := self._request(line):
                self._turn = self._client.send(request).turn
        except Problem as problem:
            self._screen.say(str(problem), "red")

    def _request(self, line: str) -> Request | None:
        question, filling, thread = self._question, self._filling, self._client.thread
        if filling and filling.left and thread:
            filling.take(line)
            if filling.left:
                return None
            key, values = filling.question.id, filling.values
            return Choose(id=uuid.uuid4().hex, thread=thread, question=key, option=filling.option, values=values)
        for at, option in enumerate(question.options if question else []):
            if question and line.rstrip(".") == str(at + 1) and forms.fields(option):
                if not (filling and filling.question is question and filling.option == at):
                    filling = self._filling = _Filling(self._screen, question, at)
                filling.begin()
                return None
        return message(line, thread, self._on, self._model) if line else None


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
