"""What the users do. Each case is one request and all that follows from it."""

import asyncio
import random
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from benchmarks.faults.checks import Case, cards, endings
from benchmarks.faults.clients import Client, Frame, Network
from benchmarks.faults.server import GENES, disease, until
from benchside.platform.protocol.jobs import FINAL_STATES

CLIENTS = 3
# Each kind's share of the cases, and the requests that one makes.
KINDS = {
    "graph question": (8, 1),
    "plain question": (5, 1),
    "model, one step": (5, 1),
    "model, two steps": (4, 1),
    "workflow": (4, 1),
    "cancelled turn": (3, 1),
    "job": (1, 3),
    "outside run": (3, 3),
    "snakemake run": (1, 3),
    "cancelled run": (1, 3),
    "refused run": (1, 3),
}
_RUNS = {"job": "job", "snakemake run": "snakemake"}


def draw(draws: random.Random, turns: int) -> Iterator[str]:
    """Kinds that make up so many requests, dealt from a shuffled pack so that a short run has the same mix."""
    pack: list[str] = []
    while turns > 0:
        if not pack:
            pack = [kind for kind, (share, _) in KINDS.items() for _ in range(share)]
            draws.shuffle(pack)
        turns -= KINDS[pack[-1]][1]
        yield pack.pop()


def _opening(kind: str, number: int) -> tuple[Frame, list[str]]:
    """The message, and the marks of the results that it should lead to."""
    shelf, drawer = f"shelf-{number}", f"drawer-{number}"
    match kind:
        case "graph question":
            return {"text": f"Which genes cause {disease(number % GENES)}?"}, [f"GEN{number % GENES}"]
        case "plain question":
            return {"text": f"What is on shelf {number}?"}, [shelf]
        case "model, one step":
            return {"text": f"See to one of ticket {number}"}, [shelf]
        case "model, two steps":
            return {"text": f"See to both of ticket {number}"}, [shelf, drawer]
        case "workflow" | "cancelled turn":
            return {"text": f"run survey-case with number={number}"}, [shelf, drawer]
        case "poison":
            return {"text": kind, "call": {"agent": "store", "tool": "poison"}}, []
        case "bystander":
            call = {"agent": "store", "tool": "stand_by", "arguments": {"number": number}}
            return {"text": kind, "call": call}, [f"bystander-{number}"]
    text = f"run {_RUNS.get(kind, 'outside')}-case with number={number}"
    return {"text": text}, [shelf] if kind == "refused run" else [shelf, f"run-{number}", drawer]


class Conversation:
    """One thread, and the clients that follow it."""

    def __init__(self, network: Network, tasks: asyncio.TaskGroup) -> None:
        self.clients = [Client(network) for _ in range(CLIENTS)]
        self.cases: list[Case] = []
        self.thread: str | None = None
        self._network, self._tasks, self._opening = network, tasks, asyncio.Lock()

    @property
    def log(self) -> list[Frame]:
        return max((client.log for client in self.clients), key=len)

    async def play(self, kind: str, number: int, draws: random.Random) -> Case:
        message, marks = _opening(kind, number)
        self.cases.append(case := Case(kind, number, marks, in_calm=self._network.calm))
        async with self._opening:
            turn = await self._request(case, {"type": "message", **message}, draws)
        if kind == "cancelled turn":
            await asyncio.sleep(draws.random())
            await draws.choice(self.clients).send({"type": "cancel", "thread": self.thread, "turn": turn})
        await self._ending(lambda ended, _: ended == turn)
        for card in cards([frame for frame in self.log if frame["turn"] == turn], "approval")[:1]:
            await self._decide(case, card["id"], draws)
        return case

    async def _decide(self, case: Case, approval: str, draws: random.Random) -> None:
        """Twice at once, as from two tabs."""
        decision = "refuse" if case.kind == "refused run" else "approve"
        frame = {"type": "decide", "approval": approval, "decision": decision}
        turns = await asyncio.gather(*(self._request(case, frame, draws) for _ in range(2)))
        results = [await self._ending(lambda ended, _, turn=turn: ended == turn) for turn in turns]
        for plan in {result["plan"] for result in results if result["waiting"]}:
            if case.kind == "cancelled run":
                for run in cards([frame for frame in self.log if frame["turn"] in turns], "run")[-1:]:
                    if run["state"] not in FINAL_STATES:
                        await self.clients[0].send({"type": "cancel", "thread": self.thread, "run": run["id"]})
            await self._ending(lambda t, e, plan=plan: e["plan"] == plan and t not in case.turns and not e["waiting"])

    async def _ending(self, wanted: Callable[..., bool]) -> dict[str, Any]:
        while not (found := [ending for turn, ending in endings(self.log) if wanted(turn, ending)]):
            seen = len(self.log)
            await until(lambda seen=seen: len(self.log) > seen)
        return found[0]

    async def _request(self, case: Case, frame: Frame, draws: random.Random) -> str:
        frame = {**frame, "id": uuid.uuid4().hex, "thread": self.thread}
        sender, other = draws.sample(self.clients, 2)
        network = self._network
        if network.befalls("message delayed", 0.1):
            await asyncio.sleep(draws.random() * 2)
        if network.befalls("message duplicated", 0.15):
            self._tasks.create_task(self._again(case, other, frame, draws.random() ** 3 * 5))
        asking = asyncio.ensure_future(sender.request(frame))
        if not network.calm and draws.random() < 0.15:
            await asyncio.sleep(draws.random() ** 3)
            network.faults["socket dropped"] += draws.choice([sender, other]).drop()
        case.acks.append(ack := await asking)
        if self.thread is None:
            self.thread = ack["thread"]
            for client in self.clients:
                await client.follow(ack["thread"])
        return str(ack["turn"])

    async def _again(self, case: Case, client: Client, frame: Frame, delay: float) -> None:
        await asyncio.sleep(delay)
        case.acks.append(await client.request(frame))
