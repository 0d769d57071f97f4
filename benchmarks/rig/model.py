"""One scripted model for every contender. It takes the shortest way to the answer that a request's tools allow."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import count

from aiohttp import web

from benchmarks.rig import work
from benchside.testing import call, output, say, streams
from benchside.testing.received import Received
from benchside.testing.steps import Step

FIRST_TOKEN_SECONDS = 0.3


@dataclass(frozen=True)
class Heard:
    answered: float
    bytes: int


@dataclass
class Model:
    url: str = ""
    delay: float = 0
    """To the first token, from the request's arrival: the time that it takes us to read a long prompt is within it."""
    heard: list[Heard] = field(default_factory=list)
    _serials: count = field(default_factory=count)

    async def answer(self, request: web.Request) -> web.StreamResponse:
        arrived, sent = time.monotonic(), await request.read()
        self.heard.append(Heard(arrived + self.delay, len(sent)))
        api = "responses" if request.path.endswith("/responses") else "chat"
        received = Received(api, json.loads(sent), len(sent), {})
        events = getattr(streams, api)(_step(received), received.body, next(self._serials))
        pieces = [(f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in events]
        await asyncio.sleep(arrived + self.delay - time.monotonic())
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for piece in pieces:
            await response.write(piece.encode())
        await response.write_eof(b"data: [DONE]\n\n" if api == "chat" else b"")
        return response


def _step(request: Received) -> Step:
    items = request.body.get("messages") or request.body["input"]
    latest = max(at for at, item in enumerate(items) if item.get("role") == "user")
    said = json.dumps(items[latest]["content"])
    # A planner is told of earlier turns first, and a specialist of its task first.
    number = int(re.findall(r"\d+", said)[-1 if request.output else 0])
    specialist, task = work.specialist_for(number), work.question("plain", number)
    if request.output:
        return output({"kind": "steps", "steps": [{"name": "look", "agent": specialist.name, "task": task}]})
    since = items[latest + 1 :]
    called = {item.get("name") for item in since if item.get("type") == "function_call"}
    called |= {made["function"]["name"] for item in since for made in item.get("tool_calls") or ()}
    ways = {
        specialist.tool: {"number": number},
        f"transfer_to_{specialist.name}": {},
        f"ask_{specialist.name}": {"input": task},
    }
    way = next((name for name in ways if name in request.tools and name not in called), None)
    return call(way, **ways[way]) if way else say(work.SUMMARY)


@asynccontextmanager
async def serving() -> AsyncIterator[Model]:
    model, app = Model(), web.Application(client_max_size=2**30)
    app.router.add_post("/v1/responses", model.answer)
    app.router.add_post("/v1/chat/completions", model.answer)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        model.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
        yield model
    finally:
        await runner.cleanup()
