"""Hosts the Lambda handlers on a laptop, in place of API Gateway, SQS, EventBridge, S3 and CloudFront."""

import asyncio
import threading
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from aiohttp import WSCloseCode, web
from aiohttp.typedefs import Handler

from benchside.platform import origins
from benchside.platform.protocol.routes import BODY_BYTES
from benchside.platform.settings import Settings
from benchside_functions import sweeper
from benchside_infra.local.gateway import lambdas, transfers
from benchside_infra.local.gateway.address import LOOPBACK, Address, listen
from benchside_infra.local.gateway.apis import HttpApi, Limits, SocketApi, failure
from benchside_infra.local.gateway.bus import LocalBus
from benchside_infra.local.gateway.files import LocalFiles
from benchside_infra.local.gateway.queue import LocalQueue
from benchside_infra.local.gateway.sockets import LocalSockets

PAGE = Path(__file__).parents[2] / "page"
_PARTING_SECONDS = 2
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, PATCH, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Max-Age": "600",
}


class Gateway:
    def __init__(
        self,
        home: Path,
        port: int,
        *,
        host: str = LOOPBACK,
        settings: Settings | None = None,
        limits: Limits | None = None,
        sweep_seconds: float = 3,
        page: Path = PAGE,
    ) -> None:
        with ExitStack() as bound:
            self._listeners = [bound.enter_context(listener) for listener in listen(host, port)]
            self.port: int = self._listeners[0].getsockname()[1]
            self.address = Address(self.port, settings or Settings.model_construct())
            self._started = bound.pop_all()
        self.url = self.address.local
        self.queue = LocalQueue(lambdas.deliver)
        self.sockets = LocalSockets()
        self.files = LocalFiles(home / "files", self.address.public)
        self.bus = LocalBus()
        self.routes: dict[str, Handler] = {}
        """The server's own GET routes, which come before the handlers'."""
        self._limits, self._sweep_seconds, self._page = limits or Limits(), sweep_seconds, page
        self._stopping: Future[None] = Future()

    def start(self) -> None:
        lambdas.prepare_environment()
        # The socket has been listening since it was bound, so a client may connect before this thread is ready.
        server = threading.Thread(target=lambda: asyncio.run(self._serve()), name="gateway", daemon=True)
        server.start()
        self._started.callback(server.join, _PARTING_SECONDS + 1)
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
        for path, handler in self.routes.items():
            app.router.add_get(path, handler)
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
        for listener in self._listeners:
            await web.SockSite(runner, listener, backlog=2048).start()
        await asyncio.wrap_future(self._stopping)
        # Before the runner's clean-up, which stops reading and so would never hear the clients' goodbyes.
        for outbox in self.sockets.open.values():
            outbox.finish(WSCloseCode.GOING_AWAY, "The server is stopping")
        with suppress(TimeoutError):
            async with asyncio.timeout(_PARTING_SECONDS):
                while self.sockets.open:
                    await asyncio.sleep(0.01)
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
        address, host = self.address, request.headers.get("Host", "")
        if not address.answers_as(host):
            return failure(403, "forbidden", f"This server answers only as {address.public}.")
        if (origin := request.headers.get("Origin")) is not None and origin not in address.origins:
            return failure(403, "forbidden", origins.REFUSAL)
        if origin and request.method == "OPTIONS":
            return web.Response(status=204, headers=_PREFLIGHT)
        if request.path == "/" and address.public == self.url and host.lower() == f"localhost:{self.port}":
            raise web.HTTPTemporaryRedirect(self.url)  # The page keeps its token by origin.
        return await handler(request)

    async def _secure(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers.setdefault("Content-Security-Policy", self.address.policy())
        response.headers.setdefault("Cache-Control", "no-cache")
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "no-referrer"
        response.headers["Vary"] = "Origin"
        if (origin := request.headers.get("Origin")) in self.address.origins:
            response.headers["Access-Control-Allow-Origin"] = origin
            response.headers["Access-Control-Expose-Headers"] = "Content-Disposition, Retry-After"

    async def _config(self, request: web.Request) -> web.Response:
        return web.json_response(self.address.config())

    async def _static(self, request: web.Request) -> web.StreamResponse:
        if not self.address.knows_issuer and request.match_info["path"] in ("", "index.html"):
            await asyncio.to_thread(self.address.ask_issuer)
        with suppress(ValueError, OSError):
            path = (self._page / (request.match_info["path"] or "index.html")).resolve()
            if path.is_relative_to(self._page.resolve()) and path.is_file():
                return web.FileResponse(path)
        return failure(404, "not_found", "There is no such page.")
