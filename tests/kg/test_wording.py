"""What an answer calls itself, and what it says that it may have missed."""

import pytest

from benchside.reader.clause import Clause
from benchside_agents.kg.agent import agent


@pytest.mark.parametrize(
    ("question", "title"),
    [
        ("genes linked to Marfan syndrome", "Genes associated with Marfan syndrome"),
        ("symptoms of OMIM:154700", "Phenotypes seen in Marfan syndrome (OMIM:154700)"),
        ("diseases with both seizures and ataxia", "Diseases with both Seizure and Ataxia"),
        ("diseases linked to FBN1 or CFTR", "Diseases associated with FBN1 or CFTR"),
        ("diseases linked to SCN1A with ataxia", "Diseases associated with SCN1A and with Ataxia"),
        ("diseases with ataxia, including narrower terms", "Diseases with Ataxia or a narrower term"),
        ("symptoms of diseases linked to CFTR", "Phenotypes seen in diseases associated with CFTR"),
        ("how is cystic fibrosis inherited", "Inheritances of Cystic fibrosis"),
        ("subtypes of ataxia", "Phenotypes that are a kind of Ataxia, one level down"),
        ("is FBN1 linked to Marfan syndrome", "Whether FBN1 is among the genes associated with Marfan syndrome"),
        ("what eats greenfly", "Predators that eat Aphid"),
    ],
)
def test_a_title_is_a_short_phrase_with_every_condition(desk, question, title):
    assert desk.ask(question).card.title == title


def test_a_title_names_an_earlier_result_without_repeating_its_title(desk):
    genes = desk.ask("genes linked to Marfan syndrome").card
    reply = desk.ask("and what other diseases involve [those genes]", genes)
    assert reply.card.title == f"Other diseases associated with the 1 gene in {genes.label}"


def test_says_what_the_longer_names_of_a_disease_would_add_and_can_include_them(desk, truth):
    plain = desk.ask("genes linked to Noonan syndrome")
    wider = desk.ask("genes linked to Noonan syndrome, including longer names")
    assert truth.genes["OMIM:613706"] == {"BRAF"}
    assert "BRAF" in plain.names
    assert "SHOC2" in wider.names - plain.names
    assert f"They would add {len(wider.names - plain.names)} genes (PPP1CB" in plain.text
    assert "Noonan syndrome 7" in wider.reading
    assert "longer names" not in wider.text
    assert "longer names" not in desk.ask("genes linked to Williams syndrome").text


def test_a_filter_says_how_many_had_nothing_recorded_to_filter_on(desk, truth, hpo_files):
    lines = (line.split("\t") for line in hpo_files["phenotype.hpoa"].read_text().splitlines() if line[0] != "#")
    every = truth.diseases["LMNA"]
    silent = every - {line[0] for line in lines if line[10] == "I"}
    reply = desk.ask("which of [those] are autosomal recessive", desk.ask("diseases linked to LMNA").card)
    assert f"No inheritance is recorded for {len(silent)} of the {len(every)} diseases" in reply.text


def test_how_many_may_come_last(desk, truth):
    assert desk.ask("diseases linked to LMNA, how many?").reading.startswith("Number of diseases")


@pytest.mark.parametrize(
    "question", ["which diseases don't have no seizures", "diseases with seizures, but ataxia not"]
)
def test_never_offers_the_opposite_of_the_question(desk, question):
    assert agent._proposer(desk.ctx, Clause(question)) == []


def test_what_about_is_not_taken_for_a_definition(desk):
    [proposal] = desk.complete("what about Marfan syndrome?")
    assert "ask it in full" in proposal.doubt


def test_the_first_few_is_not_an_unknown_name(desk):
    assert desk.complete("symptoms of the first 3") == []


def test_a_lone_condition_says_when_many_have_nothing_recorded(desk):
    assert "No inheritance is recorded in this way for at least" in desk.ask("autosomal dominant diseases").text
    assert "could not match" not in desk.ask("diseases with ataxia").text


def test_a_no_denies_the_link_and_not_the_thing(desk):
    assert "records no such link" in desk.ask("is PTEN linked to Marfan syndrome").text


def test_both_over_two_hops_says_that_one_thing_in_the_middle_must_have_both(desk):
    [proposal] = desk.complete("which genes are linked to both seizures and ataxia")
    assert "one disease that has them all" in proposal.doubt
