"""Exports are unpacked, and their notebooks really run."""

import csv
import io
import json
import os
import shutil
import tracemalloc
import zipfile

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbclient import NotebookClient
from rich.progress import Progress
from tests.writer.orchard import ODD_ROWS
from tests.writer.reading import content

from benchside import Context
from benchside.testing import Chat
from benchside_agents.atlas.agent import agent as atlas
from benchside_agents.code.agent import agent as code
from benchside_agents.kg.agent import agent as kg
from benchside_agents.results.agent import agent as results
from benchside_agents.writer.agent import agent
from benchside_agents.writer.bundled import tables
from benchside_agents.writer.bundled.bundle import Bundle
from benchside_infra.demo import tables as demo

SCRIPT = "Run this:\n```python\ntable([{'mean': sum(row['age'] for row in %s) / 3}])\n```"


def ask(chat, *messages):
    for message in messages:
        reply = chat.say(message)
        assert reply.status == "answered", reply.text
    return reply


def unpack(chat, reply, folder):
    zipfile.ZipFile(io.BytesIO(content(chat, reply))).extractall(folder)
    return folder


def execute(folder, **variables):
    """What the notebook printed, its pictures and its errors. Benchside cannot be imported in it."""
    notebook = nbformat.read(folder / "reproduce.ipynb", 4)
    nbformat.validate(notebook)
    notebook.cells.insert(0, nbformat.v4.new_code_cell("import sys; sys.modules['benchside'] = None"))
    client = NotebookClient(notebook, timeout=300, allow_errors=True, resources={"metadata": {"path": folder}})
    client.execute(env=os.environ | variables)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    pictures = sum("image/png" in output.get("data", {}) for output in outputs)
    errors = [output["evalue"] for output in outputs if output["output_type"] == "error"]
    return "".join(output.get("text", "") for output in outputs), pictures, errors


@pytest.fixture(scope="module")
def study(postgres, cache, embedder, tmp_path_factory):
    url = postgres.new_database()
    with Chat(agent, atlas, results, code, database_url=url, embedder=embedder) as chat:
        demo.install(chat.platform, cache, Progress(disable=True))
        ask(chat, "In GBSG2, compare survival by hormone therapy")
        oldest = ask(chat, "List the 10 oldest patients in GBSG2").artifacts[0].label
        shown = ask(chat, f"Show the top 3 of {oldest}")
        assert (shown.agents, len(shown.rows)) == (["results"], 3)
        top = shown.artifacts[0].label
        ask(chat, SCRIPT % top)
        ask(chat, "Save the patients in GBSG2 with age over 60 and tumour size over 20 as older")
        reply = ask(chat, "Export this with a methods paragraph")
        return url, reply, unpack(chat, reply, tmp_path_factory.mktemp("study"))


def test_the_methods_of_an_analysis_have_its_data_tests_filters_and_software(study):
    _, reply, folder = study
    wanted = [
        "(version ",
        "Log-rank test",
        "used 686 of 686",
        "statsmodels 0.",
        "The cohort older",
        "and then 138 after",
    ]
    for text in (reply.text, (folder / "methods.md").read_text()):
        assert [words for words in wanted if words not in text] == [], text
    assert "It recomputes a1, a4 and a5 offline." in reply.text


def test_offline_the_notebook_recomputes_statistics_selections_and_scripts(study):
    printed, pictures, errors = execute(study[2])
    assert (errors, pictures) == ([], 1), printed
    assert "recomputed: a1, a4, a5\nqueried again: none\nloaded only: a2, a3, a6, a7\n" in printed


def test_with_postgres_the_notebook_runs_the_sql_again(study):
    printed, _, errors = execute(study[2], BENCHSIDE_DATABASE_URL=study[0])
    assert (errors, "queried again: a3, a7\n" in printed) == ([], True), printed


def test_changed_inputs_and_rows_are_found_out(study, tmp_path):
    folder = shutil.copytree(study[2], tmp_path / "copy")
    inputs = json.loads((folder / "workings/a1.json").read_text())
    inputs["calls"][0]["arguments"]["event"][0] ^= 1
    (folder / "workings/a1.json").write_text(json.dumps(inputs))
    [oldest] = folder.glob("tables/a3_*")
    oldest.write_bytes(oldest.read_bytes().replace(b",80,", b",81,"))
    [top] = folder.glob("tables/a4_*")
    top.write_bytes(top.read_bytes().replace(b",80,", b",82,"))
    _, _, errors = execute(folder, BENCHSIDE_DATABASE_URL=study[0])
    assert "Changed or missing since the export" in errors[0] and "workings/a1.json" in errors[0]
    assert errors[1:] == ["Not reproduced: a1, a3, a4, a5"]


def test_with_the_graph_server_the_notebook_runs_the_cypher_again(graph, embedder, tmp_path):
    with Chat(agent, kg, database_url=graph.database_url, settings=graph.settings, embedder=embedder) as chat:
        ask(
            chat,
            "Which genes are linked to marfan syndrom?",
            "What other diseases involve those genes?",
            "How is Ladybird connected to Tomato?",
        )
        chat.say("MATCH (p:Pest)-[e:DAMAGES]->(x) RETURN p.name, e.severity, collect(x.name) AS plants", on="garden")
        unpack(chat, ask(chat, "Export this"), tmp_path)
    printed, _, errors = execute(
        tmp_path,
        BENCHSIDE_NEO4J_URI=graph.settings.neo4j_uri,
        BENCHSIDE_NEO4J_USER=graph.settings.neo4j_user,
        BENCHSIDE_NEO4J_PASSWORD=graph.settings.neo4j_password.get_secret_value(),
    )
    assert (errors, "queried again: a1, a2, a3, a4\n" in printed) == ([], True), printed


def test_every_cell_keeps_its_type_and_no_text_is_a_formula(chat, tmp_path):
    bundle = Bundle(unpack(chat, ask(chat, "Read the labels", "Export this"), tmp_path))
    bundle.verify()
    assert repr(list(bundle.rows("a1"))) == repr(ODD_ROWS)
    with (tmp_path / bundle.results["a1"]["path"]).open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert "'=HYPERLINK(A1)" in cells and not [cell for cell in cells if cell.startswith(("=", "@"))]


CELLS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False, allow_infinity=False),
    st.text("'\"=+-,\r\n 1aé"),
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.lists(CELLS, min_size=1, max_size=3), max_size=4))
def test_any_rows_are_read_back_as_they_were_written(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "rows.csv"
    path.write_bytes("".join(map(tables.line, rows)).encode())
    assert repr(list(tables.read(path))) == repr(rows)


def test_a_chosen_result_is_exported_with_its_inputs_and_nothing_else(chat, tmp_path):
    ask(chat, "Weigh the harvest", "List 30 trees", "Show the top 2 of a3")
    bundle = Bundle(unpack(chat, ask(chat, "Export a4"), tmp_path))
    assert list(bundle.results) == ["a3", "a4"]


def test_a_long_table_is_exported_whole_without_being_held(chat):
    ask(chat, "List 60000 trees")
    ctx = Context(chat.platform, chat.user, "writer", chat.thread)
    tracemalloc.start()
    [file] = agent.tools["export"](ctx).artifacts
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with file.content as stream:
        assert zipfile.ZipFile(stream).read("tables/a1_Trees.csv").count(b"\n") == 60_001
    assert peak < 8_000_000, "as dicts, its rows take 16 MB"
