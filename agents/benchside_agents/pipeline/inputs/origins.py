"""Finds what an input's argument points at: a data set, a file, an earlier table or an Atlas table."""

import re
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from benchside import ArtifactCard, BadArguments, Context, NotFound, Problem, Ref, Source, thread
from benchside.data.tables import export, versions
from benchside.data.tables.layout import Atlas, TableLayout
from benchside.platform import ids
from benchside.platform.store import artifacts, references, uploads
from benchside.platform.store.sources import DataSource
from benchside.wording import some
from benchside_agents.pipeline import datasets
from benchside_agents.pipeline.datasets import DataSet, StoredFile
from benchside_agents.pipeline.inputs import grids, recognise
from benchside_agents.pipeline.inputs.grids import Opener, Rows
from benchside_agents.pipeline.manifest import Input

UPLOAD = "upload:"
"""Before an upload's id, which is all that a client knows of a file that it is attaching."""
_PINNED = re.compile(r"(.+)@([0-9a-f]{8})")


@dataclass
class Origin:
    argument: Any
    """Names this very version, in any of the user's threads."""
    identity: str
    """The same only for the same content."""
    name: str
    says: str
    source: Source
    cells: Callable[[], Rows]
    headed: bool = True
    """Its first row is known to be the header."""
    opener: Opener | None = None
    data: DataSet | None = None
    stored: StoredFile | None = None
    card: ArtifactCard | None = None
    ref: Ref | None = None
    table: TableLayout | None = None
    notes: list[str] = field(default_factory=list)

    def rows(self) -> Rows:
        """The header, then each row."""
        return self.cells() if self.headed else grids.table(self.cells(), self.name)


def unpin(text: str) -> tuple[str, str]:
    return (match[1], match[2]) if (match := _PINNED.fullmatch(text.strip())) else (text.strip(), "")


def check_pin(source: DataSource, pin: str) -> None:
    if not source.id.startswith(pin):
        raise Problem(
            f"The {source.kind} {source.name} has changed since this plan was made, so nothing was run. "
            "Ask again for a plan on the new version."
        )


def find(ctx: Context, name: str, spec: Input, given: str | Ref) -> Origin | None:
    """None if nothing has this name. A file of the thread comes before anything that others can name."""
    ref = given if isinstance(given, Ref) else None
    text, pin = unpin(ref.artifact if ref else str(given))
    if card := _card(ctx, text, pin):
        return of_card(ctx, spec, card, ref or Ref(artifact=card.id))
    if ref and (ref.top or ref.subset):
        raise NotFound(f"This thread has no result called {text[:100]}.")
    if any(text.casefold() in map(str.casefold, [data.name, *data.layout.words]) for data in datasets.visible(ctx)):
        return of_data(ctx, name, spec, datasets.find(ctx, f"{text}@{pin}" if pin else text))
    atlas_name, _, table = text.partition("/")
    for atlas in versions.visible(ctx._platform.db, ctx.user):
        if atlas.name.casefold() == atlas_name.casefold():
            check_pin(atlas.source, pin)
            return of_atlas(ctx, atlas, atlas.layout.table(table or None))
    return None


def unknown(ctx: Context, name: str, given: str | Ref) -> NotFound:
    text = given.artifact if isinstance(given, Ref) else given
    there = [data.name for data in datasets.visible(ctx)] + [card.title for card in attached(ctx)]
    return NotFound(
        f"For {name}, there is no data set, attached file, earlier result or atlas called “{text[:100]}”."
        + (f" There is: {some(there)}." if there else "")
    )


def attached(ctx: Context) -> list[ArtifactCard]:
    return thread.attachments(ctx)


def _card(ctx: Context, text: str, pin: str) -> ArtifactCard | None:
    db = ctx._platform.db
    if pin:
        rows = db.all(
            """SELECT card FROM artifacts a JOIN threads t ON t.id = a.thread
               WHERE t.owner = %s AND a.id BETWEEN %s::uuid AND %s::uuid""",
            [ctx.user, pin + "0" * 24, pin + "f" * 24],
        )
        cards = (ArtifactCard.model_validate(row["card"]) for row in rows)
        return next((card for card in cards if _name(card) == text), None)
    if not ctx.thread:
        return None
    if text.startswith(UPLOAD):
        key = uploads.file_key(str(ids.parse(text.removeprefix(UPLOAD))))
        row = db.one("SELECT card FROM artifacts WHERE thread = %s AND file_key = %s", [ctx.thread, key])
        return ArtifactCard.model_validate(row["card"]) if row else None
    if files := [card for card in attached(ctx) if _name(card) == text]:
        return files[-1]
    try:
        return ctx.artifact(Ref(artifact=text))
    except NotFound:
        if text in ctx._outputs:
            raise
        return None


