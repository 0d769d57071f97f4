"""The two ways to reach a server, and what each is given."""

import os
import re
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
from mcp.client import Transport
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from benchside.errors import BadSettings
from benchside.mcp_servers.config import McpServer
from benchside.mcp_servers.results import MOST_BYTES
from benchside.sdk.context import Context

_KEEPER = Path(__file__).with_name("keeper.py")


class Refused(httpx2.RequestError):
    """The SDK hides an HTTP status, but gives a network error as the cause of the request's failure."""

    def __init__(self, status: int) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status


@asynccontextmanager
async def transport(server: McpServer, ctx: Context) -> AsyncIterator[Transport]:
    if server.command:
        yield stdio_client(_process(server, server.command, ctx), errlog=sys.__stderr__ or sys.stderr)
        return
    # A tool may be silent for long; the step's own timeout ends the call.
    timeout = httpx2.Timeout(10, read=None)
    headers = _authorization(server, ctx)
    async with httpx2.AsyncClient(headers=headers, timeout=timeout, event_hooks={"response": [_check]}) as http:
        yield streamable_http_client(
            str(server.url), http_client=http, max_sse_event_size=MOST_BYTES, keep_open_on_network_error=True
        )


def _process(server: McpServer, command: str, ctx: Context) -> StdioServerParameters:
    if unset := [name for name in server.pass_env if name not in os.environ]:
        raise BadSettings(f"Its MCP server needs the environment variable {unset[0]}, which is not set.")
    env = server.env | {name: os.environ[name] for name in server.pass_env}
    env |= {name: ctx.secret(name) for name in server.secrets}
    program = shutil.which(command, path=env.get("PATH"))
    if program is None:
        raise BadSettings(f"Its MCP server's command, {command}, was not found or cannot be run.")
    arguments = ["-I", "-S", str(_KEEPER), str(os.getpid()), program, *server.args]
    return StdioServerParameters(command=sys.executable, args=arguments, env=env)


def _authorization(server: McpServer, ctx: Context) -> dict[str, str]:
    if server.bearer_secret is None:
        return {}
    token = ctx.secret(server.bearer_secret).strip()
    # The HTTP library's own complaint would put the token in the log.
    if not re.fullmatch(r"[!-~]+", token):
        raise BadSettings(f"Its secret {server.bearer_secret} has characters that a bearer token cannot have.")
    return {"Authorization": f"Bearer {token}"}


async def _check(response: httpx2.Response) -> None:
    if response.request.method == "POST" and response.status_code in (401, 403, 429, 502, 503, 504):
        raise Refused(response.status_code)
