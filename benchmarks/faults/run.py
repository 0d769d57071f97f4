"""One run: the cases among faults, then one of each kind in the calm that follows, then a poison message."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import aiohttp
from tenacity import AsyncRetrying, RetryCallState, RetryError, retry_if_result, stop_after_attempt, wait_fixed

from benchmarks.faults import checks, conversations, storm
from benchmarks.faults.clients import Network
from benchmarks.faults.conversations import Conversation
from benchmarks.faults.ledger import Ledger
from benchmarks.faults.outside import Outside
from benchmarks.faults.server import Server, until

STALLED_SECONDS = 300
"""With no new event for so long, the run stops waiting and checks what it has."""
_TRIES = 4


@dataclass
class Outcome:
    threads: list[checks.Thread] = field(default_factory=list)
    faults: Counter[str] = field(default_factory=Counter)
    in_flight: Counter[str] = field(default_factory=Counter)
    starts: Counter[str] = field(default_factory=Counter)
    retaken: int = 0
    """Turns that were cut off, and taken up again."""
    poisoned: int = 0
    bystanders_hit: int = 0
    breaches: list[str] = field(default_factory=list)


async def run(folder: Path, seed: int, turns: int, threads: int, workers: int) -> Outcome:
    outcome, ledger = Outcome(), Ledger(folder / "ledger")
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        outside = Outside(ledger, seed, outcome.faults, http)
        async with outside.serving() as url:
            server = Server(folder, workers, f"{url}/v1", {"ledger": str(ledger.path), "facility": url, "seed": seed})
            outside.gateway = lambda: server.running
            try:
                await server.start()
                await server.load_graph()
                network = Network(server, http, random.Random(f"{seed} network"), outcome.faults)
                await _Run(network, ledger, seed, outcome).go(turns, threads)
            finally:
                await asyncio.to_thread(server.stop)
    return outcome


class _Run:
    def __init__(self, network: Network, ledger: Ledger, seed: int, outcome: Outcome) -> None:
        self._network, self._server, self._ledger = network, network.server, ledger
        self._seed, self._outcome, self._numbers = seed, outcome, count(1)
        self._storm = storm.Storm(network.server, network.http, random.Random(f"{seed} storm"), outcome.faults)
        self._talks: list[Conversation] = []

    async def go(self, turns: int, threads: int) -> None:
        playing = asyncio.create_task(self._play(turns, threads))
        heard, when = -1, time.monotonic()
        while not playing.done() and time.monotonic() - when < STALLED_SECONDS:
            await asyncio.wait([playing], timeout=1)
            if heard < (heard := sum(len(client.log) for talk in self._talks for client in talk.clients)):
                when = time.monotonic()
        if playing.cancel():
            self._outcome.breaches.append(f"Nothing happened for {STALLED_SECONDS} seconds.")
        with suppress(asyncio.CancelledError):
            await playing
        async with asyncio.timeout(STALLED_SECONDS):
            await self._judge()

    async def _play(self, turns: int, threads: int) -> None:
        async with asyncio.TaskGroup() as connected:
            async with asyncio.TaskGroup() as tasks:
                self._talks = [Conversation(self._network, tasks) for _ in range(threads)]
                links = [connected.create_task(c.stay_connected()) for talk in self._talks for c in talk.clients]
                await self._among_faults(turns)
            await self._in_calm()
            for talk in self._talks:
                for row in await self._server.sql("SELECT seq FROM threads WHERE id = %s", talk.thread):
                    await until(lambda talk=talk, row=row: all(len(c.log) >= row["seq"] for c in talk.clients))
            for link in links:
                link.cancel()

    async def _case(self, talk: Conversation, kind: str) -> checks.Case:
        number = next(self._numbers)
        return await talk.play(kind, number, random.Random(f"{self._seed} {number}"))

    async def _recovered(self, talk: Conversation, kind: str) -> None:
        """An agent that was found unwell is believed to be so for some seconds more."""

        def found_unwell(case: checks.Case) -> bool:
            problems = checks.cards(checks.Thread("", talk.log, [], []).frames(case), "problem")
            return any(card["code"] == "unavailable" for card in problems)

        def excuse(state: RetryCallState) -> None:
            state.outcome.result().in_calm = False

        retrying = AsyncRetrying(
            retry=retry_if_result(found_unwell),
            stop=stop_after_attempt(_TRIES),
            wait=wait_fixed(5),
            before_sleep=excuse,
        )
        with suppress(RetryError):  # The checks report the last case.
            await retrying(self._case, talk, kind)

    async def _among_faults(self, turns: int) -> None:
        draws = random.Random(self._seed)
        kinds = list(conversations.draw(draws, turns))
        blows = storm.schedule(draws, turns, len(kinds))
        # A thread has one case under way, or two, so that messages also queue behind each other.
        room = {talk: asyncio.Semaphore(1 + at % 2) for at, talk in enumerate(self._talks)}

        async def case(talk: Conversation, kind: str, begun: asyncio.Event) -> None:
            async with room[talk]:
                begun.set()
                await self._case(talk, kind)

        async with asyncio.TaskGroup() as cases:
            for at, kind in enumerate(kinds):
                talk = await until(lambda at=at: next((t for t in self._from(at) if not room[t].locked()), None))
                cases.create_task(case(talk, kind, begun := asyncio.Event()))
                await begun.wait()
                for blow in blows.get(at, ()):
                    await self._storm.strike(blow)
        self._network.calm = True
        self._ledger.calm()

    def _from(self, at: int) -> Iterator[Conversation]:
        return (self._talks[(at + step) % len(self._talks)] for step in range(len(self._talks)))

    async def _in_calm(self) -> None:
        await self._storm.ready()
        talks, workers = self._talks, self._server.workers
        await asyncio.gather(
            *(self._recovered(talks[n % len(talks)], kind) for n, kind in enumerate(conversations.KINDS))
        )
        # Work goes to the worker that has least, so each must be up if each is to hold a bystander.
        await self._storm.all_workers()
        guilty, innocent = talks[0], talks[1 : 1 + 3 * workers]
        async with asyncio.TaskGroup() as cases:
            for talk in innocent:
                cases.create_task(self._case(talk, "bystander"))
            await until(lambda: len(self._ledger.count("stood")) >= len(innocent))
            await self._case(guilty, "poison")
            await self._case(guilty, "plain question")

    async def _judge(self) -> None:
        outcome, sql = self._outcome, self._server.sql
        query = (
            "SELECT 'event' AS type, thread::text, seq, turn::text, event FROM events WHERE thread = %s ORDER BY seq"
        )
        for talk in (talk for talk in self._talks if talk.thread):
            seen = [client.log for client in talk.clients]
            outcome.threads.append(checks.Thread(str(talk.thread), await sql(query, talk.thread), seen, talk.cases))
        [totals] = await sql(
            """SELECT count(*) FILTER (WHERE attempts > 1) AS retaken, count(*) FILTER (WHERE ending IS NULL) AS open,
                      count(DISTINCT thread) AS threads FROM turns"""
        )
        outcome.faults.update(self._ledger.count("fault"))
        outcome.in_flight, outcome.retaken = self._storm.in_flight, totals["retaken"]
        outcome.starts, killed = self._ledger.count("start"), self._ledger.count("poisoned")
        stood = map(str.split, self._ledger.count("stood"))
        outcome.poisoned, outcome.bystanders_hit = killed.total(), len({case for case, pid in stood if pid in killed})
        outcome.breaches += [*self._network.breaches, *checks.breaches(outcome.threads, outcome.starts)]
        if totals["open"] or totals["threads"] != len(outcome.threads):
            outcome.breaches.append(f"The database has {totals['open']} open turns and {totals['threads']} threads.")
        if not outcome.bystanders_hit:
            outcome.breaches.append("The poison shared a worker with no other turn, so it showed nothing.")
