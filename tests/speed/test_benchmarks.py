"""Short runs of the benchmarks of speed and load. Counts and bytes are asserted, and times never."""

import asyncio
from dataclasses import replace

import pytest

from benchmarks.load import crowd, growth, neighbours
from benchmarks.load.__main__ import AGENTS
from benchmarks.peers import race, report
from benchmarks.peers.entrants import OURS, PEERS
from benchmarks.rig import model, server, sockets

CALLS = dict(zip([*OURS, *PEERS], [(0, 0), (1, 2), (2, 3), (2, 4), (2, 4), (2, 3), (2, 4)], strict=True))


@pytest.mark.parametrize("name", [*(pytest.param(name, marks=pytest.mark.slow) for name in OURS), *PEERS])
def test_each_contender_gives_the_rows_in_the_fewest_calls_that_it_can(postgres, name):
    async def run():
        async with model.serving() as scripted:
            return await race.run(name, postgres.server, scripted, turns=20 if name in OURS else 3, timed=1)

    found = asyncio.run(run())
    before_rows, in_all = CALLS[name]
    assert found.calls == in_all
    # On a busy machine, the next call may be answered before the rows have been seen.
    assert before_rows <= found.calls_before_rows <= in_all
    assert found.stored_bytes > 0
    assert name in PEERS or found.prompt_bytes <= 20_000


def test_a_target_is_judged_against_the_best_peer():
    peer = race.Figures(2, 4, 800, 1500, 400_000, 50_000, 10**6, 200, 10)
    ours = race.Figures(1, 2, 400, 700, 20_001, 9000, 3 * 10**6, 50, 20)
    first, second, *_ = PEERS
    table = report.targets({"model, agent evident": ours, first: peer, second: replace(peer, first_rows_ms=600)})
    missed = [line.split(" | ")[0] for line in table.splitlines() if "MISSED" in line]
    assert missed == ["| time to first rows, ms", "| prompts in a turn, KB"]
    assert table.count("held") == 4


class Forgetful(sockets.Client):
    async def connect(self):
        socket = await super().connect()
        socket.log = type("Holed", (dict,), {"__setitem__": lambda log, n, event: n == 2 or log.update({n: event})})()
        return socket


@pytest.mark.slow
def test_a_crowd_loses_nothing_a_loss_would_be_noticed_and_stuck_threads_block_no_other(postgres):
    async def run(url):
        async with (
            model.serving() as scripted,
            server.up(url, scripted.url, AGENTS) as started,
            sockets.client(started.running) as client,
        ):
            held = await crowd.hold(client, url, sockets=40, threads=8, turns=3)
            with pytest.raises(crowd.Lost, match=r"It lacks \[2\]"):
                await crowd.hold(Forgetful(client.server, client.http), url, sockets=1, threads=1, turns=1)
            return held, await neighbours.compare(client, stuck=10, rounds=1, turns=2)

    held, times = asyncio.run(run(postgres.server.create_database("crowd")))
    assert (len(held.turns), held.most_at_once) == (24, 8)
    assert (len(times.beside), len(times.cancels)) == (2, 10)


@pytest.mark.slow
def test_a_turn_reads_no_more_rows_when_ten_times_the_threads_are_stored(postgres):
    async def run():
        async with model.serving() as scripted:
            return await growth.compare(postgres.server, scripted.url, threads=300, turns=9)

    few, many = asyncio.run(run())
    # One scan of the threads in any turn or sweep would add more than this.
    assert many.rows_read < few.rows_read + 250
