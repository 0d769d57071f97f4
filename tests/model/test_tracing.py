import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import TypedDict

import pytest
from langgraph.graph import START, StateGraph
from langsmith import get_tracing_context
from langsmith.utils import get_env_var, tracing_is_enabled

from benchside.errors import ModelFailed
from benchside.model.client import Client
from benchside.model.tracing import traced
from benchside.model.types import Endpoint, Listener, Request, Said
from benchside.platform.settings import Settings
from benchside.testing.scripted import ScriptedModel, refuse, say


class LangSmith(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.awake.wait()
        self.server.paths.append(self.path)
        config = {"use_multipart_endpoint": False, "size_limit": 100, "size_limit_bytes": 10**7}
        config |= {"scale_up_nthreads_limit": 1, "scale_up_qsize_trigger": 1000, "scale_down_nempty_trigger": 4}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"version": "0.13.0", "batch_ingest_config": config}).encode())

    def do_POST(self):
        self.server.awake.wait()
        batch = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        for run in (*batch.get("post", ()), *batch.get("patch", ())):
            self.server.runs.setdefault(run["id"], {}).update({key: value for key, value in run.items() if value})
        self.do_GET()


@pytest.fixture
def langsmith(monkeypatch, request):
    with ThreadingHTTPServer(("127.0.0.1", 0), LangSmith) as server:
        server.runs, server.paths, server.awake = {}, [], threading.Event()
        server.awake.set()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("LANGSMITH_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("LANGSMITH_API_KEY", request.node.name)
        get_env_var.cache_clear()
        yield server
        server.awake.set()
        server.shutdown()
    get_env_var.cache_clear()


class State(TypedDict):
    text: str


def turn(step):
    def answer(state):
        client = Client(Endpoint("tiny", "chat", model.url, "sk-secret"))
        request = Request("Be brief.", [Said("user", state["text"])])
        with ThreadPoolExecutor() as pool:
            return {"text": pool.submit(copy_context().run, client.complete, request, Listener()).result().text}

    with ScriptedModel(step) as model:
        graph = StateGraph(State).add_node(answer).add_edge(START, "answer").compile()
        return graph.invoke({"text": "private question"})["text"]


def test_a_model_call_on_a_worker_thread_is_traced_within_its_node(langsmith):
    with traced(Settings()):
        turn(say("private answer"))
    runs = {run["name"]: run for run in langsmith.runs.values()}
    assert runs["tiny"]["parent_run_id"] == runs["answer"]["id"]
    assert "private question" in str(runs["tiny"]["inputs"]) and "private answer" in str(runs["tiny"]["outputs"])
    assert "sk-secret" not in str(runs)


def test_a_secret_that_a_reply_or_an_error_quotes_is_not_traced(langsmith, monkeypatch):
    monkeypatch.setenv("BENCHSIDE_SECRET_LIMS_TOKEN", "correct-horse")
    with traced(Settings()):
        turn(say("It is correct-horse"))
        with pytest.raises(ModelFailed):
            turn(refuse("Not correct-horse"))
    assert "It is [hidden]" in str(langsmith.runs)
    assert "correct-horse" not in str(langsmith.runs)


def test_hidden_content_leaves_names_and_token_counts(langsmith):
    with traced(Settings(), hide_content=True):
        turn(say("private answer"))
        with pytest.raises(ModelFailed):
            turn(refuse("private reason"))
    assert [run["name"] for run in langsmith.runs.values()].count("tiny") == 2
    assert "total_tokens" in str(langsmith.runs)
    assert "private" not in str(langsmith.runs)


def test_nothing_is_sent_without_a_key(langsmith, monkeypatch):
    monkeypatch.delenv("LANGSMITH_API_KEY")
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    assert tracing_is_enabled()
    with traced(Settings()):
        assert not tracing_is_enabled()
        turn(say("Hi"))
    assert langsmith.paths == []


def test_a_silent_langsmith_is_waited_for_once(langsmith, caplog):
    langsmith.awake.clear()
    for _ in range(2):
        with traced(Settings()):
            assert turn(say("Hi")) == "Hi"
    assert caplog.text.count("did not take the traces") == 1
    langsmith.awake.set()
    with traced(Settings()):
        get_tracing_context()["client"].flush(10)
    assert langsmith.runs
