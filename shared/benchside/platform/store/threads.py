"""Finding, naming and deleting threads. Every function that takes a user finds only that user's."""

from collections.abc import Sequence

from benchside.errors import BadRequest, NotFound
from benchside.platform import ids
from benchside.platform.protocol.frames import Thread
from benchside.platform.services import Platform
from benchside.platform.store.database import Connection, Database, storable

TITLE_CHARACTERS = 200
_MISSING = "There is no such thread. It may have been deleted."


def create(tx: Connection, user: str, thread: str, first_words: str) -> None:
    tx.execute(
        "INSERT INTO threads (id, owner, title) VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
        [thread, user, _title(first_words)],
    )


def name_after(tx: Connection, thread: str, question: str) -> None:
    """The first question that has a plan names a thread, unless the user has. Files may come with no words."""
    if title := _title(question):
        tx.execute(
            "UPDATE threads SET title = %s, titled = true WHERE id = %s AND NOT titled", [title, thread], prepare=True
        )


def _title(words: str) -> str:
    title = " ".join(storable(words[:1000]).split())
    return title if len(title) <= 80 else f"{title[:79]}…"


def get(db: Database, user: str, thread: str) -> Thread:
    query = "SELECT id, title, seq, show_plans, created_at, updated_at FROM threads WHERE id = %s AND owner = %s"
    row = db.one(query, [ids.parse(thread), user], prepare=True)
    if row is None:
        raise NotFound(_MISSING)
    return Thread.model_validate(row)


def titles(db: Database, user: str, threads: Sequence[str]) -> dict[str, str]:
    rows = db.all("SELECT id, title FROM threads WHERE id = ANY(%s::uuid[]) AND owner = %s", [list(threads), user])
    return {row["id"]: row["title"] for row in rows}


def search(db: Database, user: str, query: str = "", limit: int = 50, offset: int = 0) -> list[Thread]:
    """The latest threads whose title holds the query, or in which one turn has all of its words."""
    rows = db.all(
        """SELECT * FROM threads t WHERE owner = %(user)s AND (
             strpos(lower(title), lower(%(query)s)) > 0
             OR EXISTS (SELECT FROM turns WHERE thread = t.id AND words @@ plainto_tsquery('english', %(query)s)))
           ORDER BY updated_at DESC, id LIMIT %(limit)s OFFSET %(offset)s""",
        {"user": user, "query": storable(query).strip(), "limit": limit, "offset": offset},
    )
    return [Thread.model_validate(row) for row in rows]


def update(db: Database, user: str, thread: str, title: str | None = None, show_plans: bool | None = None) -> Thread:
    if title is not None:
        title = " ".join(storable(title).split())
        if not 0 < len(title) <= TITLE_CHARACTERS:
            raise BadRequest(f"A title has 1 to {TITLE_CHARACTERS} characters.")
    row = db.one(
        """UPDATE threads SET title = coalesce(%s, title), titled = titled OR %s, show_plans = coalesce(%s, show_plans)
           WHERE id = %s AND owner = %s RETURNING *""",
        [title, title is not None, show_plans, ids.parse(thread), user],
    )
    if row is None:
        raise NotFound(_MISSING)
    return Thread.model_validate(row)


def delete(platform: Platform, user: str, thread: str) -> None:
    """Delete a thread's runs, files, checkpoints and rows. The rows go last, so a failure can be retried."""
    get(platform.db, user, thread)
    with platform.db.transaction() as tx:
        # A worker that is busy with the thread waits here at its next write, then finds its lease gone.
        tx.execute("SELECT FROM threads WHERE id = %s FOR UPDATE", [thread])
        for job in tx.execute("SELECT id, task FROM jobs WHERE thread = %s", [thread]).fetchall():
            if job["task"]:
                platform.launcher.stop(job["id"])
                platform.launcher.forget(job["id"])
            platform.files.delete(f"jobs/{job['id']}")
        platform.files.delete(f"threads/{thread}")
        attached = """DELETE FROM uploads u WHERE file_key IN (SELECT file_key FROM artifacts WHERE thread = %(id)s)
                      AND NOT EXISTS (SELECT FROM artifacts WHERE file_key = u.file_key AND thread <> %(id)s)
                      RETURNING file_key"""
        for upload in tx.execute(attached, {"id": thread}).fetchall():
            platform.files.delete(upload["file_key"])
        if tx.execute("SELECT WHERE to_regclass('checkpoints') IS NOT NULL").rowcount:
            for table in ("checkpoints", "checkpoint_blobs", "checkpoint_writes"):
                own = "SELECT id::text FROM plans WHERE thread = %(id)s::uuid UNION ALL SELECT %(id)s::text"
                tx.execute(f"DELETE FROM {table} WHERE thread_id IN ({own})", {"id": thread})
        tx.execute("DELETE FROM threads WHERE id = %s", [thread])


def clear_if_deleted(platform: Platform, thread: str) -> None:
    """Files are stored before the thread is locked, so a step may store one just after the others were deleted."""
    if platform.db.one("SELECT id FROM threads WHERE id = %s FOR KEY SHARE", [thread]) is None:
        platform.files.delete(f"threads/{thread}")


def owner(db: Database, thread: str) -> str:
    """For work that no user asked for, such as polling a job."""
    [row] = db.all("SELECT owner FROM threads WHERE id = %s", [thread])
    return str(row["owner"])
