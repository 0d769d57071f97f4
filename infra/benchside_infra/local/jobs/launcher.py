"""Runs each job as a detached process with a folder of its own, and relays its events to the bus."""

import fcntl
import json
import logging
import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from benchside.errors import BadArguments
from benchside.platform.ports import Bus
from benchside.platform.protocol.jobs import FINAL_STATES, JobEvent
from benchside.platform.tasks import MOST_LOG_BYTES, RESUME, last_lines, secrets_for
from benchside_infra.local.jobs.folder import MARK, JobFolder

log = logging.getLogger(__name__)

MOST_RUNNING = max(2, os.cpu_count() or 0)
TICK_SECONDS = 0.2
# Named one by one, so that no key or password of the server's reaches a pipeline.
INHERITED = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR", "PYTHONPATH", "LD_LIBRARY_PATH")


class LocalLauncher:
    def __init__(self, home: Path, files_folder: Path, bus: Bus, most_running: int = MOST_RUNNING) -> None:
        self._root = home.resolve() / "jobs"
        self._files = files_folder.resolve()
        self._bus = bus
        self._most_running = most_running
        self.services: dict[str, str] = {}
        """The variables for jobs that ask for the database and the graph server."""
        self.loader: dict[str, str] = {}
        """The further variables for a job that loads a graph."""
        self.pipelines: dict[str, str] = {}
        """The variables for the other jobs."""
        self._lock = threading.RLock()
        self._open: dict[str, JobFolder] = {}
        """The jobs that have not been closed, oldest first."""
        self._children: list[subprocess.Popen[bytes]] = []
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        requests = sorted(self._root.glob("*/request.json"), key=lambda request: request.stat().st_mtime_ns)
        for folder in (JobFolder(request.parent) for request in requests):
            if not folder.closed.exists():
                self._open[folder.job] = folder

    def start(self) -> None:
        """Relay events, also those written while the server was down, and resume the jobs that were paused."""
        self._stopping.clear()
        self._thread = threading.Thread(target=self._watch, name="launcher", daemon=True)
        self._thread.start()

    def shutdown(self) -> None:
        """Leave no process behind. The next start resumes the jobs that were running."""
        self._stopping.set()
        if self._thread:
            self._thread.join(timeout=10)
        with self._lock:
            for folder in self._open.values():
                if folder.has_runner():
                    folder.paused.touch()
                self._check(folder)
            self._reap()

    def launch(self, job: str, task: str, payload: dict[str, Any]) -> None:
        folder = self._folder(job)
        if payload.get(RESUME):
            self.poll(payload[RESUME])  # Checks the id, and stops whatever a lost runner left running.
        with self._lock:
            if folder.request.exists():
                return
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.path.mkdir(exist_ok=True)
            draft = folder.request.with_suffix(".draft")
            draft.write_text(json.dumps({"task": task, "payload": payload}))
            draft.replace(folder.request)
            self._open[job] = folder
            self._schedule()
            if not folder.pid.exists():
                folder.announce("QUEUED", f"Waiting its turn: at most {self._most_running} such jobs run at once.")

    def poll(self, job: str) -> JobEvent | None:
        folder = self._folder(job)
        with self._lock:
            if not folder.request.exists():
                return None
            if not folder.closed.exists():
                self._check(folder)
            return folder.latest()

    def log(self, job: str, lines: int) -> str:
        try:
            with self._folder(job).log.open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - MOST_LOG_BYTES, 0))
                return last_lines(file.read().decode(errors="replace"), lines)
        except FileNotFoundError:
            return ""

    def stop(self, job: str) -> None:
        folder = self._folder(job)
        with self._lock:
            if folder.request.exists() and not folder.closed.exists():
                folder.announce("CANCELED", "Cancelled.")
                folder.kill()
                self._reap()

    def forget(self, job: str) -> None:
        with self._lock:
            self.stop(job)
            self._open.pop(job, None)
            shutil.rmtree(self._folder(job).path, ignore_errors=True)

    def _folder(self, job: str) -> JobFolder:
        if not re.fullmatch(r"[\w-]{1,100}", job):
            raise BadArguments("A job's id has up to 100 letters, digits, hyphens and underscores.")
        return JobFolder(self._root / job)

    def _watch(self) -> None:
        failing = False
        while not self._stopping.wait(2 if failing else TICK_SECONDS):
            with self._lock:
                self._reap()
                self._schedule()
                folders = list(self._open.values())
            failing = not all([self._relay(folder) for folder in folders])  # noqa: C419 (each must have its turn)

    def _relay(self, folder: JobFolder) -> bool:
        """The bus is called without the lock, since its handler may wait for a worker that is launching a job."""
        try:
            with self._lock:
                if folder.job not in self._open:
                    return True
                ended = self._check(folder)
            for event, offset in folder.events(folder.read(folder.relayed)):
                self._bus.publish(event)
                folder.write(folder.relayed, offset)
            if ended:
                with self._lock:
                    folder.closed.touch()
                    self._open.pop(folder.job, None)
        except FileNotFoundError:
            if not folder.request.exists():
                with self._lock:
                    self._open.pop(folder.job, None)
        except Exception:
            log.exception("Could not relay the events of job %s; trying again", folder.job)
            return False
        return True

    def _check(self, folder: JobFolder) -> bool:
        """Square the job's record with its processes. True once it has ended and none of them is left."""
        if folder.paused.exists():
            folder.kill()
            folder.announce("QUEUED", "Paused while the server was stopped. It resumes from its last finished step.")
            folder.pid.unlink(missing_ok=True)
            folder.paused.unlink(missing_ok=True)
        if folder.has_runner():
            if folder.latest().state not in FINAL_STATES:
                return False
            folder.kill()
        if folder.pid.exists():
            folder.kill()
            folder.announce(
                "SYSTEM_ERROR",
                "The job's process ended before the job did: it was killed, ran out of memory, or the machine "
                f"restarted. Its log is {folder.log}.",
            )
        return folder.latest().state in FINAL_STATES

    def _schedule(self) -> None:
        folders = [folder for folder in self._open.values() if folder.request.exists()]
        try:
            # Only imports and slow queries wait here. Pipeline runs have had their turn in the database's queue.
            for wanted in (True, False):
                lane = [folder for folder in folders if folder.needs_services is wanted]
                idle = [folder for folder in lane if not folder.has_runner()]
                room = self._most_running - (len(lane) - len(idle)) if wanted else len(idle)
                waiting = [f for f in idle if not f.pid.exists() and f.latest().state not in FINAL_STATES]
                for folder in waiting[: 0 if self._stopping.is_set() else max(room, 0)]:
                    self._spawn(folder)
        except OSError:
            log.exception("Could not start the waiting jobs; trying again")

    def _spawn(self, folder: JobFolder) -> None:
        folder.announce("INITIALIZING", "Starting")
        try:
            # The runner inherits the lock, so there is no moment at which it lives and the lock is free.
            with folder.lock.open("ab") as lock, folder.log.open("ab") as output:
                fcntl.flock(lock, fcntl.LOCK_EX)
                child = subprocess.Popen(
                    [sys.executable, "-P", "-m", "benchside_infra.local.jobs.runner", folder.path, self._files],
                    env={name: os.environ[name] for name in INHERITED if name in os.environ}
                    | (self.services if folder.needs_services else self.pipelines)
                    | (self.loader if folder.needs_loader else {})
                    | secrets_for(folder.payload(), os.environ)
                    | {MARK: folder.job},
                    cwd=folder.path,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=[lock.fileno()],
                    start_new_session=True,
                )
        except OSError as error:
            folder.announce("SYSTEM_ERROR", f"The job's process could not be started: {error}")
            return
        self._children.append(child)
        folder.write(folder.pid, child.pid)

    def _reap(self) -> None:
        self._children = [child for child in self._children if child.poll() is None]
