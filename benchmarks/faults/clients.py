"""A client that keeps the protocol's rules, over a network that loses, repeats and delays its frames."""

import asyncio
import json
import random
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import aiohttp

from benchmarks.faults.server import Server, until

Frame = dict[str, Any]
_AGAIN_SECONDS = 10
_PASSING = ("unavailable", "busy", "unauthorized")


@dataclass
class Network:
    server: Server
    http: aiohttp.ClientSession
    draws: random.Random
    faults: Counter[str]
    calm: bool = False
    breaches: list[str] = field(default_factory=list)
    """What a client saw that the protocol rules out."""

    def befalls(self, fault: str, chance: float) -> bool:
        if befell := not self.calm and self.draws.random() < chance:
            self.faults[fault] += 1
        return befell


class Client:
    def __init__(self, network: Network) -> None:
        self.thread: str | None = None
        self.log: list[Frame] = []
        self.acks: dict[str, Frame] = {}
        self._network = network
        self._link: aiohttp.ClientWebSocketResponse | None = None
        self._unacknowledged: dict[str, Frame] = {}
        self._early: dict[int, Frame] = {}
        self._synced = self._replaying = False

    async def stay_connected(self) -> None:
        network = self._network
        while True:
            server = await until(lambda: network.server.running)
            with suppress(aiohttp.ClientError, ConnectionError, TimeoutError):
                async with network.http.ws_connect(server.socket, params={"token": server.token}) as link:
                    self._link, self._synced = link, False
                    repeating = asyncio.create_task(self._repeat())
                    try:
                        async for message in link:
                            if message.type is aiohttp.WSMsgType.TEXT:
                                await self._hear(json.loads(message.data))
                    finally:
                        self._link = None
                        repeating.cancel()
            await asyncio.sleep(0.2 + network.draws.random())

    def drop(self) -> bool:
        """Cut the connection with no goodbye. False if there was none."""
        connection = self._link._response.connection if self._link else None
        if transport := connection and connection.transport:
            transport.abort()
        return bool(transport)

    async def follow(self, thread: str) -> None:
        self.thread = thread
        await self._subscribe()

    async def request(self, frame: Frame) -> Frame:
        """The acknowledgement."""
        self.acks.pop(frame["id"], None)
        self._unacknowledged[frame["id"]] = frame
        await self.send(frame)
        return await until(lambda: self.acks.get(frame["id"]))

    async def send(self, frame: Frame) -> None:
        if self._link:
            with suppress(aiohttp.ClientError, ConnectionError):
                await self._link.send_json(frame)

    async def _repeat(self) -> None:
        while True:
            for frame in list(self._unacknowledged.values()):
                await self.send(frame)
            await (self.send({"type": "ping"}) if self._synced and not self._early else self._subscribe())
            await asyncio.sleep(_AGAIN_SECONDS * (0.5 + self._network.draws.random()))

    async def _subscribe(self) -> None:
        if self.thread:
            self._replaying = True
            await self.send({"type": "subscribe", "thread": self.thread, "after": len(self.log)})

    async def _hear(self, frame: Frame) -> None:
        match frame.get("type"):
            case "ack" if self._unacknowledged.pop(frame["id"], None):
                self.acks[frame["id"]] = frame
            case "ack" if frame != self.acks.get(frame["id"]):
                self._network.breaches.append(f"One request got two different acknowledgements: {frame}")
            case "event" if not self._network.befalls("push lost", 0.005):
                self._apply(frame)
                if self._early and not self._replaying:
                    await self._subscribe()
            case "synced":
                self._synced, self._replaying = True, False
                if frame["more"] or self._early:
                    await self._subscribe()
            case "error" if frame["code"] not in _PASSING:
                self._network.breaches.append(f"A good frame was refused: {frame}")
            case "chunk":
                self._network.breaches.append("A frame came in chunks, though none of the run's is that large.")
            case None:
                self._network.faults["(seen) handler failed or timed out"] += 1

    def _apply(self, frame: Frame) -> None:
        seq = frame["seq"]
        known = self.log[seq - 1] if seq <= len(self.log) else self._early.setdefault(seq, frame)
        if known != frame:
            self._network.breaches.append(f"Event {seq} of {frame['thread']} came twice, and differed.")
        while following := self._early.pop(len(self.log) + 1, None):
            self.log.append(following)
