"""The agent that is installed for the run. Each result holds a mark, such as shelf-7, that no other result does."""

import os
import signal
from pathlib import Path

from benchmarks.faults.ledger import Ledger
from benchside import Agent, Context, Job, JobEvent, Table, Wait

agent = Agent("store", "Looks after the sample store", prompt="Use the tool that the task names.")


def _ledger(ctx: Context) -> Ledger:
    return Ledger(Path(ctx.setting("ledger")))


def _marked(mark: str) -> Table:
    return Table(["mark", "place"], [[mark, place] for place in range(20)], title=mark)


@agent.on_start
def meddle(ctx: Context) -> None:
    from benchmarks.faults import meddling

    meddling.begin(_ledger(ctx), ctx.setting("seed"))


@agent.tool(examples=["What is on shelf 7?"])
def shelf(ctx: Context, number: int) -> Table:
    """List a shelf."""
    ctx.progress("Opening the freezer")
    ctx.sleep(number % 10 / 10)
    return _marked(f"shelf-{number}")


@agent.tool(examples=["What is in drawer 7?"])
def drawer(ctx: Context, number: int) -> Table:
    """List a drawer."""
    ctx.sleep(number % 7 / 10)
    return _marked(f"drawer-{number}")


@agent.task
def incubate(ctx: Context, number: int) -> None:
    _ledger(ctx).add("start", number)
    ctx.progress("Incubating")
    ctx.sleep(1)


@agent.tool(effect="compute")
def assay(ctx: Context, number: int) -> Wait:
    """Run an assay here."""
    return Wait(ctx.launch(f"Assay {number}", incubate, number=number), then="collect", data={"number": number})


@agent.tool(effect="compute")
def order(ctx: Context, number: int) -> Wait:
    """Order sequencing from the facility."""
    job = ctx.job(f"Order {number}")
    body = {"number": number, "job": job.id, "callback": job.callback}
    ctx.http(ctx.setting("facility")).post("orders", json=body, key=ctx.key)
    return Wait(job, then="collect", data={"number": number}, poll="enquire")


@agent.poller
def enquire(ctx: Context, job: Job) -> JobEvent:
    return JobEvent(**ctx.http(ctx.setting("facility")).get("orders/{}", job.id))


@agent.continuation
def collect(ctx: Context, job: Job) -> Table:
    return _marked(f"run-{job.data['number']}")


@agent.tool()
def poison(ctx: Context) -> str:
    """Kill the worker."""
    _ledger(ctx).add("poisoned", os.getpid())
    os.kill(os.getpid(), signal.SIGKILL)
    return "The worker lived."


@agent.tool()
def stand_by(ctx: Context, number: int) -> Table:
    """Stay in a worker until the poison has killed two."""
    _ledger(ctx).add("stood", f"{number} {os.getpid()}")
    while _ledger(ctx).count("poisoned").total() < 2:
        ctx.sleep(0.2)
    ctx.sleep(2)
    return _marked(f"bystander-{number}")
