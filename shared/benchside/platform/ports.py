"""What differs between AWS and a laptop. Each port has an adapter for each."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Protocol

from benchside.platform.protocol.jobs import JobEvent

LINK_SECONDS = 15 * 60
"""How long a signed address for an upload or a download lasts."""


class Queue(Protocol):
    """Wakes workers. The work itself is in Postgres, so a lost or repeated wake-up is harmless."""

    def wake(self, thread: str) -> None:
        """Deliver `{"thread": thread}` to the worker handler, in the thread's own group."""

    def keep(self, receipt: str, seconds: int) -> None:
        """Hide a delivered wake-up for this much longer."""


class Sockets(Protocol):
    def post(self, connection: str, frame: str) -> bool:
        """Send one text frame of at most 32 KB. False means that the connection is gone."""

    def close(self, connection: str) -> None: ...


class Bus(Protocol):
    def publish(self, event: JobEvent) -> None:
        """Send a job's event on its way to the feedback handler."""


@dataclass(frozen=True)
class UploadTarget:
    """Where a client sends a file's bytes, with PUT."""

    url: str
    headers: dict[str, str] = field(default_factory=dict)


class Files(Protocol):
    """Keys are relative, slash-separated and made by us, never from users' text."""

    def put(self, key: str, content: bytes | Path) -> None: ...

    def put_first(self, key: str, content: bytes) -> None:
        """Write a file unless it exists. Of writers that race, one wins."""

    def copy(self, source: str, key: str) -> None:
        """Raises NotFound."""

    def open(self, key: str) -> AbstractContextManager[IO[bytes]]:
        """Stream a file. Raises NotFound."""

    def size(self, key: str) -> int | None:
        """None if there is no such file."""

    def delete(self, prefix: str) -> None:
        """Delete the file with this key, or all that are in the folder of this name."""

    def upload_target(self, key: str, size: int) -> UploadTarget:
        """A short-lived signed address that takes exactly `size` bytes."""

    def download_url(self, key: str, name: str, media_type: str) -> str:
        """A short-lived signed address that serves the file as an attachment."""


class Launcher(Protocol):
    """An engine: it runs a job outside the worker, which may then exit."""

    def launch(self, job: str, task: str, payload: dict[str, Any]) -> None:
        """Start `module:function` as this job. A second call for the same job starts nothing.

        With `payload["resume"]`, the id of an ended job, it starts from what that job left, if the engine kept it.
        """

    def poll(self, job: str) -> JobEvent | None:
        """The job's latest event, which is a final one if its process died. None if it was never launched."""

    def log(self, job: str, lines: int) -> str:
        """The last lines of the job's log, during the job or after it. Empty if there are none."""

    def stop(self, job: str) -> None: ...

    def forget(self, job: str) -> None:
        """Delete whatever a stopped job left behind."""


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """One vector of unit length for each text."""


class Compute(Protocol):
    def run(self, function: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Call one of `compute.FUNCTIONS`, JSON in and out. Raises Problem for data that it cannot use."""
