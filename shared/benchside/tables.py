"""The atlases that a user may see: their layout and rows, the user's cohorts, and changes to their own. Public."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any

from benchside.data.tables import annotate as annotating
from benchside.data.tables import cohorts as saved
from benchside.data.tables import export, orders, report, versions, wire
from benchside.data.tables import read as reading
from benchside.data.tables import search as searching
from benchside.data.tables.annotate import Annotation
from benchside.data.tables.cohorts import MOST_MEMBERS, Cohort
from benchside.data.tables.importing.meaning import may_be_time, names_status
from benchside.data.tables.layout import KIND, Atlas, Column, Coverage, Join, Scalar, TableLayout, Value, plain
from benchside.data.tables.options import Mode, Options
from benchside.data.tables.read import CheckedSql, Result
from benchside.data.tables.search import Matches
from benchside.platform.results import Job, Ref, Table
from benchside.sdk.context import Context

__all__ = [
    "MOST_MEMBERS",
    "Annotation",
    "Atlas",
    "CheckedSql",
    "Cohort",
    "Column",
    "Coverage",
    "Join",
    "Matches",
    "Options",
    "Overview",
    "Result",
    "Scalar",
    "TableLayout",
    "Value",
    "annotate",
    "atlases",
    "changeable",
    "check_annotations",
    "check_import",
    "check_sql",
    "cohort",
    "cohorts",
    "delete_atlas",
    "delete_cohort",
    "delete_table",
    "import_files",
    "imported",
    "may_be_time",
    "members",
    "names_status",
    "overview",
    "plain",
    "read",
    "rows",
    "save_cohort",
    "search",
    "write_csv",
]


@dataclass(frozen=True)
class Overview:
    heading: str
    tables: list[str]
    """A line for each: its size, and what was inferred or said of it."""
    columns: Table


def atlases(ctx: Context, *, every: bool = False) -> list[Atlas]:
    """Those that the user may see. While a source is picked it is the only one, unless `every` is asked for."""
    return versions.visible(ctx._platform.db, ctx.user) if every else list(map(Atlas, ctx._sources(KIND)))


def overview(atlas: Atlas) -> Overview:
    """The atlas in the words of an import's report."""
    detail = wire.AtlasDetail.of(atlas, atlas.source.owner)
    profiles = [row for table in detail.tables for row in report.profile(table)]
    columns = Table(report.COLUMNS, profiles, title=f"Columns of {atlas.name}", source=atlas.source.cite())
    return Overview(report.heading(detail), report.tables(detail), columns)


def search(ctx: Context, text: str) -> Matches:
    """The atlases, tables, columns and values that match a word or two, whatever is picked."""
    return searching.search(ctx._platform.db, ctx.user, text)


def read(ctx: Context, atlas: Atlas, sql: str, parameters: Mapping[str, Any] | None = None) -> Result:
    """Run one SELECT as a role that can read this atlas and nothing else. Values go in as `%(name)s`."""
    return reading.read(ctx._platform.db, atlas, sql, parameters)


def check_sql(sql: str) -> CheckedSql:
    """For SQL that a user or a model wrote: refuse all but one SELECT, and say what it reads."""
    from benchside.data.tables import guard  # sqlglot is slow to import, and most turns do without it.

    return guard.check(sql)


def rows(ctx: Context, table: TableLayout) -> Generator[Sequence[Any]]:
    """Every row in its file's order, with no time limit. It holds a connection until it is used up or closed."""
    return export.stored_rows(ctx._platform.db, table)


def write_csv(ctx: Context, table: TableLayout, target: IO[bytes]) -> None:
    """The table as its file had it: under its headers, and wide again if it is a matrix."""
    export.write(ctx._platform.db, table, target, "csv")


def cohorts(ctx: Context) -> list[Cohort]:
    """The user's own, newest first."""
    return saved.owned(ctx._platform.db, ctx.user)


def cohort(ctx: Context, name: str) -> Cohort:
    return saved.find(ctx._platform.db, ctx.user, name)


def members(ctx: Context, name: str) -> list[str]:
    """A cohort's keys, as they were when it was saved."""
    return saved.members(ctx._platform.db, ctx.user, name)


