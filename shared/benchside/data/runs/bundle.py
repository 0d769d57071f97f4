"""A pipeline's folder as one file, so that what runs is what was approved, whatever becomes of the folder."""

import hashlib
import io
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path

from benchside.data.runs.order import StoredFile
from benchside.errors import Problem, TooLarge
from benchside.platform.ports import Files

MOST_BYTES = 50_000_000
MOST_FILES = 5000
_OF_A_TRIAL = ("inputs", "results", "logs")


def _members(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__pycache__")
        if Path(parent) == folder:
            folders[:] = [name for name in folders if name not in _OF_A_TRIAL]
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def store(files: Files, pipeline: str, folder: Path) -> StoredFile:
    """The same files give the same hash on any machine: there are no dates in it, and no compression."""
    packed, size = io.BytesIO(), 0
    try:
        with zipfile.ZipFile(packed, "w") as archive:
            for number, path in enumerate(_members(folder), 1):
                status = path.stat()
                if (size := size + status.st_size) > MOST_BYTES or number > MOST_FILES:
                    raise TooLarge(
                        f"The folder of {pipeline} is over the limit of {MOST_BYTES // 10**6} MB and "
                        f"{MOST_FILES:,} files. Keep reference data and results outside it."
                    )
                member = zipfile.ZipInfo(path.relative_to(folder).as_posix())
                member.external_attr = (0o755 if status.st_mode & 0o100 else 0o644) << 16
                archive.writestr(member, path.read_bytes())
    except OSError as error:
        raise Problem(f"The pipeline {pipeline} cannot be read: {error.filename}: {error.strerror}.") from None
    digest = hashlib.sha256(packed.getvalue()).hexdigest()
    stored = StoredFile(key=f"workflows/{digest}.zip", sha256=digest)
    if files.size(stored.key) is None:
        files.put(stored.key, packed.getvalue())
    return stored
