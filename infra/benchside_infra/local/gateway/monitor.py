"""What an operator's monitoring reads: the health of each part, and Prometheus metrics."""

import asyncio
import hmac
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import get_args

import psycopg
from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics
from prometheus_client.core import CounterMetricFamily
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from benchside.data.graphs import bolt
from benchside.errors import Problem
from benchside.platform.protocol.events import Ending, TurnStatus
from benchside_functions import wiring
from benchside_infra.local.gateway.apis import failure
from benchside_infra.local.gateway.sockets import LocalSockets
from benchside_infra.local.workers.pool import Workers

_CHECK_SECONDS = 3
_FRESH_SECONDS = 0.5
_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)
_BACKLOG = """
    SELECT count(*) AS turns, coalesce(extract(epoch FROM now() - min(created_at)), 0) AS oldest,
           (SELECT coalesce(json_object_agg(launched, count), '{}') FROM (
                SELECT launched, count(*) FROM jobs JOIN runs USING (id) WHERE NOT ended GROUP BY 1) open) AS runs
    FROM turns WHERE ending IS NULL"""


class Monitor:
    """Labels come from fixed sets, so no user's words or ids can reach them."""

    def __init__(self, token: str, sockets: LocalSockets) -> None:
        self.workers: Workers | None = None
        self.stopping = False
        self._token, self._sockets = token, sockets
        self._threads = ThreadPoolExecutor(4, thread_name_prefix="monitor")
        self._checks: dict[Callable[[], bool], tuple[float, asyncio.Future[bool]]] = {}
        disable_created_metrics()  # type: ignore[no-untyped-call]
        counted = self._counted = CollectorRegistry()
        ProcessCollector(registry=counted)
        self._turns = Counter("benchside_turns", "Turns that ended.", ["status"], registry=counted)
        self._seconds = Histogram(
            "benchside_turn_seconds", "A turn's time at work.", buckets=_BUCKETS, registry=counted
        )
        self._calls = Counter("benchside_model_calls", "Calls to the model.", registry=counted)
        self._tokens = Counter("benchside_model_tokens", "The model's tokens.", ["kind"], registry=counted)
        for status in get_args(TurnStatus):
            self._turns.labels(status)
        for kind in ("input", "output"):
            self._tokens.labels(kind)
        counted.register(self)

    def count(self, ending: Ending, seconds: float) -> None:
        self._turns.labels(ending.status).inc()
        self._seconds.observe(seconds)
        self._calls.inc(ending.usage.model_calls)
        self._tokens.labels("input").inc(ending.usage.input_tokens)
        self._tokens.labels("output").inc(ending.usage.output_tokens)

    def collect(self) -> list[CounterMetricFamily]:
        restarts = self.workers.restarts if self.workers else 0
        return [CounterMetricFamily("benchside_worker_restarts", "Worker processes that died.", restarts)]

    async def health(self, request: web.Request) -> web.Response:
        parts = await self._parts()
        ready = all(parts.values()) and not self.stopping
        return web.json_response({"ready": ready, **parts}, status=200 if ready else 503)

    async def metrics(self, request: web.Request) -> web.Response:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        offered = given.strip().encode(errors="replace")
        if scheme.lower() != "bearer" or not hmac.compare_digest(offered, self._token.encode()):
            return failure(401, "unauthorized", "Metrics need the operator's token.")
        body = await asyncio.get_running_loop().run_in_executor(self._threads, self._write, await self._parts())
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def _parts(self) -> dict[str, bool]:
        database, graph = await asyncio.gather(self._check(_database_answers), self._check(_graph_answers))
        return {"database": database, "graph": graph, "workers": self.workers is None or self.workers.ready > 0}

    async def _check(self, check: Callable[[], bool]) -> bool:
        """Health needs no token, so callers share a check: a flood of them costs no more than one."""
        began, result = self._checks.get(check, (0, None))
        if result is None or (result.done() and time.monotonic() - began > _FRESH_SECONDS):
            result = asyncio.get_running_loop().run_in_executor(self._threads, check)
            self._checks[check] = time.monotonic(), result
        done, _ = await asyncio.wait([result], timeout=_CHECK_SECONDS)
        return bool(done) and result.result()

    def _write(self, parts: dict[str, bool]) -> bytes:
        now = CollectorRegistry()

        def gauge(name: str, text: str, *labels: str) -> Gauge:
            return Gauge(f"benchside_{name}", text, labels, registry=now)

        healthy = gauge("healthy", "1 if the part answers.", "part")
        for part, answers in parts.items():
            healthy.labels(part).set(answers)
        gauge("sockets", "Open WebSockets.").set(len(self._sockets.open))
        gauge("workers", "Worker processes that can take turns.").set(self.workers.ready if self.workers else 0)
        # With the database away these are left out, since a zero would read as good news.
        with suppress(psycopg.OperationalError), wiring.platform().db.pool.connection(timeout=2) as connection:
            [row] = connection.execute(_BACKLOG)
            gauge("open_turns", "Turns that have not ended.").set(row["turns"])
            gauge("oldest_open_turn_seconds", "The age of the oldest.").set(row["oldest"])
            runs = gauge("open_runs", "Pipeline runs that have not ended.", "state")
            runs.labels("waiting").set(row["runs"].get("false", 0))
            runs.labels("launched").set(row["runs"].get("true", 0))
        return generate_latest(self._counted) + generate_latest(now)


def _database_answers() -> bool:
    try:
        with wiring.platform().db.pool.connection(timeout=2) as connection:
            connection.execute("SELECT 1")
    except psycopg.OperationalError:
        return False
    return True


def _graph_answers() -> bool:
    try:
        bolt.check(wiring.platform().settings)
    except Problem:
        return False
    return True
