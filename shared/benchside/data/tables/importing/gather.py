"""Finds the files in what was given: folders are walked, archives and compressed files unpacked."""

import bz2
import gzip
import lzma
import re
import shutil
import tarfile
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal

from benchside.data.tables.layout import stem
from benchside.errors import BadArguments, NotFound, TooLarge

MOST_FILES = 2000
MOST_UNPACKED_BYTES = 50 * 1024**3
_SPARE_BYTES = 200 * 1024**2
_DEEPEST = 3
_PACKED: dict[bytes, Callable[[Path], Any]] = {b"\x1f\x8b": gzip.open, b"BZh91": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError, RuntimeError, OSError)


@dataclass(frozen=True)
class Found:
    name: str
    path: Path
    format: Literal["text", "excel", "parquet", "other"]
    named: bool
    """The user gave this very file, so it is not passed over."""

    @property
    def stem(self) -> str:
        return stem(self.name)


def gather(given: Sequence[tuple[str, Path]], scratch: Path) -> list[Found]:
    """Each of `given` is a name and where its content is. Members of archives are never written under their names."""
    unpacker, found = _Unpacker(scratch), list[Found]()
    for name, path in given:
        if not path.exists():
            raise NotFound(f"There is no file or folder {path}.")
        for each in inside(path) if path.is_dir() else [path]:
            found += unpacker.open(each.name if path.is_dir() else name, each, not path.is_dir(), 0)
    return found


def inside(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.is_file() and _wanted(p.relative_to(folder).as_posix()))


def _wanted(path: str) -> bool:
    return not any(part.startswith((".", "~$", "__MACOSX")) for part in PurePosixPath(path).parts)


class _Unpacker:
    def __init__(self, scratch: Path) -> None:
        self._scratch, self._files = scratch, 0
        self._room = min(MOST_UNPACKED_BYTES, shutil.disk_usage(scratch).free - _SPARE_BYTES)

    def open(self, name: str, path: Path, named: bool, depth: int) -> list[Found]:
        self._files += 1
        if self._files > MOST_FILES or depth > _DEEPEST:
            raise TooLarge(f"An import takes at most {MOST_FILES:,} files, packed at most {_DEEPEST} deep.")
        try:
            return list(self._open(name, path, named, depth))
        except _DAMAGE as error:
            cause = getattr(error, "strerror", None) or f"it is damaged, cut short or locked ({error})"
            raise BadArguments(f"{name} cannot be read: {cause}.") from None

    def _open(self, name: str, path: Path, named: bool, depth: int) -> Iterator[Found]:
        if not path.is_file():  # A pipe can be read only once.
            with path.open("rb") as pipe:
                path = self._copy(pipe)
        with path.open("rb") as file:
            start = file.read(512)
        if opener := next((opener for magic, opener in _PACKED.items() if start.startswith(magic)), None):
            with opener(path) as content:
                plain = self._copy(content)
            yield from self.open(re.sub(r"(?i)\.(gz|bz2|xz)$", "", name), plain, named, depth + 1)
        elif start.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(path) as archive:
                members = archive.namelist()
                if "xl/workbook.xml" in members:
                    self._spend(sum(member.file_size for member in archive.infolist()))
                    yield Found(name, path, "excel", named)
                elif {"mimetype", "[Content_Types].xml"} & set(members):
                    yield Found(name, path, "other", named)
                else:
                    for member in sorted(each for each in members if _wanted(each) and not each.endswith("/")):
                        with archive.open(member) as content:
                            yield from self.open(PurePosixPath(member).name, self._copy(content), False, depth + 1)
        elif start[257:263] in (b"ustar\x00", b"ustar "):
            with tarfile.open(path) as tar:
                for entry in sorted(tar, key=lambda entry: entry.name):
                    if entry.isfile() and _wanted(entry.name) and (content := tar.extractfile(entry)):
                        yield from self.open(PurePosixPath(entry.name).name, self._copy(content), False, depth + 1)
        elif start.startswith(b"PAR1") and b"\x00" in start:
            yield Found(name, path, "parquet", named)
        else:
            other = start.startswith((b"\xd0\xcf\x11\xe0", b"%PDF", b"\x89PNG", b"\x89HDF", b"\xff\xd8\xff"))
            marked_up = re.match(rb"(?i)\s*(<(\?xml|!doctype|html|table)|\[?\s*\{\s*\")", start)
            yield Found(name, path, "other" if other or marked_up else "text", named)

    def _copy(self, content: IO[bytes]) -> Path:
        path = self._scratch / uuid.uuid4().hex
        with path.open("wb") as target:
            while chunk := content.read(1 << 20):
                self._spend(len(chunk))
                target.write(chunk)
        return path

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            limit = MOST_UNPACKED_BYTES // 1024**3
            raise TooLarge(f"Unpacked, the files are over {limit} GiB or would fill the disk of temporary files.")
