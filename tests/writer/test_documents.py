"""Reports, briefs and methods, in whole conversations with no model."""

import pytest
from tests.writer.orchard import MARKUP
from tests.writer.reading import opened

from benchside.testing import check_contract
from benchside_agents.writer.agent import agent

FORMATS = ["Word", "HTML", "Markdown"]


def test_it_keeps_the_contract(chat):
    chat.say("Weigh the harvest")
    check_contract(chat, agent)


@pytest.mark.parametrize("form", FORMATS)
def test_a_report_has_the_answers_figures_tables_methods_and_references(chat, form):
    for message in ("Weigh the harvest", "List 1000 trees", "Fetch the pomology papers"):
        chat.say(message)
    report = opened(chat, chat.say(f"Write a report in {form}"))
    wanted = [
        "Bramley gave 412.5 kg.",
        "Caution. One row was not picked.",
        "Read as: The weight of each variety. Windfalls are left out.",
        "Figure 1. Harvest in bars (a2).",
        "Table 2. Trees (a3).",
        "first 25 of 1,000 rows. The rest is in a3",
        "Trees were measured with a pole.",
        "[1] Orchard survey, version 2024. The Pomology Society. Licence: CC BY 4.0.",
        "[2] Cox R. On apples, part 0. Pomona, 2000. doi:10.1000/apple.0",
        "[3] Cox R. On apples, part 1. Pomona, 2001.",
        "SELECT variety, kg FROM harvest",
    ]
    assert [words for words in wanted if words not in report.text] == []
    harvest, trees, papers = report.tables
    assert harvest == [["variety", "kg"], ["Bramley", "412.5"], ["Discovery", "97"], ["Russet", "33"]]
    assert (len(trees), papers[1]) == (26, ["On apples, part 0", "2000", "[2]"])
    assert report.links[:2] == ["https://doi.org/10.1000/apple.0", "https://doi.org/10.1000/apple.2"]
    assert [picture[:4] for picture in report.pictures] == [b"\x89PNG"]


@pytest.mark.parametrize("form", FORMATS)
def test_text_from_data_stays_text(chat, form):
    chat.say("Read the labels")
    report = opened(chat, chat.say(f"Write a report in {form}"))
    assert report.text.count(MARKUP) >= 5
    assert "SELECT '```\n</pre><script>'" in report.text
    assert report.tables[0][1] == [MARKUP, "1"]
    assert (report.links, report.pictures) == ([], [])


def test_a_report_on_chosen_results_has_only_those_but_the_methods_of_their_inputs(chat):
    for message in ("Weigh the harvest", "List 30 trees", "Show the top 2 of a3"):
        chat.say(message)
    report = opened(chat, chat.say("Write a report on a1 and a4 in Word"))
    assert [len(table) for table in report.tables] == [4, 3]
    assert report.pictures == []
    assert "measured with a pole" in report.text


def test_a_brief_in_a_plan_covers_that_plan_and_names_its_failed_step(chat):
    chat.say("List 30 trees")
    reply = chat.say("Weigh the harvest, then check the frost sensor, then write a one-page brief")
    assert (reply.status, reply.artifacts[-1].file_name) == ("failed", "brief.docx")
    brief = opened(chat, reply)
    assert "Incomplete." in brief.text and "The frost sensor is unplugged." in brief.text
    assert "One row was not picked" in brief.text and "Trees" not in brief.text
    assert len(brief.pictures) == 1
    assert "Trees" in opened(chat, chat.say("Weigh the harvest, then write a report on this thread")).text


def test_a_brief_of_a_long_thread_says_what_it_leaves_out(chat):
    for _ in range(7):
        chat.say("Weigh the harvest")
    brief = opened(chat, chat.say("Write a one-page brief"))
    assert "of the 7 answers in this thread" in brief.text
    assert (len(brief.pictures), len(brief.text.split()) < 500) == (1, True)


def test_a_picture_is_kept_as_it_is_and_a_damaged_one_is_named(chat):
    chat.say("Weigh the harvest")
    photo, _ = chat.say("Photograph a2").artifacts
    reply = chat.say("Write a report on a3 and a4")
    report = opened(chat, reply)
    assert [len(picture) for picture in report.pictures] == [photo.size]
    assert "a4 (torn.png) could not be drawn" in report.text and "a4 (torn.png) could not be drawn" in reply.text


def test_the_methods_are_shown_in_the_chat(chat):
    chat.say("Weigh the harvest")
    chat.say("List 3 trees")
    reply = chat.say("Write a methods paragraph")
    assert (
        r"Data came from Orchard survey (version 2024) \[1\]. Orchard survey was queried in SQL for “The weight of "
        "each variety” (Q1; 3 rows). Trees were measured with a pole. Dead ones were skipped."
    ) in reply.text
    assert "SELECT variety" in opened(chat, reply).text


def test_there_is_no_document_without_a_result(chat):
    assert "There is no result to write about" in chat.say("Write a report").text
    reply = chat.say("Check the frost sensor, then write a one-page brief")
    assert (reply.artifacts, reply.text.count("unplugged") > 1) == ([], True)
