"""Hosts the Lambda handlers on a laptop, in place of API Gateway, SQS, EventBridge, S3 and CloudFront."""

import asyncio
import errno
import socket
import threading
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from aiohttp import WSCloseCode, web
from aiohttp.typedefs import Handler

from benchside.errors import Problem
from benchside.protocol.routes import BODY_BYTES
from benchside_functions import sweeper, worker
from benchside_infra.local import lambdas, transfers
from benchside_infra.local.apis import HttpApi, Limits, SocketApi, failure
from benchside_infra.local.bus import LocalBus
from benchside_infra.local.files import LocalFiles
from benchside_infra.local.queue import LocalQueue
from benchside_infra.local.sockets import LocalSockets

PAGE = Path(__file__).parent.parent / "page"
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self' data: blob:; "
    "connect-src 'self' ws://{host}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


class Gateway:
    def __init__(
        self, home: Path, port: int, *, limits: Limits | None = None, sweep_seconds: float = 3, page: Path = PAGE
    ) -> None:
        self._listener = _bind(port)
        self.port: int = self._listener.getsockname()[1]
        self._host = f"127.0.0.1:{self.port}"
        self.url = f"http://{self._host}"
        self.queue = LocalQueue(_deliver)
        self.sockets = LocalSockets()
        self.files = LocalFiles(home / "files", self.url)
        self.bus = LocalBus()
        self._limits, self._sweep_seconds, self._page = limits or Limits(), sweep_seconds, page
        self._stopping: Future[None] = Future()
        self._started = ExitStack()
        self._started.callback(self._listener.close)

    def start(self) -> None:
        lambdas.prepare_environment()
        # The socket has been listening since it was bound, so a client may connect before this thread is ready.
        server = threading.Thread(target=lambda: asyncio.run(self._serve()), name="gateway", daemon=True)
        server.start()
        self._started.callback(server.join, 1.5)
        for part in (self.queue, self.bus):
            part.start()
            self._started.callback(part.stop)
        threading.Thread(target=self._sweep, name="sweeper", daemon=True).start()

    def stop(self) -> None:
        if not self._stopping.done():
            self._stopping.set_result(None)
        self._started.close()

    def _application(self, http: HttpApi, sockets: SocketApi) -> web.Application:
        app = web.Application(middlewares=[self._guard], client_max_size=2 * BODY_BYTES)
        app.router.add_get("/ws", sockets.serve)
        app.router.add_route("*", "/api/{path:.*}", http.serve)
        app.router.add_get("/files", partial(transfers.download, self.files), allow_head=False)
        app.router.add_put("/files", partial(transfers.upload, self.files))
        app.router.add_get("/config.json", self._config)
        app.router.add_get("/{path:.*}", self._static)
        app.on_response_prepare.append(self._secure)
        return app

    async def _serve(self) -> None:
        http, sockets = HttpApi(self._limits), SocketApi(self._limits, self.sockets)
        # No access log, since addresses hold tokens. Uploads are stored as sent, whatever their encoding.
        runner = web.AppRunner(
            self._application(http, sockets), access_log=None, shutdown_timeout=0.2, auto_decompress=False
        )
        await runner.setup()
        await web.SockSite(runner, self._listener, backlog=1024).start()
        await asyncio.wrap_future(self._stopping)
        # Before the runner's clean-up, which stops reading and so would never hear the clients' goodbyes.
        for outbox in self.sockets.open.values():
            outbox.end(WSCloseCode.GOING_AWAY, "The server is stopping")
        await asyncio.sleep(0.05 if self.sockets.open else 0)
        await runner.cleanup()
        http.stop()
        sockets.stop()

    def _sweep(self) -> None:
        while not self._stopping.done():
            with suppress(Exception):  # The handler has logged it.
                lambdas.invoke(sweeper.handler, lambdas.bus_event("aws.events", "Scheduled Event", {}))
            wait([self._stopping], self._sweep_seconds)

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Other sites in the user's browser can reach loopback too, directly or by rebinding a name of theirs."""
        host = request.headers.get("Host", "").lower()
        if host not in (self._host, f"localhost:{self.port}"):
            return failure(403, "forbidden", f"This server answers only as {self._host}.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            return failure(403, "forbidden", "Pages from other origins may not use this server.")
        if host != self._host and request.path == "/":
            raise web.HTTPTemporaryRedirect(self.url)  # The page must share an origin with the signed addresses.
        return await handler(request)

    async def _secure(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers.setdefault("Content-Security-Policy", _POLICY.format(host=self._host))
        response.headers.setdefault("Cache-Control", "no-cache")
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "no-referrer"

    async def _config(self, request: web.Request) -> web.Response:
        return web.json_response({"socket": f"ws://{self._host}/ws", "api": self.url})

    async def _static(self, request: web.Request) -> web.StreamResponse:
        with suppress(ValueError, OSError):
            path = (self._page / (request.match_info["path"] or "index.html")).resolve()
            if path.is_relative_to(self._page.resolve()) and path.is_file():
                return web.FileResponse(path)
        return failure(404, "not_found", "There is no such page.")


def _deliver(thread: str, receives: int) -> bool:
    return not lambdas.invoke(worker.handler, lambdas.queue_event(thread, receives))["batchItemFailures"]


def _bind(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        busy = isinstance(error, OSError) and error.errno == errno.EADDRINUSE
        reason = "is already in use" if busy else f"cannot be used ({error})"
        raise Problem(f"Port {port} {reason}. Choose another with --port.") from None
