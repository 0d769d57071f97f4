"""What a name and a list mean when nothing more is said, whoever writes the call."""

import re

import pytest

from benchside.entities import Node
from benchside_agents.kg.query.covering import numbered_forms

SEIZURE, ATAXIA, SCOLIOSIS, MICROCEPHALY, NYSTAGMUS = (f"HP:{n:07}" for n in (1250, 1251, 2650, 252, 639))


def linked(label, relation, to, **more):
    return {"label": label, "links": [{"relations": [relation], "to": to, **more}]}


def test_and_means_all_however_long_the_list(desk, truth):
    reply = desk.ask("Which diseases have seizures, ataxia, scoliosis, microcephaly and nystagmus?")
    assert reply.ids == set.intersection(*map(truth.under, (SEIZURE, ATAXIA, SCOLIOSIS, MICROCEPHALY, NYSTAGMUS)))
    both = desk.ask("which diseases are linked to BRCA1 and BRCA2")
    assert both.ids == truth.diseases["BRCA1"] & truth.diseases["BRCA2"] != set()


def test_all_of_a_long_list_is_never_all_of_some(desk, truth):
    genes = {"label": "Gene", "names": [*sorted(truth.diseases)[1:12], "CDK44"], "match": "all"}
    assert "“CDK44” is not in this graph" in desk.call("find", things=linked("Disease", "ASSOCIATED_WITH", genes)).text


def test_a_term_covers_its_narrower_terms_and_says_so(desk, truth):
    reply = desk.call("find", things=linked("Disease", "HAS_PHENOTYPE", {"label": "Phenotype", "names": [ATAXIA]}))
    assert reply.ids == truth.under(ATAXIA) > truth.having[ATAXIA]
    assert re.search(r"covers \d+ narrower terms of Ataxia", reply.text)
    assert desk.ask("which diseases have ataxia, including narrower terms").ids == reply.ids


@pytest.mark.parametrize("words", [", only that term", " itself", ", without narrower terms"])
def test_only_that_term_turns_it_off(desk, truth, words):
    reply = desk.ask(f"which diseases have ataxia{words}")
    assert reply.ids == truth.having[ATAXIA]
    assert "narrower" not in reply.text


def test_a_term_that_is_asked_about_or_left_out_covers_them_too(desk, truth):
    disease = min(truth.under(SEIZURE) - truth.having[SEIZURE] - truth.under(SCOLIOSIS))
    assert desk.ask(f"Is seizure a feature of {disease}?").text.startswith("**Yes**")
    assert desk.ask(f"Which of seizure and scoliosis are not seen in {disease}?").names == {"Scoliosis"}
    rest = desk.ask(f"symptoms of {disease} other than seizure").ids
    assert rest < truth.features[disease]


def test_each_of_several_terms_counts_once(desk, truth):
    terms = {"label": "Phenotype", "names": [SEIZURE, ATAXIA]}
    both = truth.under(SEIZURE) & truth.under(ATAXIA)
    assert desk.call("find", things=linked("Disease", "HAS_PHENOTYPE", terms, at_least=2)).ids == both
    counts = desk.call("find", things=linked("Disease", "HAS_PHENOTYPE", terms | {"counted": True})).rows
    assert {row[1] for row in counts if row[2] > 1} == both
    each = desk.call("find", things=linked("Phenotype", "HAS_PHENOTYPE", {"label": "Disease", "counted": True}) | terms)
    assert {row[1]: row[2] for row in each.rows} == {term: len(truth.under(term)) for term in (SEIZURE, ATAXIA)}


def test_a_disease_covers_its_numbered_forms_and_says_what_is_only_like_it(desk, truth):
    forms = [each for each, name in truth.names.items() if re.fullmatch(r"noonan syndrome( \d+)?", name.lower())]
    reply = desk.ask("noonan syndrome genes")
    assert reply.names == set().union(*(truth.genes[each] for each in forms)) > {"BRAF"}
    assert f"covers {len(forms) - 1} numbered forms of Noonan syndrome" in reply.text
    assert "SHOC2" in reply.text
    assert "SHOC2" in desk.ask("noonan syndrome genes, including longer names").names
    assert desk.ask("genes of Noonan syndrome, only that term").names == truth.genes["ORPHA:648"]
    assert (
        "BRAF" not in desk.ask("genes linked to Costello syndrome or LEOPARD syndrome 3 but not Noonan syndrome").names
    )


def test_a_disease_may_be_there_only_as_its_forms(desk, truth):
    forms = [each for each, name in truth.names.items() if re.match(r"long qt syndrome \d", name.lower())]
    assert desk.ask("genes for long QT syndrome").names == set().union(*(truth.genes[each] for each in forms))


@pytest.mark.parametrize(
    ("ending", "is_form"),
    [
        *((ending, True) for ending in (" 7", " 1B", ", type II", " A", " 7, digenic", ", autosomal recessive 12")),
        *(
            (ending, False)
            for ending in ("-like 2", " with itch 1", ", modifier of, 1", " pallor syndrome 2", ", mild")
        ),
    ],
)
def test_a_numbered_form_is_the_same_disease(ending, is_form):
    assert bool(numbered_forms("Hill fever", [Node("1", "Disease", f"Hill fever{ending}")])) == is_form


def test_a_symbol_in_another_species_case_is_asked_about(desk):
    reply = desk.ask("diseases linked to Fbn1")
    assert reply.asked
    assert next(iter(reply.choices)).startswith("FBN1 ")


def test_a_bare_symbol_with_two_letters_swapped_offers_the_meant_one_first(desk):
    assert next(iter(desk.ask("BRAC1").choices)).startswith("BRCA1 ")
