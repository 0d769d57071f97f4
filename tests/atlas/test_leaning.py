"""A message that may lean on the thread is never answered as if it did not. The expected answers come from pandas."""

import pytest
from tests.atlas.test_chat import chat, count  # noqa: F401
from tests.atlas.test_forms import offered


def options(reply):
    return [option for card in reply.cards("question") for option in card.options]


@pytest.fixture
def young(chat):  # noqa: F811
    chat.say("How many women in gbsg2 were under 40?")
    return chat


def test_a_column_is_no_antecedent_of_their(young, files):
    rows = young.say("what grade were their tumours").rows
    assert {row["tgrade"]: row["patients"] for row in rows} == dict(
        files["gbsg2"].query("age < 40").tgrade.value_counts()
    )


def test_their_fifties_points_at_nobody(young, files):
    assert count(young.say("how many patients are in their 50s")) == len(files["gbsg2"].query("50 <= age < 60"))


def test_they_can_be_set_against_the_rest(young):
    assert "by age is under 40 years, for patients in gbsg2." in young.say("survival for them vs the rest").text


@pytest.mark.parametrize(
    "text",
    ["KM pls", "what is the median tumour size?", "how many events?", "what is the grade of the ones on tamoxifen"],
)
def test_a_short_request_is_offered_with_and_without_the_last_conditions(young, text):
    reply = young.say(text)
    assert not reply.artifacts
    assert sorted("under 40" in option.label for option in options(reply)) == [False, True]


def test_the_last_groups_are_kept_if_asked_for_and_otherwise_offered(chat, files):  # noqa: F811
    chat.say("count gbsg2 patients by grade")
    means = {row["tgrade"]: row["mean_age"] for row in chat.say("mean age in each").rows}
    assert means == pytest.approx(dict(files["gbsg2"].groupby("tgrade").age.mean()))
    assert ["by tumour grade" in option.label for option in options(chat.say("KM"))] == [True, False]


@pytest.mark.parametrize("text", ["same model in the 1-3 node patients", "in postmenopausal women too"])
def test_a_condition_on_who_is_analysed_is_no_covariate(chat, text):  # noqa: F811
    chat.say("In gbsg2, RFS by nodes 1-3, 4-9, 10 or more")
    chat.say("adjust for tumour size and age")
    found = options(chat.say(text))
    assert found
    assert all("for patients in gbsg2 where" in option.label for option in found)


def test_a_covariate_is_taken_out(chat):  # noqa: F811
    chat.say("In gbsg2, cox with age and grade")
    assert "on tumour grade, for patients" in chat.say("Take age out.").text


@pytest.mark.parametrize(
    ("text", "query"), [("over 70s", "age > 70"), ("under-50s", "age < 50"), ("in their 70s", "70 <= age < 80")]
)
def test_a_decade_has_two_ends_only_without_an_operator(chat, files, text, query):  # noqa: F811
    assert count(chat.say(f"how many patients are {text}", on="lung")) == len(files["lung"].query(query))


@pytest.mark.parametrize(
    "text", ["Sum up the last answer", "Write this up as a brief summary for tumour board", "total of that run"]
)
def test_a_message_about_the_thread_gets_no_answer_or_form_from_a_table(young, text):
    reply = young.say(text)
    assert (reply.artifacts, options(reply)) == ([], [])


def test_no_form_is_for_another_study_than_the_one_in_use(young):
    assert not [o for o in options(young.say("how many frail patients have an ECOG of 2")) if "lung" in o.label]


def test_a_form_does_not_select_one_of_the_groups_to_compare(chat):  # noqa: F811
    form = offered(chat.say("In women with 4+ nodes, did tamoxifen help?", on="gbsg2"))
    assert "where" not in form.values
    assert count(chat.choose(1, where=["Positive nodes is at least 4"])) == 310


@pytest.mark.parametrize(("study", "name"), [("German study", "gbsg2"), ("nucleoside trial", "actg175")])
def test_a_study_is_known_by_its_title_or_description(chat, files, study, name):  # noqa: F811
    assert count(chat.say(f"Let's look at the {study}. How many patients are there?")) == len(files[name])


def test_new_groups_take_the_place_of_a_condition_on_their_column(chat):  # noqa: F811
    chat.say("how many women in lung are over 70")
    found = [option.label for option in options(chat.say("men vs women"))]
    assert any("over 70" in label for label in found)
    assert not any("sex is female" in label for label in found)
