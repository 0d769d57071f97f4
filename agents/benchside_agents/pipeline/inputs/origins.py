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

from benchside import ArtifactCard, BadArguments, Context, NotFound, Problem, Ref, Source, files, grids, tables, thread
from benchside.files import DataSet, StoredFile
from benchside.graphs import DataSource
from benchside.grids import Opener, Rows
from benchside.tables import Atlas, TableLayout
from benchside.wording import some
from benchside_agents.pipeline.inputs import recognise
from benchside_agents.pipeline.manifest import Input, Pipeline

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
    if card := thread.find(ctx, text, pin):
        return of_card(ctx, spec, card, ref or Ref(artifact=card.id))
    if ref and (ref.top or ref.subset):
        raise NotFound(f"This thread has no result called {text[:100]}.")
    if any(text.casefold() in map(str.casefold, [data.name, *data.layout.words]) for data in files.datasets(ctx)):
        return of_data(ctx, name, spec, data_set(ctx, f"{text}@{pin}" if pin else text))
    atlas_name, _, table = text.partition("/")
    for atlas in tables.atlases(ctx, every=True):
        if atlas.name.casefold() == atlas_name.casefold():
            check_pin(atlas.source, pin)
            return of_atlas(ctx, atlas, atlas.layout.table(table or None))
    return None


def unknown(ctx: Context, name: str, given: str | Ref) -> NotFound:
    text = given.artifact if isinstance(given, Ref) else given
    there = [data.name for data in files.datasets(ctx)] + [card.title for card in thread.attachments(ctx)]
    return NotFound(
        f"For {name}, there is no data set, attached file, earlier result or atlas called “{text[:100]}”."
        + (f" There is: {some(there)}." if there else "")
    )


def data_set(ctx: Context, name: str) -> DataSet:
    """By its name, another word for it, or `pinned`."""
    name, pin = (match[1], match[2]) if (match := _PINNED.fullmatch(name.strip())) else (name, "")
    found, wanted = files.datasets(ctx), name.strip().casefold()
    matches = [data for data in found if data.name.casefold() == wanted] or [
        data for data in found if wanted in map(str.casefold, data.layout.words)
    ]
    if len(matches) != 1:
        there = f"There is: {', '.join(data.name for data in found)}." if found else "None has been added."
        raise NotFound(f"There is no data set called “{name[:100]}”. {there}")
    if not matches[0].source.id.startswith(pin):
        raise Problem(
            f"The data set {matches[0].name} has been replaced since this plan was made, so nothing was run. "
            "Ask again for a plan on the new version."
        )
    return matches[0]


def of_card(ctx: Context, spec: Input, card: ArtifactCard, ref: Ref) -> Origin:
    called = thread.name_of(card)
    pinned = f"{called}@{card.id[:8]}"
    if card.kind == "file":
        if ref.top or ref.subset:
            raise BadArguments(f"{card.title} is a file, which has no ranking or subsets. Use all of it.")
        opener = file_opener(ctx, card)
        sheet = "" if spec.kind in ("file", "gene_sets") else recognise.sheet(opener, card, spec)
        says = f"{called} ({card.label}{f', sheet {sheet}' if sheet else ''})"
        cells = partial(grids.cells, opener, called, sheet)
        source = card.source or Source(name=called)
        return Origin(pinned, f"{card.id}/{sheet}", called, says, source, cells, False, opener, card=card)

    def rows() -> Rows:
        yield list(card.columns)
        yield from ([grids.as_text(cell) for cell in row] for row in islice(thread.cells(ctx, card, ref), top))

    # Of genes, the top ones are counted once repeats are gone.
    top = None if spec.kind == "genes" else ref.top
    thread.cells(ctx, card, ref)  # Refuses a top that the table lacks, before anything is said of it.
    says, subset = f"{card.label} ({card.title})", thread.subset(card, ref)
    says = f"those of {says} that are {subset.name} ({subset.says})" if subset else says
    says = f"the top {ref.top} of {says}, ranked {card.ranking}" if ref.top and card.ranking else says
    narrowed = ref.top or ref.subset or (ref.type and card.entities and ref.type != card.entities[0].type)
    argument = ref.model_copy(update={"artifact": pinned}).model_dump() if narrowed else pinned
    part = " ".join(filter(None, [f"the top {ref.top}" if ref.top else "", ref.subset])) or f"the {ref.type}s"
    name = f"{part} of {card.label}" if narrowed else card.label
    source = card.source or Source(name=card.title)
    return Origin(argument, f"{card.id}/{argument}", name, says, source, rows, card=card, ref=ref)


def file_opener(ctx: Context, card: ArtifactCard) -> Opener:
    return partial(files.open, ctx, files.key_of(ctx, card))


def file_of(data: DataSet, name: str, spec: Input) -> StoredFile | None:
    """A data set's files are named after their kinds, or after the inputs that they are for."""
    return data.layout.files.get(spec.kind) or data.layout.files.get(name)


def suited(pipeline: Pipeline, data: DataSet) -> bool:
    first = next(iter(pipeline.needs), None)
    return first is not None and file_of(data, first, pipeline.inputs[first]) is not None


def of_data(ctx: Context, name: str, spec: Input, data: DataSet) -> Origin:
    stored = file_of(data, name, spec)
    if stored is None:
        raise BadArguments(f"The data set {data.name} has no {name} file.")
    opener = partial(files.open, ctx, stored.key)
    says = f"{data.source.title}, version {data.source.version}"
    cells = partial(grids.cells, opener, data.name)
    return Origin(data.pinned, stored.sha256, data.name, says, data.source.cite(), cells, True, opener, data, stored)


def of_atlas(ctx: Context, atlas: Atlas, table: TableLayout) -> Origin:
    def rows() -> Rows:
        if table.matrix:
            with tempfile.NamedTemporaryFile() as wide:
                tables.write_csv(ctx, table, wide)
                wide.flush()
                yield from grids.cells(partial(_binary, Path(wide.name)), name)
            return
        yield [column.header or column.name for column in table.columns]
        with closing(tables.rows(ctx, table)) as stored:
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
