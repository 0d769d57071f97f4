"""One lasting connection to a server, shared by a worker's steps and made again when it is lost."""

import asyncio
import logging
import threading
import weakref
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future, wait
from contextlib import suppress
from typing import Any, TypeVar

import anyio
import httpx2
from anyio.from_thread import BlockingPortal
from mcp import Client, types
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from pydantic import ValidationError

from benchside.errors import BadSettings, Problem, TooLarge, Unavailable
from benchside.mcp_servers.config import McpServer
from benchside.mcp_servers.results import TOO_LARGE
from benchside.mcp_servers.transports import Refused, transport
from benchside.sdk.context import Context

logger = logging.getLogger(__name__)
_Value = TypeVar("_Value")
# A command such as npx may download its server first.
_START_SECONDS = 120
_LIST_SECONDS = 8
_MOST_PAGES = 1000


class _Lost(Unavailable):
    """The session is of no more use."""


class _Session:
    """The SDK's client must live in one event loop, and steps come and go, so it has a thread of its own."""

    def __init__(self, server: McpServer, ctx: Context) -> None:
        self.calls: set[object] = set()
        self.closed = threading.Event()
        self._ready: Future[tuple[Client, BlockingPortal]] = Future()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._hold(server, ctx)), daemon=True)
        self._thread.start()

    async def _hold(self, server: McpServer, ctx: Context) -> None:
        try:
            with anyio.fail_after(_START_SECONDS) as starting:
                async with (
                    transport(server, ctx) as streams,
                    Client(streams, cache=None) as client,
                    BlockingPortal() as portal,
                ):
                    starting.deadline = float("inf")
                    self._ready.set_result((client, portal))
                    await portal.sleep_until_stopped()
        except Exception as error:
            self.closed.set()
            if self._ready.done():
                logger.warning("The connection to the MCP server of %s broke", ctx.agent, exc_info=error)
            else:
                self._ready.set_exception(error)

    def run(self, request: Callable[[Client], Awaitable[_Value]], tick: Callable[[], None]) -> _Value:
        """`tick` runs in the caller's thread while it waits, and cancels the request by raising."""
        client, portal = _outcome(self._ready, tick)
        try:
            future = portal.start_task_soon(request, client)
        except RuntimeError:
            raise _Lost("The connection to the MCP server was closed.") from None
        try:
            return _outcome(future, tick)
        finally:
            future.cancel()

    def close(self) -> None:
        self.closed.set()
        if self._ready.done() and not self._ready.exception():
            portal = self._ready.result()[1]
            with suppress(RuntimeError):
                portal.start_task_soon(portal.stop, True)


class Connection:
    def __init__(self, server: McpServer) -> None:
        self._server = server
        self._lock = threading.Lock()
        self._session: _Session | None = None

    def list_tools(self, ctx: Context) -> list[types.Tool]:
        return self._ask(ctx, _every_tool)

    def call(self, ctx: Context, tool: str, arguments: dict[str, Any], *, repeatable: bool) -> types.CallToolResult:
        reports: deque[str] = deque(maxlen=1)

        async def report(progress: float, total: float | None, message: str | None) -> None:
            count = f"{progress:.10g} of {total:.10g}" if total else f"{progress:.10g}"
            reports.append(f"{message} ({count})" if message and total else message or f"Progress: {count}")

        def tick() -> None:
            ctx.check_cancelled()
            if reports:
                ctx.progress(reports.pop())

        if not repeatable:
            # This call gets one try, which must not be spent on finding that the server went away while idle.
            self._ask(ctx, lambda client: _page(client, None))
        ctx.check_cancelled()
        try:
            return self._run(ctx, lambda client: client.call_tool(tool, arguments, progress_callback=report), tick)
        except _Lost as lost:
            if repeatable:
                raise
            raise Unavailable(f"{lost} {tool} may or may not have taken effect: check before you repeat it.") from None

    def _ask(self, ctx: Context, request: Callable[[Client], Awaitable[_Value]]) -> _Value:
        """A request that changes nothing, so an old session that turns out to be lost is replaced at once."""
        if self._session and not self._session.closed.is_set():
            with suppress(_Lost):
                return self._run(ctx, request, ctx.check_cancelled)
        return self._run(ctx, request, ctx.check_cancelled)

    def _run(self, ctx: Context, request: Callable[[Client], Awaitable[_Value]], tick: Callable[[], None]) -> _Value:
        with self._lock:
            if self._session is None or self._session.closed.is_set():
                self._session = _Session(self._server, ctx)
                weakref.finalize(self, self._session.close)
            session = self._session
            session.calls.add(request)
        try:
            return session.run(request, tick)
        except _Lost:
            with self._lock:
                session.calls.discard(request)
                # Others may still get their answers: a server can be too busy with them to answer this one.
                if not session.calls:
                    session.close()
            raise
        finally:
            with self._lock:
                session.calls.discard(request)


async def _page(client: Client, cursor: str | None) -> types.ListToolsResult:
    with anyio.fail_after(_LIST_SECONDS):
        return await client.list_tools(cursor=cursor)


async def _every_tool(client: Client) -> list[types.Tool]:
    tools: list[types.Tool] = []
    cursors: list[str | None] = [None]
    while len(cursors) <= _MOST_PAGES:
        page = await _page(client, cursors[-1])
        tools += page.tools
        if not page.next_cursor:
            return tools
        if page.next_cursor in cursors:
            break
        cursors.append(page.next_cursor)
    raise Problem(f"The MCP server's list of tools goes round in a circle, or has more than {_MOST_PAGES} pages.")


def _outcome(future: Future[_Value], tick: Callable[[], None]) -> _Value:
    while not (wait([future], timeout=0.05).done or future.cancelled()):
        tick()
    try:
        return future.result()
    except Exception as error:
        raise _as_problem(error) from error


def _as_problem(error: BaseException) -> Problem:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ConnectionClosedError) and error.__cause__:
        error = error.__cause__
    match error:
        case Problem():
            return error
        case Refused(status=401 | 403):
            return BadSettings(f"The MCP server refused access ({error}). Check the agent's bearer_secret.")
        case Refused():
            return _Lost(f"The MCP server is down or busy ({error}).")
        case TimeoutError() | httpx2.TimeoutException():
            return _Lost("The MCP server did not answer in time.")
        case MCPError() if error.message.startswith("SSE stream failed") and "exceed" in error.message:
            return TooLarge(TOO_LARGE)
        case httpx2.ConnectError():
            return _Lost(f"The MCP server cannot be reached: {str(error)[:200].rstrip('.')}.")
        case ConnectionClosedError() | SessionNotFoundError() | CancelledError() | httpx2.RequestError():
            return _Lost("The MCP server stopped or closed the connection.")
        case MCPError():
            return Problem(f"The MCP server answered with an error: {error.message[:2000]}")
    logger.error("An MCP request failed", exc_info=error)
    if isinstance(error, ValidationError | RuntimeError):
        return Problem("The MCP server's answer does not fit the protocol or the tool's own output schema.")
    return _Lost(f"The connection to the MCP server failed with {type(error).__name__}; the log has the details.")
