"""A lab's own pipelines, and questions about the catalogue."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from tests.fixtures.datasets import publish_simulated

from benchside import Context, runs
from benchside.platform.settings import Settings
from benchside.testing import Chat
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.agent import agent

GUIDE = (Path(__file__).parents[2] / "docs" / "add-a-pipeline.md").read_text()
EXAMPLE = dict(re.findall(r"`pipelines/top-expressed/(\S+)`:\n\n```\w+\n(.*?)```", GUIDE, re.DOTALL))


def install(home, name="top-expressed", **changes):
    folder = home / "pipelines" / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "Snakefile").write_text(EXAMPLE["Snakefile"])
    (folder / "pipeline.yaml").write_text(
        yaml.safe_dump(yaml.safe_load(EXAMPLE["pipeline.yaml"]) | {"name": name} | changes)
    )
    return folder


@pytest.fixture
def chat(database_url, embedder, tmp_path):
    with Chat(agent, database_url=database_url, embedder=embedder, settings=Settings(home=tmp_path)) as chat:
        publish_simulated(chat.platform)
        yield chat


def test_a_folder_is_a_pipeline_from_the_next_message_and_an_approval_fixes_it(chat, tmp_path):
    request = "Run top-expressed on livers with minimum CPM 100"
    assert not chat.say(request).cards("approval")
    folder = install(tmp_path)
    assert chat.say(request).cards("approval")[0].parameters["min_cpm"] == 100
    (folder / "Snakefile").write_text("rule other:\n    shell: 'true'\n")
    reply = chat.say("yes")
    assert "has changed since this plan was made" in reply.text
    assert not reply.cards("run")


def test_every_type_of_parameter_is_read_or_asked_for(chat, tmp_path):
    parameters = {
        "log_scale": {"type": "boolean", "default": True},
        "average": {"type": "choice", "choices": ["mean", "median"]},
        "label": {"type": "string", "default": "all"},
        "rounds": {"type": "integer"},
    }
    install(tmp_path, parameters=parameters)
    [card] = chat.say('run top-expressed on livers without log scale, median, label "my try", rounds 3').cards(
        "approval"
    )
    assert [card.parameters[name] for name in parameters] == [False, "median", "my try", 3]
    assert "**average**" in chat.say("run top-expressed on livers").text
    assert "**rounds**" in chat.choose(1).text
    [card] = chat.choose(1, rounds=2).cards("approval")
    assert [card.parameters[name] for name in parameters] == [True, "mean", "all", 2]


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"outputs": []}, "outputs: List should have at least 1"),
        ({"outputs": ["../x"]}, "outputs.0.file: it must be a relative path"),
        ({"imputs": {}}, "imputs: Extra inputs"),
        ({"inputs": {"counts": {"kind": "matrix"}}}, "inputs.counts.kind: Input should be"),
        ({"parameters": {"n": {"type": "integer", "default": 0, "minimum": 1}}}, "parameters.n: its default"),
        ({"parameters": {"c": {"type": "contrast"}}}, "parameters.c.type: a contrast needs"),
        ({"parameters": {"cohort": {"type": "string"}}}, "parameters.cohort: this name is taken"),
        ({"heading": "On {data}"}, "heading: {data} is none of"),
        ({"outputs": [{"file": "x.tsv", "spec": "x.json"}]}, "outputs.0.spec: there is no file"),
        ({"name": "enrichment"}, "name: enrichment is taken"),
    ],
)
def test_a_faulty_manifest_is_reported_by_file_and_field_and_spoils_no_other(tmp_path, changes, fault):
    install(tmp_path)
    file = install(tmp_path, "broken") / "pipeline.yaml"
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | changes))
    platform = SimpleNamespace(settings=Settings(pipelines=str(tmp_path / "pipelines")))
    found = catalogue.read(runs.folders(Context(platform, "ada")))
    assert found.faults[file.parent].startswith(f"{file}: {fault}")
    assert [each.name for each in found.pipelines] == [
        *(each.name for each in catalogue.read().pipelines),
        "top-expressed",
    ]


def test_users_search_and_ask_and_are_told_of_faults(chat, tmp_path):
    assert [row["pipeline"] for row in chat.say("is there anything for pathway analysis?").rows] == ["enrichment"]
    assert "No pipeline here is for" in chat.say("is there a pipeline for variant calling?").text
    assert "The default is 0.05" in chat.say("what does alpha mean in differential expression?").text
    (install(tmp_path, "broken") / "pipeline.yaml").write_text("name: broken\n\toutputs: [")
    listed = chat.say("what pipelines are available?")
    assert "pipeline.yaml, line 2" in listed.text
    assert {row["pipeline"]: row["data sets"] for row in listed.rows}["differential-expression"] == "livers"
    assert chat.say("which datasets can I analyse?").rows[0]["samples"] == 8
