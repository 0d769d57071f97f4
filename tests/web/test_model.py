"""The same conversation through a model: a scripted one, which the real server reaches over HTTP."""

import re

import pytest
from playwright.sync_api import expect
from tests.fixtures.datasets import publish_simulated
from tests.fixtures.stack import until

from benchside.testing import ScriptedModel
from benchside.testing.scripted import call, output, say, stall
from benchside_infra.local.children import free_port

MARFAN = "Which genes are linked to Marfan syndrome?"


def linked(label, to, **more):
    return call("find", things={"label": label, "links": [{"relations": ["ASSOCIATED_WITH"], "to": to}]}, **more)


MARFAN_GENES = linked("Gene", {"label": "Disease", "names": ["marfan syndrom"]})


def plan(*steps):
    fields = ("name", "agent", "task", "needs")
    return output({"kind": "steps", "steps": [dict(zip(fields, step, strict=False)) for step in steps]})


def diseases_of(others=False, **ref):
    return linked("Disease", {"label": "Gene", "ref": ref}, others=others)


def analysis(**arguments):
    return call("run_differential_expression", counts="livers", contrast="genotype,ko,wt", **arguments)


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture(scope="module")
def model_stack(model, start_module_stack, demo_home):
    started = start_module_stack(copy_of=demo_home, env={"OPENAI_BASE_URL": model.url, "BENCHSIDE_MODEL": "scripted"})
    started.publish(publish_simulated, symbols=["FBN1", "CFTR", "PAH"])
    return started


@pytest.fixture
def tab(visit, model_stack):
    return visit(model_stack).sign_in()


def test_the_first_conversation_with_its_result_waiting_for_a_closed_tab(tab, visit, model):
    expect(tab.page.get_by_text("A model is connected.")).to_be_visible()
    model.add(output({"kind": "capabilities"}))
    expect(tab.ask("I am new here, so give me the grand tour")).to_contain_text("Human Phenotype Ontology")

    model.add(MARFAN_GENES, say("FBN1 is among them. So is BRCA2."))
    genes = tab.ask("Which genes are linked to marfan syndrom?")
    expect(genes.locator(".reading")).to_contain_text("read by the model")
    expect(genes.get_by_role("cell", name="FBN1", exact=True)).to_be_visible()
    expect(genes).to_contain_text("FBN1 is among them.")
    expect(genes).not_to_contain_text("BRCA2")
    expect(genes.locator(".ending")).to_contain_text("2 model calls")
    tab.picture("model-genes")

    model.add(plan(("more", "kg", "Other diseases of a1")), diseases_of(artifact="a1", others=True), say("Done."))
    diseases = tab.ask("Where else do those culprits crop up?")
    expect(diseases.get_by_role("table")).to_contain_text(re.compile("acromicric dysplasia", re.I))

    model.add(
        plan(
            ("compare", "pipeline", "Differential expression on livers, knockout vs wild type, adjusting for batch"),
            ("diseases", "kg", "Find the diseases linked to the top 25 genes", ["compare"]),
        ),
        analysis(design="~ prep day + genotype"),
    )
    asked = tab.ask("Work out what losing the gene does to the livers, and which ailments the best 25 hits point at")
    expect(asked.locator(".approval")).to_contain_text("Higher in ko")
    tab.picture("model-approval")

    model.add(diseases_of(artifact="compare", top=25), say("Done."), say("In all, 25 genes differ [compare]."))
    tab.send("Yes")
    tab.send("Yes")
    expect(tab.page.get_by_text("That plan was already approved")).to_be_visible()
    expect(tab.ask("Meanwhile, what are the symptoms of cystic fibrosis?").get_by_role("table")).to_be_visible()
    thread = tab.thread
    tab.page.close()

    tab = visit(tab.stack)
    tab.link_once_ended(thread, turns=8).click()
    expect(tab.page.locator(".run .badge")).to_have_text(["Complete"])
    result = tab.back_from_run()
    expect(result).to_contain_text("15 up and 10 down")
    expect(result).to_contain_text(re.compile(r"3 of (the )?25 genes"))
    expect(result).to_contain_text("In all, 25 genes differ (pipeline")
    result.locator(".ending").scroll_into_view_if_needed()
    tab.picture("model-result")


