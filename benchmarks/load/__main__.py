"""Puts the real `benchside up` under load, on loopback: python -m benchmarks.load. It fails if anything is lost."""

import asyncio
import resource
from statistics import median

import click

from benchmarks.load import crowd, growth, neighbours
from benchmarks.rig import model, server, sockets
from benchside_infra.local.postgres import Postgres

AGENTS = server.SPECIALISTS | {"incubator": "benchmarks.load.slow:agent"}
PARTS = ("crowd", "neighbours", "growth")
STUCK = 10


def _ms(seconds: list[float]) -> str:
    return f"{1000 * median(seconds):,.0f} ms"


async def _crowd(client: sockets.Client, url: str, count: int, threads: int) -> None:
    held = await crowd.hold(client, url, count, threads, turns=3)
    waits = [turn.ended - turn.sent for turn in held.turns]
    print(f"{count:,} sockets, {threads} threads, {held.most_at_once} turns open at once: nothing was lost")
    print(f"  {len(waits):,} turns in {held.seconds:.1f} s; median {_ms(waits)}, longest {_ms([max(waits)])}")
    print(f"  {held.events:,} events received, each equal to the stored one; every row was read back")
    print(f"  {held.resent} frames had to be sent again")


async def _neighbours(client: sockets.Client) -> None:
    times = await neighbours.compare(client, STUCK, rounds=5, turns=15)
    ratio = median(times.beside) / median(times.alone)
    print(f"a turn alone {_ms(times.alone)}, beside {STUCK} stuck threads {_ms(times.beside)}: {ratio:.2f}x")
    print(f"  cancelling {STUCK} at once took at most {max(times.cancels):.2f} s")


async def _growth(postgres: Postgres, model_url: str, threads: int) -> None:
    few, many = await growth.compare(postgres, model_url, threads, turns=90)
    ratio = median(many.seconds) / median(few.seconds)
    print(
        f"a turn among {few.threads:,} threads {_ms(few.seconds)}, {many.threads:,} {_ms(many.seconds)}: {ratio:.2f}x"
    )
    print(f"  rows read for it: {few.rows_read:,.0f} and {many.rows_read:,.0f}: {many.rows_read / few.rows_read:.2f}x")


async def measure(parts: tuple[str, ...], count: int, threads: int, stored: int, workers: int) -> None:
    with server.own_postgres() as postgres:
        async with model.serving() as scripted:
            if {"crowd", "neighbours"} & set(parts):
                scripted.delay, url = model.FIRST_TOKEN_SECONDS, postgres.url()
                async with (
                    server.up(url, scripted.url, AGENTS, ["--workers", str(workers)]) as started,
                    sockets.client(started.running) as client,
                ):
                    if "crowd" in parts:
                        await _crowd(client, url, count, threads)
                    if "neighbours" in parts:
                        await _neighbours(client)
            if "growth" in parts:
                scripted.delay = 0
                await _growth(postgres, scripted.url, stored)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--sockets", "count", type=click.IntRange(1), default=1000, help="Open at once.")
@click.option("--threads", type=click.IntRange(1), default=100, help="Busy at once.")
@click.option("--stored", type=click.IntRange(1), default=1000, help="Threads to store, and then ten times as many.")
@click.option("--workers", type=click.IntRange(0), default=0, help="As for `benchside up`.")
@click.option("--only", multiple=True, type=click.Choice(PARTS), help="Run this part. It may be repeated.")
def main(count: int, threads: int, stored: int, workers: int, only: tuple[str, ...]) -> None:
    if count < threads:
        raise click.UsageError("Each thread needs a socket, so --sockets cannot be less than --threads.")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft < (needed := count + 1000):
        resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))
    print(server.machine())
    asyncio.run(measure(only or PARTS, count, threads, stored, workers))


if __name__ == "__main__":
    main()
