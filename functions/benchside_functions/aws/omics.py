"""Runs a lab's WDL, Nextflow or CWL workflow on AWS HealthOmics, with its inputs and outputs in the bucket."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

from botocore.exceptions import ClientError
from pydantic import BaseModel, ConfigDict, Field

from benchside.data.runs.order import Order
from benchside.data.runs.progress import MOST_STEPS
from benchside.errors import NotFound, Problem, Unavailable
from benchside.platform.ports import Files
from benchside.platform.protocol.jobs import FINAL_STATES, JobEvent, JobState, JobStep
from benchside_functions.aws import logs
from benchside_functions.aws.clients import Client, status
from benchside_functions.aws.files import S3Files

LOG_GROUP = "/aws/omics/WorkflowLog"
_STATES: dict[str, JobState] = {
    "PENDING": "QUEUED",
    "STARTING": "INITIALIZING",
    "RUNNING": "RUNNING",
    "STOPPING": "RUNNING",  # Also while the outputs of a run that succeeded are exported.
    "COMPLETED": "COMPLETE",
    "FAILED": "EXECUTOR_ERROR",
    "CANCELLED": "CANCELED",
    "DELETED": "SYSTEM_ERROR",
}
_OUTPUT_FOLDERS = ("out", "pubdir")
"""Those of WDL and CWL, and of Nextflow."""
_SHARD = re.compile(r" \(.*\)$|(-\d+)+$")
"""What Nextflow and WDL add to the name of a task that runs many times."""


class Options(BaseModel):
    """A manifest's `engine_options`."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    workflow_id: str = Field(pattern=r"^[0-9]{1,18}$")
    workflow_version: str | None = None
    workflow_type: Literal["PRIVATE", "READY2RUN"] = "PRIVATE"
    run_group_id: str | None = None
    parameters: dict[str, Any] = {}
    """Fixed ones, such as a reference genome."""


def job_of(files: Files, run: str) -> str | None:
    """HealthOmics' events name a run by its own id."""
    try:
        with files.open(_index(run)) as content:
            return content.read().decode()
    except NotFound:
        return None


def _index(run: str) -> str:
    return f"launches/healthomics/{run}"


