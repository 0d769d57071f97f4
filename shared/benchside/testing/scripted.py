"""A model for tests: a real HTTP server that plays a script over both of OpenAI's streaming APIs."""

import json
import selectors
import socket
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from benchside.testing import streams
from benchside.testing.received import Received
from benchside.testing.steps import Step, call, cut, output, raw, refuse, say, stall, status, together, truncate

__all__ = [
    "Received", "ScriptedModel", "Step", "call", "cut", "output", "raw", "refuse", "say", "stall", "status",
    "together", "truncate",
]  # fmt: skip

_APIS = {"/v1/responses": "responses", "/v1/chat/completions": "chat"}


class ScriptedModel:
    """Each request takes the next step. A step may be a function that chooses from the request what to do.

    Leaving the block fails the test if a step is left, a request found none, or OpenAI would have rejected one.
    """

    def __init__(self, *steps: Step | Callable[[Received], Step]) -> None:
        self.requests: list[Received] = []
        self._steps = deque(steps)
        self._faults: list[str] = []
        self._lock = threading.Lock()

    def add(self, *steps: Step | Callable[[Received], Step]) -> None:
        self._steps.extend(steps)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self) -> Self:
        self._server = _Server(self._answer)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._server.stop()
        faults = self._faults + ([f"The script was not used up: {list(self._steps)}"] if self._steps else [])
        if error:
            for fault in self._faults:
                error.add_note(fault)
        elif faults:
            raise AssertionError("\n".join(faults))

    def _answer(self, request: Received) -> tuple[Step, int]:
        try:
            with self._lock:
                self.requests.append(request)
                serial = len(self.requests)
                if objections := list(request.objections()):
                    raise AssertionError(f"OpenAI would reject request {serial}. {' '.join(objections)}")
                if not self._steps:
                    raise AssertionError(f"The script has no step for request {serial}: {request.texts[-1:]}")
                step = self._steps.popleft()
            return (step(request) if callable(step) else step), serial
        except Exception as error:
            self._faults.append(f"{type(error).__name__}: {error}")
            return status(400, message=self._faults[-1]), 0


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer: Callable[[Received], tuple[Step, int]]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.connections: list[socket.socket] = []

    def stop(self) -> None:
        self.shutdown()
        self.server_close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        self.server.connections.append(self.connection)
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path not in _APIS:
            self._fail(status(404, message=f"There is nothing at {self.path}."))
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Received(_APIS[self.path], json.loads(sent), len(sent), headers)
        step, serial = self.server.answer(request)
        self._wait(request, None if step.ending == "stall" and not step.text else step.delay)
        if step.status == 200:
            self._stream(request, step, serial)
        else:
            self._fail(step)

    def _wait(self, request: Received, seconds: float | None) -> None:
        # The client has sent all that it had, so the socket becomes readable only by closing.
        with selectors.DefaultSelector() as selector:
            selector.register(self.connection, selectors.EVENT_READ)
            if selector.select(seconds):
                request.hung_up.set()
                raise ConnectionAbortedError

    def _fail(self, step: Step) -> None:
        kind = "server_error" if step.status >= 500 else "invalid_request_error"
        body = json.dumps({"error": {"message": step.text, "type": kind, "param": None, "code": step.code}}).encode()
        self.send_response(step.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if step.retry_after is not None:
            self.send_header("Retry-After", f"{step.retry_after:g}")
        self.end_headers()
        self.wfile.write(body)

    def _stream(self, request: Received, step: Step, serial: int) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for event in (streams.chat if request.api == "chat" else streams.responses)(step, request.body, serial):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self._chunk(f"{name}data: {json.dumps(event)}\n\n")
        if step.ending == "stall":
            self._wait(request, None)
        if step.ending == "cut":
            raise ConnectionAbortedError
        if request.api == "chat":
            self._chunk("data: [DONE]\n\n")
        self._chunk("")

    def _chunk(self, text: str) -> None:
        self.wfile.write(b"%x\r\n%b\r\n" % (len(text), text.encode()))
