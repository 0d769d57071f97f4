"""The process of one Batch job: `python -m benchside_functions.aws.runner JOB`."""

import logging
import os
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from benchside import tasks
from benchside.ports import Bus
from benchside.protocol.jobs import JobEvent
from benchside.sdk.task import Task
from benchside_functions.aws.bus import EventBridgeBus
from benchside_functions.aws.files import S3Files
from benchside_functions.aws.launch_record import LaunchRecord, Submission
from benchside_functions.aws.settings import JobSettings

log = logging.getLogger(__name__)


class Reporter:
    """Sends each event two ways, of which either is enough, so hours of work never fail for a report."""

    def __init__(self, record: LaunchRecord, bus: Bus) -> None:
        self._ways = (record.note, bus.publish)

    def publish(self, event: JobEvent) -> None:
        for send in self._ways:
            try:
                send(event)
            except Exception:
                log.exception("Could not report an event of job %s", event.job)


def main(job: str) -> None:
    settings = JobSettings.load()
    files = S3Files(settings.bucket)
    record = LaunchRecord(files, job)
    request = record.request()
    if request is None or record.ending():
        log.info("Job %s has ended or was deleted", job)
    # Batch keeps the id when it retries, so a second attempt still holds the claim.
    elif not record.claim(Submission(batch_id=os.environ["AWS_BATCH_JOB_ID"], at=datetime.now(UTC))):
        log.info("Job %s is run by another Batch job", job)
    else:
        with tempfile.TemporaryDirectory() as folder:
            reporter = Reporter(record, EventBridgeBus(settings.bus))
            tasks.run(request.task, Task(job, request.payload, Path(folder), files, reporter))


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    main(*sys.argv[1:])
