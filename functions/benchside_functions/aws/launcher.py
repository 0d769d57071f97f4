"""Runs each job on AWS Batch, in the compute image."""

import math
from datetime import UTC, datetime, timedelta
from typing import Any

from benchside.data.runs.order import Resources
from benchside.errors import Problem
from benchside.platform import tasks
from benchside.platform.protocol.jobs import JobEvent
from benchside.platform.tasks import LOADER, SERVICES
from benchside_functions.aws import logs
from benchside_functions.aws.clients import Client
from benchside_functions.aws.files import S3Files
from benchside_functions.engines.record import LaunchRecord, Request, Submission

# A job that Batch does not list so soon after it was submitted is not yet taken for lost.
_LISTED_WITHIN = timedelta(minutes=5)
_SIZES = {1: (2, 8, 1), 2: (4, 16, 1), 4: (8, 30, 1), 8: (16, 60, 4), 16: (32, 120, 8)}
"""For each number of vCPUs that Fargate offers: the least and the most memory in GiB, and the step between."""


class BatchLauncher:
    """`pipelines` and `services` are each a job queue and a job definition. `loader` is a job definition."""

    def __init__(
        self, bucket: str, pipelines: tuple[str, str], services: tuple[str, str], loader: str | None = None
    ) -> None:
        self._files, self._pipelines, self._services = S3Files(bucket), pipelines, services
        self._loader = loader
        self.client, self.logs = Client("batch"), Client("logs")

    def launch(self, job: str, task: str, payload: dict[str, Any]) -> None:
        record = LaunchRecord(self._files, job)
        if record.submission() or record.ending():
            return
        queue, definition = self._services if SERVICES in payload else self._pipelines
        if SERVICES in payload and LOADER in payload and self._loader:
            definition = self._loader
        overrides = _overrides(Resources.model_validate(payload.get("resources") or {}))
        # Through the bucket, since a container's overrides may have only 8 KB. Pipelines can write there, so the
        # request's hash goes by a way that they cannot change.
        record.ask(request := Request(task=task, payload=payload))
        with self.client() as batch:
            try:
                submitted = batch.submit_job(
                    jobName=job,
                    jobQueue=queue,
                    jobDefinition=definition,
                    parameters={"job": job, "digest": request.digest()},
                    **overrides,
                )
            except batch.exceptions.ClientException as error:
                raise Problem(f"AWS Batch refused the job: {error.response['Error'].get('Message')}") from error
        # Batch cannot deduplicate, so the first Batch job to be named in the record is the one that runs.
        record.claim(Submission(id=submitted["jobId"]))

    def poll(self, job: str) -> JobEvent | None:
        record = LaunchRecord(self._files, job)
        if ending := record.ending():
            return ending
        submission = record.submission()
        if submission is None:
            return None
        found = self._describe(submission)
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
        return record.end("SYSTEM_ERROR", f"{message} Its Batch job is {submission.id}.")

    def log(self, job: str, lines: int) -> str:
        submission = LaunchRecord(self._files, job).submission()
        container = self._describe(submission).get("container", {}) if submission else {}
        if not (stream := container.get("logStreamName")):
            return ""
        group = container.get("logConfiguration", {}).get("options", {}).get("awslogs-group", "/aws/batch/job")
        return tasks.last_lines(logs.tail(self.logs, group, stream, lines), lines)

    def stop(self, job: str) -> None:
        record = LaunchRecord(self._files, job)
        if record.request() is None:
            return
        ending, submission = record.end("CANCELED", "Cancelled."), record.submission()
        # Only a job that Batch still lists: it forgets ended ones after a week.
        if (
            submission
            and ending.state == "CANCELED"
            and (self._describe(submission) or datetime.now(UTC) - submission.at <= _LISTED_WITHIN)
        ):
            with self.client() as batch:
                batch.terminate_job(jobId=submission.id, reason="Cancelled in Benchside.")

    def forget(self, job: str) -> None:
        LaunchRecord(self._files, job).delete()

    def _describe(self, submission: Submission) -> dict[str, Any]:
        with self.client() as batch:
            return next(iter(batch.describe_jobs(jobs=[submission.id])["jobs"]), {})


def _overrides(wanted: Resources) -> dict[str, Any]:
    """The smallest container that has what a manifest asks for. With nothing asked, the job definition's."""
    if not (wanted.cores or wanted.memory_mb):
        return {}
    cores = min(wanted.cores or 4, max(_SIZES))
    memory = wanted.memory_mb / 1024 if wanted.memory_mb else 4 * cores
    for cpus, (least, most, step) in _SIZES.items():
        if cpus >= cores and memory <= most:
            sizes = {"VCPU": cpus, "MEMORY": 1024 * max(least, math.ceil(memory / step) * step)}
            needs = [{"type": kind, "value": str(size)} for kind, size in sizes.items()]
            return {"containerOverrides": {"resourceRequirements": needs}}
    raise Problem(f"The pipeline asks for {wanted.memory_mb:,} MB of memory. Fargate has at most {120 * 1024:,}.")
