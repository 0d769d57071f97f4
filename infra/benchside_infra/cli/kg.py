"""`benchside kg`: the knowledge graphs of the running server."""

import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from benchside.errors import Problem
from benchside.graphs import catalogue, discover
from benchside.graphs.layout import KIND, GraphLayout, Server
from benchside.graphs.tabular.files import GraphFiles
from benchside.graphs.tabular.report import Report
from benchside.graphs.vocabulary import Vocabulary
from benchside.settings import GRAPH_PASSWORD, Settings
from benchside.store import sources
from benchside.store.database import Database
from benchside.store.sources import SYSTEM, DataSource
from benchside_infra.cli.graph_access import running
from benchside_infra.cli.link import link
from benchside_infra.cli.stages import Stages
from benchside_infra.local import graph_loading
from benchside_infra.local.home import Home

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_SHOWN = 30


@click.group()
def kg() -> None:
    """Load, connect, list and remove knowledge graphs."""


kg.add_command(link)


def _name(ctx: click.Context, parameter: click.Parameter, name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,62}", name):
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
@_described
def load(
    name: str,
    nodes: tuple[Path, ...],
    edges: tuple[Path, ...],
    types: Path | None,
    synonyms: tuple[Path, ...],
    max_bad_rows: int | None,
    vocabulary: Path | None,
    **citation: str | None,
) -> None:
    """Load a graph from CSV or TSV files, gzipped or not. Until it is whole, the old version answers."""
    started, files = time.monotonic(), GraphFiles(nodes, edges, types, synonyms)
    words = Vocabulary.read(vocabulary) if vocabulary else Vocabulary()
    with running() as (home, settings, db), Stages() as stages:
        if not _is_local(home, settings):
            raise Problem(
                "This server uses the Neo4j in BENCHSIDE_NEO4J_URI, which it never writes to. Start without it."
            )
        with _reporting(home, name, stages) as report:
            stages.begin("Reading the files", None)
            source = _source(db, name, f"{datetime.now(UTC):%Y-%m-%d}.{files.digest()}", citation)
            with files.read(report, max_bad_rows) as graph:
                store, graph = graph_loading.Folders(home.path), replace(graph, vocabulary=words)
                source = graph_loading.load(db, store, source, graph, stage=stages.begin, advance=stages.advance)
    click.echo(f"Loaded {_summary(source)}, in {time.monotonic() - started:.0f} s.")


@kg.command()
@click.argument("name", callback=_name)
@click.option("--uri", required=True, help="Such as neo4j+s://host:7687.")
@click.option("--database", default="neo4j", show_default=True)
@click.option("--user", default="neo4j", show_default=True)
@click.option("--password-env", metavar="NAME", help="The variable with the password, like BENCHSIDE_LAB_PASSWORD.")
@_described
def connect(
    name: str, uri: str, database: str, user: str, password_env: str | None, vocabulary: Path | None, **citation: Any
) -> None:
    """Use a graph on an existing Neo4j, which is only ever read. Run it again when the graph has changed."""
    if "@" in uri or not re.match(r"(bolt|neo4j)(\+s|\+ssc)?://.", uri):
        raise Problem("--uri must be like bolt://host:7687 or neo4j+s://host, with no user or password in it.")
    if password_env and not GRAPH_PASSWORD.fullmatch(password_env):
        raise Problem("--password-env takes the name of a variable, of the form BENCHSIDE_SOMETHING_PASSWORD.")
    words = Vocabulary.read(vocabulary) if vocabulary else Vocabulary()
    server = Server(uri=uri, user=user, password_variable=password_env)
    with running() as (home, settings, db), Stages() as stages:
        found = discover.Discovery(settings, database, server)
        source = _source(db, name, found.version, citation)
        source = found.publish(db, source, words, lambda title: stages.begin(title, None))
        _sweep(home, settings, db)
    click.echo(f"Connected {_summary(source)}.")
    for note in found.notes:
        click.echo(note)
    if password_env:
        click.echo(f"The password is not stored: `benchside up` needs {password_env} too. If it lacks it, restart it.")


@kg.command()
@click.argument("name")
@_described
def update(name: str, vocabulary: Path | None, **citation: str | None) -> None:
    """Change a graph's vocabulary, title, version, credit or licence, without reading it again."""
    given = {field: value for field, value in citation.items() if value is not None}
    if not given and not vocabulary:
        raise click.UsageError("Give --vocabulary, --title, --version, --credit or --licence.")
    words = Vocabulary.read(vocabulary) if vocabulary else Vocabulary()
    with running() as (_, _, db):
        click.echo(f"Updated {_summary(catalogue.amend(db, name, words, given))}.")


@kg.command("list")
def list_graphs() -> None:
    """Show each graph's version and size."""
    with running() as (_, _, db):
        lines = [_summary(source) for source in sources.visible(db, SYSTEM, KIND)]
    click.echo("\n".join(lines) or "There are no graphs. Add one with `benchside kg load` or `benchside kg connect`.")


@kg.command()
@click.argument("name")
def remove(name: str) -> None:
    """Delete a loaded graph, or forget a connected one. Earlier answers keep their rows."""
    with running() as (home, settings, db):
        source = catalogue.remove(db, name)
        _sweep(home, settings, db)
    click.echo(f"Removed {_summary(source)}.")


def _is_local(home: Home, settings: Settings) -> bool:
    return graph_loading.Folders(home.path).served_at(settings.neo4j_uri or "")


def _sweep(home: Home, settings: Settings, db: Database) -> None:
    if _is_local(home, settings):
        graph_loading.sweep(db, graph_loading.Folders(home.path))


def _source(db: Database, name: str, version: str, citation: dict[str, str | None]) -> DataSource:
    """A new version keeps the title, credit and licence that are not given again."""
    old = catalogue.current(db, name)
    kept = old.model_dump(include={"title", "credit", "licence"}) if old else {"title": name}
    given = {field: value for field, value in citation.items() if value is not None}
    return DataSource.model_validate({"kind": KIND, "name": name, "version": version, **kept, **given})


def _summary(source: DataSource) -> str:
    layout = GraphLayout.model_validate(source.layout)
    nodes = layout.node_count or sum(node.count for node in layout.nodes)
    edges = layout.edge_count or sum(edge.count for edge in layout.edges)
    title = f"{source.title}, " if source.title != source.name else ""
    place = f", at {layout.server.uri}" if layout.server else ""
    size = f"{nodes:,} node{'s' * (nodes != 1)} and {edges:,} edge{'s' * (edges != 1)}"
    return f"{source.name} ({title}version {source.version}): {size}{place}"


@contextmanager
def _reporting(home: Home, name: str, stages: Stages) -> Iterator[Report]:
    """Say what became of the rows, whether or not the load goes through."""
    descriptor, path = tempfile.mkstemp(".tsv", f"{name}-bad-rows-", home.log.parent)
    with os.fdopen(descriptor, "w", encoding="utf-8", errors="replace") as listing:
        report = Report(listing, stages.advance)
        try:
            yield report
        finally:
            more = [f"There are {len(report.notes) - _SHOWN:,} more notes."] if report.notes[_SHOWN:] else []
            for line in [*report.notes[:_SHOWN], *more, *report.faults()]:
                stages.say(line)
            if report.bad:
                stages.say(f"Bad rows: {report.bad.total():,}. All are listed in {path}")
            else:
                Path(path).unlink()
