"""A backup's file: a zip whose `manifest.json` lists every other member, with its size and SHA-256."""

import hashlib
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO

from pydantic import BaseModel, Field, ValidationError

from benchside.errors import Problem

FORMAT = 1
DUMP = "database.dump"
FOLDERS = ("files", "graph/databases", "pipelines", "jobs")
_MANIFEST = "manifest.json"
_MANIFEST_BYTES = 512 * 1024 * 1024  # Room for three million files.
_BLOCK = 1024 * 1024
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, NotImplementedError, RuntimeError)


class Member(BaseModel):
    size: int = Field(ge=0)
    sha256: str
    executable: bool = False


class _Versioned(BaseModel):
    format: int


class Manifest(_Versioned):
    version: str
    """Of the Benchside that made it."""
    made_at: datetime
    migration: int
    """The platform's latest in the dump."""
    roles: list[str]
    """The atlases' readers, which belong to the cluster and so are in no dump."""
    members: dict[str, Member] = {}


class Packer:
    def __init__(self, archive: zipfile.ZipFile, manifest: Manifest) -> None:
        self._archive, self._manifest = archive, manifest

    def add(self, name: str, content: IO[bytes], *, executable: bool = False) -> None:
        digest, size = hashlib.sha256(), 0
        with self._archive.open(name, "w", force_zip64=True) as member:
            while block := content.read(_BLOCK):
                digest.update(block)
                size += member.write(block)
        self._manifest.members[name] = Member(size=size, sha256=digest.hexdigest(), executable=executable)


@contextmanager
def packing(file: IO[bytes], manifest: Manifest) -> Iterator[Packer]:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=4) as archive:
        yield Packer(archive, manifest)
        archive.writestr(_MANIFEST, manifest.model_dump_json(exclude_defaults=True))


def read_manifest(file: Path) -> Manifest:
    with _opened(file) as archive:
        if _MANIFEST not in archive.namelist():
            raise Problem(f"{file} is not a Benchside backup: it has no {_MANIFEST}.")
        with archive.open(_MANIFEST) as member:
            text = member.read(_MANIFEST_BYTES)
        try:
            if (found := _Versioned.model_validate_json(text).format) > FORMAT:
                raise Problem(f"{file} has format {found}, and this version reads {FORMAT}. Upgrade Benchside.")
            manifest = Manifest.model_validate_json(text)
        except ValidationError:
            raise Problem(f"{file} is damaged, or is not a Benchside backup: its manifest cannot be read.") from None
        if strange := [name for name in manifest.members if not _is_in_place(name)]:
            raise Problem(f"{file} holds {strange[0][:200]!r}, which is outside a backup's folders.")
        if DUMP not in manifest.members or sorted(archive.namelist()) != sorted([_MANIFEST, *manifest.members]):
            raise Problem(f"{file} is damaged: it does not hold what its manifest lists.")
        return manifest


def unpack(file: Path, manifest: Manifest, folder: Path) -> None:
    """Every member becomes a plain file, whatever the zip says it is, and never grows past its stated size."""
    needed, free = sum(member.size for member in manifest.members.values()), shutil.disk_usage(folder).free
    if needed > free:
        raise Problem(f"{file} unpacks to {needed / 1e6:,.0f} MB, and the home's disk has {free / 1e6:,.0f} MB free.")
    with _opened(file) as archive:
        for name, expected in manifest.members.items():
            path, digest, left = folder / name, hashlib.sha256(), expected.size
            path.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(name) as member, path.open("xb") as target:
                while left and (block := member.read(min(left, _BLOCK))):
                    digest.update(block)
                    left -= target.write(block)
                if left or member.read(1) or digest.hexdigest() != expected.sha256:
                    raise Problem(f"{file} is damaged: {name[:200]!r} does not match its checksum.")
                target.flush()
                os.fsync(target.fileno())
            if expected.executable:
                path.chmod(path.stat().st_mode | 0o100)


@contextmanager
def _opened(file: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(file) as archive:
            # Other methods unpack a whole block at once, however large it turns out.
            if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in archive.filelist):
                raise ValueError("it uses another compression method")
            yield archive
    except _UNREADABLE as error:
        raise Problem(f"{file} is damaged, or is not a Benchside backup: {str(error)[:200]}.") from None


def _is_in_place(name: str) -> bool:
    plain = "\x00" not in name and all(part not in ("", ".", "..") for part in name.split("/"))
    return name == DUMP or (plain and name.startswith(tuple(f"{folder}/" for folder in FOLDERS)))
