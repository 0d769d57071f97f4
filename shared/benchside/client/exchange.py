"""One request, followed to its end."""

import math
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal

from pydantic import ValidationError

from benchside.client.link import Client, Update
from benchside.errors import BadRequest
from benchside.platform.protocol.cards import ApprovalCard
from benchside.platform.protocol.events import Ending
from benchside.platform.protocol.frames import Decide, Logged, Message, Request
from benchside.platform.protocol.outcome import Outcome
from benchside.wording import explain


def message(text: str, thread: str | None, on: str | None, model: bool, uploads: Sequence[str] = ()) -> Message:
    try:
        text.encode()
        reader: Literal["auto", "model"] = "model" if model else "auto"
        return Message(id=uuid.uuid4().hex, thread=thread, text=text, on=on, reader=reader, uploads=list(uploads))
    except UnicodeError:
        raise BadRequest("The message is not valid UTF-8.") from None
    except ValidationError as error:
        raise BadRequest(f"This cannot be sent. {explain(error)}") from None


class Exchange:
    """A request and the turns that carry on its plan. The thread's other turns are no part of it."""

    def __init__(self, client: Client, show: Callable[[Update], None] | None = None) -> None:
        self.outcome = Outcome()
        self.open_turn: str | None = None
        self.last_turn: str | None = None
        """The latest of its turns that has ended."""
        self._client, self._show = client, show
        self._plan: str | None = None
        self._others: dict[str, list[Logged]] = defaultdict(list)

    def run(self, request: Request, *, yes: bool, wait: bool) -> None:
        decided: set[str] = set()
        self.open_turn = self._client.send(request).turn
        while True:
            while self.open_turn:
                self._next()
            pending = [c.id for c in self.outcome.cards(ApprovalCard) if c.state == "pending" and c.id not in decided]
            if yes and pending and self._client.thread:
                decided.add(pending[0])
                approve = Decide(
                    id=uuid.uuid4().hex, thread=self._client.thread, approval=pending[0], decision="approve"
                )
                self.open_turn = self._client.send(approve).turn
            elif wait and self.outcome.endings[-1].waiting:
                self._client.patience = math.inf
                self._next()
            else:
                return

    def _next(self) -> None:
        update = self._client.receive()
        if update is None:
            return
        ours = update.turn is not None and update.turn == self.open_turn
        if not isinstance(update, Logged):
            if ours and self._show:
                self._show(update)
            return
        ending = Ending.model_validate(update.event["result"]) if update.event["type"] == "RUN_FINISHED" else None
        if ours or (update.turn is None and update.event.get("messageId") in self.outcome.items):
            self._take(update)
            if ending:
                self.open_turn, self._plan = None, ending.plan or self._plan
        elif update.turn:
            # Only its ending says which plan a turn belongs to.
            self._others[update.turn].append(update)
            if ending:
                events = self._others.pop(update.turn)
                if ending.plan and ending.plan == self._plan:
                    for logged in events:
                        self._take(logged)

    def _take(self, logged: Logged) -> None:
        self.outcome.add(logged.event)
        if logged.event["type"] == "RUN_FINISHED":
            self.last_turn = logged.turn
        if self._show and logged.event.get("role") != "user":
            self._show(logged)
