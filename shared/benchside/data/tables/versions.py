"""Every change to an atlas is one transaction that publishes a new version: a schema of views, and its reader."""

import re
import secrets
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

import psycopg
from psycopg.sql import SQL, Identifier, Literal

from benchside.data.tables import cohorts, storage
from benchside.data.tables.layout import KIND, Atlas, AtlasLayout
from benchside.errors import BadArguments, BadSettings, Busy, Forbidden, NotFound
from benchside.platform.ports import Files
from benchside.platform.store import sources
from benchside.platform.store.database import Connection, Database
from benchside.platform.store.sources import DataSource

GRACE = timedelta(hours=1)
"""How long a version that was replaced or deleted can still be read. No turn takes as long."""
SHARING = "share an atlas with it, or change one that is shared"
_PATIENCE = "15s"


@dataclass
class Draft:
    """The next version, while nobody else can change the atlas."""

    tx: Connection
    source: DataSource
    layout: AtlasLayout

    def note(self, text: str) -> None:
        if text not in self.layout.notes:
            self.layout.notes.append(text)


def check_name(name: str) -> str:
    if not re.fullmatch(r"[^\W_][\w.-]{0,62}", name):
        raise BadArguments(
            f"“{name[:80]}” cannot name an atlas. Use up to 63 letters, digits, _, . and -, and start with a letter "
            "or digit."
        )
    return name


def visible(db: Database, user: str) -> list[Atlas]:
    return [Atlas(source) for source in sources.visible(db, user, KIND)]


def find(db: Database, user: str, name: str) -> Atlas:
    found = sources.visible(db, user, KIND)
    for source in found:
        if source.name.lower() == name.lower():
            return Atlas(source)
    have = f" There are: {', '.join(source.name for source in found[:30])}." if found else ""
    raise NotFound(f"There is no atlas called {name[:80]}.{have}")


def owned(db: Database, user: str, name: str) -> Atlas:
    atlas = find(db, user, name)
    check_mine(atlas.name, atlas.source.owner == user)
    return atlas


def check_mine(name: str, mine: bool) -> None:
    if not mine:
        raise BadArguments(
            f"Only its owner can change the atlas {name}. To have your own, export it and import the files."
        )


def check_curator(db: Database, user: str, curator: bool, name: str, *, sharing: bool = False) -> None:
    """Every route and tool that changes an atlas calls this first. What the workspace sees, only a curator changes."""
    if not curator:
        with db.transaction() as tx:
            own = _current(tx, user, name)
        if sharing or (own and own.visibility == "workspace"):
            raise Forbidden.of(user, SHARING)


def change(
    db: Database,
    user: str,
    name: str,
    edit: Callable[[Draft], None],
    *,
    create: bool = False,
    patient: bool = False,
    key: str | None = None,
) -> Atlas:
    """Edit the current version and publish the result. With a `key`, a second call gives the first one's version.

    Changes to one atlas take turns. One that is not `patient` gives up if it has to wait long.
    """
    version_id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"atlas {key}") if key else uuid.uuid4())
    if create:
        check_name(name)
    with db.transaction() as tx:
        _take_turn(tx, user, name, patient)
        if done := tx.execute("SELECT * FROM sources WHERE id = %s", [version_id]).fetchone():
            return Atlas(DataSource.model_validate(done))
        if old := _current(tx, user, name):
            draft = Draft(tx, old.model_copy(), AtlasLayout.model_validate(old.layout | {"notes": []}))
        elif create:
            new = DataSource(kind=KIND, name=name, owner=user, visibility="private", version="", title=name)
            draft = Draft(tx, new, AtlasLayout.model_construct(tables=[]))
        else:
            owned(db, user, name)
            raise Busy(f"The atlas {name} is being changed. Try again.")
        edit(draft)
        source = draft.source
        if old and source.name.lower() != name.lower():
            _take_turn(tx, user, check_name(source.name), patient)
            if _current(tx, user, source.name):
                raise BadArguments(f"You already have an atlas called {source.name}.")
            _retire(tx, user, name)
            cohorts.follow_rename(tx, user, name, source.name)
        _check_namesakes(draft)
        source.id, source.version = version_id, f"{_number(tx, source)}+{version_id[:6]}"
        return Atlas(publish(tx, source, draft.layout))


def delete(db: Database, user: str, name: str, version: str | None = None, *, curator: bool = False) -> None:
    """Withdraw an atlas. With `version`, only if that is still the current one.

    A curator may withdraw any that is shared, since its owner may have left.
    """
    owner = find(db, user, name).source.owner if curator else user
    with db.transaction() as tx:
        _take_turn(tx, owner, name, patient=False)
        current = _current(tx, owner, name)
        if current is None or (owner != user and current.visibility != "workspace"):
            owned(db, user, name)
            raise Busy(f"The atlas {name} is being changed. Try again.")
        if version and current.version != version:
            raise BadArguments(f"The atlas {name} has changed since version {version}, so it was not deleted.")
        _retire(tx, owner, name)


def publish(tx: Connection, source: DataSource, layout: AtlasLayout) -> DataSource:
    # Roles belong to the whole cluster, so the name must be unique beyond this database.
    layout.schema_name = f"atlas_{uuid.uuid4().hex}"
    layout = AtlasLayout.model_validate(layout.model_dump())
    tx.execute(SQL("CREATE SCHEMA {}").format(Identifier(layout.schema_name)))
    for table in layout.tables:
        view = Identifier(layout.schema_name, table.name)
        tx.execute(SQL("CREATE VIEW {} AS SELECT * FROM {}").format(view, storage.rows(table)))
    stored = [table.storage for table in layout.tables]
    for table in layout.tables:
        if not tx.execute("SELECT FROM atlas_readers WHERE %s = ANY(storage)", [table.storage]).rowcount:
            # A sample of 3,000 rows is enough to plan scans and joins, and a tenth of the usual cost.
            tx.execute("SET LOCAL default_statistics_target = 10")
            tx.execute(SQL("ANALYZE {}").format(storage.place(table)))
    source = source.model_copy(update={"layout": layout.model_dump(mode="json", exclude_defaults=True)})
    _retire(tx, source.owner, source.name)
    sources.publish(tx, source)
    _add_reader(tx, source.id, layout.schema_name, stored)
    return source


