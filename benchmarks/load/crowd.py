"""Many sockets and many busy threads at once. Every socket must end with exactly the log that Postgres holds."""

import asyncio
import time
from dataclasses import dataclass
from itertools import cycle

import psycopg

from benchmarks.rig import work
from benchmarks.rig.sockets import Asked, Client, Socket

_CONNECTING_AT_ONCE = 50


class Lost(Exception):
    pass


@dataclass(frozen=True)
class Held:
    turns: list[Asked]
    events: int
    """Received, over all sockets."""
    most_at_once: int
    """Turns that had been sent and had not ended."""
    resent: int
    """Frames that the server was too busy to take."""
    seconds: float


async def hold(client: Client, database_url: str, sockets: int, threads: int, turns: int) -> Held:
    """Each thread has one socket that asks. The others follow it, and subscribe while its first turn is running."""
    opened: list[Socket] = []
    while missing := min(sockets - len(opened), _CONNECTING_AT_ONCE):
        opened += await asyncio.gather(*(client.connect() for _ in range(missing)))
    groups, began = [opened[place::threads] for place in range(threads)], time.monotonic()
    answers = await asyncio.gather(*(_converse(group, place * turns, turns) for place, group in enumerate(groups)))
    seconds = time.monotonic() - began
    for group, asked in zip(groups, answers, strict=True):
        await _check(client, database_url, group, asked)
    await asyncio.gather(*map(_ping, opened))
    await asyncio.gather(*(socket.link.close() for socket in opened))
    every = [turn for asked in answers for turn in asked.values()]
    at_once = max(sum(other.sent <= turn.sent < other.ended for other in every) for turn in every)
    return Held(every, sum(len(socket.log) for socket in opened), at_once, sum(s.resent for s in opened), seconds)


async def _converse(group: list[Socket], first: int, turns: int) -> dict[int, Asked]:
    asker, *followers = group
    asked: dict[int, Asked] = {}
    thread = None
    async with asyncio.TaskGroup() as tasks:
        for number, wording in zip(range(first, first + turns), cycle(("evident", "plain", "vague")), strict=False):
            sent = await asker.send(work.question(wording, number), thread)
            for socket in [] if thread else followers:
                tasks.create_task(_follow(socket, sent.thread, turns))
            thread, asked[number] = sent.thread, await asker.finish(sent)
    return asked


def _endings(socket: Socket) -> list[str]:
    return [event["runId"] for _, event in sorted(socket.log.items()) if event["type"] == "RUN_FINISHED"]


async def _follow(socket: Socket, thread: str, turns: int) -> None:
    await socket.post({"type": "subscribe", "thread": thread})
    await socket.until(lambda frame: frame["type"] == "synced")
    if len(_endings(socket)) < turns:
        await socket.until(lambda _: len(_endings(socket)) == turns)


async def _ping(socket: Socket) -> None:
    await socket.post({"type": "ping"})
    await socket.until(lambda frame: frame["type"] == "pong")


async def _check(client: Client, database_url: str, group: list[Socket], asked: dict[int, Asked]) -> None:
    [thread] = {turn.thread for turn in asked.values()}
    with psycopg.connect(database_url) as connection:
        stored = dict(connection.execute("SELECT seq, event FROM events WHERE thread = %s", [thread]).fetchall())
    if sorted(stored) != list(range(1, len(stored) + 1)):
        raise Lost(f"The log of {thread} has a gap.")
    for socket in group:
        if socket.log != stored:
            raise Lost(f"A socket on {thread} has another log. It lacks {sorted(stored.keys() - socket.log.keys())}.")
    if _endings(group[0]) != [turn.turn for turn in asked.values()]:
        raise Lost(f"The turns of {thread} do not have one ending each, in order.")
    for number, turn in asked.items():
        if turn.status != "answered" or await client.rows(turn.artifact) != work.rows(number):
            raise Lost(f"Question {number} was not answered with its own rows: it ended as {turn.status}.")
