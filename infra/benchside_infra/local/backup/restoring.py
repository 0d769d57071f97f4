"""Makes an empty home into the one that a backup holds. Nothing is in place until all of it has been checked."""

import re
import shutil
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path

import psycopg
from psycopg.sql import SQL, Identifier

from benchside.data.tables import versions
from benchside.errors import BadSettings, Problem, Unavailable
from benchside.platform.settings import Settings
from benchside.platform.store import migrate, turns
from benchside.platform.store.database import Database
from benchside_infra.local import existing, postgres
from benchside_infra.local.backup import archive, dumps
from benchside_infra.local.children import Children
from benchside_infra.local.home import Home
from benchside_infra.local.jobs.folder import JobFolder

_STAGING = ".restoring"
_NOT_DATA = {_STAGING, "logs", "server.lock", "lost+found"}
_OLDEST_POSTGRES = 17  # pg_restore sets options that older ones do not know.


def restore(home: Home, settings: Settings, file: Path) -> archive.Manifest:
    url = settings.database_url.get_secret_value() if settings.database_url else None
    try:
        manifest = archive.read_manifest(file)
        _check_age(file, manifest)
        _check_empty(home)
        if url:
            _check_database(url, manifest)
        with home.claim():
            _check_empty(home)
            staged, children = home.path / _STAGING, Children(home.log.parent)
            try:
                children.stop_all()  # A killed restore's.
                shutil.rmtree(staged, ignore_errors=True)
                staged.mkdir(mode=0o700)
                archive.unpack(file, manifest, staged)
                for request in staged.glob("jobs/*/request.json"):
                    JobFolder(request.parent).closed.touch()  # Or the launcher would start it again.
                _load(home, url or _new_postgres(home, staged, children), staged / archive.DUMP, manifest)
                children.close()
                (staged / archive.DUMP).unlink()
                for each in list(staged.iterdir()):
                    each.rename(home.path / each.name)
            finally:
                children.close()
                shutil.rmtree(staged, ignore_errors=True)
    except psycopg.Error as error:
        raise Unavailable(f"The restore failed in the database: {error}") from None
    except OSError as error:
        raise Problem(f"{file} could not be restored: {error}") from None
    return manifest


def _check_age(file: Path, manifest: archive.Manifest) -> None:
    def release(text: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d{1,9}", text)[:3]]

    own = version("benchside")
    known = max(int(path.name.partition("_")[0]) for path in migrate.PLATFORM.glob("*.sql"))
    if release(manifest.version) > release(own) or manifest.migration > known:
        raise Problem(
            f"{file} was made by a newer Benchside ({manifest.version[:30]}, migration {manifest.migration}) than "
            f"this one ({own}, migration {known}). Upgrade Benchside."
        )
    if not all(re.fullmatch(r"atlas_[0-9a-f]{32}", role) for role in manifest.roles):
        raise Problem(f"{file} names a database role that is no atlas's.")


def _check_empty(home: Home) -> None:
    with suppress(FileNotFoundError):
        if held := sorted({each.name for each in home.path.iterdir()} - _NOT_DATA):
            raise Problem(
                f"{home.path} is not empty: it has {', '.join(held[:5])}. A restore replaces nothing, "
                "so set BENCHSIDE_HOME to a new folder."
            )


def _check_database(url: str, manifest: archive.Manifest) -> None:
    existing.check_postgres(url)
    with psycopg.connect(url, connect_timeout=10) as connection:
        [(tables, may_create, shared)] = connection.execute(
            """SELECT (SELECT count(*) FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')),
                      (SELECT rolcreaterole OR rolsuper FROM pg_roles WHERE rolname = current_user),
                      (SELECT count(*) FROM pg_shdepend JOIN pg_roles ON oid = refobjid WHERE rolname = ANY(%s))""",
            [manifest.roles],
        )
        release = connection.info.server_version // 10_000
    faults = {
        "is not empty, and a restore replaces nothing. Name a new database": tables,
        "needs a user with CREATEROLE: each atlas is read by a role of its own": not may_create,
        "is on a server where another database uses this backup's atlas roles. Drop that one, or use another": shared,
        f"is on Postgres {release}, and a restore needs {_OLDEST_POSTGRES} or newer": release < _OLDEST_POSTGRES,
    }
    for fault, found in faults.items():
        if found:
            raise BadSettings(f"The database in BENCHSIDE_DATABASE_URL {fault}.")


def _new_postgres(home: Home, staged: Path, children: Children) -> str:
    server = postgres.Postgres(staged / "postgres", home.cache, children)
    server.start()
    return server.url()


def _load(home: Home, url: str, dump: Path, manifest: archive.Manifest) -> None:
    dumps.load(postgres.install(home.cache), url, dump)
    with closing(Database(url, 2)) as db:
        with db.transaction() as tx:
            for reader in tx.execute("SELECT * FROM atlas_readers WHERE role = ANY(%s)", [manifest.roles]).fetchall():
                # Dropping a database leaves its roles behind.
                tx.execute(SQL("DROP ROLE IF EXISTS {}").format(Identifier(reader["role"])))
                versions.admit_reader(tx, reader["role"], reader["password"])
        turns.release_all(db)
        db.all("ANALYZE")
