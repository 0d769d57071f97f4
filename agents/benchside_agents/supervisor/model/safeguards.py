"""Refuses a model's call that fits its tool, but repeats an effect, loses part of a list or makes a claim up."""

import json
import re
from collections.abc import Mapping
from typing import Any

from benchside.errors import BadArguments
from benchside.sdk.tool import Tool
from benchside_agents.supervisor.model.claims import Evidence, sentences
from benchside_agents.supervisor.step.running import StepRun

_NAME = r"\w[\w.:-]{0,60}+"
_LONG_LIST = re.compile(rf"\b{_NAME}(?: ?[,;\t\r\n]\s{{0,3}}{_NAME}){{19,}}")


def check(run: StepRun, tool: Tool, arguments: Mapping[str, Any]) -> None:
    if tool.effect != "read" and run.plan.round > 1:
        for step in run.plan.steps:
            call = step.call if step.agent == run.step.agent else None
            if call and call.tool == tool.name and all(call.arguments.get(k) == v for k, v in arguments.items()):
                raise BadArguments(f"It repeated the step {step.name}, which the user has already decided on.")
    given = {name.rstrip(".:") for name in re.findall(_NAME, json.dumps(arguments, ensure_ascii=False).casefold())}
    for listed in _LONG_LIST.findall(run.plan.message):
        # The words at either end may belong to the sentence.
        names = re.findall(_NAME, listed)[1:-1]
        lost = [name for name in names if name.rstrip(".:").casefold() not in given]
        if lost and len(names) - len(lost) >= min(10, len(names) / 2):
            raise BadArguments(f"It left out {len(lost)} of the names in the message, such as {', '.join(lost[:10])}.")


def check_prose(evidence: Evidence, tool: Tool, arguments: Mapping[str, Any]) -> None:
    faults = []
    for text in tool._prose(arguments):
        for sentence in sentences(text):
            if unsupported := evidence.unsupported(sentence):
                faults.append(f"{', '.join(unsupported[:10])} in “{sentence.strip()[:200]}”")
    if faults:
        raise BadArguments(f"The results do not have these numbers or names: {'; '.join(faults[:10])}.")
