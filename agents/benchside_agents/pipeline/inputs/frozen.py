"""Writes an input once, under its hash. The plan and the run that follows it share the file."""

import csv
import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel

from benchside import Context
from benchside.platform import ids
from benchside_agents.pipeline.datasets import StoredFile
from benchside_agents.pipeline.inputs.grids import Opener


class Frozen(BaseModel):
    file: StoredFile
    rows: int = 0
    columns: list[str] = []
    namespace: str = ""
    notes: list[str] = []
    symbols: StoredFile | None = None
    """For counts, the symbols that came with them or were looked up."""
    symbols_from: str = ""


def _folder(ctx: Context) -> str:
    return f"threads/{ctx.thread or ids.derive(ctx.user, 'no thread')}/inputs"


def once(ctx: Context, identity: Sequence[object], make: Callable[[], Frozen]) -> Frozen:
    """`identity` holds all that the result depends on."""
    files, key = ctx._platform.files, f"{_folder(ctx)}/{hashlib.sha256(repr(identity).encode()).hexdigest()}.json"
    if files.size(key) is not None:
        with files.open(key) as record:
            return Frozen.model_validate_json(record.read())
    made = make()
    files.put(key, made.model_dump_json().encode())
    return made


def _keep(ctx: Context, path: str) -> StoredFile:
    with Path(path).open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    stored = StoredFile(key=f"{_folder(ctx)}/{digest}", sha256=digest)
    if ctx._platform.files.size(stored.key) is None:
        ctx._platform.files.put(stored.key, Path(path))
    return stored


def write(ctx: Context, header: Sequence[str] | None, rows: Iterable[Sequence[str]]) -> Frozen:
    """Tab-separated. Without a header it is GMT, which knows no quotes."""
    count = 0
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="") as draft:
        writer = csv.writer(draft, delimiter="\t", lineterminator="\n")
        if header:
            writer.writerow(header)
        for count, row in enumerate(rows, 1):
            if header:
                writer.writerow(row)
            else:
                draft.write("\t".join(" ".join(cell.split()) for cell in row) + "\n")
            if not count % 5000:
                ctx.check_cancelled()
        draft.flush()
        return Frozen(file=_keep(ctx, draft.name), rows=count, columns=list(header or ()))


def copy(ctx: Context, opener: Opener) -> Frozen:
    with opener() as content, tempfile.NamedTemporaryFile() as draft:
        shutil.copyfileobj(content, draft)
        draft.flush()
        return Frozen(file=_keep(ctx, draft.name))
