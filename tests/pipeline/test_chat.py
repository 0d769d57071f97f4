"""Whole conversations: the real supervisor, launcher, workflow engine and graph."""

import json
import re
import uuid
from types import SimpleNamespace

import pytest
from tests.fixtures.datasets import DOWN, REQUEST, UP, publish_simulated

from benchside import Context
from benchside.testing import Chat
from benchside_agents.kg.agent import agent as kg
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.agent import agent
from benchside_agents.pipeline.plans import plan as planning
from benchside_infra.local.gateway.files import LocalFiles
from benchside_infra.local.jobs.launcher import LocalLauncher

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
def chat(slow, graph, embedder, tmp_path):
    files = LocalFiles(tmp_path / "files")
    launcher = LocalLauncher(tmp_path, files.folder, SimpleNamespace(publish=lambda event: chat.report(event)))
    parts = {"settings": graph.settings, "embedder": embedder, "launcher": launcher, "files": files}
    with Chat(agent, kg, database_url=graph.database_url, user=uuid.uuid4().hex, timeout=300, **parts) as chat:
        publish(chat)
        launcher.start()
        yield chat
        launcher.shutdown()


def diseases(hpo_files, symbols):
    lines = (line.split("\t") for line in hpo_files["genes_to_phenotype.txt"].read_text().splitlines())
    return {(cells[1], cells[5]) for cells in lines if cells[1] in symbols}


def pairs(table):
    return {(row[table.columns.index("gene")], row[table.columns.index("disease_id")]) for row in table.rows}


def approval(chat, text):
    """The graph's reader may also find a reading of words such as "HPO phenotypes". The run is then offered first."""
    reply = chat.say(text)
    reply = chat.choose(1) if reply.cards("question") else reply
    assert reply.cards("approval"), reply.text
    return reply.cards("approval")[0]


def test_a_run_leads_on_to_the_graph_with_exactly_the_genes_that_were_asked_for(chat, hpo_files):
    [plan] = chat.say(f"{REQUEST}, then find the diseases linked to the top 5 downregulated genes").cards("approval")
    assert plan.details["Counts"].startswith("Simulated livers, version 1: 210 genes")
    assert "top 5 down genes" in plan.then[0]
    assert chat.say("yes").cards("run")

    result = chat.wait()
    assert "**15 up** and **10 down**" in result.text
    assert all(row["log2FoldChange"] > 2 for row in result.rows if row["gene_id"] in UP)
    down = [row["symbol"] for row in result.rows if row["gene_id"] in DOWN]
    assert pairs(result.artifacts[-1]) == diseases(hpo_files, down[:5])
    assert "5 of 5 genes are in the graph" in result.text

    table = next(card for card in result.artifacts if card.kind == "table").label
    top = {row["symbol"] for row in result.rows[:5]}
    for words, genes in {
        f"the top 5 genes in {table}": top,
        "the significant genes": SYMBOLS,
        f"the up-regulated genes in {table}": SYMBOLS[:15],
    }.items():
        assert pairs(chat.say(f"diseases linked to {words}").artifacts[0]) == diseases(hpo_files, genes)

    plan = approval(chat, "run enrichment on the upregulated genes with HPO phenotypes")
    assert "15 genes" in plan.details["Genes"]
    assert "200 genes" in plan.details["Background"]


def test_gene_sets_come_from_a_graph_with_its_version(chat, graph):
    plan = approval(chat, "run enrichment on FBN1, FBN2 and TP53 with HPO phenotypes")
    assert f"version {graph.hpo.version}" in plan.details["Gene sets"]
    made = planning.make(Context(chat.platform, chat.user), catalogue.read().find("enrichment"), plan.parameters)
    with chat.platform.files.open(made.order().inputs["gene_sets"].key) as gmt:
        sets = {key: set(genes) for _, key, *genes in (line.split("\t") for line in gmt.read().decode().splitlines())}
    assert "FBN1" in sets["HP:0001166"]


@pytest.mark.parametrize(
    ("words", "ref"),
    [
        ("the top 50 genes", {"top": 50}),
        ("the top 50 upregulated genes", {"top": 50, "subset": "up"}),
        ("the top 20 genes that are downregulated", {"top": 20, "subset": "down"}),
        ("the significantly upregulated genes", {"subset": "up"}),
        ("the differentially expressed genes", {"subset": "significant"}),
        ("the top 50 genes by fold change", None),
        ("the top 50 most upregulated genes", None),
        ("the 10 upregulated genes", None),
        ("the non-significant genes", None),
        ("the top 50 genes with padj below 0.01", None),
    ],
)
def test_a_later_step_takes_what_was_said_or_asks(chat, words, ref):
    reply = chat.say(f"{REQUEST}, then find the diseases linked to {words}")
    row = chat.platform.db.one(
        "SELECT s.body FROM steps s JOIN plans p ON p.id = s.plan WHERE p.thread = %s AND s.name = 'step2'",
        [chat.thread],
    )
    if ref is None:
        assert (reply.status, row) == ("needs_input", None)
        return
    [found] = re.findall(r'\{"artifact": "step1"[^}]*\}', json.dumps(row["body"]["call"]["arguments"]))
    assert {name: value for name, value in json.loads(found).items() if value and name in ("top", "subset")} == ref


@pytest.mark.parametrize(
    "rest", ["run enrichment on the result", "do GSEA on it with HPO phenotypes", "run enrichment on the top 100 genes"]
)
def test_one_run_may_follow_another(chat, rest):
    [then] = approval(chat, f"{REQUEST}, then {rest}").then
    assert re.match("Gene set enrichment on the .*genes from step 1", then)


def test_an_approval_does_not_carry_over_to_a_newer_version_of_the_data(chat):
    chat.say(REQUEST)
    publish(chat)
    reply = chat.say("yes")
    assert not reply.cards("run")
    assert "livers has been replaced since this plan was made" in reply.cards("problem")[0].message
    assert chat.say(REQUEST).cards("approval")
