"""Compares turn 200 of a thread with turn 20, and times cancel: .venv/bin/python benchmarks/long_thread.py.

Each turn goes through ingress, the queue, the planner and a tool that returns 100 rows, on real Postgres. The model
is a scripted one that answers at once, so the times are our own. Two threads take turns, one from turn 20 and one
from turn 200, so that both meet the same database and the same load.
"""

import os
import platform
import statistics
import tempfile
import threading
import time
from pathlib import Path

from benchside import Agent, Context, Table
from benchside.settings import Settings
from benchside.testing import Chat, ScriptedModel, call, output, say
from benchside_infra.local.children import Children
from benchside_infra.local.home import Home
from benchside_infra.local.postgres import Postgres

SAMPLES = 20
TABLES = ("events", "turns", "plans", "steps", "artifacts", "artifact_pages", "checkpoints", "checkpoint_blobs")

agent = Agent("samples", "Lists samples")
sleeping = threading.Event()


@agent.tool()
def shelf(ctx: Context, number: int) -> Table:
    """List the samples on a shelf."""
    return Table(["sample", "volume"], ([f"S-{number}-{row}", row / 7] for row in range(100)), title=f"Shelf {number}")


@agent.tool(examples=["hang for ever"])
def hang(ctx: Context) -> str:
    """Ignore cancellation."""
    sleeping.set()
    time.sleep(30)
    return "Too late."


def turn(chat: Chat, model: ScriptedModel, number: int) -> tuple[float, int]:
    """The seconds that a turn takes, and the bytes of its prompts."""
    plan = {"kind": "steps", "steps": [{"name": "look", "agent": "samples", "task": f"List shelf {number}"}]}
    model.add(output(plan), call("shelf", number=number), say("Done."))
    began = time.perf_counter()
    reply = chat.say(f"What did we put away on level {number}?")
    seconds = time.perf_counter() - began
    if len(reply.rows) != 100:
        raise RuntimeError(reply.text)
    return seconds, sum(request.bytes for request in model.requests[-3:])


def stored(chat: Chat) -> int:
    sizes = (f"(SELECT coalesce(sum(pg_column_size(t.*)), 0) FROM {table} t)" for table in TABLES)
    return int(chat.platform.db.all(f"SELECT {' + '.join(sizes)} AS bytes")[0]["bytes"])


def cancel_seconds(chat: Chat) -> float:
    sleeping.clear()
    hanging = chat.send("hang for ever")
    sleeping.wait()
    began = time.perf_counter()
    chat.cancel()
    chat.reply(hanging)
    return time.perf_counter() - began


def measure(url: str) -> None:
    with (
        ScriptedModel() as model,
        Chat(agent, database_url=url, model=model) as old,
        Chat(agent, database_url=url, model=model) as young,
    ):
        sizes = {}
        for number in range(1, 201):
            turn(old, model, number)
            sizes[number] = stored(old) if number in (20, 200) else 0
        for number in range(1, 20):
            turn(young, model, number)
        pairs = [(turn(young, model, 20 + n), turn(old, model, 201 + n)) for n in range(SAMPLES)]
        for name, column, unit, scale in (("time per turn", 0, "ms", 1000), ("prompt bytes per turn", 1, "B", 1)):
            early, late = (statistics.median(pair[side][column] for pair in pairs) * scale for side in (0, 1))
            print(f"{name}: {early:,.0f} {unit} from turn 20, {late:,.0f} {unit} from turn 200: {late / early:.2f}x")
        growth = sizes[200] / sizes[20]
        print(f"stored: {sizes[20]:,} B after 20 turns, {sizes[200]:,} B after 200: {growth:.1f}x for 10x the turns")
        print(f"cancel: at most {max(cancel_seconds(young) for _ in range(10)):.2f} s in 10 tries")


def main() -> None:
    print(f"{platform.platform()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as folder:
        children = Children(Path(folder, "logs"))
        try:
            postgres = Postgres(Path(folder, "postgres"), Home.find(Settings()).cache, children)
            postgres.start()
            measure(postgres.url())
        finally:
            children.close()


if __name__ == "__main__":
    main()
