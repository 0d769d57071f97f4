"""Supports an agent that writes about the thread as a whole: what its model is shown, and what it may write."""

from collections.abc import Mapping
from typing import Any

from benchside import Agent
from benchside.errors import BadArguments
from benchside.reader import examples
from benchside.sdk.tool import Tool
from benchside_agents.supervisor import digests
from benchside_agents.supervisor.claims import Evidence, sentences
from benchside_agents.supervisor.plan import Call, Shown
from benchside_agents.supervisor.step_run import StepRun

_MOST_ANSWERS = 8


def sums_up(agent: Agent) -> bool:
    """Whether each of its tools, given no results, looks at whatever is there."""
    tools = agent.tools.values()
    return bool(tools) and not agent._proposer and all(t.effect == "read" and examples.sums_up(t, {}) for t in tools)


def background(run: StepRun) -> list[str]:
    """Digests of this plan's answers or, if it has none, of the thread's latest."""
    others = [each for each in run.context().history() if each.agent != run.agent.name]
    chosen = [each for each in others if each.current] or [each for each in others if each.artifacts][-_MOST_ANSWERS:]
    found = []
    for each in chosen:
        call = Call(tool="", arguments={}, read_by="local", says=each.reading, notes=list(each.notes))
        shown = Shown(call=call, text=each.text, artifacts=[card.id for card in each.artifacts])
        found.append(f"The {each.agent} agent gave no result." if each.problem else digests.results(run.turn, [shown]))
    return found


def check_prose(evidence: Evidence, tool: Tool, arguments: Mapping[str, Any]) -> None:
    faults = []
    for text in tool._prose(arguments):
        for sentence in sentences(text):
            if unsupported := evidence.unsupported(sentence):
                faults.append(f"{', '.join(unsupported[:10])} in “{sentence.strip()[:200]}”")
    if faults:
        raise BadArguments(f"The results do not have these numbers or names: {'; '.join(faults[:10])}.")
