"""What the end of a run says: from real runs of the shipped workflows, and from a lab's imperfect files."""

import json
import uuid
from importlib.metadata import distribution
from types import SimpleNamespace

import pytest
from jsonschema import Draft7Validator
from tests.fixtures.datasets import publish_simulated

from benchside import Context, File, Job, Table
from benchside.testing import Chat
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.agent import agent
from benchside_agents.pipeline.tools import report
from benchside_infra.local.gateway.files import LocalFiles
from benchside_infra.local.jobs.launcher import LocalLauncher


@pytest.fixture
def chat(slow, postgres, embedder, tmp_path):
    files = LocalFiles(tmp_path / "files")
    launcher = LocalLauncher(tmp_path, files.folder, SimpleNamespace(publish=lambda event: chat.report(event)))
    parts = {"embedder": embedder, "launcher": launcher, "files": files}
    with Chat(agent, database_url=postgres.new_database(), user=uuid.uuid4().hex, timeout=300, **parts) as chat:
        publish_simulated(chat.platform)
        launcher.start()
        yield chat
        launcher.shutdown()


def finished(chat, request, *files):
    asked = chat.say(request, files=files)
    assert asked.cards("approval"), asked.text
    chat.say("yes")
    reply = chat.wait()
    assert not reply.cards("problem")
    return reply


def test_count_qc_ends_with_its_tables_charts_and_provenance(chat):
    reply = finished(chat, "Run count QC on livers, coloured by genotype")
    cards = reply.cards("artifact")
    assert "**No sample looks odd.**" in reply.text
    assert ". The groups and colours are those of genotype." in reply.text
    assert [card.kind for card in cards] == ["table", *["chart"] * 4, "table", "file"]
    share = cards[5].rows[0][1]
    assert cards[1].spec["encoding"]["x"]["axis"]["title"] == f"PC1 ({share:.1f}% of the variance)"
    assert "pydeseq2" in cards[0].query.parameters["versions"]


def test_enrichment_of_attached_files_ends_with_ranked_sets(chat, tmp_path):
    rows = [f"G{at}\t{3 if at < 20 else at % 7 / 7 - 0.4}\t{0.001 if at < 20 else 0.9}\n" for at in range(200)]
    (tmp_path / "result.tsv").write_text("gene\tlogFC\tFDR\n" + "".join(rows))
    lines = ["\t".join([f"set *{n}*", f"S:{n}", *(f"G{at}" for at in range(n * 20, n * 20 + 20))]) for n in range(10)]
    (tmp_path / "sets.gmt").write_text("\n".join(lines))
    reply = finished(chat, "Run enrichment on these", tmp_path / "result.tsv", tmp_path / "sets.gmt")
    table, chart = reply.cards("artifact")
    assert "**1** of 10 gene sets" in reply.text
    assert "\n\n- set \\*0\\*: 20 of 20 genes" in reply.text
    assert (reply.rows[0]["set_id"], reply.rows[0]["overlap"], chart.kind) == ("S:0", 20, "chart")
    assert table.ranking
    assert table.entities[0].name_column == "set"


@pytest.mark.parametrize("file", sorted(catalogue.FOLDER.glob("*/charts/*.json")), ids=lambda file: file.stem)
def test_a_shipped_chart_is_valid_vega_lite(file):
    schema = distribution("altair").locate_file("altair/vegalite/v6/schema/vega-lite-schema.json")
    Draft7Validator(json.loads(schema.read_bytes())).validate(json.loads(file.read_bytes()))


def answered(tmp_path, content, summary=""):
    files = LocalFiles(tmp_path)
    files.put("run/a.tsv", content)
    outputs = [{"file": "a.tsv", "numbers": ["n"]}, {"file": "b.png"}, {"file": "c.png", "optional": True}]
    data = {"pipeline": "own", "arguments": {}, "facts": {}, "source": {"name": "x"}, "summary": summary}
    return report.answer(
        Context(SimpleNamespace(files=files), "ada"),
        Job(
            "j", {"folder": "run"}, data | {"version": "1", "method": "", "outputs": outputs, "subsets": {"a.tsv": []}}
        ),
    )


def test_a_run_without_a_summary_gives_what_it_made_and_names_what_it_did_not(tmp_path):
    answer = answered(tmp_path, b"id\tn\n007\t12\nNA\tNA\n\n")
    [table] = answer.artifacts
    assert isinstance(table, Table)
    assert list(table.rows) == [["007", 12], ["NA", None]]
    assert answer.text == "The run of own has finished.\n\nThe run did not make b.png."


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"id\tn\na\tmany\n", "holds “many”"),
        (b"id\tn\na\n", "line 2 has 1"),
        (b"\xff\xfe", "UTF-8"),
        (b"", "first line"),
    ],
)
def test_a_malformed_table_is_kept_as_a_file(tmp_path, content, cause):
    answer = answered(tmp_path, content, "{absent} genes")
    assert isinstance(answer.artifacts[0], File)
    assert cause in answer.text
