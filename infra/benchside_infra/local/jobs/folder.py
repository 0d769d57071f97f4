"""All that is known of a local job is in its folder, so that the job and the server can outlive each other."""

import fcntl
import json
import os
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil
from pydantic import ValidationError

from benchside.platform.protocol.jobs import FINAL_STATES, JobEvent, JobState
from benchside.platform.tasks import LOADER, SERVICES, halted

MARK = "BENCHSIDE_JOB"
"""Set in the environment of a job's processes, which tells them from strangers that got the same ids."""
GRACE_SECONDS = 10


class JobFolder:
    """Also the job's Bus: events are appended to a spool, from which the launcher relays them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.job = path.name
        self.request = path / "request.json"
        self.work = path / "work"
        self.log = path / "runner.log"
        self.lock = path / "runner.lock"
        """Held by the runner. The kernel lets go of it however the runner dies."""
        self.pid = path / "runner.pid"
        """There from the start of an attempt."""
        self.paused = path / "paused"
        """The runner was stopped on purpose, to be started again."""
        self.relayed = path / "relayed"
        """How many bytes of the spool have reached the bus."""
        self.closed = path / "closed"
        """The job has ended, and its last event has been relayed."""
        self.spool = path / "events.jsonl"

    @cached_property
    def needs_services(self) -> bool:
        return SERVICES in self.payload()

    @property
    def needs_loader(self) -> bool:
        return self.needs_services and LOADER in self.payload()

    def payload(self) -> dict[str, Any]:
        return dict(json.loads(self.request.read_text())["payload"])

    def publish(self, event: JobEvent) -> None:
        with self.spool.open("ab", buffering=0) as spool:
            # The first newline ends any line that a killed writer left unfinished.
            spool.write(b"\n" + event.model_dump_json().encode() + b"\n")

    def events(self, offset: int = 0) -> Iterator[tuple[JobEvent, int]]:
        """Each whole event after this offset, with the offset of its end."""
        with suppress(FileNotFoundError), self.spool.open("rb") as spool:
            spool.seek(offset)
            for line in spool:
                offset += len(line)
                if line.endswith(b"\n") and (event := _parse(line)):
                    yield event, offset

    def latest(self) -> JobEvent:
        latest = JobEvent(job=self.job, state="QUEUED")
        for latest, _ in self.events():
            if latest.state in FINAL_STATES:
                break
        return latest

    def announce(self, state: JobState, message: str) -> None:
        """Speak for a job that has no runner. The first ending stands."""
        last = self.latest()
        if last.state not in FINAL_STATES:
            sequence = max(last.sequence + 1, time.time_ns() // 1_000_000)
            self.publish(
                JobEvent(job=self.job, state=state, sequence=sequence, message=message, steps=halted(last.steps))
            )

    def write(self, file: Path, number: int) -> None:
        draft = file.with_suffix(f".{os.getpid()}")
        draft.write_text(str(number))
        draft.replace(file)

    def read(self, file: Path) -> int:
        try:
            return int(file.read_text())
        except (FileNotFoundError, ValueError):
            return 0

    def has_runner(self) -> bool:
        with self.lock.open("ab") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
            fcntl.flock(lock, fcntl.LOCK_UN)
        return False

    def kill(self) -> None:
        """Stop the runner and all that it started: first as Ctrl-C would, so that Snakemake cancels cluster jobs."""
        deadline = time.monotonic() + GRACE_SECONDS
        known: set[psutil.Process] = set()
        while time.monotonic() < deadline + GRACE_SECONDS:
            # The runner goes first, or it would report its children's deaths as the job's failure.
            leader, tidying = self.read(self.pid), bool(known)
            for process in sorted(self._processes(leader) - known, key=lambda process: process.pid != leader):
                known.add(process)
                with suppress(psutil.Error):
                    if process.pid == leader:
                        process.kill()
                    elif not tidying:  # A later one may be the command that cancels.
                        process.send_signal(signal.SIGINT)
            living = [process for process in known if _lives(process)]
            if not living and not self.has_runner():
                return
            for process in living if time.monotonic() > deadline else ():
                with suppress(psutil.Error):
                    process.kill()
            time.sleep(0.03)

    def _processes(self, session: int) -> set[psutil.Process]:
        found: set[psutil.Process] = set()
        for pid in psutil.pids() if session else ():
            with suppress(psutil.Error, OSError):
                if os.getsid(pid) == session and (process := psutil.Process(pid)).environ().get(MARK) == self.job:
                    found.update([process, *process.children(recursive=True)])
        return found


def _parse(line: bytes) -> JobEvent | None:
    try:
        return JobEvent.model_validate_json(line)
    except ValidationError:
        return None


def _lives(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
