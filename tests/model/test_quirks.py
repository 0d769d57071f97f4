"""Streams that the scripted model is too well behaved to send."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchside.errors import ModelFailed
from benchside.model.client import Client
from benchside.model.transport import retry_after
from benchside.model.types import Endpoint, Listener, Request, Retries, Said


def hear(events, api="chat", kind="text/event-stream", stall_seconds=30):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            with suppress(ConnectionError):
                for event in events:
                    self.wfile.write(event if isinstance(event, bytes) else f"data: {json.dumps(event)}\n\n".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        endpoint = Endpoint("m", api, f"http://127.0.0.1:{server.server_port}", stall_seconds=stall_seconds)
        try:
            return Client(endpoint, Retries(2, 0, 0)).complete(Request("", [Said("user", "Hi")]), Listener())
        finally:
            server.shutdown()


def piece(name, arguments, **fields):
    return {"choices": [{"delta": {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **fields}]}}]}


@pytest.mark.parametrize(
    "pieces",
    [
        [piece("f", '{"a":'), piece(None, " 1}"), piece("f", "")],
        [piece("f", {"a": 1}, index=0, id="x"), piece("f", "{}", index=0, id="y")],
        [piece("f", '{"a":', index=0, id="x"), piece("f", "{}", index=1, id="x"), piece("f", " 1}", index=0)],
    ],
)
def test_calls_are_told_apart_without_sound_ids_indexes_or_usage(pieces):
    reply = hear([*pieces, {"choices": [{"finish_reason": "stop"}]}])
    assert [(call.name, call.arguments) for call in reply.calls] == [("f", '{"a": 1}'), ("f", "{}")]
    assert len({call.id for call in reply.calls} - {""}) == 2


@pytest.mark.parametrize(
    ("api", "event", "cause"),
    [
        ("chat", {"choices": [{"delta": {"content": "Half"}}]}, "before the reply was complete.*2 times"),
        ("chat", {"error": {"message": "Busy", "code": 503}}, "Busy.*2 times"),
        ("chat", {"choices": [{"finish_reason": "content_filter"}]}, "content filter"),
        ("chat", {"choices": [7]}, "could not be read"),
        ("chat", b"data: {oops\n\n", "not JSON"),
        ("responses", {"type": "error", "code": "server_error", "message": "Oops"}, "Oops.*2 times"),
        (
            "responses",
            {"type": "response.failed", "response": {"error": {"code": "bio_policy", "message": "No"}}},
            r"No\.$",
        ),
    ],
)
def test_faults_within_a_stream_are_named(api, event, cause):
    with pytest.raises(ModelFailed, match=cause):
        hear([event], api)


def test_a_web_page_points_to_the_base_url():
    with pytest.raises(ModelFailed, match="Check the base URL"):
        hear([b"<html>"], kind="text/html")


def test_a_stream_of_nothing_but_keep_alives_is_ended():
    with pytest.raises(ModelFailed, match="still answering"):
        hear(iter(lambda: time.sleep(0.01) or b": ping\n\n", None), stall_seconds=0.4)


def test_retry_after_is_read_in_each_form():
    assert retry_after({"retry-after": "3"}) == 3
    assert retry_after({"retry-after-ms": "500", "retry-after": "1"}) == 0.5
    assert retry_after({"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"}) > 3600
    assert retry_after({"retry-after": "soon"}) == 0
