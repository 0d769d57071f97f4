"""Ratings of answers, from the route to a local stand-in for LangSmith."""

import json
import threading
import uuid
from dataclasses import replace
from http.server import ThreadingHTTPServer

import pytest
from langsmith.utils import get_env_var
from pydantic import SecretStr
from tests.model.test_tracing import LangSmith

from benchside import Agent
from benchside.platform.store.feedback import WAKE_UP
from benchside_agents.supervisor.config import Config
from benchside_agents.supervisor.worker import Supervisor

PROJECT = {"id": str(uuid.uuid4()), "tenant_id": str(uuid.uuid4()), "reference_dataset_id": None}


class WithFeedback(LangSmith):
    def do_GET(self):
        self.reply(200, [PROJECT]) if self.path.startswith("/sessions") else super().do_GET()

    def do_POST(self):
        if self.path != "/feedback":
            super().do_POST()
            return
        given = self.body()
        if not self.server.is_down:
            self.server.feedback[given["id"]] = given
        self.reply(503 if self.server.is_down else 200, {})

    def do_PATCH(self):
        known = self.server.feedback.get(self.path.rpartition("/")[2], {})
        status = 200 if known else 404
        known.update(self.body())
        self.reply(status, {})

    def do_DELETE(self):
        self.reply(200 if self.server.feedback.pop(self.path.rpartition("/")[2], None) else 404, {})

    def body(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def reply(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def langsmith(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), WithFeedback) as server:
        server.runs, server.paths, server.feedback, server.is_down = {}, [], {}, False
        server.awake = threading.Event()
        server.awake.set()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("LANGSMITH_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        get_env_var.cache_clear()
        yield server
        server.shutdown()
    get_env_var.cache_clear()


def answered(site, key=None, **config):
    """Gives a function that rates a real answer, sweeps, and says whether that woke a worker."""
    settings = site.settings.model_copy(update={"langsmith_api_key": key and SecretStr(key)})
    supervisor = Supervisor(replace(site.platform, settings=settings), Config(**config), [Agent("idle", "Waits")])
    turn = site.new_turn("What can you do?")
    supervisor.work(turn.thread)

    def rate(**given):
        if given:
            response = site.http.post(f"/api/threads/{turn.thread}/feedback", json={"turn": turn.id, **given})
            assert response.status_code == 204
        supervisor.sweep()
        woken = [site.woken.get() for _ in range(site.woken.qsize())]
        for wake_up in woken:
            supervisor.work(wake_up)
        return WAKE_UP in woken

    return rate


def test_a_rating_is_stored_for_an_ended_turn_of_that_thread_only(site):
    turn, other = site.new_turn(), site.new_turn()
    route, given = f"/api/threads/{turn.thread}/feedback", {"turn": turn.id, "rating": "bad", "comment": "Wrong gene"}
    assert site.http.post(route, json=given).status_code == 404
    turn.end(), other.end()
    assert site.http.post(route, json={**given, "turn": other.id}).status_code == 404
    assert site.http.get(f"/api/threads/{turn.thread}/messages/{other.id}").status_code == 404
    for faulty in ({"rating": 5}, {"comment": "a" * 4001}, {"comment": "\x00"}):
        assert site.http.post(route, json={**given, **faulty}).status_code == 400
    site.http.post(route, json=given)
    assert site.http.get(route).json() == {"feedback": [given]}
    site.http.post(route, json={**given, "rating": None})
    assert site.http.get(route).json() == {"feedback": []}


def test_a_rating_is_put_on_its_turns_trace_then_changed_and_taken_back(site, langsmith):
    rate = answered(site, "key")
    assert rate(rating="bad", comment="Too short")
    [sent] = langsmith.feedback.values()
    assert langsmith.runs[sent["run_id"]]["name"] == "supervisor"
    assert (sent["score"], sent["comment"], sent["session_id"]) == (0, "Too short", PROJECT["id"])
    rate(rating="good")
    assert [(each["score"], each["comment"]) for each in langsmith.feedback.values()] == [(1, "")]
    rate(rating=None)
    assert langsmith.feedback == {}


def test_with_private_rows_a_score_leaves_without_its_comment_and_a_refused_one_is_sent_later(site, langsmith):
    rate = answered(site, "key", private_rows=True)
    langsmith.is_down = True
    assert rate(rating="bad", comment="Patient 17 is missing") and not rate()
    langsmith.is_down = False
    site.db.all("UPDATE feedback SET tried_at = now() - interval '2 minutes'")
    assert rate()
    assert [each["score"] for each in langsmith.feedback.values()] == [0]
    assert "Patient" not in str(langsmith.feedback)
    rate(rating="good", comment="Patient 17 is there")
    assert "Patient" not in str(langsmith.feedback)
    site.db.all("UPDATE feedback SET tried_at = now() - interval '2 minutes'")
    assert not rate()


def test_without_a_key_nothing_is_sent(site, langsmith):
    assert not answered(site)(rating="good")
    assert langsmith.paths == []
