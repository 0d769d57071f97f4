"""Files that users send straight to storage. A file's name is only ever a label: its key comes from its id."""

import uuid

from benchside import ids
from benchside.errors import BadRequest, NotFound, TooLarge
from benchside.platform import Platform
from benchside.protocol.routes import UPLOAD_BYTES, Upload, UploadTicket
from benchside.store.database import Database


def begin(platform: Platform, user: str, name: str, size: int) -> UploadTicket:
    if size > UPLOAD_BYTES:
        raise TooLarge(f"The file has {size:,} bytes, and the limit is {UPLOAD_BYTES // 1024**3} GiB.")
    upload = str(uuid.uuid4())
    key = f"uploads/{upload}"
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


def completed(db: Database, user: str, limit: int, offset: int = 0) -> list[Upload]:
    """Newest first."""
    rows = db.all(
        "SELECT * FROM uploads WHERE owner = %s AND complete ORDER BY created_at DESC, id LIMIT %s OFFSET %s",
        [user, limit, offset],
    )
    return [Upload.model_validate(row) for row in rows]
