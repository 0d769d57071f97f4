"""Files that an agent keeps and opens by key, and the data sets that are made of such files. Public."""

import hashlib
import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO

from benchside.data.runs.datasets import KIND, Column, DataSet, Layout
from benchside.data.runs.order import StoredFile
from benchside.errors import BadArguments
from benchside.platform import ids
from benchside.platform.protocol.cards import ArtifactCard, Source
from benchside.platform.results import File, Stored
from benchside.platform.store import artifacts, sources
from benchside.sdk.context import Context

__all__ = [
    "Column",
    "DataSet",
    "Layout",
    "StoredFile",
    "datasets",
    "download",
    "exists",
    "keep",
    "key_for",
    "key_of",
    "open",
    "put",
]


def key_for(ctx: Context, name: str) -> str:
    """Where `put` keeps a file of this name. Engines may read there, and it is emptied when the thread is deleted."""
    if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
        raise ValueError(f"{name!r} cannot name a file: use letters, digits, _, . and -.")
    return f"threads/{ctx.thread or ids.derive(ctx.user, 'no thread')}/inputs/{name}"


def key_of(ctx: Context, card: ArtifactCard) -> str:
    """The key of an attached or earlier file, of any of the user's threads."""
    key = artifacts.owned(ctx._platform.db, ctx.user, card.id)[1]
    if key is None:
        raise BadArguments(f"{card.label} ({card.title}) is a {card.kind}, not a file.")
    return key


def put(ctx: Context, name: str, content: bytes | Path) -> str:
    """Write a file of this thread, over any of the same name, and give its key."""
    ctx._platform.files.put(key := key_for(ctx, name), content)
    return key


def keep(ctx: Context, path: Path) -> StoredFile:
    """Write a file of this thread under its hash, unless it is there already."""
    with path.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    if not exists(ctx, key := key_for(ctx, digest)):
        put(ctx, digest, path)
    return StoredFile(key=key, sha256=digest)


def exists(ctx: Context, key: str) -> bool:
    return ctx._platform.files.size(key) is not None


def open(ctx: Context, key: str) -> AbstractContextManager[IO[bytes]]:
    """Stream a file, or raise NotFound. Whoever has a key may read its file, so never take one from a user."""
    return ctx._platform.files.open(key)


def download(key: str, name: str, media_type: str, *, title: str = "", source: Source | str | None = None) -> File:
    """A stored file as a tool's result, with no copy made."""
    return File(name, Stored(key), media_type, title=title, source=source)


def datasets(ctx: Context) -> list[DataSet]:
    """Picking a graph or an atlas hides no data set, since one plan may use both."""
    return [DataSet(source) for source in sources.visible(ctx._platform.db, ctx.user, KIND)]
