"""The task that runs a pipeline's Snakefile, in the job's own process. What it prints is the job's log."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchside.data.runs import versions
from benchside.data.runs.order import Order
from benchside.data.runs.progress import Progress, marked
from benchside.errors import Problem
from benchside.platform.protocol.jobs import JobStep
from benchside.platform.settings import PROFILE
from benchside.platform.tasks import Task

PLUGINS = Path(__file__).with_name("plugins")
MOST_CORES = 4
"""For a manifest that gives no number."""
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def run(task: Task) -> dict[str, Any]:
    order = Order.model_validate(task.payload)
    progress, folder = Progress(order.steps), task.folder / "run"
    task.report("Fetching the inputs", progress.steps())
    tools = versions.installed(["snakemake", *order.packages])
    resumed = _stage(task, order, tools, folder)
    if resumed:
        task.report("Resuming from the last finished step")
    _snakemake(task, order, progress, folder)
    for name in order.wanted:
        if (folder / "results" / name).is_file():
            task.files.put(f"{task.outputs}/{name}", folder / "results" / name)
    task.steps = [JobStep(name=step.name, state="done") for step in progress.steps()]
    return order.result(task.files, task.outputs, "snakemake", tools)


def _stage(task: Task, order: Order, tools: dict[str, str], folder: Path) -> bool:
    """True if the folder holds an earlier attempt at the very same run. Any other would give stale results."""
    inputs = {given.file: given.sha256 for given in order.inputs.values()}
    same = json.dumps([order.workflow.sha256, inputs, order.parameters, order.facts, tools], sort_keys=True)
    stamp, digest = task.folder / "staged", hashlib.sha256(same.encode()).hexdigest()
    if stamp.exists():
        if stamp.read_text() == digest:
            # The launcher has seen to it that whoever held them is dead.
            shutil.rmtree(folder / ".snakemake" / "locks", ignore_errors=True)
            return True
        print("The workflow, its inputs, parameters or tools have changed, so every step runs again.", flush=True)
        stamp.unlink()
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir()
    order.stage(task.files, folder)
    stamp.write_text(digest)
    return False


def _options(order: Order) -> list[str]:
    options = ["--logger", "benchside", "--show-failed-logs", "--rerun-incomplete", "--rerun-triggers", "mtime"]
    if profile := os.environ.get(PROFILE):
        # This machine's cores say nothing of a cluster's.
        cores = ["--cores", str(order.resources.cores)] if order.resources.cores else []
        return [*options, *cores, "--profile", profile]
    here = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return [*options, "--scheduler", "greedy", "--cores", str(min(here, order.resources.cores or MOST_CORES))]


def _snakemake(task: Task, order: Order, progress: Progress, folder: Path) -> None:
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", order.snakefile(folder), *_options(order)]
    environment = dict.fromkeys(ONE_THREAD, "1") | os.environ | {"PYTHONUTF8": "1"}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(PLUGINS), os.environ.get("PYTHONPATH")]))
    # Last, so that a rule's `python` is the operator's if there is one.
    environment["PATH"] = os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])
    tail: deque[str] = deque(maxlen=5000)
    # A file and not a pipe, since Snakemake must outlive this process to cancel its jobs on a cluster.
    output = task.folder / "snakemake.log"
    with (
        output.open("wb") as sink,
        subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink
        ) as process,
    ):
        for line in _follow(output, process):
            if event := marked(line):
                progress.take(event)
                # Between two steps, the next event is a moment away.
                if progress.running() and progress.steps() != task.steps:
                    task.report(progress.running(), progress.steps())
                task.steps = progress.steps()
            elif line.strip():
                print(line, flush=True)
                tail.append(line)
    if process.returncode < 0:
        raise Problem(f"Snakemake was killed by signal {-process.returncode}. The machine may be out of memory.")
    if process.returncode:
        reason, task.steps = progress.failure(list(tail)), progress.steps()
        raise Problem(reason)


def _follow(path: Path, process: subprocess.Popen[bytes]) -> Iterator[str]:
    with path.open("rb") as file:
        line = b""
        while True:
            ended = process.poll() is not None
            line += file.readline()
            if line.endswith(b"\n") or (ended and line):
                yield line.decode(errors="replace").rstrip()
                line = b""
            elif ended:
                return
            else:
                time.sleep(0.05)
