"""Agents start in order, and one that cannot work is named while the others do."""

import pytest
from tests.delivery.lab import Lab, failing, flow

from benchside import Problem
from benchside.errors import BadSettings
from benchside_agents.supervisor import roster
from benchside_agents.supervisor.config import Config


def test_agents_start_once_each_after_those_they_need(bench):
    started = []
    agents = [Lab("top", needs=["middle"]).agent, Lab("middle", needs=["base"]).agent, Lab("base").agent]
    for agent in agents:
        agent.on_start(lambda ctx: started.append(ctx.agent))
    chat = bench(*agents, workflows={"two": flow("count mice", "count rats", agent="top")})
    assert [chat.say("run two").status for _ in range(2)] == ["answered"] * 2
    assert started == ["base", "middle", "top"]


def test_agents_that_need_each_other_are_refused(bench):
    with pytest.raises(BadSettings, match="in a circle"):
        bench(Lab("hen", needs=["egg"]).agent, Lab("egg", needs=["hen"]).agent, workflows={})


def test_an_unhealthy_agent_and_one_that_needs_it_are_named_while_another_answers(bench, lab):
    sick, needy = Lab("sick"), Lab("needy", needs=["sick"])
    sick.agent.health(failing(Problem("Its disk is full.")))
    steps = [flow(f"count {name}", agent=name)["steps"][0] for name in ("sick", "needy", "lab")]
    chat = bench(sick.agent, needy.agent, lab.agent, workflows={"all": {"description": "All", "steps": steps}})
    reply = chat.say("run all")
    assert {card.message for card in reply.cards("problem")} == {
        "The sick agent is not available. Its disk is full.",
        "The needy agent is not available. It needs the sick agent. Its disk is full.",
    }
    assert (reply.status, chat.titles(), sick.calls, needy.calls) == ("failed", ["lab"], {}, {})


@pytest.mark.parametrize("source", ["import a_missing_library", "raise SystemExit('a_missing_library')"])
def test_an_agent_that_cannot_be_imported_is_named_while_another_answers(bench, lab, tmp_path, monkeypatch, source):
    (tmp_path / "broken_agent.py").write_text(source)
    (about := tmp_path / "broken-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[benchside.agents]\nbroken = broken_agent:agent\n")
    monkeypatch.syspath_prepend(tmp_path)
    [broken] = [agent for agent in roster.installed(Config()) if agent.name == "broken"]
    chat = bench(broken, lab.agent, workflows={"lost": flow("count mice", agent="broken"), "one": flow("count mice")})
    text = chat.say("run lost").text
    assert "The broken agent is not available. It could not be loaded." in text
    assert "a_missing_library" in text
    assert chat.say("run one").status == "answered"
