"""The first screen, and browsing what is connected."""

import pytest
from playwright.sync_api import expect


def browse(tab, name):
    tab.button("Browse").click()
    dialog = tab.page.get_by_role("dialog", name="Browse")
    tab.button(name, dialog.get_by_role("navigation")).click()
    return dialog


@pytest.mark.parametrize(
    ("kind", "name", "answer"),
    [
        ("Knowledge graphs", "hpo", ".artifact"),
        ("Atlases", "gbsg2", ".artifact"),
        ("Pipelines", "Differential expression", ".approval"),
    ],
)
def test_every_question_on_the_first_screen_is_answered(tab, kind, name, answer):
    panel = tab.page.get_by_role("region", name=kind)
    expect(tab.button(name, panel)).to_be_visible()
    questions = panel.locator(".tries button")
    expect(questions).to_have_count(3)
    tab.picture("first-screen")
    for at in range(3):
        turn = tab.after(questions.nth(at).click)
        expect(turn.locator(f"{answer}, .artifact").first).to_be_visible()
        expect(turn.locator(".problem, .question")).to_have_count(0)
        tab.button("New thread").click()


def test_a_first_screen_that_cannot_load_says_so_and_tries_again(visit, stack):
    tab = visit(stack, expecting=["ERR_FAILED"])
    tab.page.route("**/api/catalogue", lambda route: route.abort())
    tab.sign_in()
    expect(tab.threads.get_by_role("listitem").first).to_be_visible()
    expect(tab.page.get_by_role("alert")).to_contain_text("What is connected cannot be listed")
    tab.picture("first-screen-failed")
    tab.page.unroute("**/api/catalogue")
    tab.button("Try again").click()
    expect(tab.button("hpo")).to_be_visible()


def test_a_graphs_schema_is_loaded_on_demand_and_a_label_is_asked_about(tab):
    scripts = "performance.getEntriesByType('resource').filter(({name}) => name.includes('Browser')).length"
    assert tab.page.evaluate(scripts) == 0
    dialog = browse(tab, "hpo")
    expect(dialog.get_by_role("region", name="Relationships")).to_contain_text("Phenotype")
    assert tab.page.evaluate(scripts) > 0
    tab.picture("browse-graph")
    turn = tab.after(tab.button("Gene", dialog).click)
    expect(dialog).to_be_hidden()
    expect(turn.get_by_role("table").first).to_contain_text("Disease")


def test_an_atlas_shows_its_columns_and_first_rows_and_a_column_is_asked_about(tab):
    dialog = browse(tab, "gbsg2")
    expect(dialog.get_by_role("region", name="First 10 of 686 rows").get_by_role("row")).to_have_count(11)
    expect(dialog.get_by_role("region", name="Columns")).to_contain_text("21 to 80")
    tab.picture("browse-atlas")
    expect(tab.after(tab.button("age", dialog).click)).to_contain_text("686")


def test_a_pipeline_is_described_and_its_run_is_listed_and_asked_about(tab):
    dialog = browse(tab, "Differential expression")
    tab.picture("browse-pipeline")
    described = tab.after(tab.button("Describe the differential expression pipeline", dialog).click)
    expect(described).to_contain_text("alpha")
    tab.ask("Run differential expression on airway, treated vs untreated")
    tab.after(tab.button("Approve").click)
    tab.button("Cancel run").click()
    tab.button("Yes, cancel it").click()
    expect(tab.page.locator(".run .badge")).to_have_text("Cancelled")
    thread = tab.thread
    tab.button("New thread").click()

    tab.button("Runs").click()
    dialog.get_by_label("State").select_option(label="Cancelled")
    row = dialog.get_by_role("row").filter(has=tab.page.locator(f"a[href$='{thread}']"))
    expect(row).to_contain_text("Cancelled")
    tab.picture("browse-runs")
    expect(tab.after(row.get_by_role("button").click)).to_contain_text("cancelled", ignore_case=True)
    tab.button("Runs").click()
    row.get_by_role("link").click()
    expect(tab.page.locator(".approval")).to_contain_text("Approved")
