"""Whether threads that are stuck in a slow tool delay another, and how soon they can be cancelled."""

import asyncio
import time
from dataclasses import dataclass, field

from benchmarks.load import slow
from benchmarks.rig import work
from benchmarks.rig.sockets import Asked, Client, Socket


@dataclass
class Times:
    alone: list[float] = field(default_factory=list)
    beside: list[float] = field(default_factory=list)
    cancels: list[float] = field(default_factory=list)


async def compare(client: Client, stuck: int, rounds: int, turns: int) -> Times:
    """The two conditions take turns, so that both meet the same machine."""
    quick, times = await client.connect(), Times()

    async def ask(into: list[float]) -> None:
        for number in range(turns):
            turn = await quick.ask(work.question("plain", number))
            into.append(turn.ended - turn.sent)

    async def stick() -> tuple[Socket, Asked]:
        socket = await client.connect()
        asked = await socket.send(slow.QUESTION)
        await socket.until(lambda _: any(event.get("activityType") == "progress" for event in socket.log.values()))
        return socket, asked

    async def cancel(socket: Socket, asked: Asked) -> None:
        began = time.monotonic()
        await socket.post({"type": "cancel", "thread": asked.thread})
        ended = await socket.finish(asked)
        if ended.status != "cancelled":
            raise RuntimeError(f"A slow turn was not still running: it ended as {ended.status}.")
        times.cancels.append(ended.ended - began)
        await socket.link.close()

    await ask([])
    for _ in range(rounds):
        await ask(times.alone)
        waiting = await asyncio.gather(*(stick() for _ in range(stuck)))
        await ask(times.beside)
        await asyncio.gather(*(cancel(*each) for each in waiting))
    return times
