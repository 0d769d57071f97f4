"""Whole conversations: the real supervisor, launcher, workflow engine and graph."""

import uuid
from types import SimpleNamespace

import pytest
from tests.fixtures.datasets import REQUEST, UP, publish_simulated

from benchside.testing import Chat
from benchside_agents.kg.agent import agent as kg
from benchside_agents.pipeline.agent import agent
from benchside_infra.local.files import LocalFiles
from benchside_infra.local.launcher import LocalLauncher

# Every gene that was made to differ gets a real symbol, so that the top five are in the graph whichever they are.
SYMBOLS = [
    f"COL{name}"
    for name in [
        "1A1",
        "1A2",
        "2A1",
        "3A1",
        "4A1",
        "4A3",
        "4A4",
        "4A5",
        "5A1",
        "5A2",
        "6A1",
        "6A2",
        "6A3",
        "7A1",
        "9A1",
    ]
]
SYMBOLS += ["CFTR", "FBN1", "FBN2", "LMNA", "MECP2", "PTEN", "SCN1A", "TP53", "TSC1", "TSC2"]


def publish(chat):
    """Privately, since other tests share the graph's database."""
    publish_simulated(chat.platform, symbols=SYMBOLS, owner=chat.user, visibility="private")


@pytest.fixture
def chat(graph, embedder, tmp_path):
    files = LocalFiles(tmp_path / "files")
    launcher = LocalLauncher(tmp_path, files.folder, SimpleNamespace(publish=lambda event: chat.report(event)))
    parts = {"settings": graph.settings, "embedder": embedder, "launcher": launcher, "files": files}
    with Chat(agent, kg, database_url=graph.database_url, user=uuid.uuid4().hex, timeout=300, **parts) as chat:
        publish(chat)
        launcher.start()
        yield chat
        launcher.shutdown()


def test_a_plan_is_approved_runs_and_leads_on_to_the_graph(chat, hpo_files):
    [plan] = chat.say(REQUEST).cards("approval")
    assert plan.details["Data"] == "Simulated livers, version 1, 8 samples"
    assert "No run has been started" in chat.say("How is my run going?").text
    assert chat.say("yes").cards("run")
    assert chat.say("is my run finished?").rows[0]["state"] in ("queued", "starting", "running")

    result = chat.wait()
    assert "**15 up** and **10 down**" in result.text
    assert all(row["log2FoldChange"] > 2 for row in result.rows if row["gene_id"] in UP)
    [status] = chat.say("How is my run going?").rows
    assert (status["state"], status["steps done"]) == ("finished", "4 of 4")

    top = {row["symbol"] for row in result.rows[:5]}
    reply = chat.say("diseases linked to the top 5 genes")
    lines = (line.split("\t") for line in hpo_files["genes_to_phenotype.txt"].read_text().splitlines())
    assert {(row["gene"], row["disease_id"]) for row in reply.rows} == {(x[1], x[5]) for x in lines if x[1] in top}
    assert "5 of 5 genes are in the graph" in reply.text


def test_an_approval_does_not_carry_over_to_a_newer_version_of_the_data(chat):
    chat.say(REQUEST)
    publish(chat)
    reply = chat.say("yes")
    assert not reply.cards("run")
    assert "livers has been replaced since this plan was made" in reply.cards("problem")[0].message
    assert chat.say(REQUEST).cards("approval")


def test_says_what_can_be_run_and_on_what(chat):
    [pipeline] = chat.say("what pipelines are available?").rows
    assert (pipeline["pipeline"], pipeline["data sets"]) == ("differential-expression", "livers")
    [data] = chat.say("which datasets can I analyse?").rows
    assert (data["data set"], data["samples"]) == ("livers", 8)
    described = chat.say("what parameters does differential expression take?")
    defaults = {row["parameter"]: row["default"] for row in described.rows}
    assert defaults.keys() == agent.tools["run_differential_expression"].schema()["properties"].keys()
    assert float(defaults["alpha"]) == 0.05
