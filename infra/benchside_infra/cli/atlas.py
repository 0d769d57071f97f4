"""`benchside atlas`: import and manage tables, here or on the server at BENCHSIDE_URL."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import click
import yaml
from pydantic import BaseModel, ValidationError

from benchside.data.tables import report, versions, wire
from benchside.data.tables.annotate import Annotation
from benchside.data.tables.export import Format
from benchside.data.tables.options import Mode, Options
from benchside.errors import BadArguments
from benchside.wording import explain
from benchside_infra.cli.atlas_access import atlases

_Command = TypeVar("_Command", bound=Callable[..., None])
_Model = TypeVar("_Model", bound=BaseModel)
_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
_paths = click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
_MOST_REPORTED_COLUMNS = 60


@click.group()
def atlas() -> None:
    """Import, inspect, change and export tables."""


def _checked(model: type[_Model], given: object) -> _Model:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise BadArguments(explain(error)) from None


def _printable(text: object) -> str:
    return "".join(c if c.isprintable() else " " for c in ("" if text is None else str(text)))


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(_printable(line))


def _grid(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[_printable(cell) for cell in row] for row in (columns, *rows)]
    widths = [min(max(map(len, column)), 40) for column in zip(*cells, strict=True)]
    _say("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _show(found: wire.AtlasDetail, as_json: bool, *, tables: bool = True, types: bool = False) -> None:
    if as_json:
        click.echo(found.model_dump_json())
        return
    _say([report.heading(found)])
    for table, line in zip(found.tables, report.tables(found), strict=True) if tables else ():
        _say([f"  {line}"])
        if types:
            typed = [f"{c.name} {c.type}" + f" ({c.unit})" * bool(c.unit) for c in table.columns]
            _say([f"    {', '.join(typed[:_MOST_REPORTED_COLUMNS])}{', …' * (len(typed) > _MOST_REPORTED_COLUMNS)}"])
    _say(f"- {note}" for note in found.notes)


def _reading(command: _Command) -> _Command:
    """An option for each field of Options."""
    choices = {"dates": click.Choice(["dmy", "mdy"]), "decimal": click.Choice(["point", "comma"]), "header_row": int}
    for name, field in reversed(Options.model_fields.items()):
        kind: dict[str, Any] = {"is_flag": True} if field.default is False else {"type": choices.get(name, str)}
        flag = f"--{name.replace('_', '-')}"
        command = click.option(flag, help=field.description, multiple=field.default == [], **kind)(command)
    return _json(command)


def _import(
    name: str, paths: Sequence[Path], mode: Mode, table: str | None, as_json: bool, share: bool = False, **given: object
) -> None:
    def progress(text: str) -> None:
        if sys.stderr.isatty():
            click.echo(_printable(text), err=True)

    options = _checked(Options, given)
    with atlases() as server:
        made = server.load(name, paths, options, mode=mode, table=table, share=share, progress=progress)
    _show(made, as_json, types=mode in ("import", "replace"))


@atlas.command("import")
@click.argument("name")
@_paths
@click.option("--table", help="The name for a lone table, if not its file's.")
@click.option("--replace", is_flag=True, help="Drop the atlas's other tables.")
@click.option("--share", is_flag=True, help="Let everyone in the workspace read it.")
@_reading
def import_(name: str, paths: Sequence[Path], replace: bool, **given: Any) -> None:
    """Import files, folders or archives. A table is named after its file, and replaces one of that name."""
    _import(name, paths, "replace" if replace else "import", **given)


def _adding(mode: Mode, says: str) -> None:
    @atlas.command(mode, help=says)
    @click.argument("name")
    @click.argument("table")
    @_paths
    @_reading
    def add(name: str, paths: Sequence[Path], **given: Any) -> None:
        _import(name, paths, mode, **given)


_adding("append", "Add the files' rows to a table.")
_adding("upsert", "Update a table's rows by their key, and add those that are new.")


@atlas.command("list")
@_json
def list_(as_json: bool) -> None:
    """List the atlases."""
    with atlases() as server:
        found = server.summaries().atlases
    if as_json:
        click.echo(wire.Atlases(atlases=found).model_dump_json())
    elif found:
        rows = ([a.name, a.version, a.visibility, ", ".join(f"{t.name} ({t.rows:,})" for t in a.tables)] for a in found)
        _grid(["atlas", "version", "visibility", "tables (rows)"], rows)
    else:
        click.echo("There are no atlases. Make one with `benchside atlas import NAME FILE`.")


@atlas.command()
@click.argument("text")
@_json
def search(text: str, as_json: bool) -> None:
    """Find names, descriptions and values in every atlas."""
    with atlases() as server:
        found = server.search(text)
    if as_json:
        click.echo(found.model_dump_json())
        return
    if found.matches:
        _grid(["kind", "atlas", "table", "column", "text", "rows"], (list(asdict(m).values()) for m in found.matches))
    if not found.complete or not found.matches:
        click.echo("Nothing matches." if found.complete else "There may be more. Search for something longer.")


@atlas.command()
@click.argument("name")
@click.argument("table", required=False)
@_json
def describe(name: str, table: str | None, as_json: bool) -> None:
    """Show an atlas's tables and how they are related, or what a table's columns mean."""
    with atlases() as server:
        found = server.atlas(name) if table is None else server.table(name, table)
    if as_json:
        click.echo(found.model_dump_json())
    elif isinstance(found, wire.AtlasDetail):
        _show(found, as_json, types=True)
        _say(filter(None, [found.description, found.credit, found.licence]))
    else:
        rows = ([c.name, c.type, c.unit, c.title, c.description] for c in found.columns)
        _grid(["column", "type", "unit", "title", "description"], rows)


@atlas.command()
@click.argument("name")
@click.argument("table", required=False)
@_json
def profile(name: str, table: str | None, as_json: bool) -> None:
    """Show each column's missing and distinct values, and its range or commonest values."""
    with atlases() as server:
        found = server.table(name, table) if table else server.atlas(name)
    if as_json:
        click.echo(found.model_dump_json())
    else:
        tables = found.tables if isinstance(found, wire.AtlasDetail) else [found]
        _grid(report.COLUMNS, (row for each in tables for row in report.profile(each)))


