"""The AG-UI events that make up a thread's log. A turn is an AG-UI run."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from benchside.platform.protocol.cards import Card

Event = dict[str, Any]
TurnStatus = Literal["answered", "needs_input", "failed", "cancelled"]


class Usage(BaseModel):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0


class Ending(BaseModel):
    """The `result` of RUN_FINISHED. Every acknowledged frame gets exactly one, even if its turn fails."""

    status: TurnStatus
    agents: list[str] = []
    plan: str | None = None
    waiting: bool = Field(False, description="The plan waits for a run, and a later turn will carry it on.")
    usage: Usage = Usage()
    usage_by_agent: dict[str, Usage] = {}


def _wire(kind: str, **fields: Any) -> Event:
    from ag_ui import core  # It would be a fifth of the time that ingress takes to start.

    event: BaseModel = getattr(core, kind)(**fields)
    return event.model_dump(mode="json", by_alias=True)


def user_text(message: str, text: str) -> Event:
    """Spelt out, since it is the one event that ingress writes as it takes a message."""
    return {"type": "TEXT_MESSAGE_CHUNK", "messageId": message, "role": "user", "delta": text}


def agent_text(message: str, agent: str, text: str, deltas: int | None = None) -> Event:
    """Text to append to a message. `deltas` says how many of its streamed deltas the log now covers."""
    metadata = None if deltas is None else {"deltas": deltas}
    chunk = {"message_id": message, "role": "assistant", "name": agent, "delta": text, "metadata": metadata}
    return _wire("TextMessageChunkEvent", **chunk)


def card(content: Card) -> Event:
    body = content.model_dump(mode="json")
    return _wire("ActivitySnapshotEvent", message_id=content.id, activity_type=content.card, content=body)


def turn_started(thread: str, turn: str) -> Event:
    return _wire("RunStartedEvent", thread_id=thread, run_id=turn)


def turn_ended(thread: str, turn: str, ending: Ending) -> Event:
    return _wire("RunFinishedEvent", thread_id=thread, run_id=turn, result=ending.model_dump(mode="json"))
