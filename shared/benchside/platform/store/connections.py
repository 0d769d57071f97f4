"""Who is connected, and which threads each connection follows."""

from datetime import datetime

from benchside.errors import BadRequest, TooLarge
from benchside.platform.protocol.frames import CHUNKS_PER_CLIENT_FRAME, Chunk
from benchside.platform.store.database import Database, storable


def connect(db: Database, connection: str, owner: str, expires_at: datetime) -> None:
    db.all(
        "INSERT INTO connections (id, owner, expires_at) VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
        [connection, owner, expires_at],
    )


def disconnect(db: Database, connection: str) -> None:
    db.all("DELETE FROM connections WHERE id = %s", [connection])


def expire(db: Database) -> list[str]:
    """Forget the connections whose token has run out, and return them. Most are gone: $disconnect is best effort."""
    return [row["id"] for row in db.all("DELETE FROM connections WHERE expires_at < now() RETURNING id")]


def owner(db: Database, connection: str) -> str | None:
    row = db.one("SELECT owner FROM connections WHERE id = %s AND expires_at > now()", [connection], prepare=True)
    return row["owner"] if row else None


def subscribe(db: Database, connection: str, thread: str) -> None:
    # Either may be gone by now, and what a closed socket sent must still be carried out. Sharing the thread's row
    # waits for a writer that has already listed its subscribers, so the replay that follows has that writer's events.
    db.all(
        """INSERT INTO subscriptions SELECT t.id, c.id FROM threads t, connections c WHERE t.id = %s AND c.id = %s
           FOR SHARE OF t FOR KEY SHARE OF c ON CONFLICT DO NOTHING""",
        [thread, connection],
    )


def unsubscribe(db: Database, connection: str, thread: str | None) -> None:
    db.all("DELETE FROM subscriptions WHERE thread = %s AND connection = %s", [thread, connection])


def watch(db: Database, connection: str) -> None:
    db.all("UPDATE connections SET watching = true WHERE id = %s", [connection])


def subscribers(db: Database, thread: str) -> list[str]:
    rows = db.all(
        """SELECT c.id FROM subscriptions s JOIN connections c ON c.id = s.connection
           WHERE s.thread = %s AND c.expires_at > now()""",
        [thread],
        prepare=True,
    )
    return [row["id"] for row in rows]


def watchers(db: Database, user: str) -> list[str]:
    query = "SELECT id FROM connections WHERE owner = %s AND watching AND expires_at > now()"
    return [row["id"] for row in db.all(query, [user], prepare=True)]


def assemble(db: Database, connection: str, chunk: Chunk) -> str | None:
    """Keep a chunk, and return the whole frame if this was its last piece. Pieces may arrive at the same time."""
    if chunk.count > CHUNKS_PER_CLIENT_FRAME:
        raise TooLarge(f"A frame may have at most {CHUNKS_PER_CLIENT_FRAME} chunks, and this one has {chunk.count}.")
    if chunk.index >= chunk.count:
        raise BadRequest(f"Chunk {chunk.index} is beyond the {chunk.count} announced; they count from 0.")
    with db.transaction() as tx:
        if not tx.execute("SELECT FROM connections WHERE id = %s FOR NO KEY UPDATE", [connection]).rowcount:
            return None
        tx.execute(
            "INSERT INTO chunks VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING",
            [connection, chunk.id, chunk.index, storable(chunk.data)],
        )
        held = tx.execute("SELECT id, index FROM chunks WHERE connection = %s", [connection]).fetchall()
        if {row["index"] for row in held if row["id"] == chunk.id} == set(range(chunk.count)):
            pieces = tx.execute(
                "DELETE FROM chunks WHERE connection = %s AND id = %s RETURNING index, data", [connection, chunk.id]
            )
            return "".join(row["data"] for row in sorted(pieces, key=lambda row: row["index"]))
        if len(held) > 4 * CHUNKS_PER_CLIENT_FRAME:
            raise TooLarge("Too many chunks are waiting for the rest of their frames. Connect again.")
    return None
