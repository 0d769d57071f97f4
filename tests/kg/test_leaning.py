"""A message that may lean on the thread is never answered as if it stood alone."""

import pytest
from tests.kg.test_follow_ups import ATAXIA, ids

from benchside.reader import Clause
from benchside.testing import Chat
from benchside_agents.kg.agent import agent


@pytest.fixture
def chat(graph, embedder):
    with Chat(database_url=graph.database_url, settings=graph.settings, embedder=embedder) as chat:
        yield chat


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("ataxia?", "Perrault syndrome with the phenotype ataxia"),
        ("Which of the types have ataxia?", "ataxia, among the disease Perrault syndrome"),
        ("which subtypes get ataxia", "ataxia, among the disease Perrault syndrome"),
        ("does it cause ataxia", "Whether the disease Perrault syndrome"),
        ("Is the disease recessive?", "Whether the disease Perrault syndrome"),
        ("is ataxia a feature?", "seen in the disease Perrault syndrome"),
        ("What heart defects are reported in it?", "seen in the disease Perrault syndrome"),
        ("which of the genes are linked to ataxia", "among the genes in a1"),
        ("do they have phenotypes", "genes in a1"),
    ],
)
def test_the_gap_is_filled_and_offered(chat, words, offered):
    chat.say("Which genes cause Perrault syndrome?")
    reply = chat.say(words)
    assert reply.status == "needs_input", reply.text
    assert any(offered in option.label for option in reply.cards("question")[0].options), reply.text


def test_a_whole_question_in_a_thread_is_still_answered(chat, truth):
    assert "HP:0001251" in chat.say("ataxia").text
    assert "HP:0001250" in chat.say("seizure").text
    chat.say("Which genes cause Perrault syndrome?")
    assert ids(chat.say("diseases with ataxia")) == truth.under(ATAXIA)


def test_a_yes_about_them_is_about_each(chat):
    chat.say("diseases linked to LMNA")
    assert "**No**" in chat.say("are they recessive?").text


def test_kinds_reach_every_level(desk, truth):
    below = desk.ask("descendants of ataxia").ids
    assert desk.ask("which phenotypes are a kind of ataxia").ids == below > truth.children[ATAXIA]
    assert desk.ask("types of ataxia").ids == below
    assert desk.ask(f"Is {min(below - truth.children[ATAXIA])} a kind of ataxia?").text.startswith("**Yes**")
    form = agent._form(desk.ctx, Clause("Which rare diseases usually have ataxia in HPO?"))
    values = {"first": "Phenotypes that are a kind of these phenotypes", "first_names": ["ataxia"]}
    made = agent._filled(desk.ctx, dict(form.kept), values)
    assert desk.call(made.tool, **made.arguments).ids == below


def test_a_form_leaves_the_type_of_a_name_open_and_has_a_way_for_each(desk, truth):
    form = agent._form(desk.ctx, Clause("Which genes are usually linked to ectopia lentis?"))
    assert "first" not in form.values()
    values = form.values() | {"first": "Genes associated with diseases with these phenotypes"}
    made = agent._filled(desk.ctx, dict(form.kept), values)
    genes = set().union(*(truth.genes[each] for each in truth.under("HP:0001083")))
    assert desk.call(made.tool, **made.arguments).names == genes
