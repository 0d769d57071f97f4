"""Tasks for the launcher's tests. Each runs in a job's own process."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from benchside import JobStep, Problem


def gated(task):
    """Starts a child, then waits until the file `gate` exists."""
    with (task.folder / "attempts").open("a") as attempts:
        attempts.write("x")
    deaf = task.payload.get("deaf", False)
    child = subprocess.Popen(
        [sys.executable, "-c", "import time; time.sleep(120)"],
        start_new_session=deaf,
        preexec_fn=(lambda: signal.signal(signal.SIGINT, signal.SIG_IGN)) if deaf else None,
    )
    task.report(f"pids {os.getpid()} {child.pid}", [JobStep(name="wait", state="running")])
    give_up = time.monotonic() + 120
    while not Path(task.payload["gate"]).exists() and time.monotonic() < give_up:
        time.sleep(0.02)
    task.files.put(f"{task.outputs}/out", b"made")
    return {"attempts": len((task.folder / "attempts").read_text())}


def surroundings(task):
    return {"environment": dict(os.environ), "niceness": os.nice(0)}


def refuses(task):
    task.report("Working", [JobStep(name="a", state="done"), JobStep(name="b", state="running")])
    raise Problem("The input is empty.")


def crashes(task):
    return 1 / 0
