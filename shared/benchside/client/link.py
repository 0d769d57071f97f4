"""Follows one thread over the WebSocket: every event once and in order, whatever happens to the connection."""

import json
import math
import time
import urllib.request
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import quote

import tenacity
from pydantic import BaseModel, TypeAdapter
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from benchside.client.address import Address, Locate
from benchside.client.transfer import Refused, fetch, is_loopback
from benchside.errors import Problem, TooLarge, Unauthorized, Unavailable
from benchside.platform.protocol import chunks, frames
from benchside.platform.protocol.cards import ArtifactCard, Cell
from benchside.platform.protocol.routes import ROWS_PER_PAGE, Rows, UploadTicket

_FRAME: TypeAdapter[frames.ServerFrame] = TypeAdapter(frames.ServerFrame)
_GAP_SECONDS = 0.25
_RETRY_SECONDS = 0.25
_MOST_FAULTS = 3
_THROTTLED_SECONDS = 15
Update = frames.Logged | frames.Delta


def _asked_wait(error: BaseException | None) -> int:
    return (error.retry_after or 0) if isinstance(error, Refused) else 0


class Client:
    def __init__(self, locate: Locate, *, patience: float = 60, ping_seconds: float = 5) -> None:
        """`locate` is asked before every connection, since a server may restart on another port.

        `patience` is how many seconds an outage may last. The first connection gets none.
        """
        self.thread: str | None = None
        self.patience = patience
        self._locate, self._ping_seconds = locate, ping_seconds
        self._socket: ClientConnection | None = None
        self._closing = ExitStack()
        self._seq: int | None = None
        self._early: dict[int, frames.Logged] = {}
        self._pieces: dict[str, dict[int, str]] = {}
        self._ready: deque[Update] = deque()
        self._unacknowledged: frames.Request | None = None
        self._ack: frames.Ack | None = None
        self._faults = 0
        self._ping_at = self._fill_at = self._down_since = math.inf

    def __enter__(self) -> Self:
        self._connect()
        return self

    def __exit__(self, *_: object) -> None:
        self._drop()

    def follow(self, thread: str, after: int = 0) -> None:
        """Receive an existing thread's events. Without this, they start from the first request sent."""
        self.thread, self._seq = thread, after
        self._replay()

    def send(self, request: frames.Request) -> frames.Ack:
        """Returns once the request is stored. Until then it is sent again with the same id, which is harmless."""
        if len(chunks.split(request.model_dump_json())) > frames.CHUNKS_PER_CLIENT_FRAME:
            raise TooLarge(f"This message is too long. The limit is {frames.MESSAGE_CHARACTERS:,} characters.")
        self._unacknowledged, self._ack, self._faults = request, None, 0
        try:
            self._post(request)
            while self._ack is None:
                self._step(math.inf)
            return self._ack
        finally:
            self._unacknowledged = None

    def cancel(self, turn: str | None) -> None:
        if self.thread:
            self._post(frames.Cancel(thread=self.thread, turn=turn))

    def receive(self, timeout: float = math.inf) -> Update | None:
        """The next event or delta, or None if none came in time."""
        deadline = time.monotonic() + timeout
        while not self._ready and time.monotonic() < deadline:
            self._step(deadline)
        return self._ready.popleft() if self._ready else None

    def rows(self, table: ArtifactCard) -> Iterator[list[Cell]]:
        """Every row, of which the card has only the first."""
        yield from table.rows
        offset = len(table.rows)
        while offset < table.total:
            page = Rows.model_validate(
                self.get(f"/api/artifacts/{table.id}/rows?offset={offset}&limit={ROWS_PER_PAGE}")
            )
            if not page.rows:
                raise Problem(f"The server has only {offset:,} of the table's {table.total:,} rows.")
            yield from page.rows
            offset += len(page.rows)

    def upload(self, file: Path) -> str:
        """The id by which a message or a request names the file."""
        size = file.stat().st_size
        ticket = UploadTicket.model_validate(self.call("POST", "/api/uploads", {"name": file.name, "size": size}))
        with file.open("rb") as content:
            headers = {**ticket.headers, "Content-Length": str(size)}
            fetch(urllib.request.Request(ticket.url, content, headers, method="PUT"))
        self.call("POST", f"/api/uploads/{ticket.id}/complete")
        return ticket.id

    def get(self, path: str) -> Any:
        return self.call("GET", path)

    def call(self, method: str, path: str, body: object = None) -> Any:
        server = self._server()
        headers = {"Authorization": f"Bearer {server.token}", "Content-Type": "application/json"}
        content = None if body is None else json.dumps(body).encode()
        # So that a command of many requests keeps to the user's rate, and does not fail part way.
        throttled = tenacity.Retrying(
            retry=tenacity.retry_if_exception(lambda error: _asked_wait(error) > 0),
            wait=lambda state: _asked_wait(state.outcome.exception() if state.outcome else None),
            stop=tenacity.stop_before_delay(_THROTTLED_SECONDS),
            reraise=True,
        )
        answer = throttled(lambda: fetch(urllib.request.Request(server.url + path, content, headers, method=method)))
        return json.loads(answer or "null")

    def _server(self) -> Address:
        if server := self._locate():
            return server
        raise Unavailable("Benchside is not running. Start it with `benchside up`.")

    def _connect(self) -> None:
        server = self._server()
        address = f"{server.socket}?token={quote(server.token, safe='')}"
        proxy: Literal[True] | None = None if is_loopback(address) else True
        try:
            self._socket = self._closing.enter_context(
                connect(address, proxy=proxy, compression=None, max_queue=None, close_timeout=1)
            )
        except (OSError, WebSocketException) as error:
            if isinstance(error, InvalidStatus) and error.response.status_code == 401:
                raise Unauthorized("The server refused the token.") from None
            raise Unavailable(f"Cannot reach the server at {server.url}: {error}") from None
        self._ping_at = time.monotonic() + self._ping_seconds
        self._replay()
        if self._unacknowledged:
            self._post(self._unacknowledged)

    def _drop(self) -> None:
        self._socket = None
        self._pieces.clear()
        self._closing.close()

    def _post(self, frame: BaseModel) -> None:
        if self._socket:
            with suppress(ConnectionClosed):  # The next read notices, and reconnects.
                for piece in chunks.split(frame.model_dump_json()):
                    self._socket.send(piece)

    def _replay(self) -> None:
        self._fill_at = math.inf
        if self.thread and self._seq is not None:
            self._post(frames.Subscribe(thread=self.thread, after=self._seq))

    def _step(self, deadline: float) -> None:
        if self._socket is None:
            try:
                return self._connect()
            except (Unavailable, Unauthorized) as error:
                return self._endure(error)
        now = time.monotonic()
        if now >= self._fill_at:
            self._replay()
        if now >= self._ping_at:
            # The answer to a ping includes the latest event, which reveals a push that was lost.
            self._ping_at = now + self._ping_seconds
            self._post(self._unacknowledged or frames.Ping())
        try:
            text = self._socket.recv(max(0, min(deadline, self._ping_at, self._fill_at) - now))
        except TimeoutError:
            return None
        except ConnectionClosed:
            return self._endure(Unavailable("The server keeps closing the connection."))
        return self._read(text)

    def _endure(self, error: Problem) -> None:
        """Start again on a new connection, unless the outage has gone on too long."""
        self._drop()
        self._down_since = min(self._down_since, time.monotonic())
        if time.monotonic() - self._down_since >= self.patience:
            raise error
        time.sleep(_RETRY_SECONDS)

    def _read(self, text: str | bytes) -> None:
        body = json.loads(text)
        if "type" not in body:  # The gateway's own report that a handler failed or timed out.
            self._faults += 1
            failed = Unavailable(f"The server could not handle the request: {body.get('message')}.")
            if self._unacknowledged and self._faults >= _MOST_FAULTS:
                raise failed
            return self._endure(failed)
        frame = _FRAME.validate_python(body)
        if isinstance(frame, frames.Error):
            refused = Refused(frame.code, frame.message)
            if frame.code in (Unavailable.code, Unauthorized.code):
                return self._endure(refused)
            if frame.retry_after and frame.id is None:
                time.sleep(frame.retry_after)
                return self._replay()
            if frame.id is None or (self._unacknowledged and frame.id == self._unacknowledged.id):
                raise refused
        self._down_since = math.inf
        return self._take(frame)

    def _take(self, frame: frames.ServerFrame) -> None:
        match frame:
            case frames.Chunk():
                pieces = self._pieces.setdefault(frame.id, {})
                pieces[frame.index] = frame.data
                if len(pieces) == frame.count:
                    del self._pieces[frame.id]
                    self._read("".join(pieces[index] for index in range(frame.count)))
            case frames.Ack() if self._unacknowledged and frame.id == self._unacknowledged.id:
                self._ack = frame
                if self._seq is None:
                    self.thread, self._seq = frame.thread, frame.seq - 1
                self._release()
            case frames.Logged() if self.thread in (None, frame.thread):
                self._early[frame.seq] = frame
                self._release()
            case frames.Delta() if frame.thread == self.thread:
                self._ready.append(frame)
            case frames.Synced() if frame.more:
                self._replay()

    def _release(self) -> None:
        if self._seq is None:
            return
        while logged := self._early.pop(self._seq + 1, None):
            self._ready.append(logged)
            self._seq = logged.seq
        self._early = {seq: logged for seq, logged in self._early.items() if seq > self._seq}
        self._fill_at = min(self._fill_at, time.monotonic() + _GAP_SECONDS) if self._early else math.inf
