"""Jobs that a route starts. They belong to no thread, so their owner polls them."""

import uuid
from typing import Any, Literal

from benchside import ids
from benchside.errors import Busy, NotFound
from benchside.protocol.jobs import FINAL_STATES, JobEvent
from benchside.sdk.results import Stored
from benchside.sdk.task import SERVICES
from benchside.store import uploads
from benchside.store.database import as_ordered_json
from benchside_functions.calls import Call

Kind = Literal["atlas", "graph"]
MOST_OPEN = 10


def files(call: Call, wanted: list[str]) -> list[tuple[str, str]]:
    """The name and the storage key of each of the user's uploads, once."""
    with call.platform.db.transaction() as tx:
        owned = uploads.owned(tx, call.user, wanted)
    return [(file.name, file.content.key) for file in owned if isinstance(file.content, Stored)]


def begin(call: Call, kind: Kind, task: str, payload: dict[str, Any]) -> str:
    db, job = call.platform.db, str(uuid.uuid4())
    open_ = db.all("SELECT id FROM loads WHERE owner = %s AND ending IS NULL", [call.user])
    if sum(_poll(call, row["id"]).state not in FINAL_STATES for row in open_) >= MOST_OPEN:
        raise Busy(f"You have {MOST_OPEN} imports and loads under way. Wait for one to end.")
    with db.transaction() as tx:
        tx.execute("INSERT INTO loads (id, owner, kind) VALUES (%s, %s, %s)", [job, call.user, kind])
        call.platform.launcher.launch(job, task, payload | {SERVICES: True})
    return job


def latest(call: Call, kind: Kind) -> JobEvent:
    query = "SELECT id, ending FROM loads WHERE id = %s AND owner = %s AND kind = %s"
    if (row := call.platform.db.one(query, [ids.parse(call.key), call.user, kind])) is None:
        raise NotFound("There is no such import." if kind == "atlas" else "There is no such change.")
    return JobEvent.model_validate(row["ending"]) if row["ending"] else _poll(call, row["id"])


def _poll(call: Call, job: str) -> JobEvent:
    lost = JobEvent(job=job, state="SYSTEM_ERROR", message="The job's record is lost.")
    event = call.platform.launcher.poll(job) or lost
    if event.state in FINAL_STATES:
        query = "UPDATE loads SET ending = %s WHERE id = %s AND ending IS NULL"
        call.platform.db.all(query, [as_ordered_json(event), job])
    return event
