"""The process of one local job: `python -m benchside_infra.local.runner JOB_FOLDER FILES_FOLDER`."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from benchside import tasks
from benchside.sdk.task import Task
from benchside_infra.local.files import LocalFiles
from benchside_infra.local.job_folder import JobFolder

NICENESS = 10


def main(path: str, files: str) -> None:
    folder = JobFolder(Path(path))
    # The launcher writes this too, unless it is killed first.
    folder.write(folder.pid, os.getpid())
    if not folder.needs_services:
        os.nice(NICENESS)
        # Desktop Linux shares the CPU between sessions first, and this process leads a session of its own.
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(NICENESS))
    request = json.loads(folder.request.read_text())
    folder.work.mkdir(exist_ok=True)
    task = Task(
        folder.job, request["payload"], folder.work, LocalFiles(Path(files)), folder, _sequence=folder.latest().sequence
    )
    tasks.run(request["task"], task)


if __name__ == "__main__":
    main(*sys.argv[1:])
