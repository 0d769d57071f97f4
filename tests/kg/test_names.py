import uuid

import pytest

from benchside import Problem
from benchside.data.entities import index, linking, lookup
from benchside.platform.store.database import Database

ENTITIES = [
    ("G:1", "Gene", "CDK4"),
    ("G:2", "Gene", "IL6"),
    ("G:3", "Gene", "RUNXT"),
    ("D:1", "Disease", "Diabetes mellitus, type 1"),
    ("D:2", "Disease", "Sjögren's syndrome"),
    ("D:3", "Disease", "SJOGREN SYNDROME"),
    ("D:4", "Disease", "Multiple sclerosis"),
    ("D:5", "Disease", "Mitral stenosis"),
    ("D:6", "Disease", "Fever"),
    ("D:7", "Disease", "Bright's disease"),
    ("D:8", "Disease", "nonspecific leukemia"),
    ("D:9", "Disease", "kidney disease"),
    ("G:4", "Gene", "interferon gamma"),
    ("G:5", "Gene", "BRCA1"),
    ("G:6", "Gene", "RAC1"),
    ("G:7", "Gene", "PAX6"),
    ("G:8", "Gene", "Pax6"),
    ("P:1", "Sign", "Fever"),
    ("P:2", "Sign", "Left-to-right shunt"),
    ("P:3", "Sign", "Microcephaly"),
    ("P:4", "Sign", "Dysphagia"),
    ("P:5", "Sign", "Kidney anomaly"),
    ("P:6", "Sign", "Typical absence"),
]
SYNONYMS = [
    ("D:4", "MS", "exact"),
    ("D:5", "MS", "exact"),
    ("D:4", "MESH:D009103", "identifier"),
    ("G:2", "CDK-4", "exact"),
    ("P:1", "Pyrexia", "exact"),
    ("P:1", "Drug fever", "subtype"),
    ("P:3", "Head anomaly", "broad"),
    ("nobody", "Ghost", "exact"),
]


@pytest.fixture(scope="module")
def indexed(postgres):
    db, source = Database(postgres.new_database()), str(uuid.uuid4())
    with db.transaction() as tx:
        index.build(tx, source, iter(ENTITIES), iter(SYNONYMS))
        index.build(tx, str(uuid.uuid4()), [("X:1", "Gene", "CDK44")], [])
    yield db, source
    db.close()


def link(indexed, mention, label=None):
    return linking.link(*indexed, mention, lookup.find(*indexed, [mention])[mention], label)


@pytest.mark.parametrize(
    ("mention", "ids"),
    [
        ("cdk4", ["G:1"]),
        ("g:1", ["G:1"]),
        ("IL-6", ["G:2"]),
        ("PAX6", ["G:7"]),
        ("Pax6", ["G:8"]),
        ("mesh:D009103", ["D:4"]),
        ("type I diabetes mellitus", ["D:1"]),
        ("sjogren syndrome", ["D:2", "D:3"]),
        ("pyrexia", ["P:1"]),
        ("anomalies of the kidneys", ["P:5"]),
        ("multpile sclerosis", ["D:4"]),
        ("tpye 1 diabetes mellitus", ["D:1"]),
        ("left-to-right shnt", ["P:2"]),
        ("microcephly", ["P:3"]),
        ("Bright's", ["D:7"]),
        ("brights", ["D:7"]),
        ("nonspecific leukaemia", ["D:8"]),
        ("non-specific leukemia", ["D:8"]),
        ("Interferon-\u03b3", ["G:4"]),
    ],
)
def test_is_sure_of_the_same_name_in_another_form(indexed, mention, ids):
    assert sorted(link(indexed, mention).sure.ids) == ids


@pytest.mark.parametrize(
    ("mention", "offered"),
    [
        ("CDK44", "G:1"),
        ("Brca1", "G:5"),
        ("pax6", "G:8"),
        ("CDK-4", "G:2"),
        ("runxtt", "G:3"),
        ("left-to-right SHNT", "P:2"),
        ("diabetes mellitus type 2", "D:1"),
        ("diabetes", "D:1"),
        ("right-to-left shunt", "P:2"),
        ("macrocephaly", "P:3"),
        ("dysphasia", "P:4"),
        ("atypical absence", "P:6"),
        ("drug fever", "P:1"),
        ("head anomaly", "P:3"),
        ("MS", "D:5"),
        ("fever", "D:6"),
        ("kidney", "D:9"),
        ("NL", "D:8"),
        ("sclerotic lesions, multiple", "D:4"),
    ],
)
def test_only_offers_what_may_be_something_else(indexed, mention, offered):
    found = link(indexed, mention)
    assert found.sure is None
    assert any(offered in candidate.ids for candidate in found.candidates)


def test_the_implied_type_settles_a_shared_name(indexed):
    assert link(indexed, "fever", "Sign").sure.ids == ["P:1"]


def test_a_name_of_two_types_is_unsure_and_the_better_known_type_comes_first(indexed):
    matches = lookup.find(*indexed, ["pyrexia", "fever"])
    for standing, first in (({"Sign": 9, "Disease": 1}, "P:1"), ({"Sign": 1, "Disease": 9}, "D:6")):
        found = linking.among(*indexed, "fever", matches["fever"], standing)
        assert (found.sure, found.candidates[0].ids) == (None, [first])
        assert linking.among(*indexed, "pyrexia", matches["pyrexia"], standing).sure.ids == ["P:1"]


def test_with_no_type_a_name_in_an_overlapping_type_is_unsure(indexed):
    standing = {"Sign": 1, "Disease": 9, "Gene": 5}
    shadowed = linking.shadowed_types(*indexed, standing)
    matches = lookup.find(*indexed, ["dysphagia", "IL6"])
    assert shadowed == {"Sign"}
    assert [bool(linking.among(*indexed, n, matches[n], standing, shadowed).sure) for n in matches] == [False, True]


@pytest.mark.parametrize("mention", ["", "%", "the", "ghost", "a\x00b", "x" * 5000], ids=lambda text: repr(text[:6]))
def test_finds_nothing_in_what_is_no_name(indexed, mention):
    assert link(indexed, mention).candidates == ()


def test_refuses_an_unknown_kind_of_synonym(indexed):
    with pytest.raises(Problem, match="kind 'similar'"), indexed[0].transaction() as tx:
        index.build(tx, str(uuid.uuid4()), ENTITIES, [("G:1", "CDK", "similar")])


def test_a_swapped_pair_of_letters_ranks_the_meant_symbol_first(indexed):
    found = link(indexed, "BRAC1", "Gene")
    assert (found.sure, found.candidates[0].name) == (None, "BRCA1")


def test_a_letter_typed_two_places_late_is_offered_and_not_assumed(indexed):
    db, source = indexed
    found = linking.link(db, source, "feerv", lookup.find(db, source, ["feerv"])["feerv"], "Disease")
    assert found.sure is None
    assert found.candidates[0].name == "Fever"
