"""The tools that change an atlas. Each needs approval, and none deletes or edits chosen rows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from benchside import Agent, Answer, BadArguments, Context, Job, NotFound, Preview, Ref, Table, Wait, escape
from benchside.data.tables import annotate as annotations
from benchside.data.tables import orders, report, versions, wire
from benchside.data.tables.annotate import Annotation
from benchside.data.tables.layout import Atlas, stem
from benchside.data.tables.options import Options
from benchside.platform.store import sources
from benchside.reader import Clause, Proposal
from benchside_agents.atlas import change_proposals

Files = Annotated[list[Ref], Field(min_length=1, max_length=100, description="Files that the user attached.")]
Reading = Annotated[Options | None, Field(description="Only what the user said of how the files are written.")]
_MOST_NOTES = 40


def register(agent: Agent) -> None:
    """Call it once the agent has its own proposer."""
    for tool, preview in (
        (import_files, _preview_import),
        (add_rows, _preview_rows),
        (rename, _preview_rename),
        (annotate, _preview_annotate),
        (delete_atlas, _preview_delete),
    ):
        agent.tool(effect="write")(tool).preview(preview)
    agent.continuation(imported)
    questions = agent._proposer

    @agent.proposes
    def propose(ctx: Context, clause: Clause) -> list[Proposal]:
        changes = list(change_proposals.propose(ctx, clause))
        if any(not change.doubt for change in changes) or questions is None:
            return changes
        # Beside a new table, a question may be about that table, so no other atlas answers it unasked.
        doubt = changes[0].doubt if changes else ""
        return [*(replace(each, doubt=each.doubt or doubt) for each in questions(ctx, clause)), *changes]


def import_files(
    ctx: Context,
    files: Files,
    atlas: Annotated[str | None, Field(description="Null to name a new one after the first file.")] = None,
    options: Reading = None,
) -> Wait:
    """Import attached CSV, TSV, Excel or Parquet files, or an archive of them, as the tables of an atlas."""
    return _launch(ctx, files, options, atlas=atlas or _free_name(ctx, files))


def _preview_import(
    ctx: Context, files: list[Ref], atlas: str | None = None, options: Options | None = None
) -> Preview:
    name, details = versions.check_name(atlas or _free_name(ctx, files)), _details(ctx, files, options)
    _check_curator(ctx, name)
    try:
        old = versions.owned(ctx._platform.db, ctx.user, name)
    except (NotFound, BadArguments):
        return Preview(f"Import {details['Files']} as the new private atlas {name}", details, {"atlas": name})
    details["Tables now"] = ", ".join(table.name for table in old.layout.tables if not table.auxiliary)
    summary = f"Import {details['Files']} into the atlas {old.name}, replacing any table of the same name"
    return Preview(summary, details, {"atlas": old.name})


def add_rows(
    ctx: Context,
    files: Files,
    atlas: str,
    table: str | None = None,
    mode: Annotated[Literal["append", "upsert"], Field(description="upsert updates rows of the same key.")] = "append",
    options: Reading = None,
) -> Wait:
    """Add the rows of attached files to a table of the user's own atlas."""
    return _launch(ctx, files, options, atlas=atlas, table=table, mode=mode)


def _preview_rows(
    ctx: Context,
    files: list[Ref],
    atlas: str,
    table: str | None = None,
    mode: str = "append",
    options: Options | None = None,
) -> Preview:
    found, details = versions.owned(ctx._platform.db, ctx.user, atlas), _details(ctx, files, options)
    _check_curator(ctx, atlas)
    several = sum(not each.auxiliary for each in found.layout.tables) > 1
    names = [table] if table or not several else [ctx.artifact(ref).file_name for ref in files]
    targets = {each.name: each for each in map(found.layout.table, names)}
    if mode == "upsert" and (keyless := [name for name, each in targets.items() if not each.key]):
        raise BadArguments(f"{keyless[0]} has no key to match rows by. Give it one, or append the rows.")
    where = ", ".join(f"{name} ({each.counted(each.count)})" for name, each in targets.items())
    how = ", overwriting the rows that have the same key" if mode == "upsert" else ""
    return Preview(f"Add the rows of {details['Files']} to {where} in {found.name}{how}", details)


def imported(ctx: Context, job: Job) -> Answer:
    atlas = orders.made(ctx._platform.db, job.result["id"])
    if atlas is None:
        return Answer(escape(f"The files were imported as version {job.result['version']}, which is no longer kept."))
    detail = wire.AtlasDetail.of(atlas, ctx.user)
    rows = [row for table in detail.tables for row in report.profile(table)]
    columns = Table(report.COLUMNS, rows, title=f"Columns of {atlas.name}", source=atlas.source.cite())
    return Answer(_told("Imported", atlas, report.tables(detail)), columns)


def rename(ctx: Context, atlas: str, name: str, table: str | None = None, column: str | None = None) -> Answer:
    """Give the user's own atlas, or one of its tables or columns, a new name."""
    return _annotated(ctx, atlas, [_renaming(name, table, column)])


