"""An agent whose tool takes its time, and ignores cancellation."""

import time

from benchside import Agent, Context

QUESTION = "Incubate the cultures overnight"
agent = Agent("incubator", "Incubates cultures")


@agent.tool(examples=[QUESTION])
def incubate(ctx: Context) -> str:
    """Incubate the cultures."""
    ctx.progress("Incubating")
    time.sleep(600)
    return "They have grown."
