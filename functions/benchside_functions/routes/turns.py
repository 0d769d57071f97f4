"""The HTTP routes about one turn: what it asked, what the user thought of its answer, and a fork of it."""

from benchside.errors import NotFound
from benchside.platform import ids
from benchside.platform.protocol.feedback import Feedback, ThreadFeedback
from benchside.platform.protocol.frames import Message, Thread
from benchside.platform.protocol.routes import NewFork
from benchside.platform.store import feedback, forks, threads
from benchside_functions.routes.calls import Call, Route


def _thread(call: Call) -> str:
    return threads.get(call.platform.db, call.user, call.key).id


def message(call: Call) -> Message:
    query = "SELECT request FROM turns WHERE thread = %s AND id = %s AND request ->> 'type' = 'message'"
    if (row := call.platform.db.one(query, [_thread(call), ids.parse(call.part)])) is None:
        raise NotFound("No message started such a turn in this thread.")
    return Message.model_validate(row["request"])


def fork(call: Call) -> Thread:
    source, asked = threads.get(call.platform.db, call.user, call.key), call.body(NewFork)
    return forks.fork(call.platform, call.user, source, asked.turn, asked.id)


def list_feedback(call: Call) -> ThreadFeedback:
    return ThreadFeedback(feedback=feedback.of_thread(call.platform.db, _thread(call)))


def give_feedback(call: Call) -> None:
    feedback.give(call.platform.db, _thread(call), call.body(Feedback))


ROUTES: dict[tuple[str, str], Route] = {
    ("GET", "/api/threads/<key>/messages/<part>"): message,
    ("POST", "/api/threads/<key>/forks"): fork,
    ("GET", "/api/threads/<key>/feedback"): list_feedback,
    ("POST", "/api/threads/<key>/feedback"): give_feedback,
}
