"""Runs a launched job's function, in the job's own process, and reports how it ended."""

import logging
import pkgutil
from collections.abc import Callable
from typing import Any

from benchside import redaction
from benchside.errors import Problem
from benchside.protocol.jobs import JobState, JobStep
from benchside.sdk.task import Task

log = logging.getLogger(__name__)
MOST_LOG_BYTES = 256_000


def run(name: str, task: Task) -> None:
    """Call `module:function` with the task. An interruption is not an ending, so it is not reported."""
    attempt(lambda: pkgutil.resolve_name(name)(task), task)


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
