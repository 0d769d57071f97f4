"""An agent whose tools wait until the test lets them through, and say which process ran them."""

import os
import signal
import time
import uuid
from pathlib import Path

from benchside import Agent, Context, Job, Wait

agent = Agent("gate", "Waits at a gate")


def _wait(gate):
    Path(f"{gate}.{os.getpid()}.{uuid.uuid4().hex}").touch()
    while not Path(gate).exists():
        time.sleep(0.1)


@agent.tool(examples=["wait at the gate"])
def wait(ctx: Context, gate: str) -> str:
    """Wait at the gate."""
    _wait(gate)
    return f"Passed in {os.getpid()}"


@agent.tool(examples=["fall over"])
def fall(ctx: Context) -> str:
    """Fall over."""
    os.kill(os.getpid(), signal.SIGKILL)
    return "Still standing"


@agent.task
def linger(ctx: Context, gate: str) -> None:
    _wait(gate)


@agent.tool(examples=["send a job to the gate"])
def send(ctx: Context, gate: str) -> Wait:
    """Send a job to the gate."""
    return Wait(ctx.launch("Linger", linger, gate=gate), then="arrived")


@agent.continuation
def arrived(ctx: Context, job: Job) -> str:
    return "The job is through"
