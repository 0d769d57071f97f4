"""Child processes that are logged, stopped together, and found again after their parent was killed."""

import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from benchside.errors import Unavailable

GRACE_SECONDS = 20
LOG_BYTES = 10_000_000
# The child waits until its pid is on record, so there is no moment at which killing the parent loses track of it.
_GATE = ["/bin/sh", "-c", 'read -r _ && exec "$@"', "benchside"]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@dataclass(frozen=True)
class Identity:
    """Names a process even after its pid has gone to another."""

    pid: int
    born: float

    @classmethod
    def of(cls, pid: int) -> Self:
        born = psutil.Process(pid).create_time()
        # Linux derives the time from its boot time, which moves whenever the clock is set.
        return cls(pid, born - psutil.boot_time() if sys.platform == "linux" else born)

    def find(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            if abs(self.of(self.pid).born - self.born) < 0.005 and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None


class Children:
    """One process at a time may use a folder. It holds `NAME.log` and `NAME.pid` for each child."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._started: dict[str, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._closed = False

    def start(
        self,
        name: str,
        argv: Sequence[str | Path],
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        user: str | int | None = None,
        stop_signal: signal.Signals = signal.SIGTERM,
        pass_fds: Sequence[int] = (),
    ) -> subprocess.Popen[bytes]:
        """Start a child, after stopping any earlier one of this name. `env` replaces the environment."""
        self.stop(name)
        account = None if user is None else pwd.getpwnam(user) if isinstance(user, str) else pwd.getpwuid(user)
        with self._lock, self.log(name).open("ab") as output:
            if self._closed:
                raise Unavailable("Benchside is stopping.")
            child = subprocess.Popen(
                [*_GATE, *argv],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=env,
                cwd=cwd,
                pass_fds=pass_fds,
                user=account.pw_uid if account else None,
                group=account.pw_gid if account else None,
                extra_groups=[] if account else None,
                # Ctrl-C then reaches only the parent, which stops its children in order.
                start_new_session=True,
            )
            assert child.stdin
            with child.stdin as gate:
                self._record(name).write_text(json.dumps({**vars(Identity.of(child.pid)), "signal": stop_signal}))
                gate.write(b"\n")
            self._started[name] = child
        return child

    def died(self, name: str) -> bool:
        """Whether a child has ended without being told to."""
        child = self._started.get(name)
        return child is not None and child.poll() is not None

    def log(self, name: str) -> Path:
        return self.folder / f"{name}.log"

    def trim_logs(self) -> None:
        """Keep one earlier part of each full log. A child holds its log open, so that is emptied in place."""
        for log in map(self.log, self._started.copy()):
            with suppress(OSError):
                if log.stat().st_size > LOG_BYTES:
                    with suppress(OSError):  # On a full disk, emptying it matters more.
                        shutil.copyfile(log, log.with_name(f"{log.name}.1"))
                    os.truncate(log, 0)

    def last_words(self, name: str) -> str:
        """The end of a child's log and where the rest is, on one line."""
        lines = self.log(name).read_bytes()[-2000:].decode(errors="replace").strip().splitlines()
        return f"{' '.join(' '.join(lines[-3:]).split())} (see {self.log(name)})"

    def stop(self, name: str) -> None:
        """Stop a child, whether this process started it or an earlier one left it behind."""
        with self._lock:
            child = self._started.pop(name, None)
        try:
            record = json.loads(self._record(name).read_text())
            _end(Identity(record["pid"], record["born"]), record["signal"])
        except (FileNotFoundError, ValueError):
            pass  # A child whose record is missing or cut short never passed the gate.
        if child:
            child.kill()
            child.wait()
        self._record(name).unlink(missing_ok=True)

    def stop_all(self) -> None:
        self.stop_each({*self._started, *(record.stem for record in self.folder.glob("*.pid"))})

    def stop_each(self, names: Iterable[str]) -> None:
        threads = [threading.Thread(target=self.stop, args=[name]) for name in names]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    def close(self) -> None:
        """Stop every child and refuse new ones, which a thread that is still starting up may ask for."""
        with self._lock:
            self._closed = True
        self.stop_all()

    def _record(self, name: str) -> Path:
        return self.folder / f"{name}.pid"


def _end(identity: Identity, stop_signal: int) -> None:
    if not identity.find():
        return
    for sent in (stop_signal, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(identity.pid, sent)
        deadline = time.monotonic() + GRACE_SECONDS
        while identity.find() and time.monotonic() < deadline:
            time.sleep(0.02)
