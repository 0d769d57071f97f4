"""Messages of several requests, on a real study: no condition is lost, and none is borrowed."""

import pytest
from tests.atlas.conftest import studies  # noqa: F401

from benchside import Agent, Context
from benchside.reader.clause import Clause
from benchside.testing import Chat
from benchside.wording import fold
from benchside_agents.atlas.agent import agent as atlas
from benchside_agents.supervisor.reader import clauses


@pytest.fixture
def study(studies, embedder):  # noqa: F811
    with Chat(atlas, database_url=studies._platform.db.url, embedder=embedder) as chat:
        yield chat


@pytest.mark.parametrize(
    "text",
    [
        "Among patients over 60, how many patients had hormone therapy and what is the mean tumour size?",
        "Among patients over 60, how many patients had hormone therapy? How many patients are postmenopausal?",
        "How many patients are over 60? What is the mean tumour size?",
        "How many patients are over 60 and how many patients also had hormone therapy?",
    ],
)
def test_a_request_that_may_lean_on_the_one_before_is_asked_about(study, text):
    reply = study.say(text, on="gbsg2")
    assert (reply.status, reply.artifacts) == ("needs_input", [])
    assert "takes no condition from the words before" in reply.text
    assert len(study.choose(1).cards("reading")) == 2


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("How many patients are over 60? How many patients had hormone therapy?", [188, 246]),
        ("In gbsg2, how many patients are over 60 and how many of them had hormone therapy?", [188, 96]),
    ],
)
def test_two_questions_get_two_answers(study, text, counts):
    tables = study.say(text, on="gbsg2").artifacts
    assert sorted(table.rows[0][0] for table in tables if table.total == 1) == sorted(counts)


def test_quoted_text_is_not_split(open_chat):
    notes = Agent("notes", "Searches notes")

    @notes.tool(examples=['search the notes for "buffer"'])
    def search(ctx: Context, text: str) -> str:
        """Search the notes."""
        return f"Found {text}."

    reply = open_chat(notes).say('search the notes for "wash; then spin", then search the notes for "dry"')
    assert "Found wash; then spin." in reply.text and "Found dry." in reply.text


@pytest.mark.parametrize(("sign", "operator"), [("=", "="), ("≠", "!="), ("!=", "!=")])
def test_equal_and_unequal_stay_apart(sign, operator):
    assert [each.operator for each in Clause(f"grade {sign} 2").comparisons] == [operator]
    assert fold("=\N{COMBINING LONG SOLIDUS OVERLAY}") != fold("=")


@pytest.mark.parametrize(("text", "parts"), [("In GBSG2, save them as x", 1), ("In GBSG2 list them, save as x", 2)])
def test_an_opening_is_no_request_of_its_own(text, parts):
    assert len(clauses.split(text)) == parts
