"""`benchside kg link`: names in, entities out."""

import json
import math
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import click

from benchside.entities import linking, lookup
from benchside.entities.linking import Link
from benchside.errors import BadArguments
from benchside.graphs.layout import GraphLayout
from benchside.store.database import Database
from benchside.store.sources import DataSource
from benchside_infra.cli.graph_access import opened_graph

_BATCH = 500


def _standing(layout: GraphLayout, types: Sequence[str]) -> dict[str, float]:
    """How likely any one node of each type is to be meant: more so in a small type, and in a well-linked one."""
    edges: Counter[str] = Counter()
    for edge in layout.edges:
        edges.update({edge.source: edge.count})
        edges.update({edge.target: edge.count})
    labels = {node.label.casefold(): node for node in layout.nodes}
    if unknown := [name for name in types if name.casefold() not in labels]:
        raise BadArguments(f"The graph has no type {unknown[0]}. It has {', '.join(n.label for n in layout.nodes)}.")
    chosen = [labels[name.casefold()] for name in types] or layout.nodes
    return {node.label: math.sqrt(1 + edges[node.label]) / max(node.count, 1) for node in chosen}


def _report(found: Link) -> dict[str, Any]:
    candidates = [
        {
            "id": node.id,
            "name": node.name,
            "score": round(candidate.match.confidence, 3),
            "type": node.type,
            "matched": candidate.match.term,
        }
        for candidate in found.candidates
        for node in candidate.nodes
    ]
    return {"mention": found.mention, "sure": found.sure is not None, "candidates": candidates}


def reports(
    db: Database, source: DataSource, types: Sequence[str], mentions: Iterator[str]
) -> Iterator[dict[str, Any]]:
    standing = _standing(GraphLayout.model_validate(source.layout), types)
    shadowed = linking.shadowed_types(db, source.id, standing)
    while batch := list(islice(mentions, 1 if sys.stdin.isatty() else _BATCH)):
        matches = lookup.find(db, source.id, batch)
        yield from (_report(linking.among(db, source.id, name, matches[name], standing, shadowed)) for name in batch)


@click.command()
@click.argument("name")
@click.option("--type", "types", multiple=True, metavar="LABEL", help="Only nodes of this type. May be repeated.")
def link(name: str, types: tuple[str, ...]) -> None:
    """Read a mention on each line, and print a line of JSON with the entities that it may name."""
    lines = (line.decode(errors="replace").removeprefix("\ufeff").strip() for line in sys.stdin.buffer)
    with opened_graph(name) as (db, source):
        for report in reports(db, source, types, lines):
            click.echo(json.dumps(report))
