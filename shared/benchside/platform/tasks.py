"""A launched job's function in its own process: what it is given, how it is called, and how its end is reported."""

import logging
import pkgutil
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchside.errors import Problem
from benchside.platform import redaction
from benchside.platform.ports import Bus, Files
from benchside.platform.protocol.jobs import JobEvent, JobState, JobStep

log = logging.getLogger(__name__)
MOST_LOG_BYTES = 256_000
SERVICES = "_services"
"""The key in a payload that asks for the settings of the database and the graph server."""
LOADER = "_loader"
"""The key that, beside SERVICES, asks for the credentials that write to the graph server."""
AGENT = "_agent"
"""The key that, beside SERVICES, names the agent whose secrets the job's process gets. A payload holds no secret."""
RESUME = "resume"
"""The key in a payload that names an ended job, with a copy of whose folder this one starts."""
MOVED = {
    "benchside_agents.kg.query_job:run": "benchside.data.graphs.queries.job:run",
    "benchside.sdk.launching:run": "benchside.sdk.task_process:run",
    "benchside.graphs.task:run": "benchside.data.graphs.task:run",
    "benchside.tables.importing.task:run": "benchside.data.tables.importing.task:run",
    "benchside_agents.pipeline.engine:run": "benchside.data.runs.snakemake_job:run",
}
"""A job is stored with its function's path, and may be started or resumed after an upgrade that moved the function."""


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


def run(name: str, task: Task) -> None:
    """Call `module:function` with the task. An interruption is not an ending, so it is not reported."""
    attempt(lambda: pkgutil.resolve_name(MOVED.get(name, name))(task), task)


def attempt(work: Callable[[], dict[str, Any]], task: Task) -> None:
    logging.basicConfig()
    redaction.cover_root_logger()
    try:
        result = work()
        task.report("Finished", state="COMPLETE", result=result)
    except Problem as problem:
        _fail(task, "EXECUTOR_ERROR", str(problem))
    except Exception as error:
        log.exception("Job %s failed", task.job)
        _fail(task, "SYSTEM_ERROR", f"The job failed unexpectedly: {type(error).__name__}: {error}")


def halted(steps: list[JobStep]) -> list[JobStep]:
    """The steps of a job that ended early: none is left running or waiting."""
    return [
        JobStep(name=step.name, state="stopped") if step.state in ("running", "waiting") else step for step in steps
    ]


def last_lines(text: str, lines: int) -> str:
    """The end of a job's log, as `Launcher.log` gives it."""
    kept = [line for line in text[-MOST_LOG_BYTES:].replace("\0", "").splitlines() if line.strip()]
    return "\n".join(kept[max(len(kept) - lines, 0) :])


def _fail(task: Task, state: JobState, message: str) -> None:
    task.report(redaction.hide(message), halted(task.steps), state)
