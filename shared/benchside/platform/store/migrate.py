"""Applies numbered SQL files once each, in order."""

import re
from pathlib import Path

import psycopg

from benchside.errors import BadSettings
from benchside.platform.store.database import Database

PLATFORM = Path(__file__).with_name("migrations")
_LOCK = 0x62656E6368


def migrate(db: Database, component: str = "platform", folder: Path = PLATFORM) -> list[str]:
    """Apply a folder's new `NNNN_name.sql` files, all or none, and return their names."""
    files: dict[int, Path] = {}
    for path in sorted(folder.glob("*.sql")):
        match = re.match(r"(\d+)_", path.name)
        if not match or int(match[1]) in files:
            raise BadSettings(f"The migration {path.name} of {component} needs a number of its own, as in 0001_x.sql.")
        files[int(match[1])] = path
    with db.transaction() as tx:
        tx.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
        tx.execute(
            """CREATE TABLE IF NOT EXISTS migrations (
                 component text, number integer, applied_at timestamptz NOT NULL DEFAULT now(),
                 PRIMARY KEY (component, number))"""
        )
        applied = {row["number"] for row in tx.execute("SELECT * FROM migrations WHERE component = %s", [component])}
        if unknown := applied - files.keys():
            raise BadSettings(
                f"The database has migration {max(unknown)} of {component}, which this version does not know. "
                "Upgrade Benchside."
            )
        new = sorted(files.keys() - applied)
        for number in new:
            try:
                tx.execute(files[number].read_bytes())
            except psycopg.Error as error:
                cause = error.diag.message_primary or error
                name = files[number].name
                raise BadSettings(
                    f"The migration {name} of {component} failed, so none was applied: {cause}"
                ) from error
            tx.execute("INSERT INTO migrations (component, number) VALUES (%s, %s)", [component, number])
    return [files[number].name for number in new]
