"""Writes a home, as it was at one moment, to one file. Its server may be running."""

import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO

import psycopg

from benchside.errors import Busy, Problem, Unavailable
from benchside.platform.settings import Settings
from benchside_infra.local import postgres
from benchside_infra.local.backup import archive, dumps
from benchside_infra.local.children import Children
from benchside_infra.local.graphs.server import PROBE
from benchside_infra.local.home import Home
from benchside_infra.local.jobs.folder import JobFolder

_NOT_A_PIPELINES_OWN = {".git", ".snakemake", "__pycache__"}


def back_up(home: Home, settings: Settings, target: Path) -> int:
    """Returns how many jobs had not ended."""
    if os.path.lexists(target):
        raise Problem(f"{target} exists already, and a backup never replaces a file.")
    if not home.path.is_dir():
        raise Problem(f"There is no Benchside home at {home.path}. Set BENCHSIDE_HOME to the server's.")
    try:
        with (
            _new_file(target) as draft,
            _staging(home) as staged,
            _database(home, settings) as url,
            psycopg.connect(url, connect_timeout=10) as connection,
        ):
            programs = postgres.install(home.cache)
            connection.isolation_level, connection.read_only = psycopg.IsolationLevel.REPEATABLE_READ, True
            # A stored file never changes. It is written before the row that names it, and deleted after that row.
            # So the first pass keeps those that go soon after the snapshot, and the second those that came just before.
            _hold(home, staged, [*_ended_jobs(home), *_stored(home)])
            [(snapshot,)] = connection.execute("SELECT pg_export_snapshot()")
            _hold(home, staged, _stored(home))
            manifest, unfinished = _describe(connection)
            with archive.packing(draft, manifest) as packer:
                with dumps.dump(programs, url, snapshot) as dumped:
                    packer.add(archive.DUMP, dumped)
                connection.close()  # An open snapshot keeps Postgres from tidying up.
                for root, paths in ((staged, _walk(staged)), (home.path, _pipelines(home))):
                    for path in paths:
                        with path.open("rb") as content:
                            runs = root is home.path and os.access(path, os.X_OK)
                            packer.add(path.relative_to(root).as_posix(), content, executable=runs)
            return unfinished
    except psycopg.errors.UndefinedTable:
        raise Problem("The database holds nothing of Benchside's, so there is nothing to back up.") from None
    except psycopg.Error as error:
        raise Unavailable(f"No backup was made, since the database failed: {error}") from None
    except (OSError, UnicodeError) as error:
        raise Problem(f"No backup was made: {error}") from None


def _describe(connection: psycopg.Connection) -> tuple[archive.Manifest, int]:
    [(migration, roles, unfinished)] = connection.execute(
        """SELECT (SELECT max(number) FROM migrations WHERE component = 'platform'),
                  ARRAY(SELECT role FROM atlas_readers ORDER BY role),
                  (SELECT count(*) FROM jobs WHERE NOT ended AND task IS NOT NULL)"""
    )
    manifest = archive.Manifest(
        format=archive.FORMAT, version=version("benchside"), made_at=datetime.now(UTC), migration=migration, roles=roles
    )
    return manifest, unfinished


@contextmanager
def _new_file(target: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read it, and it gets its name only when it is whole."""
    try:
        descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    except OSError as error:
        raise Problem(f"Cannot write in {target.parent}: {error.strerror}.") from None
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).rename(target)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def _staging(home: Home) -> Iterator[Path]:
    folder, lock = home.path / ".backup", os.open(home.path, os.O_RDONLY)
    with ExitStack() as held:
        held.callback(os.close, lock)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Busy(f"Another backup of {home.path} is being made.") from None
        shutil.rmtree(folder, ignore_errors=True)  # A killed backup's.
        folder.mkdir(mode=0o700)
        held.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


@contextmanager
def _database(home: Home, settings: Settings) -> Iterator[str]:
    """A stopped home's own Postgres is started for the while."""
    if url := (home.services() if home.process() else settings).database_url:
        yield url.get_secret_value()
        return
    if not (home.path / "postgres/data").exists():
        raise Problem(f"{home.path} has no database. Set BENCHSIDE_HOME and BENCHSIDE_DATABASE_URL as for its server.")
    with home.claim():
        server = postgres.Postgres(home.path / "postgres", home.cache, Children(home.log.parent))
        try:
            server.start()
            yield server.url()
        finally:
            server.stop()


def _hold(home: Home, staged: Path, paths: Iterable[Path]) -> None:
    """Hard links cost no space, and keep a file that the server deletes."""
    for path in paths:
        link = staged / path.relative_to(home.path)
        link.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError, FileNotFoundError):
            try:
                link.hardlink_to(path)
            except OSError as error:
                if error.errno not in (errno.EXDEV, errno.EPERM, errno.EOPNOTSUPP):
                    raise
                link.symlink_to(path)  # If the file then goes, the backup fails rather than lack it.


def _stored(home: Home) -> Iterator[Path]:
    yield from (path for path in _walk(home.path / "files") if path.suffix != ".part")
    for database in (home.path / "graph/databases").glob("*/"):
        if database.name != PROBE and database.is_dir():
            yield from _walk(database)


def _ended_jobs(home: Home) -> Iterator[Path]:
    """Their records and logs. Their results are among the files, and their working folders may be huge."""
    for request in (home.path / "jobs").glob("*/request.json"):
        if (job := JobFolder(request.parent)).closed.exists():
            yield from (job.request, job.log, job.spool)


def _pipelines(home: Home) -> Iterator[Path]:
    """A pipeline is often a link to a checkout, so links are followed, though never round in a circle."""

    def under(path: Path, above: frozenset[Path]) -> Iterator[Path]:
        if path.is_file():
            yield path
        elif path.is_dir() and path.name not in _NOT_A_PIPELINES_OWN and path.resolve() not in above:
            for each in sorted(path.iterdir()):
                yield from under(each, above | {path.resolve()})

    return under(home.path / "pipelines", frozenset([home.path, *home.path.parents]))


def _walk(folder: Path) -> Iterator[Path]:
    def failed(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    for parent, _, names in os.walk(folder, onerror=failed):
        yield from (Path(parent, name) for name in sorted(names))
