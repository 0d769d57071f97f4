"""The data folder, and how other commands find the server that is running in it."""

import json
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import quote

import filelock
import platformdirs
from pydantic import SecretStr

from benchside.errors import BadSettings, Busy, Unavailable
from benchside.platform.settings import Settings
from benchside_infra.local.children import Identity

_SERVICES = ("database_url", "neo4j_uri", "neo4j_user", "neo4j_password", "neo4j_database")
_LOADER = ("neo4j_loader_user", "neo4j_loader_password")


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read, wholly or not at all."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(descriptor)
    Path(draft).replace(path)


def kept_secret(path: Path) -> str:
    """The secret in this file, which is generated on first use."""
    if not (path.exists() and path.read_text().strip()):
        write_private(path, secrets.token_hex(24))
    return path.read_text().strip()


def _shown(settings: Settings, name: str) -> str | None:
    value = getattr(settings, name)
    return value.get_secret_value() if isinstance(value, SecretStr) else value


@dataclass(frozen=True)
class Running:
    url: str
    token: str = field(repr=False)
    ready: bool = True
    page: str | None = None
    """The public URL, if there is one."""
    signs_in: bool = False
    """With OIDC, the token is the operator's alone and is in no link."""

    @property
    def socket(self) -> str:
        return f"ws{self.url.removeprefix('http')}/ws"

    @property
    def link(self) -> str:
        return f"{self.page or self.url}/" + ("" if self.signs_in else f"#token={quote(self.token, safe='')}")


@dataclass(frozen=True)
class Home:
    path: Path
    cache: Path

    @classmethod
    def find(cls, settings: Settings) -> Self:
        path = settings.home or platformdirs.user_data_path("benchside")
        cache = settings.cache or platformdirs.user_cache_path("benchside")
        return cls(path.expanduser().resolve(), cache.expanduser().resolve())

    @property
    def log(self) -> Path:
        return self.path / "logs" / "server.log"

    @property
    def _record(self) -> Path:
        return self.path / "server.json"

    def server(self) -> Running | None:
        """The server, once it has started."""
        found = self.process()
        return found if found and found.ready else None

    def process(self) -> Running | None:
        """The server, even while it is starting. The record of one that was killed does not count."""
        try:
            record = json.loads(self._record.read_text())
            alive = Identity(record.pop("pid"), record.pop("born")).find()
            return Running(**record) if alive else None
        except PermissionError:
            raise BadSettings(f"{self.path} belongs to another user. Set BENCHSIDE_HOME to your own.") from None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def announce(self, server: Running) -> None:
        write_private(self._record, json.dumps({**vars(Identity.of(os.getpid())), **vars(server)}))

    def share(self, settings: Settings) -> None:
        write_private(
            self.path / "services.json", json.dumps({name: _shown(settings, name) for name in (*_SERVICES, *_LOADER)})
        )

    def services(self) -> Settings:
        """The settings that reach the running server's database and graph server."""
        if self.server() is None:
            state = "is still starting" if self.process() else "is not running"
            raise Unavailable(f"Benchside {state} in {self.path}. This needs `benchside up` to be ready.")
        return Settings(home=self.path, cache=self.cache, **json.loads((self.path / "services.json").read_text()))

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Be the only server in this folder. The system releases the lock if the process is killed."""
        lock = filelock.FileLock(self.path / "server.lock", blocking=False)
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.log.parent.mkdir(mode=0o700, exist_ok=True)
            lock.acquire()
        except filelock.Timeout:
            other = self.process()
            where = f", at {other.url}" if other else ""
            raise Busy(
                f"Benchside is already running in {self.path}{where}. Stop it, or set BENCHSIDE_HOME to another folder."
            ) from None
        except OSError as error:
            raise BadSettings(f"Cannot use {self.path} as BENCHSIDE_HOME: {error.strerror}.") from None
        try:
            yield
        finally:
            self._record.unlink(missing_ok=True)
            (self.path / "services.json").unlink(missing_ok=True)
            lock.release()
