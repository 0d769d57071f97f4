"""A real HTTP server that answers from a script."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    body: bytes


def reply(body=None, status=200, **headers):
    def send(handler):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        handler.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(content)

    return send


def hang_up(handler):
    pass


def stall(handler):
    handler.server.closing.wait()


class Service(ThreadingHTTPServer):
    """The last step repeats."""

    def __init__(self, *steps):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.steps, self.seen, self.closing = list(steps), [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def paths(self):
        return [request.path for request in self.seen]

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.seen.append(Seen(self.command, self.path, headers, body))
        steps = self.server.steps
        (steps.pop(0) if len(steps) > 1 else steps[0])(self)

    do_POST = do_PUT = do_DELETE = do_GET

    def log_message(self, *_):
        pass
