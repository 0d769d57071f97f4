"""What the commands that manage data share when they act on the server at BENCHSIDE_URL."""

import shutil
import tarfile
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from benchside.client.address import locator
from benchside.client.link import Client
from benchside.client.transfer import Refused
from benchside.errors import BadArguments, Problem, Unavailable
from benchside.platform.protocol.jobs import FINAL_STATES
from benchside.platform.settings import Settings

_OUTAGE_SECONDS = 300
_PASSING = ("unavailable", "timed_out", "busy")


def client() -> Client | None:
    """None where the commands act on this machine's server."""
    return Client(locator()) if Settings.load().url else None


def segment(name: str) -> str:
    return quote(name, safe="", errors="replace")


def upload(server: Client, path: Path) -> str:
    """A folder goes as one archive, and a pipe as a copy, since the size is stated first."""
    try:
        if path.is_file():
            return server.upload(path)
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, path.resolve().name[:200] + ".tar" if path.is_dir() else path.name)
            if path.is_dir():
                _pack(path, copy)
            else:
                with path.open("rb") as pipe, copy.open("wb") as file:
                    shutil.copyfileobj(pipe, file)
            return server.upload(copy)
    except OSError as error:
        raise BadArguments(f"{error.filename or path} cannot be read: {error.strerror}.") from None


def _pack(folder: Path, target: Path) -> None:
    from benchside.data.tables.importing.gather import inside

    if not (files := inside(folder)):
        raise BadArguments(f"There is no table in {folder}: it has no files.")
    with tarfile.open(target, "w", dereference=True) as archive:
        for file in files:
            archive.add(file, file.relative_to(folder).as_posix())


def follow(server: Client, route: str, body: object) -> Iterator[dict[str, Any]]:
    """Start a job, and give its state until it has ended. It outlives this command."""
    job = server.call("POST", route, body)
    address, pause, heard = f"{route}/{job['id']}", 0.2, time.monotonic()
    going_on = f"The job goes on at the server, and GET {address} reports on it."
    try:
        while job["state"] not in FINAL_STATES:
            time.sleep(pause := min(pause * 1.3, 2))
            try:
                job, heard = server.get(address), time.monotonic()
            except (Unavailable, Refused) as error:
                if error.code not in _PASSING or time.monotonic() - heard > _OUTAGE_SECONDS:
                    raise Problem(f"{error} {going_on}") from None
            else:
                yield job
    except KeyboardInterrupt:
        raise Problem(f"Interrupted. {going_on}") from None
