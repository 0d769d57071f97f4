"""Conversations: follow-ups that change the last call, and the form for what cannot be read."""

import pytest

from benchside.reader import Clause, Edit
from benchside.testing import Chat
from benchside.thread import LastCall
from benchside_agents.kg.agent import agent

SEIZURE, ATAXIA, CARDIOMYOPATHY = "HP:0001250", "HP:0001251", "HP:0001638"
RETT = ("OMIM:312750", "ORPHA:778")


@pytest.fixture
def chat(graph, embedder):
    with Chat(database_url=graph.database_url, settings=graph.settings, embedder=embedder) as chat:
        yield chat


def ids(reply):
    assert reply.status == "answered", reply.text
    return {row[1] for row in reply.artifacts[0].rows}


def test_conditions_are_added_and_taken_out(chat, truth):
    lmna = truth.diseases["LMNA"]
    chat.say("Which diseases are linked to LMNA?")
    heart = ids(chat.say("with cardiomyopathy"))
    assert heart == lmna & truth.under(CARDIOMYOPATHY)
    assert ids(chat.say("only that term")) == lmna & truth.having[CARDIOMYOPATHY] < heart
    assert ids(chat.say("drop cardiomyopathy")) == lmna
    recessive = ids(chat.say("only the recessive ones"))
    assert len(recessive) == 4
    assert ids(chat.say(f"excluding {min(recessive)}")) == recessive - {min(recessive)}
    chat.say("Which diseases are linked to LMNA?")
    assert ids(chat.say("Which are autosomal recessive?")) == recessive


def test_one_more_sign_must_be_there_too_and_a_bare_and_asks(chat, truth):
    chat.say("diseases with ataxia")
    assert ids(chat.say("and also seizures?")) == truth.under(ATAXIA) & truth.under(SEIZURE)
    chat.say("diseases with ataxia")
    assert ids(chat.say("She also has seizures")) == truth.under(ATAXIA) & truth.under(SEIZURE)
    assert ids(chat.say("cardiomyopathy instead of ataxia")) == truth.under(CARDIOMYOPATHY) & truth.under(SEIZURE)
    chat.say("diseases with ataxia")
    assert ids(chat.say("without seizures")) == truth.under(ATAXIA) - truth.under(SEIZURE)
    assert ids(chat.say("exclude seizures")) == truth.under(ATAXIA) - truth.under(SEIZURE)
    chat.say("diseases with ataxia")
    either = truth.under(SEIZURE) | truth.under(CARDIOMYOPATHY)
    assert ids(chat.say("add seizures or cardiomyopathy")) == truth.under(ATAXIA) & either
    chat.say("diseases with ataxia and seizures")
    assert len(chat.say("without seizures").cards("question")[0].options) == 2
    chat.say("diseases with ataxia")
    assert len(chat.say("and seizures?").cards("question")[0].options) == 2


def test_a_name_is_corrected_and_something_else_is_asked_of_it(chat, truth):
    chat.say("Which genes are linked to Marfan syndrome?")
    assert [row[0] for row in chat.say("no, I meant Rett syndrome").artifacts[0].rows] == ["MECP2"]
    assert ids(chat.say("What are the symptoms?")) == set().union(*(truth.features[each] for each in RETT))


def test_a_saved_name_means_its_result(chat, truth):
    chat.say("genes of Rett syndrome")
    chat.say("save those as my_targets")
    assert ids(chat.say("which diseases are associated with my_targets?")) == truth.diseases["MECP2"]


def test_says_when_only_another_graph_has_what_is_asked(chat):
    chat.say("genes of Rett syndrome")
    assert "This is from Garden, since Human Phenotype Ontology does not" in chat.say("what eats greenfly").text


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("set", "Which genes are linked to Rett syndrome?"),
        ("set", "What are the usual symptoms?"),
        ("narrow", "the ones usually with ataxia"),
        ("swap", "genes like TSC2"),
        ("add", "a chart"),
    ],
)
def test_a_new_question_or_an_unread_word_is_no_edit(desk, kind, words):
    [first] = desk.complete("Which diseases are linked to LMNA?")
    call = LastCall(agent="kg", tool="find", arguments=first.arguments, on="hpo", results=["a1"])
    assert agent._editor(desk.ctx, Clause(words, edit=Edit(kind, call))) == []


def test_what_cannot_be_read_gets_a_form_filled_in_as_far_as_it_was(desk, truth):
    form = agent._form(desk.ctx, Clause("Which rare diseases usually have ataxia and cardiomyopathy but not seizures?"))
    assert "Genes associated with these diseases" in form.schema()["properties"]["first"]["enum"]
    made = agent._filled(desk.ctx, dict(form.kept), form.values())
    wanted = (truth.under(ATAXIA) & truth.under(CARDIOMYOPATHY)) - truth.under(SEIZURE)
    assert desk.call(made.tool, **made.arguments).ids == wanted


def test_a_form_takes_an_earlier_result_and_a_property(desk):
    pests = desk.ask("what does the ladybird eat").card.label
    form = agent._form(desk.ctx, Clause("Which crops are ravaged by the aphid?"))
    values = form.values() | {"first_names": [pests], "match": "any of them"}
    values |= {"property": "severity of the “damages” link", "test": "is over", "value": "2"}
    made = agent._filled(desk.ctx, dict(form.kept), values)
    assert desk.call(made.tool, **made.arguments).names == {"Sunset rose"}


@pytest.mark.parametrize("words", ["what is the weather like", "Run DESeq2 on my genes, treated vs control"])
def test_no_form_is_offered_for_what_is_not_about_a_graph(desk, words):
    assert agent._form(desk.ctx, Clause(words)) is None
