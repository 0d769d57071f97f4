"""Measures Benchside beside its peers, all on one Postgres and one scripted model: python -m benchmarks.peers."""

import asyncio
import re

import click

from benchmarks.peers import race, report
from benchmarks.peers.entrants import LOCK, OURS, PEERS
from benchmarks.rig import model, server


async def measure(names: list[str], turns: int) -> dict[str, race.Figures]:
    found = {}
    with server.own_postgres() as postgres:
        async with model.serving() as scripted:
            for name in names:
                click.echo(f"Running {name}", err=True)
                found[name] = await race.run(name, postgres, scripted, turns)
    return found


@click.command(help=__doc__)
@click.option("--turns", type=click.IntRange(2), default=200, show_default=True, help="The length of the thread.")
@click.option("--only", multiple=True, type=click.Choice([*OURS, *PEERS]), help="Run this one. It may be repeated.")
def main(turns: int, only: tuple[str, ...]) -> None:
    versions = re.findall(r"^(?:langgraph-supervisor|langchain|openai-agents)==\S+", LOCK.read_text(), re.MULTILINE)
    print(f"{server.machine()}; {turns} turns; {', '.join(versions)}")
    found = asyncio.run(measure(list(only or [*OURS, *PEERS]), turns))
    print(f"\n{report.figures(found)}")
    if found.keys() & PEERS and found.keys() & OURS:
        print(f"\n{report.targets(found)}")


if __name__ == "__main__":
    main()
