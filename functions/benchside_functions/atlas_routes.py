"""The HTTP routes that manage atlases."""

import uuid
from dataclasses import asdict
from urllib.parse import unquote

from benchside import ids
from benchside.errors import Busy, NotFound
from benchside.protocol.jobs import FINAL_STATES, JobEvent
from benchside.protocol.routes import ROWS_PER_PAGE, Download, Link, Paging, Rows
from benchside.sdk.results import Stored
from benchside.sdk.task import SERVICES
from benchside.store import uploads
from benchside.store.database import as_ordered_json
from benchside.tables import annotate, export, orders, search, versions, wire
from benchside.tables.layout import Atlas
from benchside_functions.calls import Call, Route, fitting

MOST_OPEN_IMPORTS = 10


def _atlas(call: Call) -> Atlas:
    return versions.find(call.platform.db, call.user, unquote(call.key))


def list_atlases(call: Call) -> wire.Atlases:
    found = versions.visible(call.platform.db, call.user)
    return wire.Atlases(atlases=[wire.AtlasSummary.of(atlas, call.user) for atlas in found])


def search_atlases(call: Call) -> wire.Matches:
    found = search.search(call.platform.db, call.user, call.query(wire.Search).q)
    return wire.Matches.model_validate(asdict(found))


def get_atlas(call: Call) -> wire.AtlasDetail:
    return wire.AtlasDetail.of(_atlas(call), call.user)


def change_atlas(call: Call) -> wire.AtlasDetail:
    name, changes = _atlas(call).name, call.body(wire.Changes).changes
    return wire.AtlasDetail.of(annotate.annotate(call.platform.db, call.user, name, changes), call.user)


def delete_atlas(call: Call) -> None:
    versions.delete(call.platform.db, call.user, _atlas(call).name)


def delete_table(call: Call) -> None:
    annotate.delete_table(call.platform.db, call.user, _atlas(call).name, unquote(call.part))


def table_rows(call: Call) -> Rows:
    table, paging = _atlas(call).layout.table(unquote(call.part)), call.query(Paging)
    rows = fitting(export.preview(call.platform.db, table, paging.offset, min(paging.limit, ROWS_PER_PAGE)))
    columns, positions = [column.name for column in table.columns], range(paging.offset, paging.offset + len(rows))
    return Rows(columns=columns, rows=rows, positions=list(positions), offset=paging.offset, total=table.count)


def download_table(call: Call) -> Link:
    atlas, form = _atlas(call), call.query(Download).format
    return Link(url=export.url(call.platform, atlas, atlas.layout.table(unquote(call.part)), form))


def begin_import(call: Call) -> wire.Import:
    db, asked = call.platform.db, call.body(wire.NewImport)
    if asked.mode in ("append", "upsert"):
        versions.owned(db, call.user, asked.atlas)
    order = orders.Order(
        user=call.user,
        atlas=versions.check_name(asked.atlas),
        files=[],
        options=asked.options,
        mode=asked.mode,
        table=asked.table,
    )
    open_ = db.all("SELECT id FROM atlas_imports WHERE owner = %s AND ending IS NULL", [call.user])
    if sum(_latest(call, row["id"]).state not in FINAL_STATES for row in open_) >= MOST_OPEN_IMPORTS:
        raise Busy(f"You have {MOST_OPEN_IMPORTS} imports under way. Wait for one to end.")
    job = str(uuid.uuid4())
    with db.transaction() as tx:
        files = uploads.owned(tx, call.user, asked.uploads)
        order.files = [(file.name, file.content.key) for file in files if isinstance(file.content, Stored)]
        tx.execute("INSERT INTO atlas_imports (id, owner) VALUES (%s, %s)", [job, call.user])
        call.platform.launcher.launch(job, orders.TASK, order.model_dump(mode="json") | {SERVICES: True})
    return wire.Import(id=job, state="QUEUED")


def get_import(call: Call) -> wire.Import:
    query = "SELECT ending FROM atlas_imports WHERE id = %s AND owner = %s"
    if (row := call.platform.db.one(query, [ids.parse(call.key), call.user])) is None:
        raise NotFound("There is no such import.")
    event = JobEvent.model_validate(row["ending"]) if row["ending"] else _latest(call, call.key)
    made = orders.made(call.platform.db, event.result["id"]) if event.state == "COMPLETE" else None
    atlas = wire.AtlasDetail.of(made, call.user) if made else None
    return wire.Import(id=call.key, state=event.state, message=event.message, atlas=atlas)


def _latest(call: Call, job: str) -> JobEvent:
    lost = JobEvent(job=job, state="SYSTEM_ERROR", message="The job's record is lost.")
    event = call.platform.launcher.poll(job) or lost
    if event.state in FINAL_STATES:
        query = "UPDATE atlas_imports SET ending = %s WHERE id = %s AND ending IS NULL"
        call.platform.db.all(query, [as_ordered_json(event), job])
    return event


ROUTES: dict[tuple[str, str], Route] = {
    ("GET", "/api/atlases"): list_atlases,
    ("GET", "/api/atlas-search"): search_atlases,
    ("GET", "/api/atlases/<key>"): get_atlas,
    ("PATCH", "/api/atlases/<key>"): change_atlas,
    ("DELETE", "/api/atlases/<key>"): delete_atlas,
    ("DELETE", "/api/atlases/<key>/tables/<part>"): delete_table,
    ("GET", "/api/atlases/<key>/tables/<part>/rows"): table_rows,
    ("GET", "/api/atlases/<key>/tables/<part>/download"): download_table,
    ("POST", "/api/atlas-imports"): begin_import,
    ("GET", "/api/atlas-imports/<key>"): get_import,
}
