"""Makes an agent of an MCP server."""

import threading
from typing import TYPE_CHECKING

from benchside.mcp_servers.config import McpServer
from benchside.sdk.agent import Agent
from benchside.sdk.context import Context

if TYPE_CHECKING:
    from mcp.types import Tool as Listed

    from benchside.mcp_servers.connection import Connection

__all__ = ["McpServer", "agent_for"]


def agent_for(name: str, server: McpServer) -> Agent:
    """The agent has no tools until it starts. Each health check lists them again, since a server may be upgraded."""
    agent = Agent(name, server.description)
    lock = threading.Lock()
    connection: Connection | None = None
    known: list[Listed] | None = None

    def discover(ctx: Context) -> None:
        # The SDK is slow to import, and most workers have no MCP server.
        from benchside.mcp_servers.connection import Connection
        from benchside.mcp_servers.tools import tools_for

        nonlocal connection, known
        with lock:
            connection = connection or Connection(server)
        listed = connection.list_tools(ctx)
        with lock:
            if listed != known:
                agent.tools, known = tools_for(name, server, connection, listed), listed

    agent.on_start(discover)
    agent.health(discover)
    return agent
