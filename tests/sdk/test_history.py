"""What a tool can learn of the thread, draw from it and stream into it."""

import io
from typing import Literal

import pytest

from benchside import Agent, Answer, Chart, Context, File, Problem, Ref, Table

POINTS = {"mark": "point", "encoding": {"x": {"field": "n", "type": "quantitative"}}}
LONG = "word " * 1000 + "end"
agent = Agent("desk", "Keeps notes")


@agent.tool(examples=["Count the beans"])
def beans(ctx: Context) -> Answer:
    """Count the beans."""
    table = Table(["n", "n"], [[1, 2]], method="By hand.", workings={"bags": [1]})
    return Answer(LONG, table, Chart(["n"], [[1]], spec=POINTS), reading="Beans", notes=["Dry ones."])


@agent.tool(examples=["Spill the ink"])
def spill(ctx: Context) -> str:
    """Spill the ink."""
    raise Problem("The pot is empty.")


@agent.tool(examples=["Print the letter"])
def letter(ctx: Context) -> File:
    """Print the letter."""
    stream = io.BytesIO()
    stream.write(b"Dear all")
    return File("letter.txt", stream, "text/plain")


@agent.tool(examples=["Sketch the logo", "Sketch the map"])
def sketch(ctx: Context, what: Literal["logo", "map"]) -> Chart:
    """Sketch something."""
    logo = {"mark": "image", "encoding": {"url": {"field": "n"}}}
    return Chart(["n"], [["logo.png"]], spec=logo if what == "logo" else {**POINTS, "data": {"url": "map.csv"}})


@pytest.fixture
def chat(start_chat):
    return start_chat(agent)


def context(chat):
    return Context(chat.platform, chat.user, "desk", chat.thread)


def test_the_history_has_each_answer_whole_and_each_failure(chat):
    chat.say("Count the beans")
    chat.say("Spill the ink")
    counted, spilt = context(chat).history()
    assert (counted.asked, counted.reading, counted.notes) == ("Count the beans", "Beans", ("Dry ones.",))
    assert (counted.text, counted.artifacts[0].method, counted.problem) == (LONG, "By hand.", "")
    assert (spilt.problem, spilt.current) == ("It failed: The pot is empty.", False)


def test_workings_and_columns_of_one_name_can_be_read_back(chat):
    chat.say("Count the beans")
    ctx = context(chat)
    assert [ctx.workings(Ref(artifact=label)) for label in ("a1", "a2")] == [{"bags": [1]}, {}]
    assert list(ctx.rows(Ref(artifact="a1"))) == [{"n": 1, "n (2)": 2}]


def test_a_chart_is_drawn_and_a_table_is_not(chat):
    chat.say("Count the beans")
    assert context(chat).draw(Ref(artifact="a2"), "svg").startswith(b"<svg")
    with pytest.raises(Problem, match="is a table, not a chart"):
        context(chat).draw(Ref(artifact="a1"))


@pytest.mark.parametrize("what", ["logo", "map"])
def test_a_chart_that_would_load_something_is_not_drawn(chat, what):
    chat.say(f"Sketch the {what}")
    with pytest.raises(Problem, match="never loaded"):
        context(chat).draw(Ref(artifact="a1"))


def test_a_file_may_be_a_stream(chat):
    chat.say("Print the letter")
    with context(chat).open(Ref(artifact="a1")) as stream:
        assert stream.read() == b"Dear all"
