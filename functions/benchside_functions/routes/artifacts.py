"""The HTTP routes about results."""

from itertools import islice

from benchside.data.files import exports
from benchside.platform.protocol import routes as wire
from benchside.platform.protocol.cards import ArtifactCard
from benchside.platform.store import artifacts, views
from benchside_functions.routes.calls import Call, Route, fitting


def get_artifact(call: Call) -> ArtifactCard:
    return artifacts.owned(call.platform.db, call.user, call.key)[0]


def artifact_rows(call: Call) -> wire.Rows:
    card, asked = get_artifact(call), call.query(wire.RowSearch)
    with views.read(call.platform.db, card, asked.view, asked.offset) as viewed:
        page = fitting(islice(viewed.rows, min(asked.limit, wire.ROWS_PER_PAGE)))
    return wire.Rows(
        columns=card.columns,
        rows=[row for _, row in page],
        positions=[position for position, _ in page],
        offset=asked.offset,
        total=viewed.total,
    )


def download_artifact(call: Call) -> wire.Link:
    asked = call.query(wire.Download)
    return wire.Link(url=exports.artifact_url(call.platform, call.user, call.key, asked.format, asked.view))


ROUTES: dict[tuple[str, str], Route] = {
    ("GET", "/api/artifacts/<key>"): get_artifact,
    ("GET", "/api/artifacts/<key>/rows"): artifact_rows,
    ("GET", "/api/artifacts/<key>/download"): download_artifact,
}
