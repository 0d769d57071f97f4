"""Files that users send straight to storage. A file's name is only ever a label: its key comes from its id."""

import mimetypes
import uuid
from collections.abc import Sequence

from benchside.errors import BadRequest, NotFound, TooLarge
from benchside.platform import ids, limits
from benchside.platform.protocol.cards import USER, ArtifactCard
from benchside.platform.protocol.routes import UPLOAD_BYTES, Upload, UploadTicket
from benchside.platform.results import File, Stored
from benchside.platform.services import Platform
from benchside.platform.store import artifacts
from benchside.platform.store.database import Connection, Database
from benchside.platform.store.log import Writer


def file_key(upload: str) -> str:
    return f"uploads/{upload}"


def begin(platform: Platform, user: str, name: str, size: int) -> UploadTicket:
    if size > UPLOAD_BYTES:
        raise TooLarge(f"The file has {size:,} bytes, and the limit is {UPLOAD_BYTES // 1024**3} GiB.")
    limits.admit_upload(platform, user, size)
    upload = str(uuid.uuid4())
    key = file_key(upload)
    platform.db.all(
        "INSERT INTO uploads (id, owner, name, size, file_key) VALUES (%s, %s, %s, %s, %s)",
        [upload, user, name, size, key],
    )
    target = platform.files.upload_target(key, size)
    return UploadTicket(id=upload, url=target.url, headers=target.headers)


def complete(platform: Platform, user: str, upload: str) -> Upload:
    row = platform.db.one("SELECT * FROM uploads WHERE id = %s AND owner = %s", [ids.parse(upload), user])
    if row is None:
        raise NotFound("There is no such upload.")
    if platform.files.size(row["file_key"]) != row["size"]:
        raise BadRequest(f"The file's {row['size']:,} bytes have not arrived. PUT them to the upload's URL first.")
    platform.db.all("UPDATE uploads SET complete = true WHERE id = %s", [upload])
    return Upload.model_validate(row)


def prune(platform: Platform) -> None:
    """Forget uploads that were begun a day ago and never completed, and whatever bytes of them arrived."""
    due = "SELECT id FROM uploads WHERE NOT complete AND created_at < now() - interval '1 day' LIMIT 100"
    for upload in platform.db.all(due):
        with platform.db.transaction() as tx:
            for row in tx.execute("DELETE FROM uploads WHERE id = %(id)s AND NOT complete RETURNING file_key", upload):
                platform.files.delete(row["file_key"])


def completed(db: Database, user: str, limit: int, offset: int = 0) -> list[Upload]:
    """Newest first."""
    rows = db.all(
        "SELECT * FROM uploads WHERE owner = %s AND complete ORDER BY created_at DESC, id LIMIT %s OFFSET %s",
        [user, limit, offset],
    )
    return [Upload.model_validate(row) for row in rows]


def owned(tx: Connection, user: str, uploads: Sequence[str]) -> list[File]:
    files = []
    for upload in dict.fromkeys(uploads):
        query = "SELECT name, file_key FROM uploads WHERE id = %s AND owner = %s AND complete"
        if (row := tx.execute(query, [ids.parse(upload), user]).fetchone()) is None:
            raise NotFound(f"There is no completed upload {upload}.")
        media_type, packing = mimetypes.guess_type(row["name"])
        known = None if packing else media_type
        files.append(File(row["name"], Stored(row["file_key"]), known or "application/octet-stream"))
    return files


def attach(platform: Platform, writer: Writer, turn: str, files: Sequence[File]) -> None:
    """Make each an artifact of the thread, which any tool can then take by reference."""
    for number, file in enumerate(files):
        key = ids.derive(turn, "attached", number)
        card = artifacts.write_content(writer.tx, platform.files, writer.thread, key, USER, file)
        artifacts.register(writer.tx, writer.thread, turn, card, file, "")
        writer.show(card)


def attached(db: Database, thread: str, turn: str | None = None) -> list[ArtifactCard]:
    """The files attached to one turn of a thread, or to any, oldest first."""
    rows = db.all(
        """SELECT card FROM artifacts WHERE thread = %s AND turn = coalesce(%s, turn) AND file_key LIKE 'uploads/%%'
           ORDER BY number""",
        [ids.parse(thread), turn],
    )
    return [ArtifactCard.model_validate(row["card"]) for row in rows]


def attached_as(db: Database, thread: str, upload: str) -> ArtifactCard | None:
    key = file_key(str(ids.parse(upload)))
    row = db.one("SELECT card FROM artifacts WHERE thread = %s AND file_key = %s", [thread, key])
    return ArtifactCard.model_validate(row["card"]) if row else None


def last_attached(db: Database, thread: str) -> list[ArtifactCard]:
    """Those of the last message that had any."""
    query = "SELECT turn FROM artifacts WHERE thread = %s AND file_key LIKE 'uploads/%%' ORDER BY number DESC LIMIT 1"
    last = db.one(query, [ids.parse(thread)])
    return attached(db, thread, last["turn"]) if last else []
