"""The HTTP routes that manage graphs."""

from urllib.parse import unquote

from benchside.data.graphs import orders, wire
from benchside.data.graphs.layout import KIND
from benchside.errors import Forbidden
from benchside.platform.protocol.jobs import FINAL_STATES
from benchside.platform.store import sources
from benchside.platform.tasks import LOADER
from benchside_functions.routes import loads
from benchside_functions.routes.calls import Call, Route


def list_graphs(call: Call) -> wire.Graphs:
    return wire.Graphs(graphs=[*map(wire.GraphSummary.of, sources.visible(call.platform.db, call.user, KIND))])


def link_mentions(call: Call) -> wire.Links:
    from benchside.data.graphs.mentions import Linker

    asked = call.body(wire.Mentions)
    return wire.Links(links=Linker(call.platform.db, call.user, unquote(call.key), asked.types).link(asked.mentions))


def begin_change(call: Call) -> wire.Change:
    if not call.curator:
        raise Forbidden.of(call.user, "change its graphs")
    change = call.body(wire.NewChange)
    files = dict(zip(change.files(), loads.files(call, change.files()), strict=True))
    payload = orders.Order(change=change, files=files).model_dump(mode="json")
    if change.action != "update":  # Connecting, too, deletes the loaded version that it replaces.
        payload[LOADER] = True
    return wire.Change(id=loads.begin(call, "graph", orders.TASK, payload, files.values()), state="QUEUED")


def get_change(call: Call) -> wire.Change:
    event, files = loads.latest(call, "graph"), call.platform.files
    found = {"id": event.job, "state": event.state, "message": event.message}
    if event.state not in FINAL_STATES or files.size(orders.outcome_key(event.job)) is None:
        return wire.Change.model_validate(event.result | found)
    with files.open(orders.outcome_key(event.job)) as stored:
        change = wire.Change.model_validate(dict(wire.Outcome.model_validate_json(stored.read())) | found)
    if change.bad_rows:
        key = orders.bad_rows_key(event.job)
        change.bad_rows_url = files.download_url(key, "bad-rows.tsv", "text/tab-separated-values")
    return change


ROUTES: dict[tuple[str, str], Route] = {
    ("GET", "/api/graphs"): list_graphs,
    ("POST", "/api/graphs/<key>/links"): link_mentions,
    ("POST", "/api/graph-changes"): begin_change,
    ("GET", "/api/graph-changes/<key>"): get_change,
}
