"""A deployment: the real gateway, worker and jobs, with a graph server that Benchside does not run."""

import json
import shlex
import socket
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import neo4j
import pytest
from click.testing import CliRunner
from tests.gateway.conftest import issuer  # noqa: F401
from tests.gateway.site import TOKEN, Site

from benchside.data.graphs import bolt
from benchside.platform.settings import Settings
from benchside_functions import wiring
from benchside_infra.cli import main
from benchside_infra.local.children import Children
from benchside_infra.local.graphs.server import GraphServer, _hashed
from benchside_infra.local.jobs.launcher import LocalLauncher

LOADER = ("loader", "made-up-for-loading")


class Existing(GraphServer):
    """It has a user who reads, one who writes, and some empty databases."""

    def _write_accounts(self):
        super()._write_accounts()
        with (self.folder / "config/server-users.jsonl").open("a") as users:
            print(
                json.dumps({"name": LOADER[0], "password": _hashed(LOADER[1]), "databases": {"*": ["w"]}}), file=users
            )
        groups = json.loads((path := self.folder / "config/server-groups.json").read_text())
        rights = ["createRecord", "readRecord", "updateRecord", "deleteRecord"]
        writer = {
            "resultSetLimit": -1,
            "readTimeout": -1,
            "access": ["updateSchema"],
            "types": {"*": {"access": rights}},
        }
        groups["databases"]["*"]["groups"]["w"] = writer
        path.write_text(json.dumps(groups))

    def _command(self):
        names = ("probe", "one", "two", "three", "four", "five")
        return [part.replace("probe[]", ";".join(f"{name}[]" for name in names)) for part in super()._command()]

    def run(self, database, cypher):
        with neo4j.GraphDatabase.driver(self.settings()["neo4j_uri"], auth=LOADER) as driver:
            return [list(row) for row in driver.execute_query(cypher, database_=database).records]

    def size(self, database):
        return tuple(self.run(database, f"MATCH {each} RETURN count(x)")[0][0] for each in ("(x)", "()-[x]->()"))


class Relay:
    """Passes connections on to the graph server, and drops the first that carries `cut`."""

    def __init__(self, port):
        self.cut, self._port = None, port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.uri = f"bolt://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self._port))
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._pass, args=pair, daemon=True).start()

    def _pass(self, source, target):
        with source, suppress(OSError):
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while block := source.recv(65536):
                if self.cut and self.cut in block:
                    self.cut = None
                    break
                target.sendall(block)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


@pytest.fixture(scope="session")
def existing(slow, tmp_path_factory):
    home = tmp_path_factory.mktemp("existing")
    server = Existing(home, Children(home / "logs"))
    try:
        server.start()
        server.relay = Relay(server._access.port)
        with server.relay.listener:
            server.access = server.settings() | {
                "neo4j_uri": server.relay.uri,
                "neo4j_database": "one",
                "neo4j_loader_user": LOADER[0],
                "neo4j_loader_password": LOADER[1],
            }
            yield server
            bolt.close(server.relay.uri)
    finally:
        server.stop()


@pytest.fixture(scope="module")
def deployed(tmp_path_factory, postgres, issuer, embedder, existing):  # noqa: F811
    site = Site(tmp_path_factory.mktemp("deployed"), postgres.new_database(), issuer.url, embedder)
    site.settings = Settings(**site.settings.model_dump(exclude_unset=True), **existing.access, curators="oidc:cora")
    site.start(real_worker=True)
    launcher = LocalLauncher(site.home, site.home / "files", site.gateway.bus)
    launcher.services, launcher.loader = site.settings.of_services(), site.settings.of_loader()
    site.platform = replace(site.platform, launcher=launcher)
    wiring.install(site.platform)
    yield site
    launcher.shutdown()
    site.close()


@pytest.fixture
def cli(deployed, issuer, tmp_path, monkeypatch):  # noqa: F811
    """Runs a command on a machine that has only the address and a token. `user=None` runs it beside the database."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0, user="cora", given=None, **env):
        if user:
            token = TOKEN if user == "local" else issuer.token(sub=user)
            env = {"BENCHSIDE_URL": deployed.gateway.url, "BENCHSIDE_TOKEN": token} | env
        else:
            env = {"BENCHSIDE_DATABASE_URL": deployed.db.url}
        env["BENCHSIDE_HOME"] = str(Path("nowhere").absolute())
        result = CliRunner().invoke(main, shlex.split(line), input=given, env=env, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output if status else result.stdout

    return run