def _name(card: ArtifactCard) -> str:
    return (card.file_name or card.label).strip()


def of_card(ctx: Context, spec: Input, card: ArtifactCard, ref: Ref) -> Origin:
    pinned, db = f"{_name(card)}@{card.id[:8]}", ctx._platform.db
    if card.kind == "file":
        if ref.top or ref.subset:
            raise BadArguments(f"{card.title} is a file, which has no ranking or subsets. Use all of it.")
        opener = file_opener(ctx, card)
        sheet = "" if spec.kind in ("file", "gene_sets") else recognise.sheet(opener, card, spec)
        says = f"{_name(card)} ({card.label}{f', sheet {sheet}' if sheet else ''})"
        cells = partial(grids.cells, opener, _name(card), sheet)
        source = card.source or Source(name=_name(card))
        return Origin(pinned, f"{card.id}/{sheet}", _name(card), says, source, cells, False, opener, card=card)

    def rows() -> Rows:
        yield list(card.columns)
        yield from ([grids.as_text(cell) for cell in row] for row in islice(references.rows(db, card, ref), top))

    # Of genes, the top ones are counted once repeats are gone.
    top = None if spec.kind == "genes" else ref.top
    references.check_top(card, ref)
    says, subset = f"{card.label} ({card.title})", references.subset(card, ref)
    says = f"those of {says} that are {subset.name} ({subset.says})" if subset else says
    says = f"the top {ref.top} of {says}, ranked {card.ranking}" if ref.top and card.ranking else says
    narrowed = ref.top or ref.subset or (ref.type and card.entities and ref.type != card.entities[0].type)
    argument = ref.model_copy(update={"artifact": pinned}).model_dump() if narrowed else pinned
    part = " ".join(filter(None, [f"the top {ref.top}" if ref.top else "", ref.subset])) or f"the {ref.type}s"
    name = f"{part} of {card.label}" if narrowed else card.label
    source = card.source or Source(name=card.title)
    return Origin(argument, f"{card.id}/{argument}", name, says, source, rows, card=card, ref=ref)


def file_opener(ctx: Context, card: ArtifactCard) -> Opener:
    return partial(ctx._platform.files.open, str(artifacts.owned(ctx._platform.db, ctx.user, card.id)[1]))


def file_of(data: DataSet, name: str, spec: Input) -> StoredFile | None:
    """A data set's files are named after their kinds, or after the inputs that they are for."""
    return data.layout.files.get(spec.kind) or data.layout.files.get(name)


def of_data(ctx: Context, name: str, spec: Input, data: DataSet) -> Origin:
    stored = file_of(data, name, spec)
    if stored is None:
        raise BadArguments(f"The data set {data.name} has no {name} file.")
    opener = partial(ctx._platform.files.open, stored.key)
    says = f"{data.source.title}, version {data.source.version}"
    cells = partial(grids.cells, opener, data.name)
    return Origin(data.pinned, stored.sha256, data.name, says, data.source.cite(), cells, True, opener, data, stored)


def of_atlas(ctx: Context, atlas: Atlas, table: TableLayout) -> Origin:
    def rows() -> Rows:
        if table.matrix:
            with tempfile.NamedTemporaryFile() as wide:
                export.write(ctx._platform.db, table, wide, "csv")
                wide.flush()
                yield from grids.cells(partial(_binary, Path(wide.name)), name)
            return
        yield [column.header or column.name for column in table.columns]
        with closing(export.stored_rows(ctx._platform.db, table)) as stored:
            yield from ([grids.as_text(cell) for cell in row] for row in stored)

    name, source = f"{atlas.name}/{table.name}", atlas.source
    says = f"the table {table.name} of the atlas {atlas.name}, version {source.version}"
    return Origin(f"{name}@{source.id[:8]}", f"{source.id}/{table.name}", name, says, source.cite(), rows, table=table)


def _binary(path: Path) -> IO[bytes]:
    return path.open("rb")


def of_names(names: list[str]) -> Origin:
    def rows() -> Rows:
        yield from (["gene_id"], *([name] for name in names))

    text = ", ".join(names)
    return Origin(text, text, "your list", f"your list: {some(names)}", Source(name="A typed list of genes"), rows)