@atlas.command()
@click.argument("name")
@click.argument("table", required=False)
@click.option("-n", "--rows", type=click.IntRange(1, 10_000), default=10, show_default=True)
def preview(name: str, table: str | None, rows: int) -> None:
    """Show a table's first rows."""
    with atlases() as server:
        found = server.table(name, table)
        _grid([column.name for column in found.columns], server.rows(name, found.name, rows))
    click.echo(f"{min(rows, found.rows):,} of {report.size(found)}")


@atlas.command()
@click.argument("name")
@click.argument("table", required=False)
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Instead of standard output.")
@click.option("--format", "form", type=click.Choice(["csv", "xlsx"]), help="By default, as the output's name ends.")
def export(name: str, table: str | None, output: Path | None, form: Format | None) -> None:
    """Write a table as CSV or Excel, under its file's own headers."""
    form = form or ("xlsx" if output and output.suffix.lower() == ".xlsx" else "csv")
    if form == "xlsx" and not output and sys.stdout.isatty():
        raise click.UsageError("Give --output for a workbook.")
    with atlases() as server:
        found = server.table(name, table).name
        if output is None:
            server.export(name, found, sys.stdout.buffer, form)
            return
        draft = output if output.exists() and not output.is_file() else output.with_name(f".{output.name}.part")
        try:
            with draft.open("wb") as target:
                server.export(name, found, target, form)
            if draft != output:
                draft.replace(output)
        except OSError as error:
            raise BadArguments(f"Cannot write {output}: {error.strerror}.") from None
        finally:
            if draft != output:
                draft.unlink(missing_ok=True)


def _annotate(name: str, changes: list[Annotation], as_json: bool) -> None:
    with atlases() as server:
        _show(server.annotate(name, changes), as_json, tables=False)


@atlas.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME [TABLE [COLUMN]] NEW")
@_json
def rename(names: Sequence[str], as_json: bool) -> None:
    """Rename an atlas, a table or a column."""
    if not 2 <= len(names) <= 4:
        raise click.UsageError("Give NAME [TABLE [COLUMN]] NEW.")
    subject = dict(zip(("table", "column"), names[1:-1], strict=False))
    _annotate(names[0], [_checked(Annotation, subject | {"name": names[-1]})], as_json)


@atlas.command()
@click.argument("name")
@click.argument("table", required=False)
@click.argument("column", required=False)
@click.option("--title")
@click.option("--description")
@click.option("--word", "words", multiple=True, help="Another word for it. These replace the earlier ones.")
@click.option("--credit")
@click.option("--licence", "--license", "licence")
@click.option("--visibility", type=click.Choice(["private", "workspace"]))
@click.option("--row", help="What one row of the table is, such as patient.")
@click.option("--row-plural")
@click.option("--key", help="The column that names each row.")
@click.option("--unit")
@click.option("--entity", help="What the column's values name, such as Gene.")
@click.option("--category/--quantity", default=None, help="Whether the column's numbers are only names.")
@click.option("--label", "labels", multiple=True, metavar="VALUE=LABEL")
@click.option("--joins", metavar="TABLE", help="The table whose key the column holds.")
@click.option("--censored-by", metavar="COLUMN", help="For a time, the column that says if the event happened.")
@click.option("--event", "events", multiple=True, metavar="VALUE", help="A status that means that it did.")
@click.option("--from", "file", type=click.File("rb"), help="A YAML or JSON list of such changes.")
@_json
def annotate(name: str, file: Any, labels: Sequence[str], as_json: bool, **given: object) -> None:
    """Say what an atlas, a table or a column means. An empty value clears a thing."""
    if any("=" not in label for label in labels):
        raise click.UsageError("Give --label as VALUE=LABEL.")
    given["labels"] = tuple(dict(zip(("value", "label"), label.split("=", 1), strict=True)) for label in labels)
    said = {part: value for part, value in given.items() if value not in (None, ())}
    try:
        # Every value is read as text, so that a label such as No or a code such as 010 stays as it is.
        listed = _checked(wire.Changes, {"changes": yaml.load(file, yaml.BaseLoader)}).changes if file else []
    except yaml.YAMLError as error:
        raise BadArguments(f"{file.name} is not YAML or JSON: {error}") from None
    _annotate(name, listed + ([_checked(Annotation, said)] if said or not listed else []), as_json)


@atlas.command()
@click.argument("name")
@click.argument("table", required=False)
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
def delete(name: str, table: str | None, yes: bool) -> None:
    """Delete an atlas, or one of its tables."""
    with atlases() as server:
        found = server.atlas(name)
        if table is None:
            what = f"the atlas {found.name}" + ("" if found.mine else ", which is another user's")
        else:
            versions.check_mine(found.name, found.mine)
            table = server.table(name, table).name
            what = f"the table {table} of the atlas {found.name}"
        if not yes:
            click.confirm(f"Delete {what}?", abort=True)
        server.delete(name, table, found.version)
    click.echo(f"Deleted {what}.")
