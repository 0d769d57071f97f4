import re
from pathlib import Path

import pytest

from benchside import Agent

PAGE = Path(__file__).parents[2] / "docs" / "sdk-reader.md"


@pytest.fixture
def chat(start_chat):
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1], names)
    return start_chat(names["agent"])


def test_the_manuals_agent_reads_its_own_words(chat):
    assert chat.say("How many bottles of sodium chloride?").rows == [{"chemical": "sodium chloride", "bottles": 12}]


def test_a_word_that_it_does_not_read_stops_the_call(chat):
    reply = chat.say("How many bottles of expired agarose?")
    assert (reply.status, reply.artifacts) == ("needs_input", [])


def test_examples_are_read_beside_a_proposer(start_chat):
    agent = Agent("store", "Keeps chemicals")
    agent.proposes(lambda ctx, clause: [])

    @agent.tool(examples=["List the shelves"])
    def shelves(ctx) -> str:
        """List the shelves."""
        return "There are two shelves."

    @agent.tool()
    def bottles(ctx) -> str:
        """List the bottles."""
        return "There are nine bottles."

    chat = start_chat(agent)
    assert "two shelves" in chat.say("list the shelves").text
    assert chat.say("list the bottles").status == "needs_input"
