"""Runs ArcadeDB's Bolt server as a child process, on loopback, for a user who can only read."""

import base64
import hashlib
import importlib.util
import json
import os
import secrets
import shutil
import socket
import subprocess
import threading
import time
from pathlib import Path
from typing import Any

from pydantic import BaseModel, SecretStr, ValidationError

from benchside.data.graphs import bolt
from benchside.errors import Problem, Unavailable
from benchside.platform.settings import Settings
from benchside_infra.local.children import Children, free_port
from benchside_infra.local.graphs import orphans

_CHILD = "graph"
_HOST = "127.0.0.1"
_READER = "reader"
# An empty database, so that readiness can be tested before any graph is loaded.
PROBE = "probe"
_START_SECONDS = 90
_HASH_ROUNDS = 1000  # The passwords are 256 random bits, so more would only slow each login.
_GROUPS = {
    "version": 2,
    "databases": {
        "*": {
            "groups": {
                _READER: {
                    "resultSetLimit": -1,
                    "readTimeout": -1,
                    "access": [],
                    "types": {"*": {"access": ["readRecord"]}},
                }
            }
        }
    },
}


class _Access(BaseModel):
    port: int
    password: str


class GraphServer:
    """It ignores the timeout that a driver sends, so each client terminates its own queries."""

    def __init__(self, home: Path, children: Children) -> None:
        self.folder = home.absolute() / "graph"
        self.databases = self.folder / "databases"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.databases.mkdir(exist_ok=True)
        self._children = children
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._access = self._choose_access()

    def settings(self) -> dict[str, Any]:
        """The `neo4j_*` settings of the reader. They hold for as long as this object does."""
        return {
            "neo4j_uri": f"bolt://{_HOST}:{self._access.port}",
            "neo4j_user": _READER,
            "neo4j_password": SecretStr(self._access.password),
            "neo4j_database": PROBE,
        }

    @property
    def pid(self) -> int | None:
        """None unless the server is running."""
        return self._process.pid if self._process and self._process.poll() is None else None

    def start(self) -> None:
        """Return once the reader can query. Call it again to bring back a server that died."""
        with self._lock:
            if self.pid:
                return
            if _listening(self._access.port):
                raise Unavailable(f"Another program took the graph server's port, {self._access.port}. Start again.")
            self._write_accounts()
            # The server creates this at each start, and exits if it finds one that it has not yet opened.
            shutil.rmtree(self.databases / PROBE, ignore_errors=True)
            # The JVM would take options, such as an agent or a debugging port, from these variables.
            env = {name: value for name, value in os.environ.items() if "JAVA_" not in name}
            self._process = self._children.start(_CHILD, self._command(), env=env, cwd=self.folder)
            try:
                self._await_reader()
            except BaseException:
                self._children.stop(_CHILD)
                raise
            self._closing = threading.Event()
            watched = self._process, Settings(**self.settings()), self._closing
            threading.Thread(target=orphans.watch, args=watched, name="graph orphans", daemon=True).start()

    def stop(self) -> None:
        self._closing.set()
        bolt.close(self.settings()["neo4j_uri"])
        self._children.stop(_CHILD)

    def _choose_access(self) -> _Access:
        path = self.folder / "access.json"
        try:
            access = _Access.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError):
            access = _Access(port=free_port(), password=secrets.token_urlsafe(32))
        if _listening(access.port):
            access.port = free_port()
        _write_private(path, access.model_dump_json())
        return access

    def _write_accounts(self) -> None:
        # The server insists on a root user. Nothing logs in as it, so its password is thrown away.
        users = [
            {"name": "root", "password": _hashed(secrets.token_urlsafe(32)), "databases": {}},
            {"name": _READER, "password": _hashed(self._access.password), "databases": {"*": [_READER]}},
        ]
        config = self.folder / "config"
        config.mkdir(exist_ok=True)
        _write_private(config / "server-users.jsonl", "".join(json.dumps(user) + "\n" for user in users))
        _write_private(config / "server-groups.json", json.dumps(_GROUPS))

    def _command(self) -> list[str]:
        wheel = _wheel()
        options = {
            "server.rootPath": self.folder,
            "server.plugins": "Bolt:com.arcadedb.bolt.BoltProtocolPlugin",
            "server.defaultDatabases": f"{PROBE}[]",
            # Older versions of a graph stay on disk, and cost no memory until they are asked for.
            "server.databaseLoadAtStartup": "false",
            "server.httpIncomingHost": _HOST,
            "server.httpIncomingPort": free_port(),
            "server.httpsIoThreads": 1,
            "server.httpWorkerThreads": 2,
            "bolt.host": _HOST,
            "bolt.port": self._access.port,
            "bolt.defaultDatabase": PROBE,
            "opencypher.loadCsv.allowFileUrls": "false",
            "opencypher.loadCsv.allowRemoteUrls": "false",
            "polyglotEngineEnabled": "false",
            "command.timeout": (bolt.LONGEST_SECONDS + 60) * 1000,
            "maxPageRAM": 256,
        }
        return [
            str(wheel / "jre" / "bin" / "java"),
            *("-Xms48m", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"),
            "-XX:+ExitOnOutOfMemoryError",
            "-Djava.net.preferIPv4Stack=true",
            *(f"-Darcadedb.{name}={value}" for name, value in options.items()),
            *("-cp", str(wheel / "jars" / "*"), "com.arcadedb.server.ArcadeDBServer"),
        ]

    def _await_reader(self) -> None:
        settings = Settings(**self.settings())
        deadline = time.monotonic() + _START_SECONDS
        reason = "it never opened its port"
        while self.pid and time.monotonic() < deadline:
            try:
                bolt.check(settings, PROBE)
                return
            except Problem as error:  # Bolt opens before the databases do.
                reason = str(error).rstrip(".")
            time.sleep(0.1)
        if self._process and not self.pid:
            reason = f"it exited with status {self._process.returncode}"
        raise Unavailable(f"The graph server did not start: {reason}. {self._children.last_words(_CHILD)}")


def _wheel() -> Path:
    spec = importlib.util.find_spec("arcadedb_embedded")
    if spec is None or spec.origin is None:
        raise Problem("The graph server is not installed. Install benchside[local], or set BENCHSIDE_NEO4J_URI.")
    return Path(spec.origin).parent


def _listening(port: int) -> bool:
    """Tested by binding, so that whoever has the port is left alone."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((_HOST, port))
        except OSError:
            return True
    return False


def _hashed(password: str) -> str:
    salt = secrets.token_hex(16)
    digest = hashlib.pbkdf2_hmac("sha256", password.encode(), salt.encode(), _HASH_ROUNDS)
    return f"PBKDF2WithHmacSHA256${_HASH_ROUNDS}${salt}${base64.b64encode(digest).decode()}"


def _write_private(path: Path, text: str) -> None:
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_text(text)
    draft.replace(path)
