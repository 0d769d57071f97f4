"""Does for ministack what `sam deploy` does for AWS, and stands in for the compute image."""

import copy
import json
import threading
import time
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import boto3
from botocore.config import Config
from cfnlint.helpers import format_json_string
from tests.aws.stack import BUNDLE_OF, ROOT, TEMPLATE

from benchside_functions import compute

CODE = "code"
IMAGE = "000000000000.dkr.ecr.us-east-1.amazonaws.com/benchside/compute:1"


class Account:
    def __init__(self, url):
        self.url = url
        self._session = boto3.Session("test", "test", region_name="us-east-1")

    def client(self, service):
        config = Config(read_timeout=300, retries={"total_max_attempts": 1})
        return self._session.client(service, endpoint_url=self.url, config=config)

    def upload(self, built):
        s3 = self.client("s3")
        s3.create_bucket(Bucket=CODE)
        for name in set(BUNDLE_OF.values()):
            with zipfile.ZipFile(packed := built / f"{name}.zip", "w") as archive:
                for path in (built / name).rglob("*"):
                    archive.write(path, path.relative_to(built / name))
            s3.put_object(Bucket=CODE, Key=name, Body=packed.read_bytes())
            packed.unlink()

    def packaged(self):
        """template.yaml, changed only where `sam package` changes it."""
        template = json.loads(format_json_string(copy.deepcopy(TEMPLATE)))
        for name, resource in template["Resources"].items():
            given = resource["Properties"]
            if path := given.get("TemplateURL"):
                self.client("s3").put_object(Bucket=CODE, Key=path, Body=(ROOT / path).read_bytes())
                given["TemplateURL"] = f"{self.url}/{CODE}/{path}"
            elif name in BUNDLE_OF:
                given["CodeUri"] = f"s3://{CODE}/{BUNDLE_OF[name]}"
            elif given.get("PackageType") == "Image":
                given["ImageUri"] = IMAGE
        return json.dumps(template)

    def deploy(self, name, body, **parameters):
        """Returns the stack's outputs."""
        stacks = self.client("cloudformation")
        given = [{"ParameterKey": key, "ParameterValue": value} for key, value in parameters.items()]
        stacks.create_stack(
            StackName=name, TemplateBody=body, Parameters=given, Capabilities=["CAPABILITY_IAM"], DisableRollback=True
        )
        deadline = time.monotonic() + 300
        while (stack := stacks.describe_stacks(StackName=name)["Stacks"][0])["StackStatus"].endswith("IN_PROGRESS"):
            assert time.monotonic() < deadline, stacks.describe_stack_events(StackName=name)["StackEvents"][0]
            time.sleep(0.2)
        assert stack["StackStatus"] == "CREATE_COMPLETE", stack.get("StackStatusReason")
        return {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]}


class _Invocations(BaseHTTPRequestHandler):
    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = json.dumps(compute.handler(event, SimpleNamespace(aws_request_id="r"))).encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


@contextmanager
def compute_function():
    """The real handler, in this process. ministack passes a function's invocations on to such an address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Invocations) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
