"""A server's tools as an agent's tools."""

import hashlib
import logging
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from jsonschema import SchemaError
from mcp import types
from pydantic import RootModel
from referencing.exceptions import Unresolvable

from benchside.errors import BadArguments, BadSettings
from benchside.mcp_servers.config import McpServer
from benchside.mcp_servers.connection import Connection
from benchside.mcp_servers.results import answer_from
from benchside.mcp_servers.schemas import InputSchema
from benchside.platform.results import Answer, Preview, Result
from benchside.reader.examples import describe
from benchside.sdk.context import Context
from benchside.sdk.tool import Tool

logger = logging.getLogger(__name__)
_LONGEST_NAME = 64


@dataclass(eq=False, kw_only=True)
class McpTool(Tool):
    input: InputSchema
    _repeatable = False

    def schema(self) -> dict[str, Any]:
        return self.input.shown()

    def check(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        if faults := self.input.faults(arguments):
            raise BadArguments(f"{self.name} cannot take these arguments. {'; '.join(faults)}")
        return dict(arguments)

    def __call__(self, /, *arguments: Any, **named: Any) -> Result:
        """A server may name a parameter `self`."""
        return cast(Result, self.function(*arguments, **named))


def tools_for(agent: str, server: McpServer, connection: Connection, listed: Sequence[types.Tool]) -> dict[str, Tool]:
    offered = {tool.name: tool for tool in listed}
    if missing := server.named_tools - offered.keys():
        there = ", ".join(sorted(offered))[:2000] or "none"
        raise BadSettings(f"The YAML file names the tool {min(missing)}, which its MCP server lacks. It has: {there}.")
    tools: dict[str, Tool] = {}
    for own, name in _fit_names(server.tools or offered).items():
        try:
            tools[name] = _tool(agent, name, server, connection, offered[own])
        except (SchemaError, Unresolvable) as error:
            fault = f"The tool {own} has an input schema that cannot be used: {str(error).splitlines()[0][:300]}"
            if own in server.named_tools:
                raise BadSettings(fault) from None
            logger.warning("The agent %s leaves out a tool. %s", agent, fault)
    if not tools:
        raise BadSettings("Its MCP server has no tool that can be used.")
    return tools


def _fit_names(names: Collection[str]) -> dict[str, str]:
    """Names that a model's API accepts. They do not depend on the list's order, since stored calls use them."""
    plain = {name: re.sub(r"[^A-Za-z0-9_-]", "_", name)[:_LONGEST_NAME] or "_" for name in names}
    uses = Counter(plain.values())
    return {
        name: fit
        if fit == name or uses[fit] == 1
        else f"{fit[: _LONGEST_NAME - 9]}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        for name, fit in plain.items()
    }


def _tool(agent: str, name: str, server: McpServer, connection: Connection, listed: types.Tool) -> Tool:
    read_only = server.is_read_only(listed.name)

    def call(ctx: Context, /, **arguments: Any) -> Answer:
        result = connection.call(ctx, listed.name, arguments, repeatable=read_only)
        return answer_from(result, name, source=f"{agent} (MCP server), tool {listed.name}")

    def preview(_: Context, /, **arguments: Any) -> Preview:
        defaults = tool.input.defaults(arguments)
        # The description is the server's own claim, so the card also says exactly which tool would run.
        return Preview(describe(tool, arguments | defaults), {"Tool": listed.name}, defaults)

    examples = server.examples.get(listed.name, [])
    tool = McpTool(
        name,
        (listed.description or "").strip() or listed.title or listed.name,
        call,
        RootModel[dict[str, Any]],
        "read" if read_only else "write",
        dict(examples) if isinstance(examples, dict) else {question: {} for question in examples},
        previewer=None if read_only else preview,
        input=InputSchema(listed.input_schema),
    )
    return tool
