"""One conversation across a real lung cancer study and Hetionet. The expected answers come from their files."""

import io
import os
from pathlib import Path

import pandas as pd
import pytest

from benchside import Context
from benchside.data.graphs.tabular.files import GraphFiles
from benchside.data.graphs.tabular.report import Report
from benchside.data.tables.importing.run import import_files
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside.platform.store.sources import DataSource
from benchside.testing import Chat
from benchside_agents.atlas.agent import agent
from benchside_infra.local.children import Children
from benchside_infra.local.graphs import loading as graph_loading
from benchside_infra.local.graphs.server import GraphServer

DATA = Path(os.environ.get("BENCHSIDE_TEST_DATA", "absent")).absolute()
STUDY, HETIONET = DATA / "atlas" / "nsclc_pd1_msk_2018", DATA / "hetionet"

pytestmark = pytest.mark.skipif(
    not (STUDY.is_dir() and HETIONET.is_dir()), reason="BENCHSIDE_TEST_DATA lacks the lung cancer study or Hetionet"
)


def table(file, **options):
    return pd.read_csv(file, sep="\t", dtype=str, keep_default_na=False, **options)


@pytest.fixture(scope="module")
def binding():
    """Hetionet's genes and compounds, and which bind which."""
    nodes = table(HETIONET / "nodes.tsv.gz").query("kind in ['Gene', 'Compound']")
    edges = table(HETIONET / "edges.sif.gz").query("metaedge == 'CbG'")
    synonyms = table(HETIONET / "synonyms.tsv.gz")
    return {"nodes": nodes, "edges": edges, "synonyms": synonyms[synonyms.id.isin(nodes.id)]}


@pytest.fixture
def chat(binding, database_url, embedder, tmp_path):
    for name, rows in binding.items():
        rows.to_csv(tmp_path / f"{name}.tsv", sep="\t", index=False)
    nodes, edges, synonyms = ([tmp_path / f"{name}.tsv"] for name in binding)
    files = GraphFiles(nodes, edges, HETIONET / "metaedges.tsv", synonyms)
    db, server = Database(database_url), GraphServer(tmp_path, Children(tmp_path / "logs"))
    try:
        with files.read(Report(io.StringIO(), lambda count: None)) as graph:
            graph_loading.load(
                db, server, DataSource(kind="graph", name="hetionet", version="1.0", title="Hetionet"), graph
            )
        import_files(db, "tester", "nsclc", [STUDY])
        server.start()
        settings = Settings(database_url=database_url, **server.settings())
        with Chat(database_url=database_url, settings=settings, embedder=embedder) as chat:
            yield chat
    finally:
        server.stop()
        db.close()


@pytest.mark.slow
def test_a_cohort_is_built_analysed_and_taken_to_the_graph(chat, binding):
    patients = table(STUDY / "data_clinical_patient.txt", comment="#")
    mutations = table(STUDY / "data_mutations.txt").merge(
        table(STUDY / "data_clinical_sample.txt", comment="#"), left_on="Tumor_Sample_Barcode", right_on="SAMPLE_ID"
    )
    carriers = mutations.groupby("Hugo_Symbol").PATIENT_ID.agg(set)
    cohort = carriers["KRAS"] & set(patients.query("SMOKER == 'Ever'").PATIENT_ID)

    assert f"**{len(carriers['KRAS'])}** of 240 patients" in chat.say("How many patients have a KRAS mutation?").text

    saved = chat.say("Only ever-smokers. Save as kras_smokers")
    assert saved.status == "answered"
    assert all(str(part) in saved.text for part in ("kras_smokers", len(carriers["KRAS"]), len(cohort)))

    compared = chat.say("Compare progression-free survival by LKB1 status")
    assert "LKB1 is STK11" in agent.tools["search"](Context(chat.platform, chat.user), text="LKB1").text
    assert "LKB1" in compared.text and "STK11" in compared.text and "Log-rank" in compared.text
    mutant = len(cohort & carriers["STK11"])
    assert [row["Patients"] for row in compared.rows] == [mutant, len(cohort) - mutant, len(cohort)]

    ranked = chat.say("Which genes are most often mutated in them?").artifacts[0].rows
    counts = carriers.map(lambda found: len(found & cohort))
    assert {row[0]: row[1] for row in ranked} == counts.nlargest(10, keep="all").to_dict()

    drugs = chat.say("which drugs bind the top 10?")
    names = binding["nodes"].set_index("id").name
    genes = {row[0] for row in ranked[:10]}
    expected = {names[edge.source] for edge in binding["edges"].itertuples() if names[edge.target] in genes}
    assert drugs.agents == ["kg"]
    assert {row[0] for row in drugs.artifacts[0].rows} == expected != set()

    absent = chat.say("And drugs for CDK44?")
    assert (absent.status, absent.artifacts) == ("needs_input", [])
    assert "CDK44" in absent.text and "CDK4" in absent.text.replace("CDK44", "")

    declined = chat.say("Delete the outlier patient")
    assert declined.artifacts == [] and "exclude" in declined.text

    women = chat.say("Unrelated: how many women are in the study?")
    assert f"**{(patients.SEX == 'Female').sum()}** of 240 patients" in women.text
