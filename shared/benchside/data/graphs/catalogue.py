"""Makes a graph known to the agents: its source and its entity index appear together, and go together."""

import uuid
from collections.abc import Iterable

from benchside.data.entities import index
from benchside.data.graphs.layout import KIND, GraphLayout
from benchside.data.graphs.vocabulary import Vocabulary
from benchside.errors import NotFound
from benchside.platform.store import sources
from benchside.platform.store.database import Connection, Database, storable
from benchside.platform.store.sources import SYSTEM, DataSource

_VERSIONS = "kind = %s AND owner = %s AND lower(name) = lower(%s)"


def current(db: Database, name: str, owner: str = SYSTEM) -> DataSource | None:
    row = db.one(f"SELECT * FROM sources WHERE current AND {_VERSIONS}", [KIND, owner, name])
    return DataSource.model_validate(row) if row else None


def publish(
    db: Database,
    source: DataSource,
    layout: GraphLayout,
    entities: Iterable[tuple[str, str, str]],
    synonyms: Iterable[tuple[str, str, str]],
) -> DataSource:
    """Replace the graph's older versions. Their rows stay, since old answers name them, but their indexes go."""
    source = source.model_copy(update={"layout": storable(layout.model_dump())})
    with db.transaction() as tx:
        _hold(tx, source.name, source.owner)
        index.build(tx, source.id, entities, synonyms)
        for old in _retire(tx, source.name, source.owner):
            index.drop(tx, old)
        sources.publish(tx, source)
    return source


def amend(db: Database, name: str, vocabulary: Vocabulary, citation: dict[str, str]) -> DataSource:
    """Give the same data other words or credits. Workers cache by a source's id, so it gets a new one."""
    with db.transaction() as tx:
        old = _held(tx, name)
        layout = storable(vocabulary.applied(GraphLayout.model_validate(old.layout)).model_dump())
        new = old.model_copy(update={**citation, "id": str(uuid.uuid4()), "layout": layout})
        index.move(tx, old.id, new.id)
        for older in _retire(tx, name, SYSTEM):
            index.drop(tx, older)
        sources.publish(tx, new)
    return new


def remove(db: Database, name: str) -> DataSource:
    with db.transaction() as tx:
        source = _held(tx, name)
        for version in _retire(tx, name, SYSTEM):
            index.drop(tx, version)
    return source


def _hold(tx: Connection, name: str, owner: str) -> None:
    tx.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [f"{KIND}/{owner}/{name.lower()}"])


def _held(tx: Connection, name: str) -> DataSource:
    _hold(tx, name, SYSTEM)
    row = tx.execute(f"SELECT * FROM sources WHERE current AND {_VERSIONS}", [KIND, SYSTEM, name]).fetchone()
    if row is None:
        raise NotFound(f"No graph is called {name}. `benchside kg list` shows those there are.")
    return DataSource.model_validate(row)


def _retire(tx: Connection, name: str, owner: str) -> list[str]:
    rows = tx.execute(
        f"UPDATE sources SET current = false, dropped = true WHERE NOT dropped AND {_VERSIONS} RETURNING id",
        [KIND, owner, name],
    )
    return [str(row["id"]) for row in rows]
