"""`benchside kg`: the knowledge graphs of this machine's server, or of the one at BENCHSIDE_URL."""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from benchside.data.graphs import wire
from benchside.data.graphs.vocabulary import Vocabulary
from benchside.errors import BadArguments
from benchside.wording import explain
from benchside_infra.cli.graph_access import graphs
from benchside_infra.cli.link import link
from benchside_infra.cli.screen import harmless
from benchside_infra.cli.stages import Stages

_FILE = click.Path(exists=True, dir_okay=False)


@click.group()
def kg() -> None:
    """Load, connect, list and remove knowledge graphs."""


kg.add_command(link)


def _name(ctx: click.Context, parameter: click.Parameter, name: str) -> str:
    if not wire.NAME.fullmatch(name):
        raise click.BadParameter("use up to 63 letters, digits, dots, hyphens and underscores.")
    return name


def _described(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--vocabulary", type=_FILE, help="A YAML file of descriptions, words and example queries."),
        click.option("--licence", "--license", "licence", help="The terms of use, shown with each answer."),
        click.option("--credit", help="Whom to cite, shown with each answer."),
        click.option("--version", help="The version that answers name."),
        click.option("--title", help="What answers call the graph."),
    ):
        command = option(command)
    return command


@kg.command()
@click.argument("name", callback=_name)
@click.option("--nodes", type=_FILE, multiple=True, required=True, help="A table of nodes. Repeatable.")
@click.option("--edges", type=_FILE, multiple=True, required=True, help="A table of edges. Repeatable.")
@click.option("--types", type=_FILE, help="A table that spells out the edges' types, as in 'Drug - treats - Disease'.")
@click.option("--synonyms", type=_FILE, multiple=True, help="A table of id, synonym and kind. Repeatable.")
@click.option("--max-bad-rows", type=click.IntRange(0), help="Refuse the load if more rows than this are bad.")
@click.option("--database", help="On an existing Neo4j, the empty database to fill, if not BENCHSIDE_NEO4J_DATABASE.")
@_described
def load(name: str, **given: Any) -> None:
    """Load a graph from CSV or TSV files, gzipped or not. Until it is whole, the old version answers."""
    started = time.monotonic()
    summary = _change("load", name, given)
    click.echo(f"Loaded {summary}, in {time.monotonic() - started:.0f} s.")


@kg.command()
@click.argument("name", callback=_name)
@click.option("--uri", required=True, help="Such as neo4j+s://host:7687.")
@click.option("--database", default="neo4j", show_default=True)
@click.option("--user", default="neo4j", show_default=True)
@click.option("--password-env", metavar="NAME", help="The variable with the password, like BENCHSIDE_LAB_PASSWORD.")
@_described
def connect(name: str, **given: Any) -> None:
    """Use a graph on an existing Neo4j, which is only ever read. Run it again when the graph has changed."""
    click.echo(f"Connected {_change('connect', name, given)}.")
    if variable := given["password_env"]:
        click.echo(f"The password is not stored: the server needs {variable} too. If it lacks it, restart it.")


@kg.command()
@click.argument("name")
@_described
def update(name: str, **given: str | None) -> None:
    """Change a graph's vocabulary, title, version, credit or licence, without reading it again."""
    if all(value is None for value in given.values()):
        raise click.UsageError("Give --vocabulary, --title, --version, --credit or --licence.")
    click.echo(f"Updated {_change('update', name, given)}.")


@kg.command("list")
def list_graphs() -> None:
    """Show each graph's version and size."""
    with graphs() as server:
        lines = [_summary(graph) for graph in server.summaries()]
    click.echo("\n".join(lines) or "There are no graphs. Add one with `benchside kg load` or `benchside kg connect`.")


@kg.command()
@click.argument("name")
def remove(name: str) -> None:
    """Delete a loaded graph, or forget a connected one. Earlier answers keep their rows."""
    click.echo(f"Removed {_change('remove', name, {})}.")


def _change(action: str, name: str, given: dict[str, Any]) -> str:
    """Say what became of the rows, whether or not the change goes through."""
    try:
        change = wire.NewChange.model_validate({"action": action, "graph": name, **given})
    except ValidationError as error:
        raise BadArguments(f"Cannot {action}: {explain(error).removeprefix('Value error, ')}.") from None
    if change.vocabulary and Path(change.vocabulary).is_file():
        Vocabulary.read(Path(change.vocabulary))  # Before anything is uploaded.
    with graphs() as server, Stages() as stages:
        descriptor, path = tempfile.mkstemp(".tsv", f"{name if action == 'load' else ''}-bad-rows-", server.logs)
        try:
            with os.fdopen(descriptor, "w", encoding="utf-8", errors="replace") as listing:
                server.change(change, stages, listing)
        finally:
            for note in server.outcome.notes:
                stages.say(harmless(note))
            if server.outcome.bad_rows:
                stages.say(f"Bad rows: {server.outcome.bad_rows:,}. All are listed in {path}")
            else:
                Path(path).unlink()
    assert server.outcome.graph
    return _summary(server.outcome.graph)


def _summary(graph: wire.GraphSummary) -> str:
    title = f"{graph.title}, " if graph.title != graph.name else ""
    place = f", at {graph.uri}" if graph.uri else ""
    size = f"{graph.nodes:,} node{'s' * (graph.nodes != 1)} and {graph.edges:,} edge{'s' * (graph.edges != 1)}"
    return harmless(f"{graph.name} ({title}version {graph.version}): {size}{place}")
