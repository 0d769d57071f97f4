"""Sends each job to its engine, and remembers which, whatever the settings later become."""

from collections.abc import Mapping
from typing import Any

from benchside.errors import Problem
from benchside.platform.ports import Files, Launcher
from benchside.platform.protocol.jobs import JobEvent
from benchside.platform.settings import Settings
from benchside.platform.tasks import SERVICES
from benchside_functions.engines.record import LaunchRecord
from benchside_functions.engines.remote import RemoteLauncher
from benchside_functions.engines.wes import Wes

OWN = "snakemake"


class Router:
    """`own` is the platform's launcher, which alone can run any task. The others run only pipelines."""

    def __init__(self, own: Launcher, files: Files, settings: Settings, **others: Launcher) -> None:
        self.own, self._files, self._settings = own, files, settings
        # Even with no address, so that a run that was sent before is not taken for one that never was.
        self.others: Mapping[str, Launcher] = {"wes": RemoteLauncher(files, Wes(files, settings)), **others}

    def launch(self, job: str, task: str, payload: dict[str, Any]) -> None:
        record = LaunchRecord(self._files, job)
        if SERVICES not in payload and "workflow" in payload and record.engine() is None:
            name = payload.get("engine") or self._settings.engine
            if name != OWN and self.own.poll(job) is None:
                self._check(name)
                record.choose(name)
        self._engine(job).launch(job, task, payload)

    def poll(self, job: str) -> JobEvent | None:
        return self._engine(job).poll(job)

    def log(self, job: str, lines: int) -> str:
        return self._engine(job).log(job, lines)

    def stop(self, job: str) -> None:
        self._engine(job).stop(job)

    def forget(self, job: str) -> None:
        self._engine(job).forget(job)

    def _check(self, name: str) -> None:
        if name == "wes" and not self._settings.wes_url:
            raise Problem("This pipeline runs on a WES server, and none is set. The operator sets BENCHSIDE_WES_URL.")
        if name not in self.others:
            known = ", ".join([OWN, *self.others])
            raise Problem(f"This pipeline asks for the engine “{name[:50]}”. This installation has: {known}.")

    def _engine(self, job: str) -> Launcher:
        name = LaunchRecord(self._files, job).engine()
        return self.others[name] if name else self.own
