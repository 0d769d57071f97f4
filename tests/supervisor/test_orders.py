"""Several orders in one sentence, typed code and lists of results, for agents that bring only examples."""

import pytest

from benchside import Agent, Code, Context, Problem, Ref, Table

shelf, desk = Agent("shelf", "Finds books"), Agent("desk", "Works on results")


@shelf.tool(
    examples={
        "Find books on moss": {"topic": "moss"},
        "Find books about moss since 1990": {"topic": "moss", "since": 1990},
    }
)
def books(ctx: Context, topic: str, since: int | None = None) -> Table:
    """Find books."""
    return Table(["topic", "since"], [[topic, since]], title="Books")


@desk.tool(examples=["Weigh them"])
def weigh(ctx: Context, table: Ref) -> str:
    """Weigh a table."""
    raise Problem("The scales are broken.")


@desk.tool(examples=["Draft a memo"])
def memo(ctx: Context, results: list[Ref] = []) -> str:  # noqa: B006
    """Draft a memo."""
    return f"Memo on: {' '.join(ctx.artifact(ref).label for ref in results) or 'everything'}."


@desk.tool(examples=["Run this:\n```awk\n{ print }\n```"])
def script(ctx: Context, program: Code) -> Table:
    """Run a script."""
    return Table(["program"], [[program]])


@pytest.fixture
def chat(open_chat):
    return open_chat(shelf, desk)


def test_a_step_that_sums_up_comes_last_and_outlives_a_failure(chat):
    reply = chat.say("find books on ferns, weigh them and draft a memo")
    assert reply.rows == [{"topic": "ferns", "since": None}]
    assert reply.text.index("The scales are broken") < reply.text.index("Memo on: everything")
    assert "This answer is partial" in reply.text


def test_a_verb_with_no_object_is_part_of_the_text(chat):
    assert chat.say("find books on kilns, draft control").rows[0]["topic"] == "kilns, draft control"


def test_an_optional_value_goes_with_any_wording(chat):
    assert chat.say("find books on ferns since 2001").rows == [{"topic": "ferns", "since": 2001}]
    assert chat.say("find books about ferns").rows == [{"topic": "ferns", "since": None}]


def test_every_label_is_taken(chat):
    for topic in ("ferns", "moss", "lichen"):
        chat.say(f"find books on {topic}")
    assert "Memo on: a1 a3." in chat.say("draft a memo on a1 and a3").text


@pytest.mark.parametrize("around", ["{}", "Run this:\n{}", "please run\n{}\nthanks"])
def test_a_fenced_block_arrives_as_typed(chat, around):
    program = "\n".join(['BEGIN { x = "those"; then }', *["  print a1; and list them"] * 300])
    assert chat.say(around.format(f"```awk\n{program}\n```")).rows == [{"program": program}]


@pytest.mark.parametrize("text", ["Do not run this:\n```awk\n{ print }\n```", "```perl\nprint 1\n```"])
def test_a_block_is_not_run_against_the_words_or_in_another_language(chat, text):
    assert chat.say(text).artifacts == []
