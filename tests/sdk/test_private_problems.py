"""What a model learns of a tool's refusal."""

import json

import pytest

from benchside import Agent, Context, Problem
from benchside.testing import ScriptedModel, call, output, say

agent = Agent("ward", "Finds beds", prompt="Find the bed.")


@agent.tool(examples=["Who is in bed 3?"])
def bed(ctx: Context, number: int) -> str:
    """Say who is in a bed."""
    if number == 1:
        raise Problem("Jane Doe has moved to another bed.", without_values="That bed is empty.")
    return f"Rows are {'private' if ctx.private_rows else 'open'}."


@pytest.mark.parametrize("private", [False, True])
def test_a_model_corrects_itself_from_the_wording_that_it_may_see(start_chat, private):
    plan = {"kind": "steps", "steps": [{"name": "find", "agent": "ward", "task": "Find her"}]}
    with ScriptedModel(output(plan), call("bed", number=1), call("bed", number=2), say("Done.")) as model:
        reply = start_chat(agent, model=model, config={"private_rows": private}).say("Where did she go?")
        sent = json.dumps([request.body for request in model.requests])
    assert ("Rows are private" in reply.text) is private
    assert ("Jane Doe" in sent, "That bed is empty" in sent) == (not private, private)
