"""The open WebSockets, and posting to them from any thread without waiting for the client."""

import asyncio
import threading
import time
from contextlib import suppress

from aiohttp import WSCloseCode, web

from benchside.platform.protocol.frames import FRAME_BYTES

BACKLOG_BYTES = 32 * 1024 * 1024


def measure(frame: str) -> int:
    if (size := len(frame.encode())) > FRAME_BYTES:
        raise ValueError(f"A frame of {size:,} bytes is over the gateway's limit of {FRAME_BYTES:,}.")
    return size


class Outbox:
    """One connection's frames on their way out."""

    def __init__(self, socket: web.WebSocketResponse, most_bytes: int) -> None:
        self.active_at = time.monotonic()
        self.ended: asyncio.Future[tuple[int, str]] = asyncio.get_running_loop().create_future()
        """The code and reason to close with."""
        self._socket, self._room = socket, most_bytes
        self._frames: asyncio.Queue[tuple[str, int] | None] = asyncio.Queue()
        self._lock = threading.Lock()
        self._parting: tuple[int, str] = WSCloseCode.OK, ""

    def put(self, frame: str, size: int) -> bool:
        with self._lock:
            self._room -= size
            fits = self._room >= 0
        loop = self.ended.get_loop()
        if fits:
            loop.call_soon_threadsafe(self._frames.put_nowait, (frame, size))
        else:
            loop.call_soon_threadsafe(self.end, WSCloseCode.TRY_AGAIN_LATER, "Too far behind: reconnect and replay")
        return fits

    def finish(self, code: int = WSCloseCode.OK, reason: str = "") -> None:
        """Close after the frames already posted, one of which may say why."""
        self._parting = code, reason
        self.ended.get_loop().call_soon_threadsafe(self._frames.put_nowait, None)

    def end(self, code: int, reason: str) -> None:
        if not self.ended.done():
            self.ended.set_result((code, reason))

    async def drain(self) -> None:
        with suppress(ConnectionError):
            while item := await self._frames.get():
                await self._socket.send_str(item[0])
                self.active_at = time.monotonic()
                with self._lock:
                    self._room += item[1]
        self.end(*self._parting)


class LocalSockets:
    def __init__(self) -> None:
        self.open: dict[str, Outbox] = {}

    def post(self, connection: str, frame: str) -> bool:
        size, outbox = measure(frame), self.open.get(connection)
        try:
            return outbox is not None and outbox.put(frame, size)
        except RuntimeError:  # The gateway's loop has just closed.
            return False

    def close(self, connection: str) -> None:
        if outbox := self.open.get(connection):
            with suppress(RuntimeError):
                outbox.finish()
