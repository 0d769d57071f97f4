"""Headers that are phrases, and yes-or-no columns that are named for one of two opposites."""

import random
from dataclasses import replace

import pandas as pd
import pytest
from tests.atlas.test_questions import proposals, sure
from tests.atlas.test_reader import call, written

from benchside import Context
from benchside.data.tables.importing.run import import_files
from benchside.testing import Chat
from benchside_agents.atlas.agent import agent

COLUMNS = {
    "is_female": [True, False],
    "dead": [True, False],
    "smoker": [True, False],
    "month_of_discharge": ["2018-12", "2019-01", "2019-11", "2020-01"],
    "age_at_surgery": range(20, 90),
    "time_between_first_referral_and_surgery_(weeks)": range(1, 60),
    "time_from_surgery_to_last_contact_(months)": range(1, 90),
}
_pick = random.Random(3)
WARD = pd.DataFrame({"patient_id": n, **{name: _pick.choice(of) for name, of in COLUMNS.items()}} for n in range(90))


@pytest.fixture(scope="module")
def chat(postgres, embedder, tmp_path_factory):
    file = tmp_path_factory.mktemp("headers") / "ward.csv"
    WARD.to_csv(file, index=False)
    with Chat(agent, database_url=postgres.new_database(), embedder=embedder) as chat:
        for name in ("ward", "annex"):
            import_files(chat.platform.db, chat.user, name, [file])
        yield chat


@pytest.fixture
def ctx(chat):
    chat.thread = None
    return Context(chat.platform, chat.user)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("count the patients between the ages of 35 and 55", "age_at_surgery between 35 55"),
        ("how many patients were discharged in 2019", "month_of_discharge in 2019-01 2019-11"),
        ("how many patients were discharged before January 2019", "month_of_discharge = 2018-12"),
        ("how many men smoke", "is_female = False; smoker = True"),
        ("how many women are in their sixties", "is_female = True; age_at_surgery between 60 69"),
        ("how many patients werent smokers", "smoker = False"),
        ("how many patients are aged up to 50 (50 included)", "age_at_surgery <= 50"),
    ],
)
def test_conditions_are_read(ctx, text, expected):
    assert written(call(ctx, "ward", text)[1]["of"]) == expected


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("count patients by gender", "is_female"),
        ("breakdown of vital status", "dead"),
        ("count men and women", "is_female"),
    ],
)
def test_one_of_two_opposites_stands_for_their_category(ctx, text, column):
    _, arguments = call(ctx, "ward", text)
    assert ([by["column"] for by in arguments["by"]], written(arguments["of"])) == ([column], "")


def test_an_interval_is_named_by_its_ends(ctx):
    _, arguments = call(ctx, "ward", "mean lag from referral to surgery, in weeks")
    assert "referral" in arguments["statistics"][0]["column"]


def test_a_time_to_last_contact_ends_in_death_and_a_trailing_test_belongs_to_the_question(ctx, chat):
    reply = chat.say("Is survival since surgery related to gender? Log-rank test.", on="ward")
    assert reply.artifacts
    assert "last_contact" in reply.text


def test_single_values_of_a_quantity_are_not_taken_for_groups(ctx):
    assert sure(replace(ctx, on="ward"), "how many patients have age 30 and age 50") == []


def test_a_calendar_year_is_no_age(ctx):
    assert sure(replace(ctx, on="ward"), "how many patients had surgery in 2019") == []


def test_no_choice_drops_a_negation(ctx):
    text = "how many smokers arent zorbish"
    assert [p.says for p in proposals(replace(ctx, on="ward"), text) if p.read] == []


def test_an_unread_question_gets_its_strange_words_and_the_picked_atlas_alone(ctx, chat):
    reply = chat.say("among those who quibble, how many zorb", on="ward")
    assert "“quibble”, “zorb”" in reply.text
    assert "earlier result" not in reply.text
    assert "annex" not in reply.text


def test_conditions_asked_for_apart_are_not_joined(ctx):
    assert sure(replace(ctx, on="ward"), "how many smokers and women")
    assert sure(replace(ctx, on="ward"), "how many smokers and women, separately.") == []
