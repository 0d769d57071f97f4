"""An import that is handed to a job, since a worker or route has neither the time nor the libraries for it."""

import re

from pydantic import BaseModel

from benchside.data.tables.layout import Atlas, stem
from benchside.data.tables.options import Mode, Options
from benchside.platform.store import sources
from benchside.platform.store.database import Database
from benchside.platform.store.sources import DataSource

TASK = "benchside.data.tables.importing.task:run"
NOTHING_IMPORTED = "Nothing was imported. "


class Order(BaseModel):
    user: str
    atlas: str
    files: list[tuple[str, str]]
    """Each file's name, and its key in file storage."""
    options: Options = Options()
    mode: Mode = "import"
    table: str | None = None
    share: bool = False


def made(db: Database, version: str) -> Atlas | None:
    """The version with this id, which is the job's result, unless it has been dropped since."""
    row = db.one("SELECT * FROM sources WHERE id = %s", [version])
    return Atlas(DataSource.model_validate(row)) if row and row["layout"] else None


def free_name(db: Database, user: str, file: str) -> str:
    """Files that come without an atlas's name never replace anything."""
    taken = {source.name.lower() for source in sources.visible(db, user)}
    base = name = "_".join(re.findall(r"[^\W_]+", stem(file).lower()))[:55] or "atlas"
    number = 1
    while name in taken:
        number += 1
        name = f"{base}_{number}"
    return name
