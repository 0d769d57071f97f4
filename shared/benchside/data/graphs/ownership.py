"""Which databases of an existing graph server Benchside has written to, and exactly what it wrote.

The record is in Postgres, since a mark on the nodes would show in every user's own Cypher.
"""

import hashlib
import uuid
from array import array
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

from benchside.data.graphs.layout import GraphLayout
from benchside.errors import Problem
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database

_COLUMNS = "id, database, labels"


@dataclass(frozen=True)
class Claim:
    id: str
    database: str
    labels: list[str]


def mark(*parts: object) -> int:
    """Of a node's label and id, or of an edge's source, type and target."""
    return int.from_bytes(hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest())


class Marks:
    def __init__(self, stored: bytes) -> None:
        self._marks = array("Q", stored)
        self._taken = bytearray(len(self._marks))

    def take(self, wanted: int) -> bool:
        """Whether one more of these was written. So a copy that someone else added is not taken for ours."""
        place = bisect_left(self._marks, wanted)
        while place < len(self._marks) and self._marks[place] == wanted:
            if not self._taken[place]:
                self._taken[place] = True
                return True
            place += 1
        return False


def make(db: Database, uri: str, database: str, labels: list[str], marks: Iterable[int]) -> Claim:
    claim = Claim(str(uuid.uuid4()), database, labels)
    db.all(
        "INSERT INTO graph_claims (id, uri, database, labels, marks) VALUES (%s, %s, %s, %s, %s)",
        [claim.id, uri, database, labels, array("Q", sorted(marks)).tobytes()],
    )
    return claim


def find(db: Database, uri: str, database: str) -> Claim | None:
    """Neo4j's names of databases have no case."""
    query = f"SELECT {_COLUMNS} FROM graph_claims WHERE uri = %s AND lower(database) = lower(%s)"
    return Claim(**row) if (row := db.one(query, [uri, database])) else None


def unused(db: Database, uri: str) -> list[Claim]:
    """Those of versions that were replaced or removed, and of loads that have not finished."""
    rows = db.all(
        f"""SELECT {_COLUMNS} FROM graph_claims WHERE uri = %s AND NOT EXISTS
            (SELECT FROM sources WHERE kind = 'graph' AND NOT dropped AND layout->>'claim' = graph_claims.id::text)""",
        [uri],
    )
    return [Claim(**row) for row in rows]


def marks(db: Database, claim: Claim) -> Marks:
    with db.transaction() as tx:
        row = tx.execute("SELECT marks FROM graph_claims WHERE id = %s", [claim.id], binary=True).fetchone()
    return Marks(row["marks"] if row else b"")


def set_whole(db: Database, claim: Claim, whole: bool) -> None:
    db.all("UPDATE graph_claims SET whole = %s WHERE id = %s", [whole, claim.id])


def release(db: Database, claim: Claim) -> None:
    db.all("DELETE FROM graph_claims WHERE id = %s", [claim.id])


def is_whole(db: Database, settings: Settings, claim: str | None) -> bool:
    query = "SELECT FROM graph_claims WHERE id = %s AND uri = %s AND whole"
    return claim is not None and db.one(query, [claim, settings.neo4j_uri]) is not None


def check_whole(db: Database, settings: Settings, layout: GraphLayout) -> None:
    """Call it after a query, which may have run while its version was being deleted."""
    if layout.claim and not is_whole(db, settings, layout.claim):
        raise Problem(
            "The graph was replaced or removed while the query ran, or BENCHSIDE_NEO4J_URI is no longer the server "
            "that it was loaded into. Ask again."
        )
