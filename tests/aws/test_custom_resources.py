"""CloudFormation gets an answer whatever happens."""

import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from benchside.platform.settings import Settings
from benchside_functions import custom_resource, migrate, wiring

VERSION = "arn:aws:lambda:us-east-1:123456789012:function:lab-migrate:"


class _Answers(BaseHTTPRequestHandler):
    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.statuses.pop() if self.server.statuses else 200
        if status == 200:
            self.server.answers.put(body)
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def call():
    with HTTPServer(("127.0.0.1", 0), _Answers) as server:
        server.answers = queue.Queue()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def call(handler, request="Create", *, seconds=300, statuses=(), **more):
            server.statuses = list(statuses)
            event = {"RequestType": request, "StackId": "s", "RequestId": "r", "LogicalResourceId": "Step", **more}
            event["ResponseURL"] = f"http://127.0.0.1:{server.server_port}"
            handler(event, SimpleNamespace(aws_request_id="r", get_remaining_time_in_millis=lambda: seconds * 1000))
            body = server.answers.get_nowait()
            assert len(body) <= 4096 and server.answers.empty()
            return json.loads(body)

        yield call
        server.shutdown()


def doing(work):
    return lambda event, context: custom_resource.answer(event, context, work)


def test_a_result_becomes_the_resources_attributes_under_the_id_that_it_had(call):
    answer = call(doing(lambda: {"Uri": "u"}), "Update", PhysicalResourceId="first")
    assert (answer["Status"], answer["Data"], answer["PhysicalResourceId"]) == ("SUCCESS", {"Uri": "u"}, "first")


@pytest.mark.parametrize("error", [ValueError("🧬" * 5000), SystemExit("🧬")])
def test_any_failure_is_answered_with_its_cause(call, error):
    def fail():
        raise error

    answer = call(doing(fail))
    assert answer["Status"] == "FAILED" and answer["Reason"].startswith(f"{type(error).__name__}: 🧬")


def test_work_that_would_outlast_the_function_is_answered_first(call):
    finished = threading.Event()
    answer = call(doing(finished.wait), seconds=1)
    finished.set()
    assert answer["Status"] == "FAILED" and "time" in answer["Reason"]


def test_an_answer_that_is_refused_is_sent_again(call):
    assert call(doing(dict), statuses=[503])["Status"] == "SUCCESS"


@pytest.fixture
def broken(tmp_path):
    """A platform on which any attempt to migrate fails."""
    (config := tmp_path / "lab.yaml").write_text("private_rowz: true")
    wiring.install(SimpleNamespace(settings=Settings(config=config)))
    yield
    wiring.install(None)


@pytest.mark.parametrize(
    ("request_type", "old", "new", "tries"),
    [
        ("Create", 0, 1, True),
        ("Update", 9, 10, True),
        ("Update", 3, 3, True),
        ("Update", 10, 9, False),
        ("Delete", 0, 1, False),
    ],
)
def test_all_but_a_rollback_and_a_deletion_migrate(call, broken, request_type, old, new, tries):
    given = {
        "ResourceProperties": {"Version": f"{VERSION}{new}"},
        "OldResourceProperties": {"Version": f"{VERSION}{old}"},
    }
    answer = call(migrate.handler, request_type, **given)
    assert answer["Status"] == ("FAILED" if tries else "SUCCESS")
    assert ("private_rowz" in answer.get("Reason", "")) == tries
