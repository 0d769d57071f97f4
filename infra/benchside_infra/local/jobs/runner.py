"""The process of one local job: `python -m benchside_infra.local.jobs.runner JOB_FOLDER FILES_FOLDER`."""

import json
import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

from benchside.platform import tasks
from benchside.platform.protocol.jobs import FINAL_STATES
from benchside.platform.settings import PROFILE
from benchside.platform.tasks import RESUME, Task
from benchside_infra.local.gateway.files import LocalFiles
from benchside_infra.local.jobs.folder import JobFolder

NICENESS = 10


def main(path: str, files: str) -> None:
    folder = JobFolder(Path(path))
    # The launcher writes this too, unless it is killed first.
    folder.write(folder.pid, os.getpid())
    # With a profile the work is elsewhere, and Snakemake allows the command that cancels it only seconds.
    if not folder.needs_services and PROFILE not in os.environ:
        os.nice(NICENESS)
        # Desktop Linux shares the CPU between sessions first, and this process leads a session of its own.
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(NICENESS))
    request = json.loads(folder.request.read_text())
    # A server started in the background ignores this signal, and so would a workflow that must be stopped by it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if (earlier := request["payload"].get(RESUME)) and not folder.work.exists():
        _take_over(JobFolder(folder.path.with_name(earlier)), folder)
    folder.work.mkdir(exist_ok=True)
    task = Task(
        folder.job, request["payload"], folder.work, LocalFiles(Path(files)), folder, _sequence=folder.latest().sequence
    )
    tasks.run(request["task"], task)


def _take_over(earlier: JobFolder, folder: JobFolder) -> None:
    """A copy, so that the earlier job can be resumed again. With none, this job starts from the beginning."""
    draft = folder.work.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        if earlier.latest().state in FINAL_STATES:
            shutil.copytree(earlier.work, draft, symlinks=True)
            draft.replace(folder.work)
    except OSError as error:
        shutil.rmtree(draft, ignore_errors=True)
        print(f"Starting from the beginning, since the earlier run's files could not be copied: {error}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