def test_two_plans_wait_while_a_question_is_answered_between_them(tab, model):
    model.add(plan(("strict", "pipeline", "Compare the genotypes")), analysis(alpha=0.001))
    first = tab.ask("Pit the mutant livers against the rest, and be stingy").locator(".approval")
    model.add(plan(("genes", "kg", MARFAN)), MARFAN_GENES, say("Done."))
    expect(tab.ask("Remind me what goes awry in Marfan").get_by_role("table")).to_contain_text("FBN1")
    model.add(plan(("loose", "pipeline", "Compare the genotypes")), analysis(alpha=0.2))
    second = tab.ask("Pit the mutant livers against the rest, and be lavish").locator(".approval")
    expect(tab.button("Approve")).to_have_count(2)

    tab.after(tab.button("Approve", first).click)
    expect(tab.back_from_run()).to_contain_text("below 0.001")
    expect(second).to_contain_text("Needs your approval")
    tab.after(tab.button("Refuse", second).click)
    expect(tab.page.locator(".run")).to_have_count(1)


def test_the_model_is_asked_instead_and_its_text_streams_until_it_is_stopped(tab, model):
    local = tab.ask(MARFAN)
    expect(local.locator(".ending")).to_contain_text("no model calls")
    model.add(plan(("genes", "kg", MARFAN)), MARFAN_GENES, stall("FBN1 is among them. It is the"))
    tab.button("Ask the model instead", local).click()
    turn = tab.turns.nth(1)
    expect(turn.locator(".reading")).to_contain_text("read by the model")
    expect(turn).to_contain_text("FBN1 is among them.")
    expect(turn).to_have_attribute("data-phase", "running")
    tab.picture("streaming")
    tab.button("Stop").click()
    expect(turn.locator(".ending")).to_contain_text("Stopped before it finished")
    until(model.requests[-1].hung_up.is_set)
    tab.page.reload()
    expect(turn.get_by_text("FBN1 is among them.")).to_have_count(1)
    tab.picture("stopped")
    expect(tab.ask("What are the symptoms of cystic fibrosis?").get_by_role("table")).to_be_visible()


def test_a_model_that_is_down_is_named_and_the_thread_goes_on_through_a_form(visit, start_stack, demo_home, tmp_path):
    config, address = tmp_path / "benchside.yaml", f"127.0.0.1:{free_port()}"
    config.write_text(
        """
        workflows:
          glossary:
            description: Looks a term up.
            parameters: {term: {description: A name or an id.}}
            steps: [{name: find, agent: kg, tool: look_up, arguments: {name: "${term}"}}]
        """
    )
    env = {"OPENAI_BASE_URL": f"http://{address}/v1", "BENCHSIDE_MODEL": "any", "BENCHSIDE_CONFIG": str(config)}
    tab = visit(start_stack(copy_of=demo_home, env=env)).sign_in()
    local = tab.ask(MARFAN)
    expect(tab.after(tab.button("Ask the model instead", local).click).locator(".problem")).to_contain_text(address)
    tab.picture("model-down")
    expect(tab.ask("What are the symptoms of cystic fibrosis?").get_by_role("table")).to_be_visible()

    question = tab.ask("Run glossary").locator(".question")
    option = question.get_by_role("button", name="Run glossary")
    expect(option).to_have_attribute("aria-expanded", "true")
    tab.button("Go", question).click()
    expect(question.get_by_role("alert")).to_contain_text("Term")
    question.get_by_label("Term").fill("Arachnodactyly")
    tab.picture("form")
    expect(tab.after(tab.button("Go", question).click)).to_contain_text("HP:0001166")
    expect(option).to_be_disabled()
    expect(question.locator("form")).to_have_count(0)
