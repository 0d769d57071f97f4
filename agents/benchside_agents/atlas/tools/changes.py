"""The tools that change an atlas, each with its preview for approval. None edits chosen rows: that is declined."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from benchside import Answer, Ask, BadArguments, Context, Job, NotFound, Preview, Ref, Wait, escape, tables
from benchside.tables import Annotation, Atlas, Options
from benchside_agents.atlas import focus
from benchside_agents.atlas.query import checking, grounding
from benchside_agents.atlas.request import AtlasName, FileOptions, Files

_MOST_NOTES = 40


def import_files(
    ctx: Context,
    files: Files,
    atlas: Annotated[str | None, Field(description="Null to name a new one after the first file.")] = None,
    options: FileOptions = None,
) -> Wait:
    """Import attached CSV, TSV, Excel or Parquet files, or an archive of them, as the tables of an atlas."""
    return _started(tables.import_files(ctx, files, atlas, options=options))


def preview_import(ctx: Context, files: list[Ref], atlas: str | None = None, options: Options | None = None) -> Preview:
    name, details = tables.check_import(ctx, files, atlas), _details(ctx, files, options)
    try:
        old = tables.changeable(ctx, name)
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
    options: FileOptions = None,
) -> Wait:
    """Add the rows of attached files to a table of the user's own atlas."""
    return _started(tables.import_files(ctx, files, atlas, options=options, mode=mode, table=table))


def preview_rows(
    ctx: Context,
    files: list[Ref],
    atlas: str,
    table: str | None = None,
    mode: str = "append",
    options: Options | None = None,
) -> Preview:
    found, details = tables.changeable(ctx, atlas), _details(ctx, files, options)
    tables.check_import(ctx, files, found.name)
    several = sum(not each.auxiliary for each in found.layout.tables) > 1
    names = [table] if table or not several else [ctx.artifact(ref).file_name for ref in files]
    targets = {each.name: each for each in map(found.layout.table, names)}
    if mode == "upsert" and (keyless := [name for name, each in targets.items() if not each.key]):
        raise BadArguments(f"{keyless[0]} has no key to match rows by. Give it one, or append the rows.")
    where = ", ".join(f"{name} ({each.counted(each.count)})" for name, each in targets.items())
    how = ", overwriting the rows that have the same key" if mode == "upsert" else ""
    return Preview(f"Add the rows of {details['Files']} to {where} in {found.name}{how}", details)


def imported(ctx: Context, job: Job) -> Answer:
    atlas = tables.imported(ctx, job)
    if atlas is None:
        return Answer(escape(f"The files were imported as version {job.result['version']}, which is no longer kept."))
    overview = tables.overview(atlas)
    return Answer(_told("Imported", atlas, overview.heading, overview.tables), overview.columns)


def rename(ctx: Context, atlas: str, name: str, table: str | None = None, column: str | None = None) -> Answer:
    """Give the user's own atlas, or one of its tables or columns, a new name."""
    return _changed(tables.annotate(ctx, atlas, [_renaming(name, table, column)]))


def preview_rename(ctx: Context, atlas: str, name: str, table: str | None = None, column: str | None = None) -> Preview:
    return preview_annotate(ctx, atlas, [_renaming(name, table, column)])


def annotate(
    ctx: Context, atlas: str, changes: Annotated[list[Annotation], Field(min_length=1, max_length=50)]
) -> Answer:
    """Record what the user says of their own atlas: descriptions, units, labels, keys, joins, times to an event."""
    return _changed(tables.annotate(ctx, atlas, changes))


def preview_annotate(ctx: Context, atlas: str, changes: list[Annotation]) -> Preview:
    would = tables.check_annotations(ctx, atlas, changes)
    return Preview(f"Change the atlas {atlas}. {' '.join(would)}")


def delete_atlas(
    ctx: Context,
    atlas: str,
    table: Annotated[str | None, Field(description="To delete only this whole table.")] = None,
    version: Annotated[str | None, Field(description="Leave null.")] = None,
) -> Answer:
    """Delete the user's own atlas, or one whole table of it. It cannot delete rows: filter those out instead."""
    if table is not None:
        return _changed(tables.delete_table(ctx, atlas, table, version))
    tables.delete_atlas(ctx, atlas, version)
    return Answer(escape(f"The atlas {atlas} is deleted. Earlier answers keep the rows that they show."))


def preview_delete(ctx: Context, atlas: str, table: str | None = None, version: str | None = None) -> Preview:
    found = tables.changeable(ctx, atlas)
    what, gone = f"the atlas {found.name}", [each for each in found.layout.tables if not each.auxiliary]
    if table is not None:
        gone = [found.layout.table(table)]
        found.check_removable(gone[0])
        what = f"the table {gone[0].name} of {what}"
    sizes = {each.name: each.counted(each.count) for each in gone}
    return Preview(f"Delete {what}. This cannot be undone", sizes, {"version": found.source.version})


def decline(ctx: Context, request: Literal["change"], atlas: AtlasName = None) -> Ask:
    """Say that a question cannot delete or edit rows, and offer to leave them out of the cohort instead."""
    of = focus.current(ctx)
    found = grounding.atlases(ctx, atlas or (of.atlas if of else None))
    row = "row"
    if len(found) == 1:
        here = of and of.table and of.atlas == found[0].name
        row = (checking.table(found[0], of.table or "") if of and here else checking.units(found[0])[0]).row
    cohort = f"the cohort {of.cohort}" if of and of.cohort else "your cohort"
    return Ask(
        f"I do not delete or edit a study's rows on a question, and nothing was changed. I can exclude a {row} from "
        f"{cohort} instead, which leaves the data whole: say “exclude” and the {row}'s id, or give a filter. "
        "Which should be left out?"
    )


def _renaming(name: str, table: str | None, column: str | None) -> Annotation:
    # Built unchecked, since the names are checked where they are used, with messages for the user.
    return Annotation.model_construct(table=table, column=column, name=name)


def _changed(atlas: Atlas) -> Answer:
    return Answer(_told("Changed", atlas, tables.overview(atlas).heading))


def _told(verb: str, atlas: Atlas, heading: str, lines: Sequence[str] = ()) -> str:
    notes = atlas.layout.notes
    more = [f"`benchside atlas describe` shows {len(notes) - _MOST_NOTES:,} more."] if notes[_MOST_NOTES:] else []
    listed = [f"- {escape(' '.join(line.split()))}" for line in (*lines, *notes[:_MOST_NOTES])]
    return "\n".join([escape(f"{verb} {heading}."), "", *listed, "", *more]).strip()


def _started(job: Job) -> Wait:
    return Wait(job, "imported", text="The import has started. Its report will appear in this thread.")


def _details(ctx: Context, files: list[Ref], options: Options | None) -> dict[str, str]:
    said = options.model_dump(exclude_defaults=True) if options else {}
    return {"Files": ", ".join(ctx.artifact(ref).file_name or "" for ref in files)} | {
        name.replace("_", " ").capitalize(): ", ".join(value) if isinstance(value, list) else str(value)
        for name, value in said.items()
    }
