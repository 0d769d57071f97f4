"""Starts each contender, and gives them all one shape."""

import asyncio
import json
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.rig import server, sockets, work
from benchmarks.rig.packages import installed

LOCK = Path(__file__).with_name("peers.txt")
PEERS = {
    "langgraph-supervisor": ("on_langgraph", "supervisor"),
    "LangChain subagents": ("on_langgraph", "subagents"),
    "openai-agents, handoffs": ("on_openai_agents", "handoffs"),
    "openai-agents, as tools": ("on_openai_agents", "as_tools"),
}
OURS = {"local reader": "plain", "model, agent evident": "evident", "model, agent not evident": "vague"}
"""The wording of the questions is all that differs: a model is configured in each."""


@dataclass(frozen=True)
class Moments:
    """By `time.monotonic`, which all processes share."""

    sent: float
    first_rows: float
    ended: float


@dataclass(frozen=True)
class Entrant:
    process: psutil.Process
    turn: Callable[[int], Awaitable[Moments]]


@asynccontextmanager
async def ours(name: str, database_url: str, model_url: str) -> AsyncIterator[Entrant]:
    """Leaving the block reads every row of every turn back."""
    async with server.up(database_url, model_url) as started, sockets.client(started.running) as client:
        socket = await client.connect()
        turns: dict[int, sockets.Asked] = {}

        async def turn(number: int) -> Moments:
            thread = turns[number - 1].thread if turns else None
            asked = turns[number] = await socket.ask(work.question(OURS[name], number), thread)
            return Moments(asked.sent, asked.first_rows, asked.ended)

        yield Entrant(started.process, turn)
        for number, asked in turns.items():
            if await client.rows(asked.artifact) != work.rows(number):
                raise RuntimeError(f"The rows of turn {number} were not kept.")


@asynccontextmanager
async def peer(name: str, database_url: str, model_url: str) -> AsyncIterator[Entrant]:
    packages = installed(server.cache(), LOCK)
    with tempfile.TemporaryDirectory() as folder:
        # -S leaves out this environment's own packages.
        command = [sys.executable, "-S", "-m", "benchmarks.peers.contenders", *PEERS[name], database_url]
        env, pipe = server.environment(Path(folder), model_url, packages), asyncio.subprocess.PIPE
        child = await asyncio.create_subprocess_exec(*command, env=env, stdin=pipe, stdout=pipe)

        async def line() -> bytes:
            if not (said := await child.stdout.readline()):
                raise RuntimeError(f"{name} has stopped.")
            return said

        async def turn(number: int) -> Moments:
            child.stdin.write(f"{work.question('vague', number)}\n".encode())
            answer = json.loads(await line())
            if json.loads(answer.pop("result"))["rows"] != work.rows(number):
                raise RuntimeError(f"{name} gave other rows in turn {number}.")
            return Moments(**answer)

        try:
            await line()
            yield Entrant(psutil.Process(child.pid), turn)
        finally:
            child.stdin.close()
            await child.wait()
