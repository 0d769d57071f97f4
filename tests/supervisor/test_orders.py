"""Several orders in one sentence, typed code and lists of results, for agents that bring only examples."""

import pytest

from benchside import Agent, Code, Context, Problem, Ref, Table

shelf, desk = Agent("shelf", "Finds books"), Agent("desk", "Works on results")


@shelf.tool(
    examples={
        "Find books on moss": {"topic": "moss"},
        "Find books about moss since 1990": {"topic": "moss", "since": 1990},
        "Find books on moss from 1990 to 1995": {"topic": "moss", "since": 1990, "until": 1995},
        "Find 3 books on moss": {"topic": "moss", "count": 3},
    }
)
def books(ctx: Context, topic: str, since: int | None = None, until: int | None = None, count: int = 9) -> Table:
    """Find books."""
    return Table(["topic", "since", "until", "count"], [[topic, since, until, count]], title="Books")


@shelf.tool(examples={"Who quotes Darwin?": {"author": "Darwin"}})
def quoting(ctx: Context, author: str) -> str:
    """Find who quotes an author."""
    return f"Many quote {author}."


@desk.tool(examples=["Weigh them"])
def weigh(ctx: Context, table: Ref) -> str:
    """Weigh a table."""
    raise Problem("The scales are broken.")


@desk.tool(examples={"Set a3's price against weight": {"first": "price", "second": "weight"}})
def ratio(ctx: Context, table: Ref, first: str, second: str) -> str:
    """Set one column against another."""
    return f"{first} / {second}"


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
    assert reply.rows[0]["topic"] == "ferns"
    assert reply.text.index("The scales are broken") < reply.text.index("Memo on: everything")
    assert "This answer is partial" in reply.text


def test_a_verb_with_no_object_is_part_of_the_text(chat):
    assert chat.say("find books on kilns, draft control").rows[0]["topic"] == "kilns, draft control"


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("books on ferns since 2001", ["ferns", 2001, None, 9]),
        ("show me 4 books about type 2 soils from 2001 to 2003, please", ["type 2 soils", 2001, 2003, 4]),
        ("find books on A history of books", ["A history of books", None, None, 9]),
        ('books on "peat and clay since 1900" since 2001', ["peat and clay since 1900", 2001, None, 9]),
    ],
)
def test_optional_values_go_with_any_wording_and_the_rest_is_text(chat, text, row):
    assert chat.say(text).artifacts[0].rows == [row]


@pytest.mark.parametrize("condition", ["after 2001", "in 2001", "by Smith", "of the last 5 years", "but not moss"])
def test_a_condition_that_no_example_shows_is_not_swallowed_by_the_text(chat, condition):
    assert chat.say(f"find books on ferns {condition}").status == "needs_input"


def test_an_order_is_not_the_question_with_the_same_verb(chat):
    assert "Many quote Mendel." in chat.say("what quotes Mendel").text
    assert chat.say("quote your sources").status == "needs_input"


def test_two_texts_are_told_apart_by_their_places(chat):
    chat.say("find books on ferns")
    assert "leaf width / age" in chat.say("set a1's leaf width against age").text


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
