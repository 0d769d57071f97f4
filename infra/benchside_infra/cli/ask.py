"""`benchside ask`: one turn over the WebSocket."""

import json
import math
import sys
import uuid
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import click
from pydantic import ValidationError

from benchside.errors import BadRequest, Problem, explain
from benchside.protocol.cards import ApprovalCard, ArtifactCard
from benchside.protocol.events import Ending
from benchside.protocol.frames import Decide, Logged, Message, Request
from benchside.protocol.outcome import Outcome
from benchside.settings import Settings
from benchside_infra.cli.screen import Screen, harmless
from benchside_infra.client import Client
from benchside_infra.local.home import Home


def message(text: str, thread: str | None, on: str | None, model: bool, uploads: Sequence[str] = ()) -> Message:
    try:
        text.encode()
        reader: Literal["auto", "model"] = "model" if model else "auto"
        return Message(id=uuid.uuid4().hex, thread=thread, text=text, on=on, reader=reader, uploads=list(uploads))
    except UnicodeError:
        raise BadRequest("The message is not valid UTF-8.") from None
    except ValidationError as error:
        raise BadRequest(f"This cannot be sent. {explain(error)}") from None


class Exchange:
    """A request and the turns that carry on its plan. The thread's other turns are no part of it."""

    def __init__(self, client: Client, screen: Screen | None) -> None:
        self.outcome = Outcome()
        self.open_turn: str | None = None
        self._client, self._screen = client, screen
        self._plan: str | None = None
        self._others: dict[str, list[Logged]] = defaultdict(list)

    def run(self, request: Request, *, yes: bool, wait: bool) -> None:
        decided: set[str] = set()
        self.open_turn = self._client.send(request).turn
        while True:
            while self.open_turn:
                self._next()
            pending = [c.id for c in self.outcome.cards(ApprovalCard) if c.state == "pending" and c.id not in decided]
            if yes and pending and self._client.thread:
                decided.add(pending[0])
                approve = Decide(
                    id=uuid.uuid4().hex, thread=self._client.thread, approval=pending[0], decision="approve"
                )
                self.open_turn = self._client.send(approve).turn
            elif wait and self.outcome.endings[-1].waiting:
                self._client.patience = math.inf
                self._next()
            else:
                return

    def _next(self) -> None:
        update = self._client.receive()
        if update is None:
            return
        ours = update.turn is not None and update.turn == self.open_turn
        if not isinstance(update, Logged):
            if ours and self._screen:
                self._screen.show(update)
            return
        ending = Ending.model_validate(update.event["result"]) if update.event["type"] == "RUN_FINISHED" else None
        if ours or (update.turn is None and update.event.get("messageId") in self.outcome.items):
            self._take(update)
            if ending:
                self.open_turn, self._plan = None, ending.plan or self._plan
        elif update.turn:
            # Only its ending says which plan a turn belongs to.
            self._others[update.turn].append(update)
            if ending:
                events = self._others.pop(update.turn)
                if ending.plan and ending.plan == self._plan:
                    for logged in events:
                        self._take(logged)

    def _take(self, logged: Logged) -> None:
        self.outcome.add(logged.event)
        if self._screen and logged.event.get("role") != "user":
            self._screen.show(logged)


def converse(
    text: str,
    *,
    thread: str | None = None,
    on: str | None = None,
    model: bool = False,
    yes: bool = False,
    wait: bool = False,
    as_json: bool = False,
    files: Sequence[Path] = (),
) -> int:
    """Ask, print the result, and return the exit code."""
    screen = None if as_json else Screen()
    client = Client(lambda: Home.find(Settings.load()).server())
    exchange = Exchange(client, screen)
    fault, artifacts = "", []
    try:
        request = message(text, thread, on, model, [client.upload(file) for file in files])
        with client:
            try:
                exchange.run(request, yes=yes, wait=wait)
            except KeyboardInterrupt:
                fault = "Interrupted. The turn was cancelled." if exchange.open_turn else "Interrupted. Runs go on."
                if exchange.open_turn:
                    client.cancel(exchange.open_turn)
        if as_json:
            artifacts = [_whole(client, card) for card in exchange.outcome.artifacts]
    except Problem as problem:
        fault = str(problem)
    endings = exchange.outcome.endings
    cancelled = any(ending.status == "cancelled" for ending in endings)
    failed = bool(fault) or cancelled or any(ending.status == "failed" for ending in endings)
    if screen:
        screen.end_line()
        if fault:
            click.echo(harmless(fault), err=True)
        elif not wait and endings[-1].waiting:
            click.echo("A run is going on. Its result will come to the thread.", err=True)
        if client.thread:
            click.echo(f"Thread: {client.thread}", err=True)
    else:
        closing = fault or ("The turn was cancelled." if cancelled else "")
        report = {
            "thread": client.thread or thread,
            "status": "failed" if failed else endings[-1].status,
            "text": "\n\n".join(filter(None, [exchange.outcome.text, closing])),
            "agents": list(dict.fromkeys(agent for ending in endings for agent in ending.agents)),
            "model_calls": sum(ending.usage.model_calls for ending in endings),
            "artifacts": artifacts,
        }
        click.echo(json.dumps(report))
    return int(failed)


def _whole(client: Client, card: ArtifactCard) -> dict[str, Any]:
    return {
        "id": card.id,
        "kind": card.kind,
        "columns": card.columns,
        "rows": list(client.rows(card)),
        "total": card.total,
        "query": card.query.text if card.query else None,
    }


@click.command()
@click.argument("text")
@click.option("--thread", metavar="ID", help="Go on with this thread, instead of starting one.")
@click.option("--on", metavar="NAME", help="The graph or atlas to use.")
@click.option("--yes", is_flag=True, help="Approve the plans that this question leads to.")
@click.option("--wait", is_flag=True, help="Stay until the plan's runs, and the steps after them, have finished.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with every row of each table.")
@click.option("--model", is_flag=True, help="Have the model read the question, not the local reader.")
@click.option(
    "--attach",
    "files",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Send a file with it. May be repeated.",
)
def ask(text: str, **options: Any) -> None:
    """Ask one question. With - as TEXT, read it from standard input."""
    if text == "-":
        text = sys.stdin.buffer.read().decode(errors="surrogateescape").removesuffix("\n")
    sys.exit(converse(text, **options))
