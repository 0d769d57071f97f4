"""Any text in a frame gets an acknowledgement, a reply or an error that says what is wrong."""

import json
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter
from tests.fuzz import damage
from tests.fuzz.damage import AWKWARD, examples, spoilt

from benchside import Agent, Ask, Context
from benchside.platform import ingress
from benchside.platform.protocol.frames import ServerFrame
from benchside.platform.settings import Settings
from benchside.platform.store import connections
from benchside.testing import Chat

agent = Agent("freezer", "Looks after the freezer")
_REPLY = TypeAdapter(ServerFrame)
SILENT = {"cancel", "unsubscribe", "watch", "chunk"}
TEXT = st.text(max_size=12) | AWKWARD.map(lambda raw: raw.decode(errors="surrogateescape"))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT | st.sampled_from([2**31, 2**63, 10**400]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
) | st.sampled_from([50, 150, 190, 400]).map(lambda depth: {"a": json.loads("[" * depth + "]" * depth)})


@agent.tool(effect="write", examples=["Thaw box 3"])
def thaw(ctx: Context, box: int, note: str = "") -> str:
    """Thaw a box."""
    return "Thawed"


@agent.tool(examples=["Open shelf 3"])
def open_shelf(ctx: Context, shelf: int, side: str = "") -> Ask | str:
    """Open a shelf."""
    return side or Ask("Which side?", {"Left": {"side": "left"}}, ["side"])


@pytest.fixture(scope="module")
def chat(postgres, embedder):
    settings = Settings(user_requests_per_minute=10**6)
    with Chat(agent, database_url=postgres.new_database(), embedder=embedder, settings=settings) as chat:
        yield chat


@pytest.fixture(scope="module")
def good(chat):
    """One frame of each kind, each of which is taken as it stands."""
    [approval], [question] = chat.say("Thaw box 3").cards("approval"), chat.say("Open shelf 3").cards("question")
    call = {"agent": "freezer", "tool": "thaw", "arguments": {"box": 1, "note": "a"}}
    frames = [
        {"type": "message", "id": "ID", "text": "Open shelf 3", "on": None, "reader": "auto", "uploads": []},
        {"type": "message", "id": "ID", "text": "Thaw it", "call": call},
        {"type": "decide", "id": "ID", "approval": approval.id, "decision": "change", "parameters": {"note": "b"}},
        {"type": "choose", "id": "ID", "question": question.id, "option": 1, "values": {"side": "b"}},
        {"type": "cancel", "run": None, "turn": None},
        {"type": "subscribe", "after": 10**6},
        {"type": "unsubscribe"},
    ]
    chunk = {"type": "chunk", "id": "ID", "index": 0, "count": 1, "data": '{"type": "ping"}'}
    return [*({**frame, "thread": chat.thread} for frame in frames), {**frames[0]}, chunk, {"type": "ping"}]


@st.composite
def altered(draw, value):
    """With one value, at any depth, replaced, added or left out."""
    if not isinstance(value, dict):
        return draw(TEXT | JSON)
    key = draw(st.sampled_from([*value, *value, "other"]))
    rest = {name: own for name, own in value.items() if name != key}
    return draw(st.sampled_from([rest | {key: draw(altered(value.get(key)))}] * 5 + [rest]))


def replies(chat, text):
    """A socket delivers only whole Unicode. A lone surrogate can come as an escape."""
    text = text.replace('"ID"', f'"{uuid.uuid4().hex}"').encode(errors="replace").decode()
    connection, posted = uuid.uuid4().hex, chat.platform.sockets.frames
    connections.connect(chat.platform.db, connection, chat.user, datetime.now(UTC) + timedelta(hours=1))
    posted.clear()
    ingress.receive(chat.platform, connection, text)
    connections.disconnect(chat.platform.db, connection)
    return [_REPLY.validate_json(frame) for frame in posted.copy()]


def check(chat, text):
    with damage.result_or_problem():
        got = replies(chat, text)
        assert got or json.loads(text)["type"] in SILENT
        for frame in got:
            if frame.type == "error":
                assert frame.code in ("bad_request", "not_found", "too_large") and 10 < len(frame.message) < 4000
            if frame.type == "ack":
                chat.thread, own = frame.thread, chat.thread
                try:
                    assert "internal" not in [card.code for card in chat.reply(frame.turn).cards("problem")]
                finally:
                    chat.thread = own


def test_the_frames_are_good_until_they_are_spoilt(chat, good):
    assert not [reply for frame in good for reply in replies(chat, json.dumps(frame)) if reply.type == "error"]


@examples(200)
@given(data=st.data())
def test_a_frame_with_any_value(chat, good, data):
    check(chat, json.dumps(data.draw(st.sampled_from(good).flatmap(altered))))


@examples(150)
@given(data=st.data())
def test_any_text(chat, good, data):
    broken = st.sampled_from(good).flatmap(lambda frame: spoilt(json.dumps(frame)))
    check(chat, data.draw(broken.map(lambda raw: raw.decode(errors="replace")) | st.text() | JSON.map(json.dumps)))
