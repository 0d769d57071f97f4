"""Runs each job on AWS Batch, in the compute image."""

from datetime import UTC, datetime, timedelta
from typing import Any

from benchside import tasks
from benchside.protocol.jobs import JobEvent, JobState
from benchside_functions.aws.clients import Client
from benchside_functions.aws.files import S3Files
from benchside_functions.aws.launch_record import LaunchRecord, Request, Submission

# A job that Batch does not list so soon after it was submitted is not yet taken for lost.
_LISTED_WITHIN = timedelta(minutes=5)


class BatchLauncher:
    def __init__(self, bucket: str, queue: str, definition: str) -> None:
        self._files, self._queue, self._definition = S3Files(bucket), queue, definition
        self.client = Client("batch")

    def launch(self, job: str, task: str, payload: dict[str, Any]) -> None:
        record = LaunchRecord(self._files, job)
        if record.submission() or record.ending():
            return
        # Through the bucket, since a container's overrides may have only 8 KB.
        record.ask(Request(task=task, payload=payload))
        with self.client() as batch:
            submitted = batch.submit_job(
                jobName=job, jobQueue=self._queue, jobDefinition=self._definition, parameters={"job": job}
            )
        record.claim(Submission(batch_id=submitted["jobId"], at=datetime.now(UTC)))

    def poll(self, job: str) -> JobEvent | None:
        record = LaunchRecord(self._files, job)
        if ending := record.ending():
            return ending
        submission = record.submission()
        if submission is None:
            return None
        with self.client() as batch:
            found: dict[str, Any] = next(iter(batch.describe_jobs(jobs=[submission.batch_id])["jobs"]), {})
        status = found.get("status")
        if status in ("SUCCEEDED", "FAILED"):
            reasons = found.get("container", {}).get("reason"), found.get("statusReason")
            cause = "; ".join(filter(None, reasons)) or "Batch gave no reason"
            message = f"The job's container ended before the job did: {cause[:1000]}."
        elif status is None and datetime.now(UTC) - submission.at > _LISTED_WITHIN:
            message = "The job never reported its end, and Batch no longer knows it."
        elif status in ("STARTING", "RUNNING"):
            return record.progress() or JobEvent(job=job, state="INITIALIZING", message="Starting")
        else:
            return record.progress() or JobEvent(job=job, state="QUEUED", message="Waiting for a machine.")
        # If the job did report its end since the first look, that is the one which stands.
        _end(record, job, "SYSTEM_ERROR", f"{message} Its Batch job is {submission.batch_id}.")
        return record.ending()

    def stop(self, job: str) -> None:
        record = LaunchRecord(self._files, job)
        if record.request() is None:
            return
        _end(record, job, "CANCELED", "Cancelled.")
        ending, submission = record.ending(), record.submission()
        if submission and ending and ending.state == "CANCELED":
            with self.client() as batch:
                # Only a job that Batch still lists: it forgets ended ones after a week.
                listed = batch.describe_jobs(jobs=[submission.batch_id])["jobs"]
                if listed or datetime.now(UTC) - submission.at <= _LISTED_WITHIN:
                    batch.terminate_job(jobId=submission.batch_id, reason="Cancelled in Benchside.")

    def forget(self, job: str) -> None:
        LaunchRecord(self._files, job).delete()


def _end(record: LaunchRecord, job: str, state: JobState, message: str) -> None:
    last = record.progress() or JobEvent(job=job, state="QUEUED")
    steps = tasks.halted(last.steps)
    record.note(JobEvent(job=job, state=state, sequence=last.sequence + 1, message=message, steps=steps))
