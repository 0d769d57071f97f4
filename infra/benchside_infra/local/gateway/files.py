"""File storage in a folder, with signed addresses that stand in for S3's presigned ones."""

import os
import secrets
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal

import jwt

from benchside.errors import NotFound, Unauthorized
from benchside.platform.ports import LINK_SECONDS, UploadTarget

Method = Literal["GET", "PUT"]


class LocalFiles:
    def __init__(self, folder: Path, base_url: str = "", secret: bytes = b"", link_seconds: int = LINK_SECONDS) -> None:
        self.folder = folder
        self._base_url = base_url
        self._secret = secret or secrets.token_bytes(32)
        self._link_seconds = link_seconds

    def path(self, key: str) -> Path:
        parts = key.split("/")
        if any(part in ("", ".", "..") for part in parts):
            raise ValueError(f"{key!r} is not a storage key.")
        return self.folder.joinpath(*parts)

    @contextmanager
    def staged(self, key: str) -> Iterator[Path]:
        """A path to write, which becomes the file only if the block succeeds: nobody reads half a file."""
        target = self.path(key)
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}.part")
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def discard_drafts(self) -> None:
        """For a server's start: a killed one leaves the halves of the uploads that it was receiving."""
        for draft in self.folder.glob("uploads/.*.part"):
            draft.unlink(missing_ok=True)

    def put(self, key: str, content: bytes | Path) -> None:
        with self.staged(key) as draft:
            if isinstance(content, Path):
                shutil.copyfile(content, draft)
            else:
                draft.write_bytes(content)
            with draft.open("rb") as written:
                os.fsync(written.fileno())

    def put_first(self, key: str, content: bytes) -> None:
        draft = f"{key}.{uuid.uuid4().hex}.part"
        self.put(draft, content)
        try:
            with suppress(FileExistsError):
                self.path(key).hardlink_to(self.path(draft))
        finally:
            self.path(draft).unlink()

    def copy(self, source: str, key: str) -> None:
        if self.size(source) is None:
            raise NotFound("The file is missing from storage.")
        self.put(key, self.path(source))

    def open(self, key: str) -> IO[bytes]:
        try:
            return self.path(key).open("rb")
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            raise NotFound("The file is missing from storage.") from None

    def size(self, key: str) -> int | None:
        path = self.path(key)
        return path.stat().st_size if path.is_file() else None

    def delete(self, prefix: str) -> None:
        path = self.path(prefix.removesuffix("/"))
        with suppress(FileNotFoundError):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()

    def upload_target(self, key: str, size: int) -> UploadTarget:
        return UploadTarget(self._sign("PUT", key=key, size=size))

    def download_url(self, key: str, name: str, media_type: str) -> str:
        return self._sign("GET", key=key, name=name, media_type=media_type)

    def verify(self, method: Method, signature: str) -> dict[str, Any]:
        """What a signed address allows."""
        try:
            return jwt.decode(signature, self._secret, algorithms=["HS256"], audience=method)
        except jwt.ExpiredSignatureError:
            raise Unauthorized("This link has expired. Ask for a new one.") from None
        except (jwt.PyJWTError, UnicodeError):
            raise Unauthorized("This link is not valid. Ask for a new one.") from None

    def _sign(self, method: Method, **claims: str | int) -> str:
        body = {**claims, "aud": method, "exp": int(time.time()) + self._link_seconds}
        return f"{self._base_url}/files?signature={jwt.encode(body, self._secret, algorithm='HS256')}"
