"""Writes an input once, under its hash. The plan and the run that follows it share the file."""

import csv
import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel

from benchside import Context, files
from benchside.files import StoredFile
from benchside.grids import Opener


class Frozen(BaseModel):
    file: StoredFile
    rows: int = 0
    columns: list[str] = []
    namespace: str = ""
    notes: list[str] = []
    symbols: StoredFile | None = None
    """For counts, the symbols that came with them or were looked up."""
    symbols_from: str = ""


def once(ctx: Context, identity: Sequence[object], make: Callable[[], Frozen]) -> Frozen:
    """`identity` holds all that the result depends on."""
    name = f"{hashlib.sha256(repr(identity).encode()).hexdigest()}.json"
    if files.exists(ctx, key := files.key_for(ctx, name)):
        with files.open(ctx, key) as record:
            return Frozen.model_validate_json(record.read())
    made = make()
    files.put(ctx, name, made.model_dump_json().encode())
    return made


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
        return Frozen(file=files.keep(ctx, Path(draft.name)), rows=count, columns=list(header or ()))


def copy(ctx: Context, opener: Opener) -> Frozen:
    with opener() as content, tempfile.NamedTemporaryFile() as draft:
        shutil.copyfileobj(content, draft)
        draft.flush()
        return Frozen(file=files.keep(ctx, Path(draft.name)))
