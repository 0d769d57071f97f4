"""docs/sdk-graphs.md: its example runs, and it names all that is public."""

import re
from pathlib import Path

import pytest

from benchside import Context, entities, graphs

PAGE = (Path(__file__).parents[2] / "docs/sdk-graphs.md").read_text(encoding="utf-8")
LINKS = [["DAMAGES", 2], ["EATS", 1]]


@pytest.fixture
def example():
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], names)
    return names["agent"]


def test_the_example_counts_the_links_of_a_synonym(open_chat, example):
    reply = open_chat(agent=example, background_after=600).say("count the links of greenfly", on="garden")
    assert reply.artifacts[0].rows == LINKS


def test_the_example_collects_a_slow_count(open_chat, example):
    chat = open_chat(agent=example, background_after=0)
    assert not chat.say("count the links of greenfly", on="garden").artifacts
    assert chat.wait().artifacts[0].rows == LINKS


def test_a_picked_graph_is_the_only_one_unless_every_one_is_asked_for(open_chat):
    ctx = Context(open_chat().platform, "ada", on="Garden")
    assert [graph.source.name for graph in graphs.visible(ctx)] == ["garden"]
    assert [graph.source.name for graph in graphs.visible(ctx, every=True)] == ["garden", "hpo"]


def test_the_page_names_all_that_is_public():
    assert {*graphs.__all__, *entities.__all__} - set(re.findall(r"`(\w+)", PAGE)) == set()
