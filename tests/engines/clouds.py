"""Stand-ins for Batch, HealthOmics and CloudWatch Logs, with S3 on ministack.

Each request and answer is checked against botocore's model of the service. Batch's really runs the job's process.
HealthOmics' runs no workflow: it plays the lab's.
"""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress

import psutil
from botocore import xform_name
from botocore.awsrequest import AWSResponse
from botocore.validate import validate_parameters
from tests.aws.stack import properties
from tests.engines.rig import Rig, kill

from benchside_functions.aws.files import S3Files
from benchside_functions.aws.launcher import BatchLauncher
from benchside_functions.aws.omics import HealthOmics
from benchside_functions.engines.remote import RemoteLauncher

ROLE = "arn:aws:iam::123456789012:role/runs"


class Refusal(Exception):
    """Its arguments are a status and a code."""


def play(client, service):
    lock = threading.Lock()

    def remember(params, context, **_):
        context["given"] = dict(params)

    def answer(model, context, **_):
        try:
            with lock:
                body = getattr(service, xform_name(model.name))(**context["given"])
        except Refusal as refusal:
            status, code = refusal.args
            assert code in [shape.name for shape in model.error_shapes]
            fault = {"Error": {"Code": code, "Message": "Refused."}, "ResponseMetadata": {"HTTPStatusCode": status}}
            return AWSResponse(None, status, {}, None), fault
        if model.output_shape:
            validate_parameters(body, model.output_shape)
        return AWSResponse(None, 200, {}, None), body or {}

    with client() as made:
        made.meta.events.register_first("before-parameter-build.*.*", remember)
        made.meta.events.register_first("before-call.*.*", answer)


class BatchRig(Rig):
    def __init__(self, folder, bucket):
        super().__init__(folder, S3Files(bucket))
        self._bucket, self._folder, self._containers = bucket, folder, {}
        self.own = BatchLauncher(bucket, ("queue", "definition"), ("unused", "unused"))
        play(self.own.client, self)
        play(self.own.logs, self)

    def submit_job(self, jobName, parameters, **_):
        key = f"batch-{len(self._containers)}"
        _, *command = properties("Jobs.JobDefinition")["ContainerProperties"]["Command"]
        env = {"AWS_BATCH_JOB_ID": key, "BENCHSIDE_AWS_BUCKET": self._bucket, "BENCHSIDE_AWS_BUS": self._bucket}
        with (self._folder / key).open("wb") as log:
            self._containers[key] = subprocess.Popen(
                [sys.executable, *(parameters.get(word.removeprefix("Ref::"), word) for word in command)],
                env=os.environ | env | {"TMPDIR": str(self._folder)},
                stdout=log,
                stderr=log,
            )
        return {"jobName": jobName, "jobId": key}

    def describe_jobs(self, jobs):
        [key] = jobs
        status = {None: "RUNNING", 0: "SUCCEEDED"}.get(self._containers[key].poll(), "FAILED")
        job = {"jobName": "j", "jobId": key, "jobQueue": "queue", "jobDefinition": "definition", "startedAt": 0}
        return {"jobs": [job | {"status": status, "container": {"logStreamName": key}}]}

    def terminate_job(self, jobId, reason):
        if (container := self._containers[jobId]).poll() is None:
            with suppress(psutil.Error):
                process = psutil.Process(container.pid)
                kill([process, *process.children(recursive=True)])
        container.wait()
        return {}

    def get_log_events(self, logGroupName, logStreamName, limit, startFromHead):
        lines = (self._folder / logStreamName).read_text().splitlines()[-limit:]
        return {"events": [{"message": line} for line in lines]}

    def lose(self, job):
        for key in self._containers:
            self.terminate_job(key, "")

    def close(self):
        self.lose(None)


class OmicsRig(Rig):
    engine, options = "healthomics", {"workflow_id": 1234567}

    def __init__(self, folder, bucket):
        super().__init__(folder, S3Files(bucket))
        self._bucket, self.runs, self.faults = bucket, {}, []
        service = HealthOmics(bucket, ROLE)
        play(service.client, self)
        play(service.logs, self)
        self.others = {"healthomics": RemoteLauncher(self.files, service)}

    def _key(self, uri):
        assert uri.startswith(f"s3://{self._bucket}/jobs/"), "The run's role reaches nothing else"
        return uri.removeprefix(f"s3://{self._bucket}/")

    def start_run(self, **request):
        same = [key for key, run in self.runs.items() if run["request"]["requestId"] == request["requestId"]]
        key = same[0] if same else str(7000 + len(self.runs))
        self.runs.setdefault(key, {"request": request, "status": "RUNNING"})
        if self.faults:
            raise self.faults.pop()
        return {"id": key, "status": "PENDING"}

    def list_runs(self, name):
        return {
            "items": [{"id": key, "name": name} for key, run in self.runs.items() if run["request"]["name"] == name]
        }

    def get_run(self, id):
        if id not in self.runs:
            raise Refusal(404, "ResourceNotFoundException")
        run = self.runs[id]
        place = run["request"]["outputUri"] + id
        if run["status"] == "RUNNING" and (self.control / "gate").exists():
            run["status"] = "FAILED" if (self.control / "broken").exists() else "COMPLETED"
            with self.files.open(self._key(run["request"]["parameters"]["text"])) as given:
                text = given.read()
            self.files.put(f"{self._key(place)}/pubdir/loud.txt", text.upper() + b"!\n")
            self.files.put(f"{self._key(place)}/pubdir/summary.json", json.dumps({"words": len(text.split())}).encode())
        logs = {"engineLogStream": self._stream(f"run/{id}/engine")}
        return {
            "id": id,
            "status": run["status"],
            "runOutputUri": place,
            "engineVersion": "24.10.8",
            "logLocation": logs,
        }

    def _stream(self, name):
        return f"arn:aws:logs:us-east-1:123456789012:log-group:/aws/omics/WorkflowLog:log-stream:{name}"

    def list_run_tasks(self, id, startingToken=None):
        if startingToken is None:
            done = [{"taskId": "1", "name": "tally", "status": "COMPLETED"}]
            return {"items": [*done, {"taskId": "2", "name": "shout (1)", "status": "COMPLETED"}], "nextToken": "more"}
        return {"items": [{"taskId": "3", "name": "shout (2)", "status": self.runs[id]["status"]}]}

    def get_run_task(self, id, taskId):
        return {"failureReason": "RUN_TASK_FAILED", "logStream": self._stream(f"run/{id}/task/{taskId}")}

    def get_log_events(self, logGroupName, logStreamName, limit, startFromHead, nextToken=None):
        assert logGroupName == "/aws/omics/WorkflowLog"
        if nextToken is None:
            return {"events": [], "nextBackwardToken": "b/1"}
        lines = ["The text is too quiet."] if logStreamName.endswith("task/3") else ["tally", "done", "shout (2)"]
        return {"events": [{"message": line} for line in lines[-limit:]], "nextBackwardToken": "b/2"}

    def cancel_run(self, id):
        self.runs[id]["status"] = "CANCELLED"

    def delete_run(self, id):
        if self.runs.pop(id, None) is None:
            raise Refusal(404, "ResourceNotFoundException")

    def tallies(self):
        return list(self.runs)

    def works(self):
        return any(run["status"] == "RUNNING" for run in self.runs.values())

    def lose(self, job):
        self.runs.clear()