def tidy(db: Database, files: Files, grace: timedelta = GRACE) -> None:
    """Drop the versions that were retired long enough ago and are not being read, and the rows that only they used."""
    due = "SELECT source, role, storage FROM atlas_readers WHERE retired_at <= now() - %s ORDER BY retired_at"
    for version in db.all(due, [grace]):
        role = Identifier(version["role"])
        try:
            with db.transaction() as tx:
                tx.execute("SET LOCAL lock_timeout = '200ms'")
                _lock(tx, "grants")
                if tx.execute("SELECT FROM pg_stat_activity WHERE usename = %s", [version["role"]]).rowcount:
                    continue
                if not tx.execute("DELETE FROM atlas_readers WHERE source = %s", [version["source"]]).rowcount:
                    continue
                tx.execute(SQL("DROP SCHEMA {} CASCADE").format(role))
                tx.execute(SQL("REVOKE CONNECT ON DATABASE {} FROM {}").format(Identifier(tx.info.dbname), role))
                tx.execute(SQL("DROP ROLE {}").format(role))
                for name in version["storage"]:
                    if not tx.execute("SELECT FROM atlas_readers WHERE %s = ANY(storage)", [name]).rowcount:
                        tx.execute(SQL("DROP TABLE {}").format(Identifier(storage.SCHEMA, name)))
                # The record stays, since old answers name it, but not the values that its profile lists.
                tx.execute("UPDATE sources SET layout = '{}' WHERE id = %s", [version["source"]])
                files.delete(f"atlases/{version['source']}")
        except psycopg.errors.LockNotAvailable:
            continue


def _lock(tx: Connection, what: str) -> None:
    tx.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"atlas {what}"])


def _take_turn(tx: Connection, user: str, name: str, patient: bool) -> None:
    tx.execute("SELECT set_config('lock_timeout', %s, true)", ["0" if patient else _PATIENCE])
    try:
        _lock(tx, f"{user!r} {name.lower()!r}")
    except (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected):
        raise Busy(f"Another change to the atlas {name} is still running. Try again when it has ended.") from None


def _current(tx: Connection, user: str, name: str) -> DataSource | None:
    query = "SELECT * FROM sources WHERE current AND kind = %s AND owner = %s AND lower(name) = lower(%s)"
    row = tx.execute(query, [KIND, user, name.replace("\x00", " ")]).fetchone()
    return DataSource.model_validate(row) if row else None


def _retire(tx: Connection, user: str, name: str) -> None:
    tx.execute(
        """WITH old AS (UPDATE sources SET current = false
                        WHERE current AND kind = %s AND owner = %s AND lower(name) = lower(%s) RETURNING id)
           UPDATE atlas_readers SET retired_at = clock_timestamp() FROM old WHERE source = old.id""",
        [KIND, user, name],
    )


def _number(tx: Connection, source: DataSource) -> int:
    """Never one that this name has had, even in an atlas that was deleted."""
    query = "SELECT version FROM sources WHERE kind = %s AND owner = %s AND lower(name) = lower(%s)"
    used = [source.version, *(row["version"] for row in tx.execute(query, [KIND, source.owner, source.name]))]
    return 1 + max((int(found[0]) for version in used if (found := re.match(r"\d+", version))), default=0)


def _check_namesakes(draft: Draft) -> None:
    source = draft.source
    _lock(draft.tx, "grants")
    if draft.tx.execute(
        """SELECT FROM sources WHERE current AND kind = %s AND owner <> %s AND lower(name) = lower(%s)
           AND visibility = 'workspace'""",
        [KIND, source.owner, source.name],
    ).rowcount:
        if source.visibility == "workspace":
            raise BadArguments(f"The workspace already has an atlas called {source.name}. Choose another name.")
        draft.note(f"For you, this atlas hides the workspace's atlas called {source.name}.")


def admit_reader(tx: Connection, name: str, password: str) -> None:
    """A login of its own, because a session that only switched role could switch back."""
    role = Identifier(name)
    # Hashed here, so that the server's log cannot hold the password.
    hashed = tx.pgconn.encrypt_password(password.encode(), name.encode(), b"scram-sha-256").decode()
    try:
        tx.execute(SQL("CREATE ROLE {} LOGIN NOINHERIT PASSWORD {}").format(role, Literal(hashed)))
    except psycopg.errors.InsufficientPrivilege:
        raise BadSettings("The database user needs CREATEROLE: each atlas is read by a role of its own.") from None
    _lock(tx, "grants")  # Postgres fails one of two transactions that grant on the same database at once.
    tx.execute(SQL("GRANT CONNECT ON DATABASE {} TO {}").format(Identifier(tx.info.dbname), role))
    tx.execute(SQL("GRANT USAGE ON SCHEMA {0} TO {0}").format(role))
    tx.execute(SQL("GRANT SELECT ON ALL TABLES IN SCHEMA {0} TO {0}").format(role))


def _add_reader(tx: Connection, source: str, name: str, stored: list[str]) -> None:
    password = secrets.token_urlsafe(32)
    admit_reader(tx, name, password)
    tx.execute(
        "INSERT INTO atlas_readers (source, role, password, storage) VALUES (%s, %s, %s, %s)",
        [source, name, password, stored],
    )
