"""Handles a frame from a client. A request is in Postgres before it is acknowledged; the queue only wakes a worker."""

import json
import logging

import psycopg
from pydantic import BaseModel, TypeAdapter, ValidationError

from benchside.errors import BadRequest, Busy, NotFound, Problem, TooLarge, Unauthorized, Unavailable
from benchside.platform import ids, jobs, limits, push
from benchside.platform.protocol import events, frames
from benchside.platform.protocol.frames import EVENTS_PER_REPLAY, MESSAGE_CHARACTERS, QUEUED_PER_THREAD
from benchside.platform.services import Platform
from benchside.platform.store import connections, log, threads, turns, uploads
from benchside.platform.store.database import as_json, storable
from benchside.wording import explain

logger = logging.getLogger(__name__)
_FRAME: TypeAdapter[frames.ClientFrame] = TypeAdapter(frames.ClientFrame)
_KNOWN = """SELECT queued, seq, request
            FROM (SELECT count(*) AS queued FROM turns WHERE thread = %s AND ending IS NULL) q
            LEFT JOIN turns ON id = %s"""


def receive(platform: Platform, connection: str, text: str) -> None:
    try:
        user = connections.owner(platform.db, connection)
        if user is None:
            raise Unauthorized("This connection has expired. Connect again.")
        limits.admit_request(platform, user)
        frame = _parse(text)
        if isinstance(frame, frames.Chunk):
            whole = connections.assemble(platform.db, connection, frame)
            if whole is None:
                return
            frame = _parse(text := whole)
        _handle(platform, connection, user, frame)
    except (Problem, psycopg.OperationalError) as fault:
        if not isinstance(fault, Problem):
            logger.warning("The database is unreachable", exc_info=True)
        problem = fault if isinstance(fault, Problem) else Unavailable("The database is unreachable. Send this again.")
        error = frames.Error(code=problem.code, message=str(problem), retry_after=problem.retry_after, **_names(text))
        push.send(platform, [connection], [error])
        if isinstance(problem, Unauthorized):
            platform.sockets.close(connection)


def _parse(text: str) -> frames.ClientFrame:
    try:
        return _FRAME.validate_json(text)
    except ValidationError as error:
        raise BadRequest(f"This frame is malformed. {explain(error)}") from None


def _names(text: str) -> dict[str, str]:
    """The id and thread of a refused frame, as far as they can be made out, so that its sender can tell which."""
    try:
        body = dict(json.loads(text))
    except (ValueError, TypeError, RecursionError):
        return {}
    return {key: storable(body[key][:100]) for key in ("id", "thread") if isinstance(body.get(key), str)}


def _handle(platform: Platform, connection: str, user: str, frame: frames.ClientFrame) -> None:
    db = platform.db
    replies: list[BaseModel] = []
    match frame:
        case frames.Message() | frames.Decide() | frames.Choose():
            ack, told = _accept(platform, user, frame)
            # A sender that was subscribed already has had this event pushed; one that was not gets it now.
            known = connection in (told or connections.subscribers(db, ack.thread))
            if not known:
                connections.subscribe(db, connection, ack.thread)
            missed = [] if known else log.read(db, ack.thread, ack.seq - 1, EVENTS_PER_REPLAY)
            push.send(platform, [connection], [ack, *missed])
            push.wake(platform, ack.thread)
        case frames.Subscribe():
            thread = threads.get(db, user, frame.thread)
            connections.subscribe(db, connection, thread.id)
            missed = log.read(db, thread.id, frame.after, EVENTS_PER_REPLAY)
            reached = missed[-1].seq if missed else min(frame.after, thread.seq)
            replies = [*missed, frames.Synced(thread=thread.id, seq=reached, more=len(missed) == EVENTS_PER_REPLAY)]
        case frames.Unsubscribe():
            connections.unsubscribe(db, connection, ids.parse(frame.thread))
        case frames.Cancel():
            thread = threads.get(db, user, frame.thread)
            if frame.run:
                jobs.cancel(platform, thread.id, frame.run)
            elif not turns.cancel(db, thread.id, frame.turn):
                raise NotFound("This thread has no such turn.")
        case frames.Watch():
            connections.watch(db, connection)
        case frames.Ping():
            # If the last push was lost, no later event would reveal the gap.
            replies = [frames.Pong(), *log.latest(db, connection)]
        case frames.Chunk():
            raise BadRequest("Chunks cannot hold other chunks.")
    push.send(platform, [connection], replies)


def _accept(platform: Platform, user: str, request: frames.Request) -> tuple[frames.Ack, list[str]]:
    """The ack, and the connections that have been told of the request."""
    if isinstance(request, frames.Message):
        if len(request.text) > MESSAGE_CHARACTERS:
            raise TooLarge(f"This message has {len(request.text):,} characters. The limit is {MESSAGE_CHARACTERS:,}.")
        if not storable(request.text).strip() and not request.uploads:
            raise BadRequest("This message is empty.")
    # A new thread's id comes from the message's, so sending it again after a reconnect cannot split a chat in two.
    thread = threads.get(platform.db, user, request.thread).id if request.thread else ids.derive(user, request.id)
    turn = ids.derive(thread, request.id)
    with log.writing(platform, thread, turn) as writer:
        files = uploads.owned(writer.tx, user, request.uploads) if isinstance(request, frames.Message) else []
        if isinstance(request, frames.Message) and request.thread is None:
            threads.create(writer.tx, user, thread, request.text.strip() or files[0].name)
        writer.lock()
        [known] = writer.tx.execute(_KNOWN, [thread, turn], prepare=True)
        if known["seq"]:
            if {**known["request"], "thread": None} != {**as_json(request).obj, "thread": None}:
                raise BadRequest("This id was already used for something else. Give each request an id of its own.")
            return frames.Ack(id=request.id, thread=thread, turn=turn, seq=known["seq"]), []
        if known["queued"] >= QUEUED_PER_THREAD:
            waiting = f"{QUEUED_PER_THREAD} messages are waiting in this thread."
            raise Busy(f"{waiting} Send this once one is answered.", retry_after=limits.TURN_SECONDS)
        limits.admit_turn(writer.tx, platform.settings, user)
        if isinstance(request, frames.Message) and request.in_place_of:
            turns.place_of(writer.tx, thread, request.in_place_of)
        said = _words(writer, request)
        said = said if said.strip() else f"Attached {', '.join(file.name for file in files)}"
        seq = writer.add(events.user_text(turn, said))
        turns.add(writer, seq, request, said)
        uploads.attach(platform, writer, turn, files)
    return frames.Ack(id=request.id, thread=thread, turn=turn, seq=seq), writer.subscribers


def _words(writer: log.Writer, request: frames.Request) -> str:
    """What stands in the thread as the user's words."""
    if isinstance(request, frames.Message):
        return request.text
    kind, key = ("approval", request.approval) if isinstance(request, frames.Decide) else ("question", request.question)
    row = writer.tx.execute(
        "SELECT body -> 'card' AS card FROM prompts WHERE id = %s AND thread = %s AND kind = %s",
        [ids.parse(key), writer.thread, kind],
    ).fetchone()
    if row is None:
        raise NotFound(f"This thread has no such {kind}.")
    if isinstance(request, frames.Decide):
        return {"approve": "Yes, go ahead", "refuse": "No", "change": "Change the plan"}[request.decision]
    options = row["card"]["options"]
    if request.option >= len(options):
        raise BadRequest(f"That question has {len(options)} options, counted from 0.")
    return str(options[request.option]["label"])
