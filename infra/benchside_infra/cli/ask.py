"""`benchside ask`: one turn over the WebSocket."""

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from benchside.client import forms
from benchside.client.address import locator
from benchside.client.exchange import Exchange, message
from benchside.client.link import Client
from benchside.errors import Problem
from benchside.platform.protocol.cards import ArtifactCard
from benchside.platform.protocol.frames import ToolCall
from benchside_infra.cli.screen import Screen, harmless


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
    call: Callable[[Sequence[str]], ToolCall] | None = None,
) -> int:
    """Ask, print the result, and return the exit code. `call` makes a typed call from the ids of the uploads."""
    screen = None if as_json else Screen()
    client = Client(locator())
    exchange = Exchange(client, screen.show if screen else None)
    fault, artifacts = "", []
    try:
        request = message(text, thread, on, model, [client.upload(file) for file in files])
        request.call = call(request.uploads) if call else None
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
        question = forms.open_question(exchange.outcome)
        options = question.options if question else []
        report = {
            "thread": client.thread or thread,
            "status": "failed" if failed else endings[-1].status,
            "text": "\n\n".join(filter(None, [exchange.outcome.text, forms.describe(options), closing])),
            "agents": list(dict.fromkeys(agent for ending in endings for agent in ending.agents)),
            "model_calls": sum(ending.usage.model_calls for ending in endings),
            "artifacts": artifacts,
        }
        if options:
            report["options"] = [option.model_dump() for option in options]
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
