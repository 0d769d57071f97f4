"""Kills and restarts the server's parts, at points of the run that the seed chooses."""

import asyncio
import random
import signal
from collections import Counter
from contextlib import suppress

import aiohttp
import psutil

from benchmarks.faults.server import Server, until

# One of each to so many turns, and one at least.
RATES = {
    "worker killed": 40,
    "database connections cut": 40,
    "postgres killed": 200,
    "postgres restarted": 250,
    "graph server killed": 200,
    "gateway killed": 200,
}
_RUNNING = """SELECT count(*) FROM turns JOIN threads ON threads.id = thread
              WHERE ending IS NULL AND attempts > 0 AND lease IS NOT NULL"""
_CUT = """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
          WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'"""


def schedule(draws: random.Random, turns: int, cases: int) -> dict[int, list[str]]:
    """The blows that follow the start of each case. Points in the work, unlike times, mean the same on any machine."""
    blows: dict[int, list[str]] = {}
    for blow, rate in RATES.items():
        for _ in range(max(1, turns // rate)):
            blows.setdefault(draws.randrange(cases), []).append(blow)
    return blows


class Storm:
    def __init__(self, server: Server, http: aiohttp.ClientSession, draws: random.Random, faults: Counter[str]) -> None:
        self._server, self._http, self._draws, self._faults = server, http, draws, faults
        self.in_flight: Counter[str] = Counter()
        """The blows that fell while a worker held an open turn."""

    async def strike(self, blow: str) -> None:
        """Only the part that is struck need be up, so a blow may fall while another part is still recovering."""
        await asyncio.sleep(self._draws.random() / 2)
        while True:
            await self.ready({"worker": "workers", "graph": "graph"}.get(blow.split()[0], "database"))
            for _ in range(20):
                if running := (await self._server.sql(_RUNNING))[0]["count"]:
                    break
                await asyncio.sleep(0.05)
            if await self._land(blow):
                self._faults[blow] += 1
                self.in_flight[blow] += bool(running)
                return

    async def ready(self, part: str = "ready") -> None:
        while True:
            server = await until(lambda: self._server.running)
            with suppress(aiohttp.ClientError, TimeoutError):
                async with self._http.get(f"{server.url}/api/health") as response:
                    if (await response.json()).get(part):
                        return
            await asyncio.sleep(0.3)

    async def all_workers(self) -> None:
        while True:
            server = await until(lambda: self._server.running)
            headers = {"Authorization": f"Bearer {server.token}"}
            async with self._http.get(f"{server.url}/metrics", headers=headers) as response:
                if f"benchside_workers {self._server.workers}.0" in await response.text():
                    return
            await asyncio.sleep(0.3)

    async def _land(self, blow: str) -> bool:
        server = self._server
        if blow == "database connections cut":
            return bool(await server.sql(_CUT))
        if blow == "gateway killed" and server.process:
            server.running = None
            server.process.kill()
            await asyncio.to_thread(server.process.wait)
            await server.start()
            return True
        name = f"worker-{self._draws.randint(1, server.workers)}" if blow == "worker killed" else blow.split()[0]
        if process := server.child(name):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGINT if blow == "postgres restarted" else signal.SIGKILL)
                await until(lambda: server.child(name) != process)
                return True
        return False
