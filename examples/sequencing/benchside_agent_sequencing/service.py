"""A stand-in for the core's service, with made-up libraries and no sequencer. It shows the service's side of things.

python -m benchside_agent_sequencing.service [PORT]
"""

import json
import os
import sys
import threading
import urllib.request
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

import jwt

Record = dict[str, Any]
Reply = tuple[int, Any, dict[str, str]]
PAGE = 10
LANES = 4


class SequencingCore(ThreadingHTTPServer):
    """An order ends after `order_seconds` or, without them, when `finish` is called."""

    def __init__(self, signing_key: str, port: int = 0, order_seconds: float | None = None) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.libraries: dict[str, Record] = {}
        self.orders: dict[str, Record] = {}
        self._quotes: dict[str, Record] = {}
        self._created: dict[tuple[str, str], str] = {}
        self._signing_key, self._order_seconds, self._lock = signing_key, order_seconds, threading.Lock()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def stock(self, owner: str, count: int) -> None:
        """Every fifth library is degraded."""
        for n in range(len(self.libraries) + 1, len(self.libraries) + count + 1):
            status = "ready" if n % 5 else "degraded"
            self.libraries[f"LIB-{n}"] = {"id": f"LIB-{n}", "sample": f"S{n:03}", "status": status, "owner": owner}

    def finish(self, order: str, state: str = "COMPLETE", message: str = "Sequenced.", *, notify: bool = True) -> None:
        event = {"state": state, "sequence": 2, "message": message}
        self.orders[order].update(event)
        if notify:
            self.call_back(order, event)

    def call_back(self, order: str, event: Record) -> None:
        if callback := self.orders[order]["callback"]:
            request = urllib.request.Request(callback, json.dumps(event).encode(), {"Content-Type": "application/json"})
            with suppress(OSError):
                urllib.request.urlopen(request, timeout=10).close()

    def answer(self, method: str, target: str, headers: dict[str, str], body: Record) -> Reply:
        address = urlsplit(target)
        if address.path == "/health":
            return 200, {}, {}
        token, key = headers.get("authorization", "").removeprefix("Bearer "), self._signing_key
        try:
            claims = jwt.decode(
                token, key, ["HS256"], {"require": ["exp", "sub"]}, audience="sequencing-core", issuer="benchside"
            )
        except jwt.PyJWTError:
            return 401, {"message": "The token is not valid."}, {}
        path = address.path.strip("/").split("/")
        with self._lock:
            try:
                if method == "POST":
                    return self._create(claims["sub"], path[0], headers.get("idempotency-key"), body)
                return self._read(claims["sub"], path, dict(parse_qsl(address.query)))
            except KeyError as missing:
                return 404, {"message": f"You have no {missing.args[0]}."}, {}

    def _read(self, user: str, path: list[str], query: dict[str, str]) -> Reply:
        match path:
            case ["libraries"]:
                own = [r for r in _own(self.libraries, user).values() if query.get("status") in (None, r["status"])]
                end = int(query.get("cursor", 0)) + PAGE
                return 200, {"items": own[end - PAGE : end], "next_cursor": str(end) if end < len(own) else None}, {}
            case ["libraries", library]:
                return 200, _own(self.libraries, user)[library], {}
            case ["quotes", key]:
                quote = _own(self._quotes, user)[key]
                # The price is never there on the first look.
                self._quotes[key] = {**quote, "price": f"${120 + 4 * quote['million_reads']}"}
                return 200, {"price": quote.get("price")}, {}
            case ["orders", key]:
                order = _own(self.orders, user)[key]
                return 200, {name: order[name] for name in ("state", "sequence", "message")}, {}
            case ["orders", key, "lanes"]:
                reads = _own(self.orders, user)[key]["million_reads"] * 1_000_000 // LANES
                lane = int(query.get("page", 1))
                link = {"Link": f'<?page={lane + 1}>; rel="next"'} if lane < LANES else {}
                return 200, [{"lane": lane, "reads": reads}], link
        raise KeyError("such page")

    def _create(self, user: str, kind: str, key: str | None, body: Record) -> Reply:
        if key is None:
            return 400, {"message": "An Idempotency-Key is required."}, {}
        if (user, key) not in self._created:
            records = {"quotes": self._quotes, "orders": self.orders}[kind]
            if body["library"] not in _own(self.libraries, user):
                raise KeyError(body["library"])
            new = self._created[user, key] = f"{kind[0].upper()}-{len(records) + 1}"
            records[new] = {**body, "owner": user, "state": "RUNNING", "sequence": 1, "message": "On the sequencer."}
            if kind == "orders" and self._order_seconds is not None:
                threading.Timer(self._order_seconds, self.finish, [new]).start()
        return 202, {"id": self._created[user, key]}, {}


def _own(records: dict[str, Record], user: str) -> dict[str, Record]:
    return {key: record for key, record in records.items() if record["owner"] == user}


class _Handler(BaseHTTPRequestHandler):
    server: SequencingCore

    def do_GET(self) -> None:
        given = {name.lower(): value for name, value in self.headers.items()}
        body = json.loads(self.rfile.read(int(given.get("content-length", 0))) or "{}")
        status, answer, headers = self.server.answer(self.command, self.path, given, body)
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass


if __name__ == "__main__":
    secret = os.environ.get("BENCHSIDE_SECRET_SEQUENCING_SIGNING_KEY")
    if not secret:
        sys.exit("Set BENCHSIDE_SECRET_SEQUENCING_SIGNING_KEY to the key that Benchside is given.")
    service = SequencingCore(secret, int(sys.argv[1]) if sys.argv[1:] else 8700, order_seconds=20)
    service.stock("local", 23)
    print(f"The sequencing core is at {service.url}", flush=True)
    with suppress(KeyboardInterrupt):
        service.serve_forever()
