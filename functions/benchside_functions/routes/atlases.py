"""The HTTP routes that manage atlases."""

from dataclasses import asdict
from urllib.parse import unquote

from benchside.data.tables import annotate, export, orders, search, versions, wire
from benchside.data.tables.layout import Atlas
from benchside.platform.protocol.routes import ROWS_PER_PAGE, Download, Link, Paging, Rows
from benchside_functions.routes import loads
from benchside_functions.routes.calls import Call, Route, fitting


def _atlas(call: Call) -> Atlas:
    return versions.find(call.platform.db, call.user, unquote(call.key))


def _changeable(call: Call, *, sharing: bool = False) -> str:
    name = _atlas(call).name
    versions.check_curator(call.platform.db, call.user, call.curator, name, sharing=sharing)
    return name


def list_atlases(call: Call) -> wire.Atlases:
    found = versions.visible(call.platform.db, call.user)
    return wire.Atlases(atlases=[wire.AtlasSummary.of(atlas, call.user) for atlas in found])


def search_atlases(call: Call) -> wire.Matches:
    found = search.search(call.platform.db, call.user, call.query(wire.Search).q)
    return wire.Matches.model_validate(asdict(found))


def get_atlas(call: Call) -> wire.AtlasDetail:
    return wire.AtlasDetail.of(_atlas(call), call.user)


def find_table(call: Call) -> wire.TableDetail:
    return wire.TableDetail.of(_atlas(call).layout.table(call.query(wire.TableSearch).q))


def change_atlas(call: Call) -> wire.AtlasDetail:
    changes = call.body(wire.Changes).changes
    name = _changeable(call, sharing=annotate.shares(changes))
    return wire.AtlasDetail.of(annotate.annotate(call.platform.db, call.user, name, changes), call.user)


def delete_atlas(call: Call) -> None:
    version = call.query(wire.Version).version
    versions.delete(call.platform.db, call.user, _changeable(call), version, curator=call.curator)


def delete_table(call: Call) -> None:
    version = call.query(wire.Version).version
    annotate.delete_table(call.platform.db, call.user, _changeable(call), unquote(call.part), version)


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
    versions.check_curator(db, call.user, call.curator, asked.atlas, sharing=asked.share)
    order = orders.Order(
        user=call.user,
        atlas=versions.check_name(asked.atlas),
        files=loads.files(call, asked.uploads),
        options=asked.options,
        mode=asked.mode,
        table=asked.table,
        share=asked.share,
    )
    job = loads.begin(call, "atlas", orders.TASK, order.model_dump(mode="json"), order.files)
    return wire.Import(id=job, state="QUEUED")


def get_import(call: Call) -> wire.Import:
    event = loads.latest(call, "atlas")
    made = orders.made(call.platform.db, event.result["id"]) if event.state == "COMPLETE" else None
    atlas = wire.AtlasDetail.of(made, call.user) if made else None
    return wire.Import(id=call.key, state=event.state, message=event.message, atlas=atlas)


ROUTES: dict[tuple[str, str], Route] = {
    ("GET", "/api/atlases"): list_atlases,
    ("GET", "/api/atlas-search"): search_atlases,
    ("GET", "/api/atlases/<key>"): get_atlas,
    ("GET", "/api/atlases/<key>/table"): find_table,
    ("PATCH", "/api/atlases/<key>"): change_atlas,
    ("DELETE", "/api/atlases/<key>"): delete_atlas,
    ("DELETE", "/api/atlases/<key>/tables/<part>"): delete_table,
    ("GET", "/api/atlases/<key>/tables/<part>/rows"): table_rows,
    ("GET", "/api/atlases/<key>/tables/<part>/download"): download_table,
    ("POST", "/api/atlas-imports"): begin_import,
    ("GET", "/api/atlas-imports/<key>"): get_import,
}
