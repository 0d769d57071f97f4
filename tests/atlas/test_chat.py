"""Whole conversations, through the real ingress, worker and supervisor."""

import pytest

from benchside.testing import Chat
from benchside_agents.atlas.agent import agent


@pytest.fixture
def chat(studies, embedder):
    with Chat(agent, database_url=studies._platform.db.url, embedder=embedder) as chat:
        yield chat


def test_a_follow_up_keeps_the_rows_and_an_unrelated_question_does_not(chat, files):
    women = files["lung"].query("sex == 2")
    assert chat.say("How many women are in lung?").artifacts[0].rows == [[len(women)]]
    assert chat.say("How many of those died?").artifacts[0].rows == [[women.status.sum()]]
    [[_, mean]] = chat.say("what is their mean age?").artifacts[0].rows
    assert mean == pytest.approx(women.query("status == 1").age.mean())
    assert chat.say("Unrelated: how many patients in lung died?").artifacts[0].rows == [[165]]


def test_the_user_chooses_among_the_atlases_that_fit(chat, files):
    [question] = chat.say("how many patients are over 60?").cards("question")
    labels = [option.label for option in question.options]
    assert len(labels) == 3
    reply = chat.choose(next(n for n, label in enumerate(labels, 1) if "lung" in label))
    assert reply.artifacts[0].rows == [[(files["lung"].age > 60).sum()]]


def test_a_picked_atlas_needs_no_naming(chat):
    assert chat.say("how many women are there?", on="actg175").artifacts[0].rows == [[368]]


def test_rows_found_by_sql_can_be_followed_up(chat, files):
    expected = files["lung"].query("age > 75 or ph_ecog > 1")
    assert chat.say("SELECT * FROM lung WHERE age > 75 OR ph_ecog > 1").artifacts[0].total == len(expected)
    assert chat.say("how many of them are men?").artifacts[0].rows == [[(expected.sex == 1).sum()]]


def test_sql_with_then_in_it_is_one_request(chat):
    reply = chat.say("SELECT sum(CASE WHEN sex = 2 THEN 1 ELSE 0 END) FROM lung")
    assert reply.artifacts[0].rows == [[90]]


def test_rows_do_not_carry_over_to_another_atlas(chat):
    chat.say("list women in lung")
    assert not chat.say("how many of those are over 60 in gbsg2?").artifacts


def test_a_made_up_study_is_followed_up_by_its_own_noun(chat):
    chat.say("which trees are irrigated?")
    assert chat.say("how many of those trees are russet?").artifacts[0].rows == [[2]]


def test_survival_is_declined_with_what_can_be_done(chat):
    reply = chat.say("In GBSG2, compare survival by hormone therapy")
    assert "cannot do survival analysis" in reply.text
    assert "count the patients by hormone therapy" in reply.text
    assert not reply.artifacts


def test_a_follow_up_may_open_with_and_or_break_the_rows_down(chat, files):
    older = files["gbsg2"].query("age > 60")
    chat.say("how many patients in gbsg2 are over 60")
    assert dict(chat.say("break them down by grade").artifacts[0].rows) == older.tgrade.value_counts().to_dict()
    reply = chat.say("and how many of those had hormone therapy?")
    assert reply.artifacts[0].rows == [[(older.horTh == "yes").sum()]]


def test_what_it_cannot_do_is_said_with_what_it_can(chat):
    assert "cannot do survival analysis or statistical tests" in chat.say("What can you do?").text
