"""The services that the server calls: a model that often fails, and a facility whose reports are unreliable."""

import asyncio
import json
import random
import re
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import aiohttp
from aiohttp import web
from yarl import URL

from benchmarks.faults.ledger import Ledger
from benchside.testing import call, output, say, streams
from benchside.testing.received import Received
from benchside.testing.steps import Step
from benchside_infra.local.home import Running

MODEL_FAULTS = ("model 5xx", "model 429", "model stream cut", "model stalled")
_EVERY = 7
"""One model call in so many fails, and a few more at random."""


class Outside:
    def __init__(self, ledger: Ledger, seed: int, faults: Counter[str], http: aiohttp.ClientSession) -> None:
        self._ledger, self._faults, self._http = ledger, faults, http
        self._draws, self._calls = random.Random(f"{seed} outside"), 0
        self._keys: set[str] = set()
        self._orders: dict[str, dict[str, Any]] = {}
        self._reports: set[asyncio.Task[None]] = set()
        self.gateway: Callable[[], Running | None] = lambda: None

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[str]:
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._complete)
        app.router.add_post("/orders", self._order)
        app.router.add_get("/orders/{job}", self._enquire)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
            yield f"http://127.0.0.1:{runner.addresses[0][1]}"
        finally:
            for report in self._reports:
                report.cancel()
            await runner.cleanup()

    def _model_fault(self) -> str:
        self._calls += 1
        if self._ledger.is_calm or (self._calls % _EVERY and self._draws.random() > 0.05):
            return ""
        fault = min(MODEL_FAULTS, key=self._faults.__getitem__)
        self._faults[fault] += 1
        return fault

    async def _complete(self, request: web.Request) -> web.StreamResponse:
        received, fault = Received("chat", await request.json(), 0, {}), self._model_fault()
        if fault in MODEL_FAULTS[:2]:
            status = 429 if fault == "model 429" else self._draws.choice([500, 502, 503])
            return web.json_response({"error": {"message": "Scripted."}}, status=status, headers={"Retry-After": "1"})
        pieces = [json.dumps(event) for event in streams.chat(_step(received), received.body, self._calls)]
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        with suppress(ConnectionError):
            for piece in pieces[: self._draws.randrange(len(pieces) - 2)] if fault else [*pieces, "[DONE]"]:
                await response.write(f"data: {piece}\n\n".encode())
                await asyncio.sleep(0.01)
        if fault == "model stalled":
            await asyncio.Event().wait()
        if fault and request.transport:
            request.transport.abort()
        return response

    async def _order(self, request: web.Request) -> web.Response:
        """Work starts once for each idempotency key."""
        body, key = await request.json(), request.headers["Idempotency-Key"]
        if key not in self._keys:
            self._keys.add(key)
            self._ledger.add("start", body["number"])
            self._orders[body["job"]] = {"job": body["job"], "state": "QUEUED", "sequence": 1}
            self._spawn(self._work(body["job"], body["callback"]))
        await asyncio.sleep(self._draws.random())  # So that a worker may die with the work begun and not yet noted.
        return web.json_response({})

    async def _enquire(self, request: web.Request) -> web.Response:
        return web.json_response(self._orders[request.match_info["job"]])

    def _spawn(self, work: Any) -> None:
        self._reports.add(task := asyncio.create_task(work))
        task.add_done_callback(self._reports.discard)

    async def _work(self, job: str, callback: str) -> None:
        for sequence, state in enumerate(("INITIALIZING", "RUNNING", "COMPLETE"), 2):
            await asyncio.sleep(self._draws.random())
            event = self._orders[job] = {"job": job, "state": state, "sequence": sequence}
            fate = "" if self._ledger.is_calm else self._draws.choice(["duplicated", "delayed", "lost", ""])
            if fate:
                self._faults[f"job event {fate}"] += 1
            late = self._draws.random() * 4
            for delay in {"duplicated": [0, late], "delayed": [late], "lost": [], "": [0]}[fate]:
                self._spawn(self._report(callback, event, delay))

    async def _report(self, callback: str, event: dict[str, Any], delay: float) -> None:
        await asyncio.sleep(delay)
        if gateway := self.gateway():  # It has a new port after each start.
            with suppress(aiohttp.ClientError, TimeoutError):
                (await self._http.post(gateway.url + URL(callback).path_qs, json=event)).release()


def _step(request: Received) -> Step:
    said = request.texts[0]
    if request.output:
        case = re.search(r"## The message\nSee to (one|both) of ticket (\d+)\s*$", said)
        if case is None:
            return output({"kind": "cannot", "text": "There is no other way."})
        tools = ["shelf"] if case[1] == "one" else ["shelf", "drawer"]
        steps = [{"name": tool, "agent": "store", "task": f"{tool} {case[2]}"} for tool in tools]
        return output({"kind": "steps", "steps": steps})
    task = re.match(r"Task: (\w+) (\d+)", said)
    done = "already shown" in said or any(item["role"] == "tool" for item in request.body["messages"])
    if task and task[1] in request.tools and not done:
        return call(task[1], number=int(task[2]))
    return say("The entries are listed above. They are in order. Nothing else was found.")
