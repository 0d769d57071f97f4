"""AWS in memory, answering through botocore's events so that no request is sent. It notes who asked for what."""

import copy
import io
import json
import threading
from collections import defaultdict
from types import SimpleNamespace

from botocore import xform_name
from botocore.awsrequest import AWSResponse
from botocore.response import StreamingBody
from tests.aws import iam
from tests.aws.rendering import arn

from benchside_functions import compute

_LARGE = 20 * 1024**2


class Refusal(Exception):
    """Its arguments are a status and a code."""


class Cloud:
    def __init__(self, session, secrets, socket_endpoint):
        self.role, self.needs, self.operations = None, defaultdict(set), set()
        self.secrets, self.objects, self.jobs, self.runs = secrets, {}, {}, {}
        self.wake_ups, self.events, self.frames = [], [], []
        self.before = {}
        """What to do once, before the next call of an operation is answered."""
        self._endpoint, self._lock = socket_endpoint, threading.RLock()
        session.events.register_first("provide-client-params", self._note)
        session.events.register_first("before-call", self._answer)
        session.events.register_first("before-send", self._refuse)

    def _refuse(self, request, **_):
        raise AssertionError(f"A request was about to be sent to {request.url}")

    def _note(self, params, model, context, **_):
        """Signing a URL comes this way too, and whoever uses the URL does so in the signer's role."""
        context["given"] = given = {name: copy.copy(v) if isinstance(v, dict) else v for name, v in params.items()}
        self._need(model.service_model.service_name, model.name, given)

    def _need(self, service, operation, given):
        with self._lock:
            self.operations.add((service, xform_name(operation)))
            self.needs[self.role].update(iam.needs(service, operation, given, self._endpoint))

    def _answer(self, model, context, **_):
        name = xform_name(model.name)
        try:
            with self._lock:
                self.before.pop(name, lambda: None)()
                return AWSResponse(None, 200, {}, None), getattr(self, name)(**context["given"]) or {}
        except Refusal as refusal:
            status, code = refusal.args
            fault = {"Error": {"Code": code}, "ResponseMetadata": {"HTTPStatusCode": status}}
            return AWSResponse(None, status, {}, None), fault

    def _object(self, bucket, key):
        if (bucket, key) not in self.objects:
            self._need("s3", "Missing", {"Bucket": bucket})
            raise Refusal(404, "NoSuchKey")
        return self.objects[bucket, key]

    def get_object(self, Bucket, Key):
        content = self._object(Bucket, Key)
        return {"Body": StreamingBody(io.BytesIO(content), len(content))}

    def head_object(self, Bucket, Key):
        """Runs' inputs pass for large, so that they are copied in parts."""
        size = len(self._object(Bucket, Key))
        return {"ContentLength": _LARGE if "/inputs/" in Key else size, "ETag": "e"}

    def put_object(self, Bucket, Key, Body, IfNoneMatch=None, **_):
        if IfNoneMatch and (Bucket, Key) in self.objects:
            raise Refusal(412, "PreconditionFailed")
        self.objects[Bucket, Key] = Body if isinstance(Body, bytes) else Body.read()

    def copy_object(self, Bucket, Key, CopySource, **_):
        self.objects[Bucket, Key] = self._object(CopySource["Bucket"], CopySource["Key"])
        return {"CopyPartResult": {"ETag": "e"}}

    upload_part_copy = copy_object

    def create_multipart_upload(self, **_):
        return {"UploadId": "u"}

    def list_objects_v2(self, Bucket, Prefix=""):
        return {"Contents": [{"Key": key} for held, key in self.objects if held == Bucket and key.startswith(Prefix)]}

    def delete_objects(self, Bucket, Delete):
        for each in Delete["Objects"]:
            self.objects.pop((Bucket, each["Key"]), None)

    def get_secret_value(self, SecretId):
        return {"SecretString": self.secrets[SecretId]}

    def send_message(self, MessageGroupId, **_):
        self.wake_ups.append(MessageGroupId)

    def post_to_connection(self, ConnectionId, Data):
        self.frames.append(json.loads(Data))

    def put_events(self, Entries):
        self.events += Entries
        return {"FailedEntryCount": 0}

    def invoke(self, FunctionName, Payload):
        answer = compute.handler(json.loads(Payload), SimpleNamespace(aws_request_id="r"))
        return {"Payload": io.BytesIO(json.dumps(answer).encode())}

    def get_function(self, FunctionName):
        return {"Code": {"ResolvedImageUri": "image"}}

    def submit_job(self, **request):
        self.jobs[key := f"batch-{len(self.jobs)}"] = request
        return {"jobId": key}

    def describe_jobs(self, jobs):
        container = {"logStreamName": jobs[0], "logConfiguration": self.jobs[jobs[0]].get("logging", {})}
        return {"jobs": [{"status": "RUNNING", "container": container}]}

    def get_log_events(self, **_):
        return {"events": [{"message": "A line."}]}

    def start_run(self, **request):
        self.runs[key := str(7000 + len(self.runs))] = request | {"status": "RUNNING"}
        return {"id": key}

    def list_runs(self, name):
        return {"items": [{"id": key, "name": name} for key, run in self.runs.items() if run["name"] == name]}

    def get_run(self, id):
        stream = arn("logs", f"log-group:/aws/omics/WorkflowLog:log-stream:run/{id}/engine")
        return {"id": id, "status": self.runs[id]["status"], "logLocation": {"engineLogStream": stream}}

    def list_run_tasks(self, id):
        return {"items": [{"taskId": "1", "name": "copy", "status": self.runs[id]["status"]}]}

    def get_run_task(self, id, taskId):
        return {"logStream": arn("logs", f"log-group:/aws/omics/WorkflowLog:log-stream:run/{id}/task/{taskId}")}

    def cancel_run(self, id):
        self.runs[id]["status"] = "CANCELLED"

    def _accept(self, **_):
        return {}

    change_message_visibility = complete_multipart_upload = delete_connection = delete_run = _accept
    get_account = terminate_job = update_account = _accept
