"""The ports, in one process."""

import io
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any

from benchside.errors import NotFound, Problem
from benchside.platform.ports import UploadTarget
from benchside.platform.protocol.jobs import JobEvent


class ThreadQueue:
    """Starts a worker for every wake-up at once. The lease alone keeps them apart."""

    def __init__(self, work: Callable[[str], None]) -> None:
        self._work = work
        self.workers: list[threading.Thread] = []

    def wake(self, thread: str) -> None:
        worker = threading.Thread(target=self._work, args=[thread], daemon=True)
        worker.start()
        self.workers.append(worker)

    def keep(self, receipt: str, seconds: int) -> None:
        pass


class RecordingSockets:
    def __init__(self) -> None:
        self.frames: list[str] = []
        self.posted = threading.Condition()

    def post(self, connection: str, frame: str) -> bool:
        with self.posted:
            self.frames.append(frame)
            self.posted.notify_all()
        return True

    def close(self, connection: str) -> None:
        pass


class MemoryFiles:
    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}

    def put(self, key: str, content: bytes | Path) -> None:
        self.contents[key] = content if isinstance(content, bytes) else content.read_bytes()

    def put_first(self, key: str, content: bytes) -> None:
        self.contents.setdefault(key, content)

    def copy(self, source: str, key: str) -> None:
        with self.open(source) as content:
            self.put(key, content.read())

    def open(self, key: str) -> AbstractContextManager[IO[bytes]]:
        if key not in self.contents:
            raise NotFound("There is no such file.")
        return io.BytesIO(self.contents[key])

    def size(self, key: str) -> int | None:
        return len(self.contents[key]) if key in self.contents else None

    def delete(self, prefix: str) -> None:
        self.contents = {key: kept for key, kept in self.contents.items() if not f"{key}/".startswith(f"{prefix}/")}

    def upload_target(self, key: str, size: int) -> UploadTarget:
        return UploadTarget(f"memory:{key}")

    def download_url(self, key: str, name: str, media_type: str) -> str:
        return f"memory:{key}"


class NoLauncher:
    def launch(self, job: str, task: str, payload: dict[str, Any]) -> None:
        raise Problem("This chat was given no launcher, so it cannot run a pipeline.")

    def poll(self, job: str) -> JobEvent | None:
        return None

    def log(self, job: str, lines: int) -> str:
        return ""

    def stop(self, job: str) -> None:
        pass

    def forget(self, job: str) -> None:
        pass
