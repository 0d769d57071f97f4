"""Named workflows: fixed plans with parameters, declared in the YAML file."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from benchside.errors import BadArguments, BadPlan, BadSettings, NotFound
from benchside.platform.protocol.cards import Option, ReadBy
from benchside.platform.store import plans
from benchside.platform.store.plans import Call, Step
from benchside.reader.examples import describe
from benchside_agents.supervisor.config import Config, Workflow
from benchside_agents.supervisor.roster import Roster
from benchside_agents.supervisor.turn import Desk

_MOST_CHARACTERS = 2000
_PLACEHOLDER = re.compile(r"\$\{(\w+)\}")
_GIVEN = re.compile(r"""[\s,]*(?:and\s+)?(\w+)\s*=\s*(?:"([^"]*)"|(.+?))(?=[\s,]+(?:and\s+)?\w+\s*=|\s*$)""")


def check(config: Config, roster: Roster) -> None:
    """Refuse, at start, a workflow that could never run."""
    for name, flow in config.workflows.items():
        try:
            plans.check(_bare_steps(flow), list(roster.agents))
            for step in flow.steps:
                if learn := roster.agents[step.agent]._refresh:
                    with suppress(NotFound):
                        learn(roster.context(step.agent), step.tool)
                tools = roster.agents[step.agent].tools
                # An agent that learns its tools as it starts has none yet.
                if tools and step.tool not in tools:
                    raise BadPlan(f"The {step.agent} agent has no tool {step.tool}, only {', '.join(tools)}.")
                if unknown := set(_PLACEHOLDER.findall(repr(step.arguments))) - flow.parameters.keys():
                    raise BadPlan(f"The step {step.name} uses ${{{min(unknown)}}}, which is not a parameter.")
                if tools and (extra := step.arguments.keys() - tools[step.tool].schema().get("properties", {}).keys()):
                    raise BadPlan(f"The tool {step.tool} has no parameter {min(extra)}.")
        except BadPlan as fault:
            raise BadSettings(f"The workflow {name} cannot run. {fault}") from None


def _bare_steps(flow: Workflow) -> list[Step]:
    return [
        Step(name=s.name, agent=s.agent, task="", needs=sorted({*s.needs, *plans.references(s.arguments)}))
        for s in flow.steps
    ]


def named_in(config: Config, text: str) -> tuple[str, dict[str, str]] | None:
    """Read "run NAME", followed by "with a=1, b=2" or, if one parameter is required, "for VALUE"."""
    if len(text) > _MOST_CHARACTERS:
        return None
    for name, flow in sorted(config.workflows.items(), key=lambda item: -len(item[0])):
        spelt = "[-_ ]".join(map(re.escape, re.split("[-_ ]", name)))
        opening = rf"(?:please )?(?:run|start) (?:the )?(?:workflow )?{spelt}(?: workflow)?"
        match = re.fullmatch(rf"{opening}(?:,? (?:with|for|on) (.+?))?[.!]?", " ".join(text.split()), re.I)
        if not match:
            continue
        rest = match[1] or ""
        required = [key for key, parameter in flow.parameters.items() if parameter.default is None]
        if not _GIVEN.sub("", rest).strip():
            return name, {given[1]: given[3] or given[2] for given in _GIVEN.finditer(rest)}
        return name, {required[0]: rest.strip('"')} if len(required) == 1 else {}
    return None


def missing(flow: Workflow, values: Mapping[str, Any]) -> list[str]:
    return [key for key, own in flow.parameters.items() if own.default is None and values.get(key) in (None, "")]


def form(name: str, flow: Workflow, values: Mapping[str, Any]) -> Option:
    fields = {key: {"type": "string", "description": own.description} for key, own in flow.parameters.items()}
    defaults = {key: str(own.default) for key, own in flow.parameters.items() if own.default is not None}
    schema = {"type": "object", "properties": fields, "required": missing(flow, {})}
    return Option(
        label=f"Run {name}", form=schema, values={**defaults, **{k: v for k, v in values.items() if k in fields}}
    )


def steps(desk: Desk, name: str, values: Mapping[str, Any], read_by: ReadBy) -> list[Step]:
    flow = desk.config.workflows.get(name)
    if flow is None:
        raise BadPlan(f"There is no workflow named {name[:100]}.")
    if unknown := values.keys() - flow.parameters.keys():
        raise BadArguments(f"{name} has no parameter {min(unknown)[:100]}, only: {', '.join(flow.parameters)}.")
    if lacking := missing(flow, values):
        raise BadArguments(f"{name} needs a value for {', '.join(lacking)}.")
    filled = {**{key: parameter.default for key, parameter in flow.parameters.items()}, **values}
    made = _bare_steps(flow)
    for step, declared in zip(made, flow.steps, strict=True):
        arguments = _fill(declared.arguments, filled)
        step.task = declared.tool
        if tool := desk.roster.agents[step.agent].tools.get(declared.tool):
            tool.check(arguments)
            step.task = describe(tool, arguments)
        step.call = Call(tool=declared.tool, arguments=arguments, read_by=read_by, says=step.task)
    return made


def _fill(value: Any, parameters: Mapping[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _fill(item, parameters) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill(item, parameters) for item in value]
    if not isinstance(value, str):
        return value
    whole = _PLACEHOLDER.fullmatch(value)
    return parameters[whole[1]] if whole else _PLACEHOLDER.sub(lambda match: str(parameters[match[1]]), value)
