"""A bare client. It never asks for a replay, so a frame that the server loses stays lost and is noticed."""

import asyncio
import json
import time
import uuid
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import aiohttp

from benchside_infra.local.home import Running

Frame = dict[str, Any]
PATIENCE_SECONDS = 600


@dataclass
class Asked:
    """A turn, with its moments by `time.monotonic`."""

    sent: float
    thread: str
    turn: str
    first_rows: float = 0
    ended: float = 0
    status: str = ""
    artifact: str = ""


class Socket:
    def __init__(self, link: aiohttp.ClientWebSocketResponse) -> None:
        self.link = link
        self.log: dict[int, Frame] = {}
        """The events of the one thread that it follows, by their numbers."""
        self.resent = 0
        self._last: Frame = {}
        self._turns: defaultdict[str, dict[str, Any]] = defaultdict(dict)

    async def post(self, frame: Frame) -> None:
        self._last = frame
        await self.link.send_json(frame)

    async def until(self, wanted: Callable[[Frame], bool]) -> Frame:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                frame = await self.link.receive_json()
                # The gateway's own time-out has no type. As the protocol asks, the frame is sent again.
                if "type" not in frame or frame.get("code") == "unavailable":
                    self.resent += 1
                    await self.post(self._last)
                    continue
                if frame["type"] == "error":
                    raise RuntimeError(f"The server refused a frame: {frame}")
                if frame["type"] == "event":
                    self._note(frame)
                if wanted(frame):
                    return frame

    def _note(self, frame: Frame) -> None:
        event, turn = frame["event"], self._turns[frame["turn"]]
        self.log[frame["seq"]] = event
        if event.get("activityType") == "artifact" and event["content"]["rows"] and "first_rows" not in turn:
            turn |= {"first_rows": time.monotonic(), "artifact": event["content"]["id"]}
        if event["type"] == "RUN_FINISHED":
            turn |= {"ended": time.monotonic(), "status": event["result"]["status"]}

    async def send(self, text: str, thread: str | None = None, reader: str = "auto") -> Asked:
        sent, key = time.monotonic(), uuid.uuid4().hex
        await self.post({"type": "message", "id": key, "thread": thread, "text": text, "reader": reader})
        ack = await self.until(lambda frame: frame["type"] == "ack" and frame["id"] == key)
        return Asked(sent, ack["thread"], ack["turn"])

    async def finish(self, asked: Asked) -> Asked:
        if "ended" not in (seen := self._turns[asked.turn]):
            await self.until(lambda _: "ended" in seen)
        return Asked(asked.sent, asked.thread, asked.turn, **seen)

    async def ask(self, text: str, thread: str | None = None) -> Asked:
        asked = await self.finish(await self.send(text, thread))
        if asked.status != "answered" or not asked.first_rows:
            raise RuntimeError(f"“{text}” gave no rows: {json.dumps(list(self.log.values())[-4:])}")
        return asked


@dataclass(frozen=True)
class Client:
    server: Running
    http: aiohttp.ClientSession

    async def connect(self) -> Socket:
        return Socket(await self.http.ws_connect(self.server.socket, params={"token": self.server.token}))

    async def rows(self, artifact: str) -> list[list[Any]]:
        async with self.http.get(f"{self.server.url}/api/artifacts/{artifact}/rows?limit=1000") as response:
            response.raise_for_status()
            return (await response.json())["rows"]


@asynccontextmanager
async def client(server: Running) -> AsyncIterator[Client]:
    headers = {"Authorization": f"Bearer {server.token}"}
    async with aiohttp.ClientSession(headers=headers, connector=aiohttp.TCPConnector(limit=0)) as http:
        yield Client(server, http)
