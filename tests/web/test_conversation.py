"""A scientist's first conversation, on the demo data and with no model."""

import json
import os
import re
import signal
import zipfile

from playwright.sync_api import expect
from tests.fixtures.datasets import REQUEST, publish_simulated
from tests.fixtures.stack import until
from tests.web.tab import RUN_SECONDS
from tests.web.test_connection import relay

from benchside.platform.protocol.outcome import Outcome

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


def test_the_first_conversation_with_its_result_waiting_after_a_closed_tab_and_a_kill(
    visit, start_stack, demo_home, hpo_files
):
    stack = start_stack(copy_of=demo_home)
    tab = visit(stack)
    sockets = relay(tab)
    expect(tab.sign_in().ask("What can you do?")).to_contain_text("airway")
    expect(tab.ask("Which genes are linked to marfan syndrom?").get_by_role("table")).to_contain_text("FBN1")
    expect(tab.ask("What other diseases involve those genes?").locator(".reading")).to_contain_text("a1")

    tab.page.set_viewport_size({"width": 1280, "height": 1300})
    tab.send("In GBSG2, compare survival by hormone therapy")
    sockets[0].close()
    survival = tab.turns.nth(3)
    expect(survival).to_have_attribute("data-phase", "ended")
    expect(survival).to_contain_text(re.compile(r"log-rank.*p = 0\.003", re.I))
    expect(survival.get_by_role("table").first).to_contain_text(re.compile("246.*440", re.S))
    expect(survival.locator(".chart svg")).to_contain_text("Log-rank")
    expect(tab.turns).to_have_count(4)
    assert len(sockets) > 1
    tab.picture("survival")

    plan = tab.ask(ANALYSIS).locator(".approval")
    expect(plan).to_contain_text(re.compile(r"Groups\s*trt\b[^;]*: 4 samples; untrt\b[^;]*: 4 samples"))
    expect(plan).to_contain_text(re.compile(r"Reference level\s*untrt"))
    tab.picture("approval")
    tab.send("Yes")
    tab.send("Yes")
    expect(tab.page.get_by_text("That plan was already approved")).to_be_visible()
    run = tab.page.locator(".run")
    expect(run).to_have_count(1)
    expect(run.locator("[data-state=running]").first).to_be_visible(timeout=RUN_SECONDS * 1000)
    [runner] = [int(file.read_text()) for file in stack.home.glob("jobs/*/runner.pid")]
    # Held, so that the server dies in the middle of the run however fast the machine is.
    os.killpg(runner, signal.SIGSTOP)
    try:
        tab.picture("running")
        meanwhile = tab.ask("Meanwhile, what are the symptoms of cystic fibrosis?")
        expect(meanwhile.get_by_role("table")).to_contain_text("HP:")
        expect(run.locator(".badge")).to_have_text("Running")
        tab.picture("meanwhile")
        thread = tab.thread
        tab.page.close()
        stack.process.kill()
        assert stack.process.wait() == -signal.SIGKILL
    finally:
        os.killpg(runner, signal.SIGCONT)

    tab = visit(start_stack(home=stack.home, port=stack.port))
    link = tab.link_once_ended(thread, turns=9)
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
    check_the_diseases_are_those_of_the_top_genes(tab, thread, hpo_files)

    check_the_export_is_whole(tab)

    table = result.locator(".artifact", has_text="Ranked").first
    number = table.locator("td.number span", has_text=".").first
    full = number.get_attribute("title")
    assert len(number.inner_text()) < len(full)
    table.get_by_label("Full precision").check()
    expect(table.get_by_role("cell", name=full, exact=True)).to_be_visible()

    check_the_export_with_methods_can_go_into_a_paper(tab)


def check_the_export_with_methods_can_go_into_a_paper(tab):
    answer = tab.ask("Export this with a methods paragraph")
    for words in ("Log-rank test", "reference level untrt", "Benjamini-Hochberg", "pydeseq2 0.", "queried in Cypher"):
        expect(answer).to_contain_text(words)
    expect(answer).not_to_contain_text("{")
    tab.picture("export")
    with tab.page.expect_download() as download:
        answer.get_by_role("button", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as export:
        results = json.loads(export.read("manifest.json"))["results"]
        longest = max((each for each in results if "rows" in each), key=lambda each: each["rows"])
        assert export.read(longest["path"]).count(b"\n") == longest["rows"] + 1 > 10_000
        assert {each["query"]["language"] for each in results if "query" in each} == {"cypher", "sql", "pipeline"}
        assert all(each["source"]["version"] for each in results)
        assert any(each.get("media_type") == "image/png" and export.read(each["path"]) for each in results)
        assert "MATCH" in export.read("methods.md").decode()


def check_the_export_is_whole(tab):
    with tab.page.expect_download() as download:
        tab.button("Export").click()
    with zipfile.ZipFile(download.value.path()) as export:
        transcript = export.read("transcript.md").decode()
        longest = max(export.read(name).count(b"\n") for name in export.namelist() if name.startswith("tables/"))
    assert [words for words in ("MATCH", "SELECT", "means higher in trt") if words not in transcript] == []
    assert longest > 10_000


def check_the_diseases_are_those_of_the_top_genes(tab, thread, hpo_files):
    def get(path):
        headers = {"Authorization": f"Bearer {tab.stack.token}"}
        return tab.page.request.get(f"{tab.stack.url}/api/{path}", headers=headers).json()

    def rows(card, limit):
        page = get(f"artifacts/{card.id}/rows?limit={limit}")
        return [dict(zip(card.columns, row, strict=True)) for row in page["rows"]]

    assert [(run["name"], run["state"]) for run in get("runs")["runs"]] == [("r1", "COMPLETE")]
    events, ending = get(f"threads/{thread}/events")["events"], Outcome()
    for entry in events:
        if entry["turn"] == events[-1]["turn"]:
            ending.add(entry["event"])
    outputs = ending.artifacts
    diseases = next(card for card in outputs if "disease_id" in card.columns)
    top = rows(next(card for card in outputs if card.kind == "table" and card.ranking), 50)
    links = [line.split("\t") for line in hpo_files["genes_to_phenotype.txt"].read_text().splitlines()]
    known = {row["symbol"] for row in top} & {link[1] for link in links}
    assert 0 < len(known) < 50
    assert ending.text.index("means higher in trt") < ending.text.index(f"{len(known)} of 50 genes are in the graph")
    assert {row["disease_id"] for row in rows(diseases, 10_000)} == {link[5] for link in links if link[1] in known}
    others = [row["symbol"] or row["gene_id"] for row in top if row["symbol"] not in known]
    assert sorted(row["name"] for row in rows(outputs[-1], 50)) == sorted(others)
