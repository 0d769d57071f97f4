"""The catalogue of graphs, atlases and data sets, and who may see each."""

import uuid
from typing import Any, Literal

from pydantic import BaseModel, Field

from benchside.platform.protocol.cards import Source
from benchside.platform.store.database import Connection, Database, as_ordered_json

SYSTEM = "system"


class DataSource(BaseModel):
    """One version of a source. It never changes, so its id is a safe cache key."""

    id: str = Field(default_factory=lambda: str(uuid.uuid4()))
    kind: str
    name: str
    owner: str = SYSTEM
    visibility: Literal["private", "workspace"] = "workspace"
    version: str
    title: str
    credit: str = ""
    licence: str = ""
    layout: dict[str, Any] = Field({}, description="Its schema and place, in a form that belongs to its kind.")

    def cite(self) -> Source:
        return Source(name=self.title, version=self.version, credit=self.credit, licence=self.licence)


def publish(tx: Connection, source: DataSource) -> None:
    """Make this the current version. Older ones stay, since old answers name them."""
    row = {**source.model_dump(), "layout": as_ordered_json(source.layout)}
    tx.execute(
        "UPDATE sources SET current = false WHERE kind = %(kind)s AND owner = %(owner)s "
        "AND lower(name) = lower(%(name)s)",
        row,
    )
    tx.execute(
        """INSERT INTO sources (id, kind, name, owner, visibility, version, title, credit, licence, layout, current)
           VALUES (%(id)s, %(kind)s, %(name)s, %(owner)s, %(visibility)s, %(version)s, %(title)s, %(credit)s,
                   %(licence)s, %(layout)s, true)""",
        row,
    )


def visible(db: Database, user: str, kind: str | None = None) -> list[DataSource]:
    """A user's own source hides a workspace one of the same kind and name."""
    rows = db.all(
        """SELECT DISTINCT ON (kind, lower(name)) * FROM sources
           WHERE current AND (owner = %(user)s OR visibility = 'workspace') AND kind = coalesce(%(kind)s, kind)
           ORDER BY kind, lower(name), owner = %(user)s DESC, created_at""",
        {"user": user, "kind": kind},
    )
    return [DataSource.model_validate(row) for row in rows]
