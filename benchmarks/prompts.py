"""Measures what the planner and the real agents send to a model, on the demo data: python -m benchmarks.prompts."""

import asyncio
import json

from benchmarks.rig import server, sockets
from benchside.testing import ScriptedModel, call, output
from benchside.testing.received import Received

QUESTIONS = {
    "kg": "Which genes are associated with Marfan syndrome?",
    "atlas": "How does survival differ by hormone therapy in gbsg2?",
}


def _line(name: str, request: Received) -> str:
    tools = json.dumps(request.body.get("tools") or request.body.get("response_format"), separators=(",", ":"))
    sizes = (request.bytes, len(request.system.encode()), len(tools))
    return f"| {name} | {' | '.join(f'{size / 1e3:.1f}' for size in sizes)} |"


async def measure(model: ScriptedModel, database_url: str) -> None:
    async with server.up(database_url, model.url, None) as started, sockets.client(started.running) as client:
        print("| one call, in KB | whole | instructions and briefing | schemas |\n| --- | --- | --- | --- |")
        for agent, question in QUESTIONS.items():
            plan = {"kind": "steps", "steps": [{"name": "look", "agent": agent, "task": question}]}
            model.add(output(plan), call("ask_user", question="Which do you mean?"))
            socket = await client.connect()
            await socket.finish(await socket.send(question, reader="model"))
            print(_line(agent, model.requests[-1]))
        print(_line("planner, in a new thread", model.requests[0]))


if __name__ == "__main__":
    with server.own_postgres() as postgres, ScriptedModel() as scripted:
        asyncio.run(measure(scripted, postgres.url()))
