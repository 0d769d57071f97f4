"""Working on from an answer in Chromium, on the demo data: selecting, correcting, rerunning and expanding."""

import re

import pytest
from playwright.sync_api import expect
from tests.web.tab import RUN_SECONDS


def cells(turn):
    return turn.locator(".artifact").first.locator("tbody td").all_inner_texts()


def test_selected_rows_become_a_table_that_the_next_question_uses(tab):
    diseases = tab.ask("Which diseases are linked to FBN1?")
    diseases.get_by_role("searchbox").fill("acromicric")
    expect(diseases.locator(".extent")).to_have_text(re.compile(r"^\d of \d+ rows"))
    diseases.get_by_label("Select row 1,").check()
    diseases.get_by_role("searchbox").fill("stiff skin")
    diseases.get_by_label(re.compile("Select row 1, stiff", re.I)).check()
    kept = tab.after(tab.button("Use in a question").click)
    expect(kept.locator(".artifact h3")).to_contain_text("2 rows picked from a1")
    expect(kept.locator("tbody tr")).to_have_text([re.compile("acromicric", re.I), re.compile("stiff skin", re.I)])
    expect(kept).to_contain_text("Source: Human Phenotype Ontology")
    tab.picture("selection")
    for question in ("Which genes are linked to those diseases?", "Which genes are linked to the diseases in a2?"):
        expect(tab.ask(question).locator(".reading")).to_contain_text("the 2 diseases in a2")

    diseases.get_by_role("searchbox").fill("dysplasia")
    expect(diseases.locator("tbody")).not_to_contain_text(re.compile("stiff", re.I))
    diseases.get_by_label("Select all").check()
    diseases.get_by_label("Select row 1,").uncheck()
    expected = diseases.locator("tbody tr").all_text_contents()[1:]
    expect(tab.after(tab.button("Use in a question").click).locator("tbody tr")).to_have_text(expected)


def test_a_name_or_the_whole_reading_can_be_corrected(tab):
    first = tab.ask("Which genes are linked to Marfan syndrome?")
    tab.button("Change Marfan syndrome").click()
    first.get_by_label("Disease: names").fill("cystic fibrosis")
    second = tab.after(tab.button("Ask again").click)
    expect(second.locator(".reading")).to_contain_text("chosen by you")
    expect(second.get_by_role("table")).to_contain_text("CFTR")
    tab.button("Correct the reading", second).click()
    second.get_by_label("Wanted").select_option(label="evidence")
    tab.picture("correcting")
    expect(tab.after(tab.button("Ask again").click).locator(".network")).to_be_visible()


@pytest.mark.parametrize(
    "question",
    ["What are the symptoms of Marfan syndrome?", "List the women older than 70 in lung", "Median age by sex in lung"],
)
def test_a_query_run_again_gives_the_same_rows(tab, question):
    first = tab.ask(question)
    first.locator(".statement summary").first.click()
    again = tab.after(tab.button("Run again").click)
    assert cells(again) == cells(first) != []


def test_an_edited_query_runs_with_its_edited_parameters_and_cannot_write(tab):
    first = tab.ask("Which genes are linked to Marfan syndrome?")
    first.get_by_text("Cypher query").click()
    tab.button("Edit and run").click()
    parameters = first.get_by_label("Parameters")
    given = parameters.input_value()
    parameters.fill("{")
    tab.button("Run").click()
    expect(first.get_by_role("alert")).to_contain_text("JSON object")
    tab.picture("editing-query")
    parameters.fill(given.replace("OMIM:154700", "OMIM:219700"))
    expect(tab.after(tab.button("Run").click).get_by_role("table")).to_contain_text("CFTR")
    first.get_by_label("Query", exact=True).fill("MATCH (n) DETACH DELETE n")
    expect(tab.after(tab.button("Run").click).locator(".problem")).to_contain_text(re.compile("read", re.I))


def test_neighbours_from_the_graph_join_the_picture_and_outlast_a_reload(tab):
    network = tab.ask("How is FBN1 connected to Marfan syndrome?").locator(".artifact").first
    network.get_by_label("Node", exact=True).select_option(label="FBN1 (Gene)")
    fetched = tab.after(tab.button("Expand neighbours").click)
    expect(fetched).to_contain_text("Neighbours of FBN1")
    expect(network.locator(".extent")).to_contain_text("to neighbours")
    expect(network.locator(".network")).to_be_in_viewport()
    tab.picture("neighbours")
    tab.page.reload()
    expect(network.get_by_label("Node", exact=True)).to_contain_text(re.compile("acromicric dysplasia", re.I))


def test_a_cancelled_run_resumes_and_shows_its_log_record_and_outputs(tab):
    tab.ask("Run count QC on airway")
    run = tab.after(tab.button("Approve").click).locator(".run")
    tab.button("Cancel run", run).click()
    tab.button("Yes, cancel it").click()
    expect(tab.button("Resume", run)).to_be_visible()
    tab.after(tab.button("Resume", run).click)
    resumed = tab.after(tab.button("Approve").click).locator(".run")
    resumed.get_by_text("Log", exact=True).click()
    expect(resumed.locator(".badge")).to_have_text("Complete", timeout=RUN_SECONDS * 1000)
    expect(resumed.locator(".tail")).to_contain_text("100%")
    resumed.get_by_text("Parameters and versions").click()
    expect(resumed.locator(".facts")).to_contain_text("Resumes")
    tab.picture("run-record")
    outputs = tab.after(tab.button("Show outputs", resumed).click)
    expect(outputs.locator(".chart svg").first).to_be_visible()
    expect(outputs.get_by_role("alert")).to_have_count(0)
    tab.picture("run-outputs")