def _preview_rename(
    ctx: Context, atlas: str, name: str, table: str | None = None, column: str | None = None
) -> Preview:
    return _preview_annotate(ctx, atlas, [_renaming(name, table, column)])


def annotate(
    ctx: Context, atlas: str, changes: Annotated[list[Annotation], Field(min_length=1, max_length=50)]
) -> Answer:
    """Record what the user says of their own atlas: descriptions, units, labels, keys, joins, times to an event."""
    return _annotated(ctx, atlas, changes)


def _preview_annotate(ctx: Context, atlas: str, changes: list[Annotation]) -> Preview:
    _check_curator(ctx, atlas, changes)
    would = annotations.rehearse(ctx._platform.db, ctx.user, atlas, changes)
    return Preview(f"Change the atlas {atlas}. {' '.join(would)}")


def delete_atlas(
    ctx: Context,
    atlas: str,
    table: Annotated[str | None, Field(description="To delete only this whole table.")] = None,
    version: Annotated[str | None, Field(description="Leave null.")] = None,
) -> Answer:
    """Delete the user's own atlas, or one whole table of it. It cannot delete rows: filter those out instead."""
    db = ctx._platform.db
    _check_curator(ctx, atlas)
    if table is not None:
        return Answer(_told("Changed", annotations.delete_table(db, ctx.user, atlas, table, version, ctx.key), []))
    # After a crash, the same call comes again and finds it gone.
    if any(
        each.name.lower() == atlas.lower() and each.source.owner == ctx.user for each in versions.visible(db, ctx.user)
    ):
        versions.delete(db, ctx.user, atlas, version)
    return Answer(escape(f"The atlas {atlas} is deleted. Earlier answers keep the rows that they show."))


def _preview_delete(ctx: Context, atlas: str, table: str | None = None, version: str | None = None) -> Preview:
    found = versions.owned(ctx._platform.db, ctx.user, atlas)
    _check_curator(ctx, atlas)
    what, gone = f"the atlas {found.name}", [each for each in found.layout.tables if not each.auxiliary]
    if table is not None:
        gone = [found.layout.table(table)]
        found.check_removable(gone[0])
        what = f"the table {gone[0].name} of {what}"
    sizes = {each.name: each.counted(each.count) for each in gone}
    return Preview(f"Delete {what}. This cannot be undone", sizes, {"version": found.source.version})


def _renaming(name: str, table: str | None, column: str | None) -> Annotation:
    # Built unchecked, since the names are checked where they are used, with messages for the user.
    return Annotation.model_construct(table=table, column=column, name=name)


def _check_curator(ctx: Context, atlas: str, changes: Sequence[Annotation] = ()) -> None:
    versions.check_curator(ctx._platform.db, ctx.user, ctx.curator, atlas, sharing=annotations.shares(changes))


def _annotated(ctx: Context, atlas: str, changes: list[Annotation]) -> Answer:
    _check_curator(ctx, atlas, changes)
    return Answer(_told("Changed", annotations.annotate(ctx._platform.db, ctx.user, atlas, changes, ctx.key), []))


def _told(verb: str, atlas: Atlas, lines: list[str]) -> str:
    notes = atlas.layout.notes
    more = [f"`benchside atlas describe` shows {len(notes) - _MOST_NOTES:,} more."] if notes[_MOST_NOTES:] else []
    listed = [f"- {escape(' '.join(line.split()))}" for line in (*lines, *notes[:_MOST_NOTES])]
    return "\n".join(
        [escape(f"{verb} {report.heading(wire.AtlasDetail.of(atlas, atlas.source.owner))}."), "", *listed, "", *more]
    ).strip()


def _launch(ctx: Context, files: list[Ref], options: Options | None, **where: Any) -> Wait:
    given = [(ctx.artifact(ref).file_name or "table", ctx._file_key(ref)) for ref in files]
    order = orders.Order(user=ctx.user, files=given, options=options or Options(), **where)
    _check_curator(ctx, order.atlas)
    job = ctx._launch(f"Import into {order.atlas}", orders.TASK, order.model_dump(mode="json"), services=True)
    return Wait(job, "imported", text="The import has started. Its report will appear in this thread.")


def _details(ctx: Context, files: list[Ref], options: Options | None) -> dict[str, str]:
    for ref in files:
        ctx._file_key(ref)
    said = options.model_dump(exclude_defaults=True) if options else {}
    return {"Files": ", ".join(ctx.artifact(ref).file_name or "" for ref in files)} | {
        name.replace("_", " ").capitalize(): ", ".join(value) if isinstance(value, list) else str(value)
        for name, value in said.items()
    }


def _free_name(ctx: Context, files: list[Ref]) -> str:
    """Files that come without a name never replace anything."""
    taken = {source.name.lower() for source in sources.visible(ctx._platform.db, ctx.user)}
    base = name = "_".join(re.findall(r"[^\W_]+", stem(ctx.artifact(files[0]).file_name or "").lower()))[:55] or "atlas"
    number = 1
    while name in taken:
        number += 1
        name = f"{base}_{number}"
    return name
