"""A private Postgres: on loopback, behind a password, with its data in one folder."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
from psycopg import sql
from rich.progress import Progress

from benchside.errors import BadSettings, Unavailable
from benchside_infra.local import conda
from benchside_infra.local.children import Children, free_port
from benchside_infra.local.home import kept_secret

PACKAGES = ("postgresql==18.6", "pgvector==0.8.1")
# Postgres resolves the real path of its own program, so root keeps it here when the cache is closed to other users.
SYSTEM_PROGRAMS = Path("/var/cache/benchside")
_START_SECONDS = 120
# Each query of an atlas, each job and each command has connections of its own.
_UNPOOLED = 180


def _open_to_all(folder: Path) -> bool:
    return all(each.stat().st_mode & 0o001 for each in (folder, *folder.parents))


def install(cache: Path, progress: Progress | None = None) -> Path:
    """The folder of Postgres's programs, which are fetched on first use."""
    programs = conda.programs_folder(cache)
    programs.parent.mkdir(parents=True, exist_ok=True)
    if os.geteuid() == 0 and not _open_to_all(programs.parent):
        programs = SYSTEM_PROGRAMS
    return conda.install("Postgres", PACKAGES, programs, cache, progress or Progress(disable=True))


class Postgres:
    name = "postgres"

    def __init__(
        self, folder: Path, cache: Path, children: Children, *, durable: bool = True, pooled: int = 20
    ) -> None:
        self._pooled = pooled
        self._folder = folder.resolve()
        self._data = self._folder / "data"
        self._cache = cache.resolve()
        self._children = children
        self._durable = durable
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._password = kept_secret(self._folder / "password")
        self._account = self._unprivileged() if os.geteuid() == 0 else None
        self.port = free_port()

    def url(self, database: str = "benchside") -> str:
        return f"postgresql://benchside:{self._password}@127.0.0.1:{self.port}/{database}?sslmode=disable&gssencmode=disable"

    def start(self, progress: Progress | None = None) -> None:
        """Fetch, create and start, as far as each is needed. After a crash it comes back on the same port."""
        prefix = install(self._cache, progress)
        self.stop()
        if not self._data.exists():
            self._initialise(prefix / "bin/initdb")
        self._clear_crash()
        options = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            # A socket file's path may hold only about 100 bytes.
            "unix_socket_directories": "",
            "max_connections": self._pooled + _UNPOOLED,
            "jit": "off",
            "fsync": "on" if self._durable else "off",
        }
        flags = [f"--{option}={value}" for option, value in options.items()]
        self._wait(self._run(self.name, prefix / "bin/postgres", self._data, flags, signal.SIGINT))
        self.create_database("benchside")

    def stop(self) -> None:
        self._children.stop(self.name)

    def create_database(self, name: str, template: str = "template1") -> str:
        """Create it unless it exists, and give its address."""
        with psycopg.connect(self.url("postgres"), autocommit=True) as admin:
            if not admin.execute("SELECT FROM pg_database WHERE datname = %s", [name]).rowcount:
                admin.execute(
                    sql.SQL("CREATE DATABASE {} TEMPLATE {}").format(sql.Identifier(name), sql.Identifier(template))
                )
        return self.url(name)

    def _unprivileged(self) -> pwd.struct_passwd:
        """Postgres refuses to run as root. Data that an ordinary user created stays theirs."""
        owner = self._data.stat().st_uid if self._data.exists() else 0
        try:
            account = pwd.getpwuid(owner) if owner else pwd.getpwnam("nobody")
        except KeyError:
            raise BadSettings(
                f"Postgres cannot run as root, and this system has no user {owner or 'nobody'} to run it as. "
                "Start Benchside as an ordinary user, or set BENCHSIDE_DATABASE_URL."
            ) from None
        handed = [self._folder, self._folder / "password"]
        if self._data.exists() and not owner:  # Root restored it from a copy.
            handed += [*self._data.rglob("*"), self._data]
        for path in handed:
            os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
        return account

    def _run(
        self, name: str, program: Path, data: Path, flags: list[str], stop_signal: signal.Signals
    ) -> subprocess.Popen[bytes]:
        # The child enters the folder while it is still root, so it needs no right to cross the folders above.
        through_cwd = self._account is not None and sys.platform == "linux"
        if self._account and not through_cwd and not _open_to_all(self._folder.parent):
            raise BadSettings(
                f"Postgres cannot run as root, and others cannot reach {self._folder}. Start Benchside without sudo."
            )
        return self._children.start(
            name,
            [program, "-D", "/proc/self/cwd" if through_cwd else data, *flags],
            env={"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
            cwd=data,
            user=self._account.pw_name if self._account else None,
            stop_signal=stop_signal,
        )

    def _initialise(self, initdb: Path) -> None:
        """Build the cluster beside its place and move it in, so that a half-made one is never started."""
        draft = self._folder / "draft"
        self._children.stop("initdb")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        if self._account:
            os.chown(draft, self._account.pw_uid, self._account.pw_gid)
        flags = [
            "--username=benchside",
            "--pwfile=../password",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            # The built-in provider sorts alike on every system, so an upgrade of the system cannot spoil an index.
            "--locale-provider=builtin",
            "--builtin-locale=C.UTF-8",
            f"--lc-ctype={'en_US.UTF-8' if sys.platform == 'darwin' else 'C.UTF-8'}",
            *([] if self._durable else ["--no-sync"]),
        ]
        status = self._run("initdb", initdb, draft, flags, signal.SIGTERM).wait()
        self._children.stop("initdb")
        if status != 0:
            raise Unavailable(f"Could not create the database: {self._children.last_words('initdb')}")
        draft.rename(self._data)

    def _clear_crash(self) -> None:
        """A killed Postgres leaves its busy backends, and a lock file whose pid may now be another program's."""
        lock = self._data / "postmaster.pid"
        if not lock.exists():
            return
        for process in psutil.process_iter(["name"]):
            with suppress(psutil.Error):
                if process.info["name"] == "postgres" and process.cwd() == str(self._data):
                    process.kill()
                    while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                        time.sleep(0.02)
        lock.unlink(missing_ok=True)

    def _wait(self, server: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while server.poll() is None and time.monotonic() < deadline:
            try:
                psycopg.connect(self.url("postgres"), connect_timeout=5).close()
                return
            except psycopg.OperationalError as error:
                if "password authentication failed" in str(error):
                    raise BadSettings(f"Postgres refuses the password in {self._folder / 'password'}.") from None
                time.sleep(0.05)
        raise Unavailable(f"Postgres did not start: {self._children.last_words(self.name)}")
