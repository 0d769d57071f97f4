"""Starts, watches and stops everything that Benchside needs on one machine."""

import logging
import resource
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, NoReturn
from urllib.parse import urlsplit

import psutil
from tenacity import RetryCallState, Retrying, wait_exponential

from benchside.errors import BadSettings, Problem
from benchside.platform.embedding import LocalEmbedder
from benchside.platform.services import Platform
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside.platform.store.migrate import migrate
from benchside_agents.supervisor.config import Config
from benchside_functions import wiring
from benchside_functions.engines.router import Router
from benchside_infra.local import existing
from benchside_infra.local.children import Children
from benchside_infra.local.gateway.address import is_loopback
from benchside_infra.local.gateway.monitor import Monitor
from benchside_infra.local.gateway.queue import AT_ONCE
from benchside_infra.local.gateway.server import Gateway
from benchside_infra.local.graphs import loading
from benchside_infra.local.graphs.server import GraphServer
from benchside_infra.local.home import Home, Running, kept_secret
from benchside_infra.local.jobs.launcher import LocalLauncher
from benchside_infra.local.postgres import Postgres
from benchside_infra.local.terminal import Terminal
from benchside_infra.local.workers.pool import Workers

_LONGEST_PAUSE_SECONDS = 30
_OPEN_FILES = 8192


