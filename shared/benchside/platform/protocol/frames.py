"""The JSON frames that a client and the server exchange."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from benchside.platform.protocol.events import Event

FRAME_BYTES = 32 * 1024
MESSAGE_CHARACTERS = 100_000
CHUNKS_PER_CLIENT_FRAME = 64
FILES_PER_MESSAGE = 100
QUEUED_PER_THREAD = 100
EVENTS_PER_REPLAY = 300

Key = Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[\w.:-]+$")]


class _FromClient(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ToolCall(_FromClient):
    """It is checked like any call, and one that writes or computes still waits for an approval."""

    agent: Key
    tool: Key
    arguments: dict[str, Any] = {}


class Message(_FromClient):
    """With no `thread` it starts one. Sending the same `id` again changes nothing and gets the same ack."""

    type: Literal["message"] = "message"
    id: Key
    thread: Key | None = None
    text: str
    on: str | None = Field(None, max_length=200, description="The graph or atlas to use.")
    reader: Literal["auto", "model"] = "auto"
    uploads: list[Key] = Field([], max_length=FILES_PER_MESSAGE, description="Completed uploads to attach.")
    call: ToolCall | None = Field(None, description="Make this call. `text` is then only shown, never read.")
    in_place_of: Key | None = Field(
        None,
        description="A turn that this retries or edits. Words such as “those” then mean what they meant in that turn.",
        exclude_if=lambda turn: turn is None,
    )


class Decide(_FromClient):
    """`change` replaces the given parameters and gets a new approval card."""

    type: Literal["decide"] = "decide"
    id: Key
    thread: Key
    approval: Key
    decision: Literal["approve", "refuse", "change"]
    parameters: dict[str, Any] = {}


class Choose(_FromClient):
    type: Literal["choose"] = "choose"
    id: Key
    thread: Key
    question: Key
    option: int = Field(ge=0, description="Counted from 0.")
    values: dict[str, Any] = {}


class Cancel(_FromClient):
    """Stops the thread's current turn or, given a run card's id, that run."""

    type: Literal["cancel"] = "cancel"
    thread: Key
    run: Key | None = None
    turn: Key | None = Field(None, description="Stop this turn alone, and nothing if it has ended meanwhile.")


class Subscribe(_FromClient):
    """Replays the events after `after`, sends `synced`, and from then on pushes new ones."""

    type: Literal["subscribe"] = "subscribe"
    thread: Key
    after: int = Field(0, ge=0, lt=2**63)


class Unsubscribe(_FromClient):
    type: Literal["unsubscribe"] = "unsubscribe"
    thread: Key


class Watch(_FromClient):
    """Asks for a `thread` frame whenever a turn ends in any of the user's threads."""

    type: Literal["watch"] = "watch"


class Ping(_FromClient):
    type: Literal["ping"] = "ping"


class Chunk(_FromClient):
    """A piece of a frame too large to send whole, in either direction. Join `data` by `index` and parse it."""

    type: Literal["chunk"] = "chunk"
    id: Key
    index: int = Field(ge=0)
    count: int = Field(ge=1)
    data: str


Request = Message | Decide | Choose
ClientFrame = Annotated[Request | Cancel | Subscribe | Unsubscribe | Watch | Ping | Chunk, Field(discriminator="type")]


class Ack(BaseModel):
    """The frame with this `id` is stored, and will be answered as this turn. The connection is now subscribed."""

    type: Literal["ack"] = "ack"
    id: str
    thread: str
    turn: str
    seq: int = Field(description="The event that shows the user's words.")


class Logged(BaseModel):
    """An event of the log. `seq` has no gaps within a thread, but frames may come twice or out of order."""

    type: Literal["event"] = "event"
    thread: str
    seq: int
    turn: str | None
    event: Event


class Delta(BaseModel):
    """Streamed text that is not in the log yet. `index` counts from 0 within its message."""

    type: Literal["delta"] = "delta"
    thread: str
    turn: str
    index: int
    event: Event


class Synced(BaseModel):
    """A replay reached `seq`. With `more`, subscribe again from there."""

    type: Literal["synced"] = "synced"
    thread: str
    seq: int
    more: bool


class Thread(BaseModel):
    id: str
    title: str
    seq: int
    show_plans: bool
    created_at: datetime
    updated_at: datetime


class ThreadChanged(BaseModel):
    type: Literal["thread"] = "thread"
    thread: Thread


class Error(BaseModel):
    """A frame was refused and had no effect. The connection stays open."""

    type: Literal["error"] = "error"
    code: str
    message: str
    id: str | None = None
    thread: str | None = None
    retry_after: int | None = Field(None, description="With `busy`, the seconds to wait before sending it again.")


class Pong(BaseModel):
    type: Literal["pong"] = "pong"


ServerFrame = Annotated[
    Ack | Logged | Delta | Synced | ThreadChanged | Error | Pong | Chunk, Field(discriminator="type")
]
