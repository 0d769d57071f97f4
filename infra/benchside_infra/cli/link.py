"""`benchside kg link`: names in, entities out."""

import json
import sys
from itertools import islice

import click

from benchside.data.graphs.wire import MOST_MENTIONS
from benchside_infra.cli.graph_access import graphs


@click.command()
@click.argument("name")
@click.option("--type", "types", multiple=True, metavar="LABEL", help="Only nodes of this type. May be repeated.")
def link(name: str, types: tuple[str, ...]) -> None:
    """Read a mention on each line, and print a line of JSON with the entities that it may name."""
    lines = (line.decode(errors="replace").removeprefix("\ufeff").strip() for line in sys.stdin.buffer)
    size = 1 if sys.stdin.isatty() else MOST_MENTIONS
    with graphs() as server:
        for found in server.link(name, types, iter(lambda: list(islice(lines, size)), [])):
            click.echo(json.dumps(found.model_dump()))