def _allow_open_files() -> int:
    """Each socket is an open file, and the usual limit of 1,024 is only a soft one. Returns the limit now."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= _OPEN_FILES:
        return _OPEN_FILES
    with suppress(ValueError, OSError):
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def _together(*steps: Callable[[], object]) -> None:
    """Run steps side by side and raise the first failure at once. Unlike a pool, this waits for nothing then."""

    def run(step: Callable[[], object], future: Future[object]) -> None:
        try:
            future.set_result(step())
        except BaseException as error:
            future.set_exception(error)

    futures: list[Future[object]] = [Future() for _ in steps]
    for step, future in zip(steps, futures, strict=True):
        threading.Thread(target=run, args=[step, future], daemon=True).start()
    while True:
        # The timeout lets Python handle a signal that the system gave to another thread.
        done, pending = wait(futures, timeout=0.2, return_when=FIRST_EXCEPTION)
        for future in done:
            future.result()
        if not pending:
            return


class Stack:
    """The caller holds the home's claim, and calls `stop` however far `start` got."""

    def __init__(self, settings: Settings, home: Home, terminal: Terminal, host: str, port: int, workers: int) -> None:
        if not (is_loopback(host) or settings.public_url):
            raise BadSettings(f"To serve on {host}, set BENCHSIDE_PUBLIC_URL to the address that users will open.")
        self._settings = settings
        self._home = home
        self._terminal = terminal
        gateway = self._gateway = Gateway(home.path, port, host=host, settings=settings)
        self._children = Children(home.log.parent)
        self._launcher = LocalLauncher(home.path, home.path / "files", gateway.bus)
        self._embedder = LocalEmbedder(settings.embedding_model, home.cache)
        self._restarts: dict[str, Callable[[], object]] = {}
        self._serving = ExitStack()
        token = settings.token.get_secret_value() if settings.token else kept_secret(home.path / "token")
        page = gateway.address.public if settings.public_url else None
        self._server = Running(gateway.url, token, page=page, signs_in=bool(settings.oidc_issuer))
        self._monitor = Monitor(token, gateway.sockets)
        self._workers = Workers(workers, self._children, self._monitor.count)
        gateway.routes = {"/api/health": self._monitor.health, "/metrics": self._monitor.metrics}
        if workers:
            self._monitor.workers = self._workers
            gateway.queue.deliver, gateway.queue.at_once = self._workers.deliver, workers * AT_ONCE

    def start(self, *, demo: bool) -> Running:
        self._home.announce(replace(self._server, ready=False))
        Config.load(self._settings.config)  # A fault in it is reported before anything is fetched.
        self._launcher.pipelines = self._settings.of_pipelines()
        self._children.stop_all()  # Whatever a killed server left behind.
        self._gateway.files.discard_drafts()
        self._check_existing()
        self._check_serving()
        try:
            self._home.cache.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadSettings(f"Cannot use {self._home.cache} as BENCHSIDE_CACHE: {error.strerror}.") from None
        _together(self._warm_embedder, lambda: self._start_services(demo))
        platform, supervisor = wiring.platform(), wiring.supervisor()
        supervisor.desk.observers.append(self._monitor.count)
        self._serving.callback(self._launcher.shutdown)
        self._launcher.start()
        if not self._settings.database_url:
            supervisor.take_over()
            platform.db.all("DELETE FROM connections")
        self._serving.callback(supervisor.hand_back)
        self._serving.callback(self._workers.stop)
        if self._workers.count:
            with self._terminal.step("Starting the workers"):
                self._workers.start(platform)
        self._serving.callback(self._gateway.stop)
        self._gateway.start()
        self._home.announce(self._server)
        return self._server

    def watch(self) -> NoReturn:
        """Restart each service that dies, for as long as it takes."""
        while True:
            time.sleep(0.25)
            self._terminal.flush()
            self._children.trim_logs()
            if dead := [name for name in self._restarts if self._children.died(name)]:
                self._home.announce(replace(self._server, ready=False))
                for name in dead:
                    self._restart(name)
                self._home.announce(self._server)

    def drain(self, seconds: float, hurried: Callable[[], bool]) -> None:
        """Start no more turns, and wait for those that run. Messages are still stored, for the next start."""
        self._monitor.stopping = True
        queue = self._gateway.queue
        queue.stop()
        self._workers.drain()
        if not queue.busy:
            return
        wiring.supervisor().drain()
        deadline = time.monotonic() + seconds
        while queue.busy and time.monotonic() < deadline and not hurried():
            time.sleep(0.02)

    def stop(self) -> None:
        with suppress(OSError):
            self._home.announce(replace(self._server, ready=False))
        try:
            self._serving.close()
        except Exception:
            logging.exception("The server did not stop cleanly")
        self._children.close()
        for straggler in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                straggler.kill()

    def _check_serving(self) -> None:
        allowed = _allow_open_files()
        if page := self._server.page:
            if allowed < _OPEN_FILES // 2:
                self._terminal.warn("Warning", f"Only {allowed:,} files and sockets may be open. Raise `ulimit -Hn`.")
            if page.startswith("http:") and not is_loopback(urlsplit(page).hostname or ""):
                self._terminal.warn(
                    "Warning", f"{page} is not https, so tokens and data cross the network unencrypted."
                )

    def _check_existing(self) -> None:
        if fault := existing.model_fault(self._settings):
            self._terminal.warn("Warning", fault)
        if self._settings.database_url:
            url = self._settings.database_url.get_secret_value()
            existing.check_postgres(url)
            if self._workers.count:
                existing.check_room(url, 1 + self._workers.count, self._settings.database_pool)
        if self._settings.neo4j_uri:
            existing.check_neo4j(self._settings)

    def _warm_embedder(self) -> None:
        progress = self._terminal.progress
        bar = progress.add_task("Loading the embedding model", total=None)
        self._embedder.warm(lambda done, total: progress.update(bar, completed=done, total=total))
        progress.remove_task(bar)

    def _start_services(self, demo: bool) -> None:
        url = self._start_postgres()
        graph = None if self._settings.neo4j_uri else GraphServer(self._home.path, self._children)
        found: dict[str, Any] = {
            "home": self._home.path,
            "cache": self._home.cache,
            "token": self._server.token,
            "public_url": self._settings.public_url or self._server.url,
            "database_url": url,
            **(graph.settings() if graph else {}),
        }
        settings = Settings(**{**self._settings.model_dump(exclude_unset=True), **found})
        gateway, self._launcher.services = self._gateway, settings.of_services()
        self._launcher.loader = settings.of_loader()
        self._home.share(settings)
        db = Database(url, settings.database_pool)
        engines = Router(self._launcher, gateway.files, settings)
        platform = Platform(settings, db, gateway.queue, gateway.sockets, gateway.files, engines, self._embedder)
        migrate(db)
        wiring.install(platform)
        _together(lambda: self._start_graph(platform, graph, demo), lambda: self._load_agents(platform, demo))
        with self._terminal.step("Starting the agents"):
            unhealthy = wiring.supervisor().desk.roster.start()
        for name, reason in unhealthy.items():
            self._terminal.warn("Warning", f"The {name} agent cannot work now. {reason}")

    def _start_postgres(self) -> str:
        if self._settings.database_url:
            return self._settings.database_url.get_secret_value()
        pooled = (1 + self._workers.count) * self._settings.database_pool
        postgres = Postgres(self._home.path / "postgres", self._home.cache, self._children, pooled=pooled)
        with self._terminal.step("Starting Postgres"):
            postgres.start(self._terminal.progress)
        self._restarts[postgres.name] = postgres.start
        return postgres.url()

    def _start_graph(self, platform: Platform, graph: GraphServer | None, demo: bool) -> None:
        if graph is None:
            from benchside.data.graphs import discover

            with self._terminal.step("Reading the graph's schema and names"):
                found = discover.register(platform, platform.settings.neo4j_database)
            loading.offer_existing(platform.db, platform.settings, found)
            return
        loading.offer_only(platform.db, lambda source: loading.is_held(graph, source))
        loading.sweep(platform.db, graph)
        if demo:
            from benchside_infra.demo import hpo

            self._install("graph", lambda: hpo.install(platform, graph, self._home.cache, self._terminal.progress))
        with self._terminal.step("Starting the graph server"):
            graph.start()
        self._restarts["graph"] = graph.start
        self._serving.callback(graph.stop)

    def _load_agents(self, platform: Platform, demo: bool) -> None:
        with self._terminal.step("Loading the agents"):
            wiring.prepare()
        if demo:
            from benchside_infra.demo import airway, tables

            cache, progress = self._home.cache, self._terminal.progress
            _together(
                lambda: self._install("clinical tables", lambda: tables.install(platform, cache, progress)),
                lambda: self._install("airway counts", lambda: airway.install(platform, cache, progress)),
            )

    def _install(self, what: str, install: Callable[[], object]) -> None:
        try:
            install()
        except Exception as error:
            logging.exception("Could not install the demo %s", what)
            reason = str(error) if isinstance(error, Problem) else f"{error!r} (see {self._home.log})"
            self._terminal.warn(
                "Warning", f"Starting without the demo {what}. {reason.rstrip('.')}. The next start tries again."
            )

    def _restart(self, name: str) -> None:
        self._terminal.warn(
            "Warning", f"The {name} server stopped, and is being restarted. See {self._children.log(name)}"
        )

        def warn(state: RetryCallState) -> None:
            error = state.outcome.exception() if state.outcome else None
            self._terminal.warn("Warning", f"{error} Trying again in {state.upcoming_sleep:g} s.")

        Retrying(wait=wait_exponential(max=_LONGEST_PAUSE_SECONDS), before_sleep=warn)(self._restarts[name])
