import base64
import hashlib
import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from tests.fixtures.stack import until

from benchside.data.runs import webhook
from benchside.errors import BadSettings
from benchside.platform.settings import Settings

KEY = bytes(range(32))
SECRET = f"whsec_{base64.b64encode(KEY).decode()}"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append((self.headers, self.rfile.read(int(self.headers["content-length"]))))
        self.server.answering.wait(60)
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.status, server.answering = [], 204, threading.Event()
        server.settings = {"webhook_url": f"http://127.0.0.1:{server.server_port}/hook", "webhook_secret": SECRET}
        server.answering.set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.answering.set()
        server.shutdown()


def later(chat):
    chat.platform.db.all("UPDATE runs SET notice_due = now() WHERE notice_due IS NOT NULL")
    chat.sweep()


def test_an_end_is_told_with_a_signature_and_none_of_the_users_words(bench, engine, endpoint):
    chat = bench(**endpoint.settings)
    chat.start(", tagged patient-17")
    chat.sweep()
    assert endpoint.received == []
    engine.fail("r1", "The sample patient-17 has no reads.")
    chat.sweep()
    later(chat)
    [(headers, body)] = endpoint.received
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(hmac.digest(KEY, signed, hashlib.sha256)).decode()}"
    notice, run = json.loads(body), engine.run("r1")
    assert (notice.keys(), notice["type"]) == ({"type", "timestamp", "data"}, "run.ended")
    assert notice["data"] == {"owner": "ada"} | run.model_dump(include={"id", "name", "pipeline", "thread", "state"})


def test_a_refused_notice_is_sent_again_under_its_id_after_longer_waits_and_then_given_up(bench, engine, endpoint):
    chat, endpoint.status = bench(**endpoint.settings), 302
    chat.start()
    engine.finish("r1")
    chat.sweep()
    chat.sweep()
    assert len(endpoint.received) == 1
    waits, endpoint.status = [], 503
    for _ in range(len(webhook.DELAYS) + 2):
        waits.append(chat.platform.db.one("SELECT notice_due FROM runs")["notice_due"])
        later(chat)
    assert waits == [*sorted(set(waits) - {None}), None, None]
    assert len(endpoint.received) == len(webhook.DELAYS) + 1
    assert len({(headers["webhook-id"], body) for headers, body in endpoint.received}) == 1


def test_an_endpoint_that_hangs_holds_up_no_thread(bench, engine, endpoint):
    chat = bench(**endpoint.settings)
    chat.start()
    endpoint.answering.clear()
    engine.finish("r1")
    sweeping = threading.Thread(target=chat.sweep)
    sweeping.start()
    until(lambda: endpoint.received)
    assert chat.wait().artifacts
    assert "finished" in chat.say("status of r1").text
    endpoint.answering.set()
    sweeping.join()


def test_an_endpoint_that_is_set_later_is_not_told_of_the_past(bench, engine, endpoint):
    chat = bench()
    chat.start()
    chat.wait(engine.finish("r1").job)
    later(bench(**endpoint.settings))
    assert endpoint.received == []


@pytest.mark.parametrize(
    ("url", "secret", "fault"),
    [
        ("http://127.0.0.1/hook", "", "SECRET.*set together"),
        ("", SECRET, "SECRET.*set together"),
        ("http://127.0.0.1/hook", "whsec_c2hvcnQ=", "SECRET.*24 to 64"),
        ("127.0.0.1/hook", SECRET, "URL.*http or https"),
    ],
)
def test_settings_that_cannot_work_are_named(monkeypatch, url, secret, fault):
    monkeypatch.setenv("BENCHSIDE_WEBHOOK_URL", url)
    monkeypatch.setenv("BENCHSIDE_WEBHOOK_SECRET", secret)
    with pytest.raises(BadSettings, match=f"BENCHSIDE_WEBHOOK_{fault}"):
        Settings.load()
