"""A scientist's first conversation, on the demo data and with no model."""

import csv
import re

from playwright.sync_api import expect
from tests.fixtures.datasets import REQUEST, publish_simulated
from tests.fixtures.stack import until
from tests.web.tab import RUN_SECONDS

ANALYSIS = (
    "Run differential expression on airway, treated vs untreated, adjusting for cell line,"
    " then find the diseases linked to the top 50 genes"
)


def test_questions_about_the_graph_show_their_reading_table_query_and_source(tab):
    expect(tab.page.get_by_text("No model is connected.")).to_be_visible()
    tab.picture("welcome")
    overview = tab.after(tab.button("What can you do?").click)
    expect(overview).to_contain_text("airway")
    tab.picture("overview")

    genes = tab.ask("Which genes are linked to marfan syndrom?")
    expect(genes.locator(".reading")).to_contain_text("Marfan syndrome")
    expect(genes.locator(".reading")).to_contain_text("read by the local reader")
    expect(tab.button("Ask the model instead")).to_have_count(0)
    expect(genes.get_by_role("cell", name="FBN1", exact=True)).to_be_visible()
    expect(genes).to_contain_text("Source:")
    genes.get_by_text("Cypher query").click()
    tab.button("Copy query", genes).click()
    until(lambda: "MATCH" in tab.page.evaluate("navigator.clipboard.readText()"))
    tab.picture("genes")

    diseases = tab.ask("What other diseases involve those genes?")
    expect(diseases.locator(".reading")).to_contain_text("a1")
    expect(diseases.get_by_role("table")).to_contain_text(re.compile("acromicric dysplasia", re.I))
    tab.picture("diseases")

    suggestion = overview.get_by_role("region", name="Questions to try").get_by_role("button").first
    expect(tab.after(suggestion.click).locator(".said")).to_have_text(suggestion.inner_text())

    expect(tab.button("Copied")).to_have_count(0)
    before = tab.turns.all_text_contents()
    tab.page.reload()
    expect(tab.turns).to_have_text(before)


def test_a_long_table_pages_to_the_rows_that_its_download_holds(tab):
    table = tab.ask("What are the symptoms of Marfan syndrome?").locator(".artifact")
    with tab.page.expect_download() as download:
        tab.button("Download CSV", table).click()
    _, *rows = csv.reader(download.value.path().read_text("utf-8-sig").splitlines())
    expect(table).to_contain_text(f"Rows 1–10 of {len(rows)}")
    tab.button("Next rows", table).click()
    expect(table).to_contain_text(f"Rows 11–20 of {len(rows)}")
    expect(table.locator("tbody td:first-child")).to_have_text([row[0] for row in rows[10:20]])
    tab.button("Previous rows", table).click()
    expect(table).to_contain_text("Rows 1–10 of")
    table.get_by_label("Rows per page").select_option("200")
    expect(table.locator("tbody tr")).to_have_count(min(200, len(rows)))


def test_a_plan_can_be_edited_and_then_refused(tab):
    first = tab.ask("Run differential expression on airway, treated vs untreated").locator(".approval")
    tab.button("Edit parameters", first).click()
    tab.button("Update the plan", first).click()
    expect(first.get_by_role("alert")).to_have_text("Nothing has been changed yet.")
    first.get_by_label("Alpha").fill("0.013")
    tab.picture("editing")
    second = tab.after(tab.button("Update the plan", first).click).locator(".approval")
    expect(first).to_contain_text("Replaced")
    expect(second).to_contain_text("0.013")
    tab.after(tab.button("Refuse", second).click)
    expect(second).to_contain_text("Refused")
    expect(tab.page.locator(".run")).to_have_count(0)


def test_an_approved_run_can_be_cancelled(tab):
    tab.ask("Run differential expression on airway, treated vs untreated")
    run = tab.after(tab.button("Approve").click).locator(".run")
    tab.button("Cancel run", run).click()
    tab.button("Yes, cancel it").click()
    expect(run.locator(".badge")).to_have_text("Cancelled")
    expect(run.locator("[data-state=running]")).to_have_count(0)
    expect(tab.turns.last).to_have_attribute("data-phase", "ended")
    tab.picture("cancelled-run")


def test_two_plans_wait_while_a_question_is_answered_between_them(tab, stack):
    stack.publish(publish_simulated)
    first = tab.ask(REQUEST).locator(".approval")
    expect(tab.ask("Which genes are linked to Marfan syndrome?").get_by_role("table")).to_contain_text("FBN1")
    second = tab.ask("Run differential expression on airway, treated vs untreated").locator(".approval")
    expect(tab.ask("What are the symptoms of cystic fibrosis?").get_by_role("table")).to_be_visible()
    expect(tab.button("Approve")).to_have_count(2)

    which = tab.ask("Yes").locator(".question")
    expect(tab.page.locator(".run")).to_have_count(0)
    tab.picture("which-plan")
    tab.after(which.get_by_role("button", name="livers").click)
    expect(first).to_contain_text("Approved")
    expect(tab.back_from_run()).to_contain_text("15 up and 10 down")
    expect(second).to_contain_text("Needs your approval")
    tab.after(tab.button("Refuse", second).click)
    expect(tab.page.locator(".run .badge")).to_have_text(["Complete"])


def test_the_first_conversation_with_its_result_waiting_after_a_closed_tab_and_a_restart(visit, start_stack, demo_home):
    stack = start_stack(copy_of=demo_home)
    tab = visit(stack).sign_in()
    expect(tab.ask("What can you do?")).to_contain_text("airway")
    expect(tab.ask("Which genes are linked to marfan syndrom?").get_by_role("table")).to_contain_text("FBN1")
    expect(tab.ask("What other diseases involve those genes?").locator(".reading")).to_contain_text("a1")
    plan = tab.ask(ANALYSIS).locator(".approval")
    expect(plan).to_contain_text("Reference level")
    tab.picture("approval")
    tab.send("Yes")
    tab.send("Yes")
    expect(tab.page.get_by_text("That plan was already approved")).to_be_visible()
    run = tab.page.locator(".run")
    expect(run).to_have_count(1)
    expect(run.locator("[data-state=running]").first).to_be_visible(timeout=RUN_SECONDS * 1000)
    tab.picture("running")

    meanwhile = tab.ask("Meanwhile, what are the symptoms of cystic fibrosis?")
    expect(meanwhile.get_by_role("table")).to_be_visible()
    expect(run.locator(".badge")).to_have_text("Running")
    tab.picture("meanwhile")
    thread = tab.thread
    tab.page.close()
    stack.stop()

    tab = visit(start_stack(home=stack.home, port=stack.port))
    link = tab.link_once_ended(thread, turns=8)
    expect(link.get_by_label("Unread")).to_be_visible()
    link.click()
    expect(tab.page.locator(".run .badge")).to_have_text(["Complete"])
    result = tab.turns.last
    expect(result).to_contain_text("Back from a run")
    expect(result).to_contain_text("means higher in trt")
    expect(result).to_contain_text(re.compile(r"\d+ of (the )?50 genes"))
    volcano = result.get_by_role("img", name=re.compile("volcano", re.I))
    expect(volcano).to_have_js_property("complete", True)
    assert volcano.evaluate("image => image.naturalWidth") > 0
    tab.picture("result")

    table = result.locator(".artifact", has_text="Ranked").first
    number = table.locator("td.number span", has_text=".").first
    full = number.get_attribute("title")
    assert len(number.inner_text()) < len(full)
    table.get_by_label("Full precision").check()
    expect(table.get_by_role("cell", name=full, exact=True)).to_be_visible()
