"""The task that runs a pipeline's Snakefile, in the job's own process."""

import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
from collections import Counter, deque
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchside import JobStep, Problem
from benchside.sdk.task import Task
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.catalogue import Pipeline

PLUGINS = Path(__file__).with_name("plugins")
MARK = "@@benchside "
"""Starts each event that the logger plugin prints among Snakemake's other output."""
MOST_CORES = 4
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def run(task: Task) -> dict[str, Any]:
    pipeline = catalogue.find(task.payload["pipeline"])
    progress = _Progress(task, pipeline)
    progress.report("Fetching the inputs")
    _stage(task)
    if (task.folder / ".snakemake").exists():
        progress.report("Resuming from the last finished step")
        _snakemake(task, pipeline, progress, "--unlock")
    _snakemake(task, pipeline, progress, "--rerun-incomplete", "--rerun-triggers", "mtime")
    for output in pipeline.outputs:
        task.files.put(f"{task.outputs}/{output.file}", task.folder / "results" / output.file)
    task.steps = [JobStep(name=name, state="done") for name in pipeline.steps.values()]
    return {
        "folder": task.outputs,
        "summary": json.loads((task.folder / "results" / "summary.json").read_text("utf-8")),
        "sha256": {name: file["sha256"] for name, file in task.payload["inputs"].items()},
        "versions": {
            pipeline.name: pipeline.version,
            "python": platform.python_version(),
            **{package: version(package) for package in ("snakemake", *pipeline.packages)},
        },
    }


def _stage(task: Task) -> None:
    """Files that are in place are left alone, or Snakemake would redo the steps that read them."""
    inputs, draft = task.folder / "inputs", task.folder / "draft"
    inputs.mkdir(exist_ok=True)
    for name, file in task.payload["inputs"].items():
        if not (inputs / f"{name}.tsv").exists():
            with task.files.open(file["key"]) as stored, draft.open("wb") as copy:
                shutil.copyfileobj(stored, copy)
            with draft.open("rb") as written:
                if hashlib.file_digest(written, "sha256").hexdigest() != file["sha256"]:
                    raise Problem(f"The {name} file in storage is not the one that was published: its hash differs.")
            draft.replace(inputs / f"{name}.tsv")
    # Not Snakemake's config, whose values it would evaluate as templates.
    if not (parameters := task.folder / "parameters.json").exists():
        draft.write_text(json.dumps(task.payload["parameters"] | {"labels": task.payload["facts"]}))
        draft.replace(parameters)


class _Progress:
    """Folds Snakemake's events into the steps that users see. A rule may have many jobs."""

    def __init__(self, task: Task, pipeline: Pipeline) -> None:
        self._task, self._names = task, pipeline.steps
        self._rules: dict[int, str] = {}
        self._left: Counter[str] | None = None
        self.failure: tuple[str, list[str]] | None = None
        """The first rule to fail, and its logs."""

    def take(self, event: dict[str, Any]) -> None:
        match event["event"]:
            case "run_info":
                self._left = Counter(event["stats"])
            case "job_info":
                self._rules[event["jobid"]] = event["rule_name"]
            case "job_finished" if self._left is not None:
                self._left[self._rules.get(event["job_id"], "")] -= 1
            case "job_error":
                self.failure = self.failure or (event["rule_name"], event["log"])
        steps = self._steps()
        running = ", ".join(step.name for step in steps if step.state == "running")
        # Between two steps, the next event is a moment away.
        if running and steps != self._task.steps:
            self.report(running)
        self._task.steps = steps

    def report(self, message: str) -> None:
        self._task.report(message, self._steps())

    def _steps(self) -> list[JobStep]:
        steps = []
        for rule, name in self._names.items():
            step = JobStep(name=name, state="running" if rule in self._rules.values() else "waiting")
            if self.failure and self.failure[0] == rule:
                step.state = "failed"
            elif self._left is not None and self._left[rule] <= 0:
                step.state = "done"
            steps.append(step)
        return steps


def _snakemake(task: Task, pipeline: Pipeline, progress: _Progress, *options: str) -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(pipeline.folder / "Snakefile")]
    command += ["--cores", str(min(cores, MOST_CORES)), "--scheduler", "greedy", "--logger", "benchside", *options]
    environment = os.environ | dict.fromkeys(ONE_THREAD, "1")
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(PLUGINS), os.environ.get("PYTHONPATH")]))
    environment["PYTHONUTF8"] = "1"
    tail: deque[str] = deque(maxlen=8)
    with (
        (task.folder / "snakemake.log").open("a", encoding="utf-8", buffering=1) as log,
        subprocess.Popen(
            command,
            cwd=task.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        for line in process.stdout or ():
            if line.startswith(MARK):
                progress.take(json.loads(line.removeprefix(MARK)))
            elif line.strip():
                log.write(line)
                tail.append(line.strip())
    if progress.failure:
        rule, logs = progress.failure
        raise Problem(f"The step “{pipeline.steps.get(rule, rule)}” failed: {_cause(task.folder, logs)}")
    if process.returncode < 0:
        raise Problem(f"Snakemake was killed by signal {-process.returncode}. The machine may be out of memory.")
    if process.returncode:
        raise Problem(f"Snakemake stopped with status {process.returncode}: {' '.join(tail)[-1500:]}")


def _cause(folder: Path, logs: list[str]) -> str:
    """A script's last words are its reason, whether it refused its input or crashed."""
    for log in (folder / name for name in logs):
        lines = log.read_text("utf-8", errors="replace").rstrip().splitlines() if log.exists() else []
        # An indented line is only the source that a warning quotes.
        if lines and not lines[-1].startswith(" "):
            return lines[-1][:1500]
    return "it ended without a message, as happens when it is killed or runs out of memory."
