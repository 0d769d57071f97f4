"""Makes a graph known to the agents: its source and its entity index appear together."""

from collections.abc import Iterable

from benchside.entities import index
from benchside.graphs.layout import KIND, GraphLayout
from benchside.store import sources
from benchside.store.database import Database
from benchside.store.sources import SYSTEM, DataSource


def current(db: Database, name: str, owner: str = SYSTEM) -> DataSource | None:
    row = db.one(
        "SELECT * FROM sources WHERE current AND kind = %s AND owner = %s AND lower(name) = lower(%s)",
        [KIND, owner, name],
    )
    return DataSource.model_validate(row) if row else None


def publish(
    db: Database,
    source: DataSource,
    layout: GraphLayout,
    entities: Iterable[tuple[str, str, str]],
    synonyms: Iterable[tuple[str, str, str]],
) -> DataSource:
    source = source.model_copy(update={"layout": layout.model_dump()})
    with db.transaction() as tx:
        sources.publish(tx, source)
        index.build(tx, source.id, entities, synonyms)
    return source
