"""A thread whose tables come back as data frames."""

from __future__ import annotations

import urllib.request
import uuid
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from benchside.client import forms
from benchside.client.address import Locate, locator
from benchside.client.exchange import Exchange, message
from benchside.client.link import Client
from benchside.client.transfer import fetch
from benchside.errors import BadRequest, NotFound, Problem
from benchside.platform.protocol.cards import ArtifactCard, Option, QuestionCard
from benchside.platform.protocol.events import TurnStatus
from benchside.platform.protocol.frames import Choose, Request
from benchside.platform.protocol.outcome import Outcome

if TYPE_CHECKING:
    import pandas


def connect(url: str | None = None, token: str | None = None, *, thread: str | None = None) -> Conversation:
    """`url` is the page's address, and may end in its `#token=…`. It defaults to BENCHSIDE_URL, then this machine."""
    locate = locator(url, token)
    locate()
    return Conversation(locate, thread)


class Conversation:
    """Holds no connection between questions, so it can lie idle for any time."""

    def __init__(self, locate: Locate, thread: str | None) -> None:
        self.thread = thread
        self._locate = locate
        self._question: QuestionCard | None = None

    def ask(
        self,
        text: str,
        *,
        on: str | None = None,
        files: Sequence[str | Path] = (),
        yes: bool = False,
        wait: bool = True,
    ) -> Response:
        """`yes` approves the plans that this leads to. With `wait`, it returns when their runs have ended."""
        uploads = [Client(self._locate).upload(Path(file)) for file in files]
        return self._send(message(text, self.thread, on, False, uploads), yes, wait)

    def choose(self, number: int, /, *, yes: bool = False, wait: bool = True, **values: Any) -> Response:
        """Answer the thread's open question. Options count from 1, and `values` fills in a form."""
        if self._question is None and self.thread:
            self._question = self._open_question(self.thread)
        if self._question is None or self.thread is None or not 1 <= number <= len(self._question.options):
            raise BadRequest(f"The last response has no option {number}.")
        choice = Choose(
            id=uuid.uuid4().hex, thread=self.thread, question=self._question.id, option=number - 1, values=values
        )
        return self._send(choice, yes, wait)

    def fork(self, at: Response | None = None) -> Conversation:
        """A new thread that holds this one up to a response, or to its last answer, and goes on from there."""
        if self.thread is None:
            raise BadRequest("Nothing has been asked yet, so there is nothing to fork.")
        body = {"id": uuid.uuid4().hex, "turn": at._turn if at else None}
        made = Client(self._locate).call("POST", f"/api/threads/{quote(self.thread, safe='')}/forks", body)
        return Conversation(self._locate, made["id"])

    def _open_question(self, thread: str) -> QuestionCard | None:
        """One that was asked before this connection was made."""
        client, outcome, after = Client(self._locate), Outcome(), 0
        while True:
            page = client.get(f"/api/threads/{quote(thread, safe='')}/events?after={after}")
            for logged in page["events"]:
                outcome.add(logged["event"])
                after = logged["seq"]
            if not page["more"]:
                return forms.open_question(outcome)

    def _send(self, request: Request, yes: bool, wait: bool) -> Response:
        with Client(self._locate) as client:
            exchange = Exchange(client)
            try:
                exchange.run(request, yes=yes, wait=wait)
            except KeyboardInterrupt:
                if exchange.open_turn:
                    client.cancel(exchange.open_turn)
                raise
            finally:
                self.thread = client.thread or self.thread
        # A form that was refused is still open, so that it can be sent again.
        refused = isinstance(request, Choose) and request.question not in exchange.outcome.items
        earlier = self._question if refused and exchange.outcome.endings[-1].status == "failed" else None
        self._question = forms.open_question(exchange.outcome) or earlier
        return Response(client, exchange, self._question)


class Response:
    def __init__(self, client: Client, exchange: Exchange, question: QuestionCard | None) -> None:
        outcome = exchange.outcome
        self._client, self._artifacts, self._turn = client, outcome.artifacts, exchange.last_turn
        self.options: list[Option] = question.options if question else []
        """Those of the question that is open. A form's JSON Schema has all its choices."""
        self.text = "\n\n".join(filter(None, [outcome.text, forms.describe(self.options)]))
        failed = (ending.status for ending in outcome.endings if ending.status in ("failed", "cancelled"))
        self.status: TurnStatus = next(failed, outcome.endings[-1].status)

    @cached_property
    def tables(self) -> list[pandas.DataFrame]:
        """Every row of each table, chart and subgraph. A frame's `attrs` has its title, source and query."""
        return [self._frame(card) for card in self._artifacts if card.kind != "file"]

    @property
    def table(self) -> pandas.DataFrame:
        """The first table. A question back, a failure or an answer in words alone raises, so a script stops."""
        if self.status != "answered" or not self.tables:
            raise Problem(f"There is no table ({self.status}). {self.text}")
        return self.tables[0]

    @property
    def files(self) -> list[str]:
        return [card.file_name for card in self._artifacts if card.file_name]

    def read(self, name: str) -> bytes:
        """The content of one of `files`."""
        for card in self._artifacts:
            if card.file_name == name:
                return fetch(urllib.request.Request(self._client.get(f"/api/artifacts/{card.id}/download")["url"]))
        raise NotFound(f"This response has no file {name}. It has: {', '.join(self.files) or 'none'}.")

    def _frame(self, card: ArtifactCard) -> pandas.DataFrame:
        import pandas

        frame = pandas.DataFrame(self._client.rows(card), columns=card.columns)
        frame.attrs = card.model_dump(include={"label", "title", "kind", "source", "query", "ranking", "spec"})
        return frame

    def __repr__(self) -> str:
        return "\n".join([self.text, *(f"[{card.label}] {card.title}" for card in self._artifacts)])
