"""API Gateway's part: turns sockets and HTTP requests into invocations, within its limits."""

import asyncio
import json
import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import WSCloseCode, WSMsgType, web
from aws_lambda_powertools.utilities.typing import LambdaContext

from benchside.errors import Unauthorized
from benchside.platform.protocol.frames import FRAME_BYTES
from benchside.platform.protocol.routes import BODY_BYTES, Failure
from benchside_functions import api, authorizer, connect, disconnect, message
from benchside_functions.invocation import Json
from benchside_infra.local.gateway import lambdas
from benchside_infra.local.gateway.sockets import BACKLOG_BYTES, LocalSockets, Outbox

_RESPONSE_BYTES = 6 * 1024 * 1024


@dataclass(frozen=True)
class Limits:
    idle_seconds: float = 10 * 60
    connection_seconds: float = 2 * 60 * 60
    integration_seconds: float = 29
    backlog_bytes: int = BACKLOG_BYTES


def failure(status: int, code: str, text: str) -> web.Response:
    return web.json_response(text=Failure(code=code, message=text).model_dump_json(), status=status)


class _Api:
    """Each has its own threads, so that slow exports cannot hold up frames."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._threads = ThreadPoolExecutor(8, thread_name_prefix=type(self).__name__)

    async def _invoke(self, handler: Callable[[Json, LambdaContext], Json], event: Json) -> Json:
        seconds = self._limits.integration_seconds
        call = asyncio.get_running_loop().run_in_executor(self._threads, lambdas.invoke, handler, event, seconds)
        return await asyncio.wait_for(call, seconds)

    def stop(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


class HttpApi(_Api):
    async def serve(self, request: web.Request) -> web.Response:
        try:
            result = await self._invoke(api.handler, lambdas.http_event(request, await request.read()))
        except web.HTTPRequestEntityTooLarge:
            return failure(413, "too_large", f"A request's body may have at most {BODY_BYTES:,} bytes.")
        except TimeoutError:
            return failure(504, "timed_out", f"The request took over {self._limits.integration_seconds:g} seconds.")
        if len(json.dumps(result)) > _RESPONSE_BYTES:
            return failure(500, "internal", "The response is over Lambda's limit of 6 MB.")
        return web.Response(status=result["statusCode"], headers=result["headers"], body=result["body"].encode())


class SocketApi(_Api):
    def __init__(self, limits: Limits, sockets: LocalSockets) -> None:
        super().__init__(limits)
        self._sockets = sockets

    async def serve(self, request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse(max_msg_size=FRAME_BYTES + 1, compress=False, timeout=1)
        if not socket.can_prepare(request):
            return failure(400, "bad_request", "This address takes WebSocket connections only.")
        connection, opened = secrets.token_urlsafe(12), time.time()
        try:
            asked = lambdas.authorizer_event(connection, request.headers, request.query)
            policy = await self._invoke(authorizer.handler, asked)
            identity = {"principalId": policy["principalId"], **policy["context"]}
            admitted = await self._invoke(
                connect.handler, lambdas.socket_event("$connect", connection, opened, identity)
            )
            if admitted["statusCode"] == 429:
                return failure(429, "busy", admitted["body"])
        except Unauthorized:
            return failure(401, "unauthorized", "The token is missing or not valid.")
        except Exception:
            return failure(500, "internal", "The server could not take the connection. Its log has the cause.")

        def event(route: str, body: str | None = None) -> Json:
            return lambdas.socket_event(route, connection, opened, identity, body)

        try:
            await socket.prepare(request)
            await self._converse(request, socket, connection, event)
        finally:
            with suppress(Exception):
                await self._invoke(disconnect.handler, event("$disconnect"))
        return socket

    async def _converse(
        self, request: web.Request, socket: web.WebSocketResponse, connection: str, event: Callable[[str, str], Json]
    ) -> None:
        # Only from here on can it be posted to, as on AWS, where `$connect` comes before the connection exists.
        outbox = self._sockets.open[connection] = Outbox(socket, self._limits.backlog_bytes)
        jobs = (outbox.drain(), self._expire(outbox), self._read(socket, connection, outbox, event))
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            code, reason = await outbox.ended
            await asyncio.wait_for(socket.close(code=code, message=reason.encode()), 1)
        except TimeoutError:
            if request.transport:
                request.transport.abort()
        finally:
            del self._sockets.open[connection]
            for task in tasks:
                task.cancel()

    async def _read(
        self, socket: web.WebSocketResponse, connection: str, outbox: Outbox, event: Callable[[str, str], Json]
    ) -> None:
        async for frame in socket:
            outbox.active_at = time.monotonic()
            if frame.type is WSMsgType.BINARY:
                return outbox.end(WSCloseCode.UNSUPPORTED_DATA, "Frames must be text")
            if frame.type is not WSMsgType.TEXT:
                break
            if len(frame.data.encode()) > FRAME_BYTES:
                return outbox.end(WSCloseCode.MESSAGE_TOO_BIG, "Frames may have 32 KB: send chunks")
            received = event("$default", frame.data)
            try:
                await self._invoke(message.handler, received)
            except Exception as error:
                # API Gateway's own words, in a frame that has no `type`.
                text = "Endpoint request timed out" if isinstance(error, TimeoutError) else "Internal server error"
                fault = {"connectionId": connection, "requestId": received["requestContext"]["requestId"]}
                self._sockets.post(connection, json.dumps({"message": text, **fault}))
        return outbox.end(WSCloseCode.OK, "")

    async def _expire(self, outbox: Outbox) -> None:
        latest = time.monotonic() + self._limits.connection_seconds
        while (left := min(latest, outbox.active_at + self._limits.idle_seconds) - time.monotonic()) > 0:
            await asyncio.sleep(left)
        outbox.end(WSCloseCode.GOING_AWAY, "Going away")
