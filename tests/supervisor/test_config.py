import re
from pathlib import Path

import pytest

from benchside.errors import BadSettings
from benchside.testing import Chat, output
from benchside_agents.supervisor.config import Config
from benchside_agents.supervisor.roster import installed

FIND = {"name": "find", "agent": "screens", "tool": "hits", "arguments": {"tissue": "${tissue}"}}
USE = {
    "name": "use",
    "agent": "drugs",
    "tool": "targeting",
    "arguments": {"genes": {"artifact": "find", "top": "${top}"}},
}


def flows(*steps):
    parameters = {"tissue": {"description": "The screen"}, "top": {"default": 2}}
    return {"drug-hunt": {"description": "Hits, then drugs", "parameters": parameters, "steps": list(steps)}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("max_round: 3", "max_round: Extra inputs"),
        ("max_rounds: 0", "max_rounds: Input should be greater"),
        ("on_failure: shrug", "'continue' or 'stop'"),
        ("max_rounds: 2\nmax_rounds: 3", "max_rounds is given twice"),
        ("agents: [", "not valid YAML"),
        ("- a list", "valid dictionary"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    (path := tmp_path / "benchside.yaml").write_text(text)
    with pytest.raises(BadSettings, match=cause):
        Config.load(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(tmp_path, encoding):
    (path := tmp_path / "benchside.yaml").write_text("max_rounds: 3\r\n", encoding=encoding)
    assert Config.load(path).max_rounds == 3


def test_the_manual_shows_the_real_defaults_and_a_workflow_that_runs(tmp_path, graph, embedder):
    manual = Path(__file__).parents[2].joinpath("docs/configuration.md").read_text()
    loaded = []
    for block in re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL):
        (path := tmp_path / "benchside.yaml").write_text(block)
        loaded.append(Config.load(path))
    assert loaded[0] == Config()
    config = {"workflows": loaded[-1].workflows}
    with Chat(database_url=graph.database_url, settings=graph.settings, embedder=embedder, config=config) as chat:
        genes, diseases = chat.say("run related-diseases for Marfan syndrome").artifacts
    assert genes.rows[0][0] == "FBN1"
    assert "Acromicric dysplasia" in {row[0] for row in diseases.rows}


def test_agents_can_be_switched_off_and_unknown_ones_are_refused():
    names = [agent.name for agent in installed(Config(agents={"kg": {"enabled": False}}))]
    assert "atlas" in names and "kg" not in names
    with pytest.raises(BadSettings, match="atlass, which is not installed"):
        installed(Config(agents={"atlass": {}}))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("run drug-hunt for liver", ["albumab", "cyprinib"]),
        ("Start the drug hunt workflow with tissue=kidney, top=1.", ["umodine"]),
    ],
)
def test_a_workflow_starts_from_the_chat(open_chat, text, found):
    reply = open_chat(workflows=flows(FIND, USE)).say(text)
    assert [row[0] for row in reply.artifacts[-1].rows] == found


def test_a_workflow_asks_for_what_is_missing_and_refuses_what_is_wrong(open_chat):
    chat = open_chat(workflows=flows(FIND, USE))
    assert "drug-hunt" in chat.say("what can you do?").text
    assert "no parameter organ" in chat.say("run drug-hunt with organ=liver").text
    assert chat.say("run drug-hunt for brain").artifacts == []
    assert chat.say("run drug-hunt").status == "needs_input"
    assert len(chat.choose(1, tissue="liver").artifacts) == 2


def test_the_model_can_start_a_workflow(open_chat, model):
    model.add(output({"kind": "workflow", "text": "drug-hunt", "parameters": [{"name": "tissue", "value": "liver"}]}))
    assert len(open_chat(model=model, workflows=flows(FIND, USE)).say("the usual, on hepatocytes").artifacts) == 2


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([USE], "needs 'find'"),
        ([{**FIND, "needs": ["use"]}, USE], "in a circle"),
        ([{**FIND, "agent": "oracle"}], "names 'oracle'"),
        ([{**FIND, "tool": "misses"}], "no tool misses"),
        ([{**FIND, "arguments": {"tissue": "${organ}"}}], "not a parameter"),
        ([{**FIND, "arguments": {"organ": "liver"}}], "no parameter organ"),
    ],
)
def test_a_workflow_that_cannot_run_is_refused_at_start(open_chat, steps, cause):
    with pytest.raises(BadSettings, match=cause):
        open_chat(workflows=flows(*steps))
