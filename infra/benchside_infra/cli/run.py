"""`benchside run`: starts a pipeline by a typed call, which no reader interprets."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from benchside.platform.protocol.frames import ToolCall
from benchside_infra.cli.ask import converse


def _settings(_: click.Context, __: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in pairs:
        key, sign, value = pair.partition("=")
        if not (key and sign and value):
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE.")
        if key in found:
            raise click.BadParameter(f"{key} is set twice.")
        found[key] = value
    return found


def _name(_: click.Context, __: click.Parameter, name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,49}", name):
        raise click.BadParameter("A pipeline's name is letters, digits and -, such as differential-expression.")
    return name


def _file(value: str) -> Path | None:
    """The shell leaves a ~ after `KEY=` as it is, and a design starts with one."""
    try:
        path = Path(value).expanduser() if value.startswith("~/") else Path(value)
        return path if path.is_file() else None
    except OSError:
        return None  # It is too long for a path, as a list of genes may be.


@click.command()
@click.argument("pipeline", callback=_name)
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_settings,
    help="An input or a parameter. A value that is a local file is uploaded. May be repeated.",
)
@click.option("--tag", "tags", multiple=True, help="A label to find the run by. May be repeated.")
@click.option("--priority", type=int, help="From -10 to 10. Of queued runs, the highest goes first.")
@click.option("--thread", metavar="ID", help="Run it in this thread, whose results and files can then be inputs.")
@click.option("--wait", is_flag=True, help="Stay until the run has finished.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with every row of each table.")
def run(pipeline: str, settings: dict[str, str], tags: Sequence[str], priority: int | None, **options: Any) -> None:
    """Start a pipeline. Its plan is shown and approved."""
    files = {key: path for key, value in settings.items() if (path := _file(value))}
    shown = (f"{key}={files[key].name if key in files else value}" for key, value in settings.items())
    paths = list(dict.fromkeys(files.values()))
    extra = {name: value for name, value in {"tags": list(tags), "priority": priority}.items() if value}

    def call(uploads: Sequence[str]) -> ToolCall:
        uploaded = {key: f"upload:{uploads[paths.index(path)]}" for key, path in files.items()}
        tool = f"run_{pipeline.lower().replace('-', '_')}"
        return ToolCall(agent="pipeline", tool=tool, arguments=settings | uploaded | extra)

    sys.exit(converse(f"Run {shlex.join([pipeline, *shown])}", yes=True, files=paths, call=call, **options))
