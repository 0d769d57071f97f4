"""What a launched job's function is given, in its own process."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchside.ports import Bus, Files
from benchside.protocol.jobs import JobEvent, JobState, JobStep

SERVICES = "_services"
"""The key in a payload that asks for the settings of the database and the graph server."""
LOADER = "_loader"
"""The key that, beside SERVICES, asks for the credentials that write to the graph server."""
AGENT = "_agent"
"""The key that, beside SERVICES, names the agent whose secrets the job's process gets. A payload holds no secret."""
RESUME = "resume"
"""The key in a payload that names an ended job, with a copy of whose folder this one starts."""


def secret_variable(agent: str, name: str) -> str:
    return f"BENCHSIDE_SECRET_{agent}_{name}".upper()


def secrets_for(payload: Mapping[str, Any], variables: Mapping[str, str]) -> dict[str, str]:
    """Those of the variables that are secrets of the agent whose task this is."""
    if SERVICES not in payload or AGENT not in payload:
        return {}
    return {name: value for name, value in variables.items() if name.startswith(secret_variable(payload[AGENT], ""))}


@dataclass
class Task:
    """A task function takes this and returns the job's result as a small dict, or raises a Problem.

    Unless it asked for services it has no database, so it outlives the server. After an interruption it is called
    again with the same folder.
    """

    job: str
    payload: dict[str, Any]
    folder: Path
    files: Files
    bus: Bus
    steps: list[JobStep] = field(default_factory=list)
    _sequence: int = 0

    @property
    def outputs(self) -> str:
        """The folder in file storage for what the job makes. It is deleted with the thread."""
        return f"jobs/{self.job}"

    def report(
        self,
        message: str,
        steps: Sequence[JobStep] | None = None,
        state: JobState = "RUNNING",
        result: dict[str, Any] | None = None,
    ) -> None:
        if steps is not None:
            self.steps = list(steps)
        # From the clock, so that a second attempt's events follow the first's.
        self._sequence = max(self._sequence + 1, time.time_ns() // 1_000_000)
        self.bus.publish(
            JobEvent(
                job=self.job,
                state=state,
                sequence=self._sequence,
                message=message[:4000],
                steps=self.steps,
                result=result or {},
            )
        )
