import re
from pathlib import Path

import pytest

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
