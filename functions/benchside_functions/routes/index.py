"""What each HTTP route does for a signed-in user, or for the holder of a job's callback."""

from benchside.data.files import exports
from benchside.platform import jobs
from benchside.platform.protocol import routes as wire
from benchside.platform.protocol.frames import Thread
from benchside.platform.store import log, threads, uploads
from benchside_functions.routes import artifacts, atlases, catalogue, graphs, runs, turns
from benchside_functions.routes.calls import Call, Route, fitting


def me(call: Call) -> wire.Me:
    return wire.Me(user=call.user, curator=call.curator, has_model=call.platform.settings.has_model)


def search_threads(call: Call) -> wire.Threads:
    search = call.query(wire.ThreadSearch)
    limit = min(search.limit, wire.ITEMS_PER_LIST)
    return wire.Threads(threads=threads.search(call.platform.db, call.user, search.q, limit, search.offset))


def get_thread(call: Call) -> Thread:
    return threads.get(call.platform.db, call.user, call.key)


def change_thread(call: Call) -> Thread:
    change = call.body(wire.ThreadChange)
    return threads.update(call.platform.db, call.user, call.key, title=change.title, show_plans=change.show_plans)


def delete_thread(call: Call) -> None:
    threads.delete(call.platform, call.user, call.key)


def thread_events(call: Call) -> wire.Events:
    thread = get_thread(call)
    events = fitting(log.read(call.platform.db, thread.id, call.query(wire.EventsAfter).after, wire.EVENTS_PER_PAGE))
    return wire.Events(events=events, more=bool(events) and events[-1].seq < thread.seq)


def export_thread(call: Call) -> wire.Link:
    return wire.Link(url=exports.thread_url(call.platform, call.user, call.key))


def begin_upload(call: Call) -> wire.UploadTicket:
    upload = call.body(wire.NewUpload)
    return uploads.begin(call.platform, call.user, upload.name, upload.size)


def complete_upload(call: Call) -> wire.Upload:
    return uploads.complete(call.platform, call.user, call.key)


def list_uploads(call: Call) -> wire.Uploads:
    paging = call.query(wire.Paging)
    limit = min(paging.limit, wire.ITEMS_PER_LIST)
    return wire.Uploads(uploads=uploads.completed(call.platform.db, call.user, limit, paging.offset))


def report_job(call: Call) -> None:
    jobs.admit(call.platform.db, call.key, call.parameters.get("secret", ""))
    jobs.record(call.platform, call.body(wire.JobReport).model_copy(update={"job": call.key}))


ROUTES: dict[tuple[str, str], Route] = {
    ("GET", "/api/me"): me,
    ("GET", "/api/threads"): search_threads,
    ("GET", "/api/threads/<key>"): get_thread,
    ("PATCH", "/api/threads/<key>"): change_thread,
    ("DELETE", "/api/threads/<key>"): delete_thread,
    ("GET", "/api/threads/<key>/events"): thread_events,
    ("GET", "/api/threads/<key>/export"): export_thread,
    ("GET", "/api/uploads"): list_uploads,
    ("POST", "/api/uploads"): begin_upload,
    ("POST", "/api/uploads/<key>/complete"): complete_upload,
    **artifacts.ROUTES,
    **atlases.ROUTES,
    **catalogue.ROUTES,
    **graphs.ROUTES,
    **runs.ROUTES,
    **turns.ROUTES,
}
