"""The HTTP routes about pipeline runs. Starting one takes an approval, so that goes through a thread."""

from benchside.data.runs import comparison, records, upkeep
from benchside.platform import jobs
from benchside.platform.protocol import runs as wire
from benchside.platform.protocol.routes import ITEMS_PER_LIST
from benchside_functions.routes.calls import Call, Route, fitting


def _record(call: Call) -> records.Record:
    return records.get(call.platform.db, call.user, call.key)


def list_runs(call: Call) -> wire.Runs:
    asked = call.query(wire.RunSearch)
    found, total = records.search(
        call.platform.db,
        call.user,
        states=asked.state,
        tag=asked.tag,
        pipeline=asked.pipeline,
        thread=asked.thread,
        limit=min(asked.limit, ITEMS_PER_LIST),
        offset=asked.offset,
    )
    return wire.Runs(runs=fitting(record.run for record in found), total=total)


def get_run(call: Call) -> wire.Run:
    return _record(call).run


def run_log(call: Call) -> wire.Log:
    return wire.Log(text="\n".join(upkeep.tail(call.platform, _record(call), call.query(wire.LogTail).lines)))


def cancel_run(call: Call) -> wire.Run:
    record = _record(call)
    if not record.ended:
        jobs.cancel(call.platform, record.run.thread, record.run.id)
    return get_run(call)


def compare_runs(call: Call) -> wire.Comparison:
    return comparison.compare(call.platform.files, _record(call), records.get(call.platform.db, call.user, call.part))


def delete_outputs(call: Call) -> None:
    upkeep.delete_outputs(call.platform, _record(call))


ROUTES: dict[tuple[str, str], Route] = {
    ("GET", "/api/runs"): list_runs,
    ("GET", "/api/runs/<key>"): get_run,
    ("GET", "/api/runs/<key>/log"): run_log,
    ("POST", "/api/runs/<key>/cancel"): cancel_run,
    ("GET", "/api/runs/<key>/comparison/<part>"): compare_runs,
    ("DELETE", "/api/runs/<key>/outputs"): delete_outputs,
}
