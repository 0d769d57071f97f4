"""Writes the notebook of an export. Its code cells hold no text from users or data, only labels."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchside_agents.writer.bundled.bundle import route
from benchside_agents.writer.document import Block, Heading, Listing, Paragraph, sentence
from benchside_agents.writer.formats import markdown

_SETUP = """import os

from IPython.display import Image
from reproduce.bundle import Bundle

# Optional. With a connection, each SQL or Cypher query is run again on its source.
POSTGRES = os.environ.get("BENCHSIDE_DATABASE_URL")
GRAPH = {name: os.environ.get(f"BENCHSIDE_NEO4J_{name.upper()}", "") for name in ("uri", "user", "password")}

bundle = Bundle(".", postgres=POSTGRES, graph=GRAPH if GRAPH["uri"] else None, run_scripts=True)
bundle.verify()"""


def introduction() -> str:
    return Path(__file__).with_name("export.md").read_text(encoding="utf-8")


def render(results: Sequence[Mapping[str, Any]], statements: Mapping[str, str]) -> str:
    """`results` are the manifest's, and `statements` the text of each query by its path."""
    cells = [("markdown", introduction()), ("code", _SETUP)]
    for result in results:
        cells += _cells(result, statements)
    cells += [("markdown", "## What was reproduced"), ("code", "bundle.conclude()")]
    unrun: dict[str, Any] = {"execution_count": None, "outputs": []}
    notebook = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
        "cells": [
            {"id": f"cell-{number}", "cell_type": kind, "metadata": {}, "source": source}
            | (unrun if kind == "code" else {})
            for number, (kind, source) in enumerate(cells)
        ],
    }
    return json.dumps(notebook, indent=1, ensure_ascii=False)


def _cells(result: Mapping[str, Any], statements: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    label = result["label"]
    about: list[Block] = [Heading(f"{label}: {result['title']}"), Paragraph.of(sentence(result["reading"]))]
    if route(result) in ("python", "sql", "cypher"):
        about.append(Listing(statements[result["query"]["path"]], route(result)))
    if result["kind"] == "file":
        about.append(Paragraph.of(result.get("left_out") or f"It is the file {result['path']}."))
    yield "markdown", markdown.blocks(about)
    if result["kind"] == "chart":
        yield "code", f'bundle.check("{label}")\nImage(bundle.chart("{label}"))'
    elif result["kind"] != "file":
        yield "code", f'bundle.check("{label}")\n{label} = bundle.table("{label}")\n{label}'
    elif "path" in result and result["media_type"] in ("image/png", "image/jpeg"):
        yield "code", f'Image(filename=bundle.results["{label}"]["path"], width=600)'
