"""Keeps a thread's state in LangGraph's checkpointer: one checkpoint for each turn, under the thread's id.

A checkpoint's id is its turn's number. Each agent's call is a channel whose version is a digest of it, so a turn
stores only what it changed.
"""

import hashlib
import json
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, empty_checkpoint
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from benchside.platform.protocol.frames import Message
from benchside.platform.state import State
from benchside.platform.store import plans, turns
from benchside.platform.store.database import Database, storable
from benchside.platform.store.log import Writer
from benchside.platform.store.turns import OpenTurn

STRICT = JsonPlusSerializer(allowed_msgpack_modules=None)
_REPLAYED_TURNS = 20
_CALL = "call:"


def load(db: Database, turn: OpenTurn) -> State:
    """The state that a turn starts from: the last turn's or, for a retry or an edit, that before the first asking."""
    before = None
    if isinstance(turn.request, Message) and turn.request.in_place_of:
        with db.transaction() as tx:
            before = turns.place_of(tx, turn.thread, turn.request.in_place_of)
    saver, place = PostgresSaver(db.pool, serde=STRICT), _config(turn.thread, before or turn.seq)
    if found := list(saver.list(_config(turn.thread), before=place, limit=1)):
        channels = {name: json.loads(value) for name, value in found[0].checkpoint["channel_values"].items()}
        calls = {name.removeprefix(_CALL): call for name, call in channels.items() if name.startswith(_CALL)}
        return State.model_validate({**channels, "calls": calls, "before": before})
    # A thread that release 0.1.0 stored has none.
    state = State(before=before)
    for plan in plans.latest(db, turn.thread, before or turn.seq, _REPLAYED_TURNS):
        state = state.after(plan)
    return state


def save(writer: Writer, turn: OpenTurn, state: State) -> None:
    """In the commit that ends the turn."""
    whole = storable(state.model_dump(mode="json", exclude_defaults=True))
    channels: dict[str, Any] = {_CALL + agent: call for agent, call in whole.pop("calls", {}).items()} | whole
    # As bytes, since the saver would copy text into every checkpoint.
    values = {name: json.dumps(value, separators=(",", ":")).encode() for name, value in channels.items()}
    versions: ChannelVersions = {name: hashlib.sha256(value).hexdigest()[:16] for name, value in values.items()}
    checkpoint = empty_checkpoint()
    checkpoint["id"], checkpoint["channel_values"], checkpoint["channel_versions"] = _id(turn.seq), values, versions
    PostgresSaver(writer.tx, serde=STRICT).put(_config(turn.thread), checkpoint, {"source": "update"}, versions)


def _id(seq: int) -> str:
    return f"{seq:019}"


def _config(thread: str, seq: int | None = None) -> RunnableConfig:
    return {"configurable": {"thread_id": thread, "checkpoint_ns": ""} | ({"checkpoint_id": _id(seq)} if seq else {})}
