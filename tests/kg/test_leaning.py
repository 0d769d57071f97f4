"""A message that may lean on the thread is never answered as if it stood alone."""

from copy import copy

import pytest
from tests.kg.test_follow_ups import ATAXIA, SEIZURE, ids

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


def choices(reply):
    assert reply.status == "needs_input", reply.text
    return " | ".join(option.label for option in reply.cards("question")[0].options)


def test_it_is_not_taken_for_a_name_beside_it(chat, truth):
    chat.say("what is ataxia")
    assert ids(chat.say("which X-linked diseases have it?")) == ids(chat.say("which X-linked diseases have ataxia?"))
    chat.say("what is ataxia")
    assert ids(chat.say("which diseases with seizures have it?")) == truth.under(ATAXIA) & truth.under(SEIZURE)


@pytest.mark.parametrize("words", ["is LMNA there?", "is LMNA on there?"])
def test_there_is_not_assumed_to_be_the_graph(chat, words):
    chat.say("Which genes cause Perrault syndrome?")
    assert chat.say(words).status == "needs_input"


def test_in_there_may_be_the_last_result(chat):
    chat.say("Which genes cause Perrault syndrome?")
    assert "LMNA is among the genes associated with the disease Perrault" in choices(chat.say("is LMNA in there?"))
    assert "**No**" in chat.say("1").text


def test_a_plural_pointer_at_one_thing_asks(chat):
    chat.say("KCNQ1")
    reply = chat.say("which of these have deafness")
    assert reply.status == "needs_input"
    assert "one thing" in reply.text


def test_a_closing_top_sets_the_size_of_the_ranking(chat):
    wanted = ids(chat.say("top 5 genes with the most diseases"))
    assert len(wanted) >= 5
    assert ids(chat.say("which genes have the most diseases? top 5")) == wanted
    assert chat.say("which genes have the most diseases, then show the top 5").status == "needs_input"
    assert chat.say("which genes have the most diseases usually? top 5").status == "needs_input"


def test_another_graph_is_only_offered_for_a_loose_name(chat):
    chat.say("genes of Rett syndrome")
    assert "Garden" in choices(chat.say("what eats aphids"))


def test_a_result_is_only_offered_to_another_graph(desk):
    def table(text):
        [proposal] = desk.complete(text)
        tool = agent.tools[proposal.tool]
        return tool(desk.ctx, **tool.check(proposal.arguments)).artifacts[0]

    pests = table("pests that damage tomato")
    assert desk.ask("what eats [those]", desk.store(pests)).names == {"Ladybird"}
    foreign = copy(pests)
    foreign.source = table("genes of Rett syndrome").source
    [proposal] = desk.complete("what eats [those]", desk.store(foreign))
    assert "That result is from Human Phenotype Ontology" in proposal.doubt


def test_a_word_that_is_only_near_a_synonym_is_no_name(desk):
    assert [proposal.fallback for proposal in desk.complete("ladybug prey on which pests")] == [False]
    assert all(proposal.fallback for proposal in desk.complete("ladybugg prey on which pests"))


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
