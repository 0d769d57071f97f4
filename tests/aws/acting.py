"""Runs the real handlers and jobs one at a time, each in the role and the environment that the template gives it."""

import json
import os
import pkgutil
import re
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiohttp.test_utils import make_mocked_request
from tests.aws.stack import FUNCTIONS, STACKS, handler, variables

from benchside.platform import ids
from benchside.platform.protocol.outcome import Outcome
from benchside.platform.store import log
from benchside_functions import wiring
from benchside_functions.aws import runner
from benchside_functions.routes.index import ROUTES
from benchside_infra.local.gateway import lambdas

DEFINITIONS = [name for name, each in STACKS["Jobs"]["Resources"].items() if each["Type"].endswith("JobDefinition")]


class _Outside(BaseHTTPRequestHandler):
    """A WES server whose runs have all ended, a webhook, and CloudFormation's address for answers."""

    def do_GET(self):
        self.server.heard.append((self.path, self.rfile.read(int(self.headers.get("Content-Length", 0)))))
        answer = {"workflow_type_versions": {"SMK": {}}, "run_id": "1", "state": "COMPLETE"}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer | {"outputs": [f"{self.server.url}/results/copy.txt"]}).encode())

    do_POST = do_PUT = do_DELETE = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def outside():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Outside) as server:
        server.url, server.heard = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


class Deployment:
    def __init__(self, stack, cloud, db, token, added):
        """`added` are the variables that the tests give every function."""
        self.stack, self.cloud, self.db, self.token, self._added = stack, cloud, db, token, added
        self._base, self._instances, self.routes, self.frames = dict(os.environ), {}, set(), set()
        self.bucket, self.thread = stack.value(variables("Api"))["BENCHSIDE_AWS_BUCKET"], None
        jobs = stack.nested("Jobs")
        self.containers = {
            jobs.property(name, "JobDefinitionName"): {
                part: jobs.value(jobs.resources[name]["Properties"]["ContainerProperties"][part])
                for part in ("JobRoleArn", "Environment", "LogConfiguration")
            }
            for name in DEFINITIONS
        }
        self.roles = {stack.property(name, "Role") for name in FUNCTIONS}
        self.roles |= {container["JobRoleArn"] for container in self.containers.values()}

    @contextmanager
    def _acting(self, role, environment):
        os.environ.update({name: str(value) for name, value in environment.items()})
        self.cloud.role = role
        try:
            yield
        finally:
            self.cloud.role = None
            os.environ.clear()
            os.environ.update(self._base)

    @contextmanager
    def instance(self, function):
        """Each function keeps one warm instance."""
        cold = self.stack.value(variables(function)) | self._added, None, None
        environment, wiring._platform, wiring._supervisor = self._instances.get(function, cold)
        with self._acting(self.stack.property(function, "Role"), environment):
            try:
                yield
            finally:
                self._instances[function] = dict(os.environ), wiring._platform, wiring._supervisor
                wiring.install(None)

    def close(self):
        for _, platform, _ in self._instances.values():
            if platform and "pool" in vars(platform.db):
                platform.db.close()

    def invoke(self, function, event):
        with self.instance(function):
            return lambdas.invoke(pkgutil.resolve_name(handler(function)), event)

    def connect(self, connection="socket"):
        allowed = self.invoke("Authorizer", lambdas.authorizer_event(connection, {}, {"token": self.token}))
        self.invoke("Connect", lambdas.socket_event("$connect", connection, 0, allowed["context"]))
        self.user = allowed["principalId"]

    def frame(self, kind, connection="socket", **fields):
        """Returns the error that it gets, if any."""
        self.frames.add(kind)
        self.cloud.frames.clear()
        self.invoke(
            "Message", lambdas.socket_event("$default", connection, 0, {}, json.dumps({"type": kind, **fields}))
        )
        return next((frame for frame in self.cloud.frames if frame["type"] == "error"), None)

    def request(self, kind, **fields):
        key = uuid.uuid4().hex
        assert not (error := self.frame(kind, id=key, thread=self.thread, **fields)), error
        self.thread = self.thread or ids.derive(self.user, key)
        self.turn = ids.derive(self.thread, key)
        self.work()
        return self.shown(self.turn)

    def call(self, agent, tool, status="answered", **arguments):
        reply = self.request("message", text=tool, call={"agent": agent, "tool": tool, "arguments": arguments})
        if approvals := reply.cards("approval"):
            reply = self.request("decide", approval=approvals[-1].id, decision="approve")
        assert status is None or reply.endings[-1].status == status, reply.text
        return reply

    def shown(self, turn=None):
        outcome = Outcome()
        for logged in log.read(self.db, self.thread, 0, 10**6):
            if turn in (None, logged.turn):
                outcome.add(logged.event)
        return outcome

    def work(self):
        while self.cloud.wake_ups:
            assert not self.invoke("Worker", lambdas.queue_event(self.cloud.wake_ups.pop(0), 1))["batchItemFailures"]

    def sweep(self):
        self.invoke("Sweeper", {})
        self.work()

    def feedback(self, source, kind, detail):
        self.invoke("Feedback", lambdas.bus_event(source, kind, detail))
        self.work()

    def http(self, method, path, body=None, status=(200, 204)):
        for verb, route in ROUTES:
            if verb == method and re.fullmatch(re.sub(r"<\w+>", "[^/]+", route), path.partition("?")[0]):
                self.routes.add((verb, route))
        request = make_mocked_request(method, path, {"Authorization": f"Bearer {self.token}", "Host": "page.invalid"})
        answer = self.invoke("Api", lambdas.http_event(request, json.dumps(body).encode() if body else b""))
        assert answer["statusCode"] in status, (path, answer)
        return json.loads(answer["body"] or "null")

    def upload(self, name, content):
        ticket = self.http("POST", "/api/uploads", {"name": name, "size": len(content)})
        self.cloud.objects[self.bucket, f"uploads/{ticket['id']}"] = content
        return self.http("POST", f"/api/uploads/{ticket['id']}/complete")["id"]

    def submitted(self):
        """The latest Batch job's id. Batch would describe it with its definition's log group."""
        key, job = list(self.cloud.jobs.items())[-1]
        job["logging"] = {"options": self.containers[job["jobDefinition"]]["LogConfiguration"]["Options"]}
        return key

    def run_container(self):
        job = self.cloud.jobs[key := self.submitted()]
        container = self.containers[job["jobDefinition"]]
        environment = {each["Name"]: each["Value"] for each in container["Environment"]} | {"AWS_BATCH_JOB_ID": key}
        with self._acting(container["JobRoleArn"], environment):
            runner.main(**job["parameters"])
        while self.cloud.events:
            entry = self.cloud.events.pop(0)
            self.feedback(entry["Source"], entry["DetailType"], json.loads(entry["Detail"]))
        return json.loads(entry["Detail"])
