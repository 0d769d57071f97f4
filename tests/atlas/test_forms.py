"""A request that cannot be read gets the nearest tool's form. The expected answers come from pandas."""

import pytest
from tests.atlas.test_chat import chat, count, genomic, genomic_url, mutated, patients  # noqa: F401


def offered(reply):
    [question] = reply.cards("question")
    [option] = question.options
    assert option.form, reply.text
    return option


def test_a_count_keeps_what_was_read_and_takes_any_other_condition(chat, files):  # noqa: F811
    form = offered(chat.say("how many frail women over 60 are in lung?"))
    assert form.values["where"] == ["Sex is female", "Age is over 60 years"]
    reply = chat.choose(1, **form.values, column_1="ECOG score", operator_1="is at least", value_1="2")
    assert count(reply) == len(files["lung"].query("sex == 2 and age > 60 and ph_ecog >= 2"))


def test_values_of_one_column_are_alternatives_and_a_share_has_its_denominator(chat, files):  # noqa: F811
    offered(chat.say("how many frail patients are in gbsg2?"))
    [row] = chat.choose(1, where=["Tumour grade is I", "Tumour grade is II"], share=["Hormone therapy is yes"]).rows
    lower = files["gbsg2"].query("tgrade != 'III'")
    assert (row["patients"], row["out_of"]) == ((lower.horTh == "yes").sum(), len(lower))


@pytest.mark.parametrize(
    ("text", "values", "reading"),
    [
        ("mean age of frail patients by grade", {}, "Mean age of patients in gbsg2, by tumour grade"),
        ("list the frail patients", {"sort": "Age", "top": 3}, "by age, highest first: the first 3"),
        ("survival by frailty", {"by": "Age", "cut": "tertiles", "at": "365"}, "by age split at the tertiles"),
        ("median follow-up of frail patients", {}, "Median follow-up"),
        ("Cox model with age and frailty", {}, "on age, for patients"),
        (
            "is grade associated with frailty, by chi-square",
            {"rows": "Tumour grade", "columns": "Menopausal status"},
            "Cross-tab",
        ),
        ("compare age by frailty", {"by": "Tumour grade"}, "Comparison of age by tumour grade"),
        ("correlate age and frailty", {"y": "Tumour size"}, "Correlation of age and tumour size"),
        ("histogram of age in frail patients", {}, "Distribution of age"),
    ],
)
def test_each_tool_has_a_form_that_is_filled_in_as_far_as_was_read(chat, text, values, reading):  # noqa: F811
    form = offered(chat.say(text, on="gbsg2"))
    reply = chat.choose(1, **form.values | values)
    assert reply.status == "answered"
    assert reading in reply.text


def test_an_unread_follow_up_gets_the_last_call_as_its_form(chat):  # noqa: F811
    chat.say("In GBSG2, compare survival by grade")
    assert offered(chat.say("only the frail ones")).values["by"] == "Tumour grade"


def test_a_gene_can_be_a_condition(genomic):  # noqa: F811
    form = offered(genomic.say("how many frail women are there?", on="biopsies"))
    [gene] = [label for label in form.form["properties"]["column_1"]["enum"] if label.startswith("Gene")]
    reply = genomic.choose(1, **form.values, column_1=gene, operator_1="is", value_1="KRAS")
    assert count(reply) == len(mutated("KRAS") & patients(sex="female"))


@pytest.mark.parametrize("text", ["which diseases have seizures?", "find papers on frailty", "what is hemophilia?"])
def test_another_subject_gets_no_form_even_while_an_atlas_is_in_use(chat, text):  # noqa: F811
    chat.say("How many patients are in gbsg2?")
    assert not [option for card in chat.say(text).cards("question") for option in card.options]