def save_cohort(
    ctx: Context, name: str, atlas: Atlas, table: TableLayout, keys: Sequence[str], steps: Sequence[tuple[str, int]]
) -> Cohort:
    """Freeze these values of the table's key. `steps` has each filter in words, and how many were left after it."""
    new = Cohort(
        name=name.strip(),
        atlas=atlas.name,
        atlas_owner=atlas.source.owner,
        source=atlas.source.id,
        version=atlas.source.version,
        table=table.name,
        key=table.key or "",
        row=table.row,
        size=len(keys),
        steps=list(steps),
    )
    ctx.check_cancelled()
    return saved.save(ctx._platform.db, ctx.user, new, keys, ctx.key)


def delete_cohort(ctx: Context, name: str) -> None:
    saved.delete(ctx._platform.db, ctx.user, name)


def changeable(ctx: Context, name: str) -> Atlas:
    """The atlas of this name, if the user may change it."""
    _check_curator(ctx, name)
    return versions.owned(ctx._platform.db, ctx.user, name)


def check_import(ctx: Context, files: Sequence[Ref], name: str | None = None) -> str:
    """Refuse a bad name, or what is not a file. Gives the name, which by default is a free one after the first file."""
    name = versions.check_name(name or _free_name(ctx, files))
    for ref in files:
        ctx._file_key(ref)
    return name


def import_files(
    ctx: Context,
    files: Sequence[Ref],
    name: str | None = None,
    *,
    options: Options | None = None,
    mode: Mode = "import",
    table: str | None = None,
) -> Job:
    """Show a run card, and import the files into the user's atlas in a job. Then return Wait."""
    name = name or _free_name(ctx, files)
    given = [(ctx.artifact(ref).file_name or "table", ctx._file_key(ref)) for ref in files]
    order = orders.Order(user=ctx.user, atlas=name, files=given, options=options or Options(), mode=mode, table=table)
    _check_curator(ctx, name)
    return ctx._launch(f"Import into {name}", orders.TASK, order.model_dump(mode="json"), services=True)


def imported(ctx: Context, job: Job) -> Atlas | None:
    """The version that an import's job made, unless it is no longer kept."""
    atlas = orders.made(ctx._platform.db, job.result["id"])
    return atlas if atlas and atlas.source.owner == ctx.user else None


def check_annotations(ctx: Context, name: str, changes: Sequence[Annotation]) -> list[str]:
    """What `annotate` would do, as sentences, or its refusal."""
    _check_curator(ctx, name, changes)
    return annotating.rehearse(ctx._platform.db, ctx.user, name, changes)


def annotate(ctx: Context, name: str, changes: Sequence[Annotation]) -> Atlas:
    """Change what is said of an atlas, its tables or its columns. Gives the new version."""
    _check_curator(ctx, name, changes)
    return annotating.annotate(ctx._platform.db, ctx.user, name, changes, ctx.key)


def delete_table(ctx: Context, name: str, table: str, version: str | None = None) -> Atlas:
    """Gives the new version. With `version`, only if that is still the current one."""
    _check_curator(ctx, name)
    return annotating.delete_table(ctx._platform.db, ctx.user, name, table, version, ctx.key)


def delete_atlas(ctx: Context, name: str, version: str | None = None) -> None:
    """Delete the user's own atlas, if there is one. With `version`, only if that is still the current one."""
    _check_curator(ctx, name)
    # After a crash, the same call comes again and finds it gone.
    if any(each.name.lower() == name.lower() and each.source.owner == ctx.user for each in atlases(ctx, every=True)):
        versions.delete(ctx._platform.db, ctx.user, name, version)


def _check_curator(ctx: Context, name: str, changes: Sequence[Annotation] = ()) -> None:
    versions.check_curator(ctx._platform.db, ctx.user, ctx.curator, name, sharing=annotating.shares(changes))


def _free_name(ctx: Context, files: Sequence[Ref]) -> str:
    return orders.free_name(ctx._platform.db, ctx.user, ctx.artifact(files[0]).file_name or "")