class HealthOmics:
    address = "HealthOmics"
    deduplicates = True

    def __init__(self, bucket: str, role: str | None) -> None:
        self._bucket, self._files, self._role = bucket, S3Files(bucket), role
        self.client, self.logs = Client("omics"), Client("logs")

    @contextmanager
    def _omics(self, *, starting: bool = False) -> Iterator[Any]:
        """Once a run has started, a refusal to speak of it says nothing of the run."""
        try:
            with self.client() as omics:
                yield omics
        except ClientError as error:
            fault = error.response.get("Error", {})
            ends = starting and status(error) not in (408, 409)
            kind = Problem if ends else NotFound if status(error) == 404 else Unavailable
            raise kind(f"HealthOmics answered {fault.get('Code')}: {fault.get('Message')}") from error

    def check(self, order: Order) -> None:
        order.options(Options)
        if not self._role:
            raise Problem("This installation has no role for HealthOmics runs.")

    def submit(self, job: str, order: Order) -> str:
        options, inputs = order.options(Options), {}
        # Copied, so that each has its name and the run's role need read nothing else.
        for name, given in order.inputs.items():
            self._files.copy(given.key, key := f"jobs/{job}/inputs/{given.file}")
            inputs[name] = f"s3://{self._bucket}/{key}"
        optional = {
            "workflowVersionName": options.workflow_version,
            "runGroupId": options.run_group_id,
            "storageType": "DYNAMIC" if options.workflow_type == "PRIVATE" else None,
        }
        with self._omics(starting=True) as omics:
            started = omics.start_run(
                requestId=job,
                name=job,
                workflowId=options.workflow_id,
                workflowType=options.workflow_type,
                roleArn=self._role,
                parameters=order.arguments(inputs) | options.parameters,
                outputUri=f"s3://{self._bucket}/jobs/{job}/",
                **{name: value for name, value in optional.items() if value},
            )
        return self._indexed(started["id"], job)

    def find(self, job: str) -> str | None:
        with self._omics() as omics:
            for page in omics.get_paginator("list_runs").paginate(name=job):
                for run in page["items"]:
                    if run.get("name") == job:
                        return self._indexed(run["id"], job)
        return None

    def _indexed(self, run: str, job: str) -> str:
        self._files.put(_index(run), job.encode())
        return run

    def look(self, job: str, run: str, order: Order) -> JobEvent:
        try:
            with self._omics() as omics:
                found = omics.get_run(id=run)
                if found["status"] == "DELETED":
                    raise NotFound("It was deleted.")
                pages = omics.get_paginator("list_run_tasks").paginate(id=run)
                tasks = [task for page in pages for task in page["items"]]
        except NotFound:
            raise Problem(f"HealthOmics no longer has the run {run}.") from None
        if found["status"] not in _STATES:
            raise Unavailable(f"HealthOmics gives the state of the run {run} as {found['status']}.")
        event = JobEvent(job=job, state=_STATES[found["status"]], steps=_steps(order, tasks))
        if event.state == "COMPLETE":
            self._collect(event, found, order)
        elif event.state == "EXECUTOR_ERROR":
            failed = next((task for task in tasks if task["status"] == "FAILED"), None)
            event.state = "EXECUTOR_ERROR" if failed else "SYSTEM_ERROR"
            event.message = self._failure(found, failed, order)[:4000]
        elif event.state == "CANCELED":
            event.message = "Cancelled in HealthOmics."
        else:
            running = ", ".join(step.name for step in event.steps if step.state == "running")
            event.message = running[:4000] or f"{found['status'].capitalize()} in HealthOmics."
        return event

    def _failure(self, found: dict[str, Any], failed: dict[str, Any] | None, order: Order) -> str:
        if failed is None:
            return f"The HealthOmics run {found['id']} failed: {_reason(found)}"
        with self._omics() as omics:
            task = omics.get_run_task(id=found["id"], taskId=failed["taskId"])
        said = self._tail(task.get("logStream"), 5).strip().splitlines()[-1:]
        name = _SHARD.sub("", failed["name"])
        cause = " ".join([*said, _reason(task if task.get("statusMessage") or task.get("failureReason") else found)])
        return f"The step “{order.steps.get(name, name)}” failed: {cause}"

    def _collect(self, event: JobEvent, found: dict[str, Any], order: Order) -> None:
        """The outputs stay where HealthOmics wrote them, which is in the job's own folder."""
        root = found.get("runOutputUri", "").removeprefix(f"s3://{self._bucket}/").rstrip("/")
        root = root or f"jobs/{event.job}/{found['id']}"
        folders = [f"{root}/{name}" for name in _OUTPUT_FOLDERS]
        folder = max(folders, key=lambda f: sum(self._files.size(f"{f}/{name}") is not None for name in order.wanted))
        named = {"workflow": "workflowId", "workflow digest": "digest", "engine": "engineVersion"}
        versions = {name: found[field] for name, field in named.items() if field in found}
        versions |= dict(list(found.get("resourceDigests", {}).items())[:100])
        order.finish(event, self._files, folder, "healthomics", versions)

    def log(self, run: str, lines: int) -> str:
        try:
            with self._omics() as omics:
                streams = omics.get_run(id=run).get("logLocation", {})
        except NotFound:
            return ""
        return self._tail(streams.get("engineLogStream"), lines) or self._tail(streams.get("runLogStream"), lines)

    def _tail(self, arn: str | None, lines: int) -> str:
        return logs.tail(self.logs, LOG_GROUP, arn.partition(":log-stream:")[2], lines) if arn else ""

    def cancel(self, run: str) -> None:
        with suppress(NotFound), self._omics() as omics:
            now = omics.get_run(id=run)["status"]
            if now != "STOPPING" and _STATES.get(now) not in FINAL_STATES:
                omics.cancel_run(id=run)

    def delete(self, run: str) -> None:
        self._files.delete(_index(run))
        with suppress(NotFound), self._omics() as omics:
            omics.delete_run(id=run)


def _reason(found: dict[str, Any]) -> str:
    return ": ".join(filter(None, [found.get("failureReason"), found.get("statusMessage")])) or "no reason was given."


def _steps(order: Order, tasks: list[dict[str, Any]]) -> list[JobStep]:
    """A step is all the tasks of one name. The manifest's come first, under the names that it gives them."""
    states: dict[str, set[str]] = {name: set() for name in order.steps}
    for task in sorted(tasks, key=lambda task: str(task.get("creationTime", ""))):
        states.setdefault(_SHARD.sub("", task["name"]), set()).add(task["status"])
    steps = []
    for name, seen in list(states.items())[:MOST_STEPS]:
        step = JobStep(name=order.steps.get(name, name)[:200], state="running")
        if seen <= {"PENDING"}:
            step.state = "waiting"
        elif seen == {"COMPLETED"}:
            step.state = "done"
        elif seen <= {"COMPLETED", "FAILED", "CANCELLED"}:
            step.state = "failed" if "FAILED" in seen else "stopped"
        steps.append(step)
    return steps
