"""The process of one Batch job: `python -m benchside_functions.aws.runner JOB DIGEST`."""

import logging
import os
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchside.errors import NotFound
from benchside.platform import tasks
from benchside.platform.ports import Bus, Files
from benchside.platform.protocol.jobs import JobEvent
from benchside.platform.tasks import RESUME, SERVICES, Task
from benchside_functions.aws import secrets
from benchside_functions.aws.bus import EventBridgeBus
from benchside_functions.aws.files import S3Files
from benchside_functions.aws.settings import JobSettings, ServiceJobSettings
from benchside_functions.engines.record import LaunchRecord, Submission

log = logging.getLogger(__name__)
MOST_KEPT_BYTES = 5 * 10**9


class Reporter:
    """Sends each event two ways, of which either is enough, so hours of work never fail for a report."""

    def __init__(self, record: LaunchRecord, bus: Bus, on_failure: Callable[[], None] = lambda: None) -> None:
        self._ways, self._on_failure = (record.note, bus.publish), on_failure

    def publish(self, event: JobEvent) -> None:
        if event.state == "EXECUTOR_ERROR":
            self._on_failure()  # First, since the user may resume as soon as they hear.
        for send in self._ways:
            try:
                send(event)
            except Exception:
                log.exception("Could not report an event of job %s", event.job)


def main(job: str, digest: str) -> None:
    settings = JobSettings.load()
    files = S3Files(settings.bucket)
    record = LaunchRecord(files, job)
    request = record.request()
    if request is None or record.ending():
        log.info("Job %s has ended or was deleted", job)
    # Batch keeps the id when it retries, so a second attempt still holds the claim.
    elif not record.claim(Submission(id=os.environ["AWS_BATCH_JOB_ID"])):
        log.info("Job %s is run by another Batch job", job)
    elif request.digest() != digest:
        record.end("SYSTEM_ERROR", "The job's request was changed in storage after it was submitted.")
    else:
        with tempfile.TemporaryDirectory() as name:
            folder, services = Path(name, "work"), SERVICES in request.payload
            folder.mkdir()
            if services:
                os.environ.update(secrets.of_services(ServiceJobSettings.load(), request.payload))
            elif earlier := request.payload.get(RESUME):
                _restore(files, LaunchRecord(files, earlier), folder)
            reporter = Reporter(
                record, EventBridgeBus(settings.bus), lambda: None if services else _keep(files, record, folder)
            )
            tasks.run(request.task, Task(job, request.payload, folder, files, reporter))


def _keep(files: Files, record: LaunchRecord, folder: Path) -> None:
    """A container's disk goes with it, so a failed job's folder is kept for the job that resumes it."""
    try:
        if sum(path.lstat().st_size for path in folder.rglob("*")) <= MOST_KEPT_BYTES:
            with tarfile.open(packed := folder.with_suffix(".tar"), "w") as archive:
                archive.add(folder, ".")
            files.put(f"{record.folder}/work.tar", packed)
    except Exception:
        log.exception("Could not keep the folder of job %s", record.job)


def _restore(files: Files, earlier: LaunchRecord, folder: Path) -> None:
    try:
        with files.open(f"{earlier.folder}/work.tar") as packed, tarfile.open(fileobj=packed, mode="r|") as archive:
            archive.extractall(folder, filter="data")
    except (NotFound, tarfile.TarError) as error:
        log.info("Starting from the beginning, without the earlier run's files: %s", error)
        shutil.rmtree(folder)
        folder.mkdir()


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    main(*sys.argv[1:])
