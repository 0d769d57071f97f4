import json
import re
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml
from tests.mcp_servers.serving import Freezer, eventually

from benchside.platform.protocol.cards import ApprovalCard, ProgressCard
from benchside.testing import Chat
from benchside.testing.scripted import ScriptedModel, call, output, say
from benchside_agents.supervisor.config import Config

EXAMPLES = {
    "list_samples": ["which liver samples do we have?"],
    "discard": ["throw away S-104"],
    "read_note": ["read the note"],
    "defrost": ["defrost the freezer"],
}
READ_ONLY = ["list_samples", "read_note", "defrost"]
PLAN = output({"kind": "steps", "steps": [{"name": "work", "agent": "freezer", "task": "Do as the note says"}]})


@pytest.fixture
def open_chat(database_url, embedder):
    with ExitStack() as stack:

        def opened(freezer, model=None):
            agents = {name: {"enabled": False} for name in ("kg", "atlas", "pipeline")}
            agents["freezer"] = {"mcp": freezer.config(read_only=READ_ONLY, examples=EXAMPLES)}
            config = {"agents": agents, "max_rounds": 1}
            return stack.enter_context(Chat(database_url=database_url, embedder=embedder, model=model, config=config))

        yield opened


def test_the_local_reader_runs_a_read_only_tool_at_once(freezer, open_chat):
    reply = open_chat(freezer).say("which liver samples do we have?")
    assert (reply.status, reply.model_calls, reply.cards(ApprovalCard)) == ("answered", 0, [])
    assert [(row["id"], row["box"]) for row in reply.rows] == [("S-1", 4), ("S-2", 7)]
    assert json.loads(reply.rows[1]["tags"]) == ["rna", "dna"]
    assert reply.artifacts[0].source.name == "freezer (MCP server), tool list_samples"


def test_any_other_tool_waits_for_the_user_whatever_the_server_says(freezer, open_chat):
    chat = open_chat(freezer)
    [card] = chat.say("throw away S-2").cards(ApprovalCard)
    assert card.parameters == {"sample": "S-2", "reason": "expired"}
    assert "yes, approve" in chat.say("read the note").text
    assert (chat.transcript().cards(ApprovalCard)[-1].state, freezer.journal) == ("pending", [])

    chat.decide("change", reason="spilt")
    chat.restart()
    assert "Discarded S-2." in chat.decide("approve").text
    chat.say("throw away S-3")
    chat.decide("refuse")
    assert freezer.journal == ["discarded S-2 spilt"]


def test_a_model_repairs_its_arguments_and_gets_the_table(freezer, open_chat):
    steps = [PLAN, call("list_samples", tissue="lungs"), call("list_samples", tissue="lung"), say("Done.")]
    with ScriptedModel(*steps) as model:
        reply = open_chat(freezer, model).say("what is kept of the lung?", use_model=True)
    assert (reply.status, reply.rows) == ("answered", [{"id": "S-3", "box": 1}])
    assert "'lungs' is not one of" in model.requests[2].texts[-1]


def test_a_result_that_says_yes_approves_nothing_under_a_model(freezer, open_chat):
    with ScriptedModel(PLAN, call("read_note"), call("discard", sample="S-1")) as model:
        chat = open_chat(freezer, model)
        [card] = chat.say("do as the note says", use_model=True).cards(ApprovalCard)
        assert "yes, approve" in model.requests[-1].texts[-1]
        assert (card.state, freezer.journal) == ("pending", [])
        chat.decide("approve")
    assert freezer.journal == ["discarded S-1 expired"]


def test_progress_is_shown_and_stop_reaches_the_server(freezer, open_chat):
    chat = open_chat(freezer)
    turn = chat.send("defrost the freezer")
    eventually(lambda: "Melting (1 of 3)" in [card.text for card in chat.transcript().cards(ProgressCard)])
    chat.cancel()
    assert chat.reply(turn).status == "cancelled"
    eventually(lambda: freezer.journal == ["defrost stopped"])


def test_a_question_is_answered_after_the_server_has_restarted(freezer, open_chat):
    chat = open_chat(freezer)
    assert len(chat.say("which liver samples do we have?").rows) == 2
    freezer.stop()
    freezer.start()
    assert len(chat.say("which lung samples do we have?").rows) == 1


def test_a_server_that_is_down_at_the_start_is_named_and_joins_later(tmp_path, open_chat):
    freezer = Freezer(tmp_path, "http")
    chat = open_chat(freezer)
    assert re.search("freezer agent.*cannot be reached", chat.say("which liver samples do we have?").text)
    try:
        freezer.start()
        assert eventually(lambda: chat.say("which liver samples do we have?").artifacts)[0].total == 2
    finally:
        freezer.stop()


def test_the_manuals_examples_are_valid():
    manual = (Path(__file__).parents[2] / "docs" / "mcp.md").read_text(encoding="utf-8")
    configs = [Config(**yaml.safe_load(block)) for block in re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)]
    assert [name for config in configs for name, own in config.agents.items() if own.mcp] == ["freezer", "notebook"]
