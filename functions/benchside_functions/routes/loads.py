"""Jobs that a route starts. They belong to no thread, so their owner polls them."""

import uuid
from collections.abc import Iterable
from typing import Any, Literal

from benchside.errors import Busy, NotFound
from benchside.platform import ids, limits
from benchside.platform.protocol.jobs import FINAL_STATES, JobEvent
from benchside.platform.results import Stored
from benchside.platform.services import Platform
from benchside.platform.store import uploads
from benchside.platform.store.database import as_ordered_json
from benchside.platform.tasks import SERVICES
from benchside_functions.routes.calls import Call

Kind = Literal["atlas", "graph"]
MOST_OPEN = 10


def files(call: Call, wanted: list[str]) -> list[tuple[str, str]]:
    """The name and the storage key of each of the user's uploads, once."""
    with call.platform.db.transaction() as tx:
        owned = uploads.owned(tx, call.user, wanted)
    return [(file.name, file.content.key) for file in owned if isinstance(file.content, Stored)]


def begin(call: Call, kind: Kind, task: str, payload: dict[str, Any], read: Iterable[tuple[str, str]]) -> str:
    """`read` is what `files` gave."""
    db, job = call.platform.db, str(uuid.uuid4())
    open_ = db.all("SELECT id FROM loads WHERE owner = %s AND ending IS NULL", [call.user])
    if sum(_poll(call.platform, row["id"]).state not in FINAL_STATES for row in open_) >= MOST_OPEN:
        under_way = f"You have {MOST_OPEN} imports and loads under way."
        raise Busy(f"{under_way} Wait for one to end.", retry_after=limits.RUN_SECONDS)
    with db.transaction() as tx:
        row = [job, call.user, kind, [key for _, key in read]]
        tx.execute("INSERT INTO loads (id, owner, kind, file_keys) VALUES (%s, %s, %s, %s)", row)
        call.platform.launcher.launch(job, task, payload | {SERVICES: True})
    return job


def latest(call: Call, kind: Kind) -> JobEvent:
    query = "SELECT id, ending FROM loads WHERE id = %s AND owner = %s AND kind = %s"
    if (row := call.platform.db.one(query, [ids.parse(call.key), call.user, kind])) is None:
        raise NotFound("There is no such import." if kind == "atlas" else "There is no such change.")
    return JobEvent.model_validate(row["ending"]) if row["ending"] else _poll(call.platform, row["id"])


def prune(platform: Platform) -> None:
    """Forget ended loads that began a week ago, with their reports and the uploads that nothing else uses."""
    unused = """DELETE FROM uploads u WHERE owner = %(owner)s AND file_key = ANY(%(file_keys)s)
                AND NOT EXISTS (SELECT FROM artifacts WHERE file_key = u.file_key)
                AND NOT EXISTS (SELECT FROM loads WHERE id <> %(id)s AND u.file_key = ANY(file_keys))
                RETURNING file_key"""
    for load in platform.db.all("SELECT * FROM loads WHERE created_at < now() - interval '7 days' LIMIT 20"):
        if load.pop("ending") or _poll(platform, load["id"]).state in FINAL_STATES:
            platform.launcher.forget(load["id"])
            platform.files.delete(f"jobs/{load['id']}")
            with platform.db.transaction() as tx:
                for upload in tx.execute(unused, load).fetchall():
                    platform.files.delete(upload["file_key"])
                tx.execute("DELETE FROM loads WHERE id = %(id)s", load)


def _poll(platform: Platform, job: str) -> JobEvent:
    lost = JobEvent(job=job, state="SYSTEM_ERROR", message="The job's record is lost.")
    event = platform.launcher.poll(job) or lost
    if event.state in FINAL_STATES:
        query = "UPDATE loads SET ending = %s WHERE id = %s AND ending IS NULL"
        platform.db.all(query, [as_ordered_json(event), job])
    return event
