"""A conversation with the real ingress, worker and supervisor, on real Postgres."""

import importlib
import json
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel

from benchside import Agent, JobEvent
from benchside.errors import BadRequest
from benchside.platform import ids, ingress, jobs
from benchside.platform.embedding import LocalEmbedder
from benchside.platform.ports import Embedder, Files, Launcher
from benchside.platform.protocol import frames
from benchside.platform.protocol.cards import ApprovalCard, QuestionCard, RunCard
from benchside.platform.protocol.events import TurnStatus
from benchside.platform.protocol.outcome import Outcome
from benchside.platform.services import Platform
from benchside.platform.settings import Settings
from benchside.platform.store import artifacts, connections, log, uploads
from benchside.platform.store.database import Database
from benchside.testing.adapters import MemoryFiles, RecordingSockets, ThreadQueue
from benchside.testing.scripted import ScriptedModel
from benchside.testing.tasks import ThreadLauncher

_Value = TypeVar("_Value")
_Kind = TypeVar("_Kind")


class Reply(Outcome):
    """One turn, as the user saw it. Its artifacts hold all their rows."""

    @property
    def status(self) -> TurnStatus:
        return self.endings[-1].status

    @property
    def agents(self) -> list[str]:
        return self.endings[-1].agents

    @property
    def model_calls(self) -> int:
        return self.endings[-1].usage.model_calls

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of its first table, by column."""
        table = next((card for card in self.artifacts if card.kind == "table"), None)
        if table is None:
            raise AssertionError(f"The reply has no table. It says: {self.text}")
        return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


class Chat:
    """One thread. With no agents given, it has all the installed ones. `config` is what the YAML file would hold."""

    def __init__(
        self,
        *agents: Agent,
        database_url: str,
        model: ScriptedModel | None = None,
        config: Mapping[str, Any] | None = None,
        user: str = "tester",
        settings: Settings | None = None,
        embedder: Embedder | None = None,
        launcher: Launcher | None = None,
        files: Files | None = None,
        timeout: float = 120,
    ) -> None:
        # Whatever the environment holds, a test reaches no real model and sends no traces.
        quiet = {"model_api_key": None, "langsmith_api_key": None, "config": None}
        served = {"model_base_url": model.url, "model": "scripted"} if model else {"model_base_url": None}
        settings = (settings or Settings()).model_copy(update={**quiet, **served})
        self.user, self._timeout = user, timeout
        self.thread: str | None = None
        self._queue, self._sockets = ThreadQueue(lambda thread: self._supervisor.work(thread)), RecordingSockets()
        self._tasks = ThreadLauncher(lambda: self.platform)
        self.platform = Platform(
            settings,
            Database(database_url),
            self._queue,
            self._sockets,
            files or MemoryFiles(),
            launcher or self._tasks,
            embedder or LocalEmbedder(settings.embedding_model, settings.cache),
        )
        # The supervisor is built on this package, so it cannot be imported with it.
        worker = importlib.import_module("benchside_agents.supervisor.worker")
        self._build: Callable[[], Any] = lambda: worker.Supervisor(
            self.platform, worker.Config(**config or {}), agents or None
        )
        self._connection = uuid.uuid4().hex
        try:
            self.restart()
        except BaseException:
            self.platform.db.close()
            raise
        connections.connect(self.platform.db, self._connection, user, datetime.now(UTC) + timedelta(hours=2))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._tasks.close()
        for worker in self._queue.workers:
            worker.join(10)
        self.platform.db.close()

    def restart(self) -> None:
        """Go on with a new worker that remembers nothing."""
        self._supervisor = self._build()
        self._supervisor.migrate()

    def say(self, text: str, *, on: str | None = None, use_model: bool = False, files: Sequence[Path] = ()) -> Reply:
        """Send a message and wait for its turn to end. `use_model` passes over the local reader."""
        return self.reply(self.send(text, on=on, use_model=use_model, files=files))

    def send(self, text: str, *, on: str | None = None, use_model: bool = False, files: Sequence[Path] = ()) -> str:
        """Send a message without waiting, and return its turn's id for `reply`."""
        reader = "model" if use_model else "auto"
        return self._request(frames.Message, text=text, on=on, reader=reader, uploads=list(map(self._upload, files)))

    def _upload(self, file: Path) -> str:
        upload = uploads.begin(self.platform, self.user, file.name, file.stat().st_size).id
        self.platform.files.put(uploads.file_key(upload), file)
        return uploads.complete(self.platform, self.user, upload).id

    def choose(self, number: int, /, **values: Any) -> Reply:
        """Answer the latest question. Options count from 1, as they are shown."""
        question = self._latest(QuestionCard).id
        return self.reply(self._request(frames.Choose, question=question, option=number - 1, values=values))

    def decide(self, decision: str, card: ApprovalCard | None = None, /, **parameters: Any) -> Reply:
        """`approve`, `refuse` or `change` a plan: the latest, unless a card is given."""
        approval = (card or self._latest(ApprovalCard)).id
        return self.reply(self._request(frames.Decide, approval=approval, decision=decision, parameters=parameters))

    def cancel(self, run: str | None = None) -> None:
        self._receive(frames.Cancel(thread=self.thread or "", run=run))

    def report(self, event: JobEvent) -> None:
        """Deliver an event as the bus would."""
        jobs.record(self.platform, event)

    def wait(self, run: str | None = None) -> Reply:
        """The turn in which a run's end comes back: the latest run's, unless an id is given. Pollers run meanwhile."""
        turn = ids.derive(run or self._latest(RunCard).id, "ended")

        def ended() -> Reply | None:
            self._supervisor.sweep()
            return self._ended(turn)

        return self._until(ended)

    def reply(self, turn: str) -> Reply:
        return self._until(lambda: self._ended(turn))

    def transcript(self) -> Reply:
        """The whole thread so far."""
        reply = Reply()
        for logged in log.read(self.platform.db, self.thread, 0, 10**9) if self.thread else []:
            reply.add(logged.event)
        return reply

    def _latest(self, kind: type[_Kind]) -> _Kind:
        if not (cards := self.transcript().cards(kind)):
            raise AssertionError(f"The thread has no {kind.__name__}.")
        return cards[-1]

    def _request(self, kind: Callable[..., frames.Request], **fields: Any) -> str:
        request = kind(id=uuid.uuid4().hex, thread=self.thread, **fields)
        self._receive(request)
        self.thread = self.thread or ids.derive(self.user, request.id)
        return ids.derive(self.thread, request.id)

    def _receive(self, frame: BaseModel) -> None:
        seen = len(self._sockets.frames)
        ingress.receive(self.platform, self._connection, frame.model_dump_json())
        for answer in map(json.loads, self._sockets.frames[seen:]):
            if answer["type"] == "error":
                raise BadRequest(answer["message"])

    def _ended(self, turn: str) -> Reply | None:
        db = self.platform.db
        ended = db.one("SELECT seq FROM turns WHERE id = %s AND ending IS NOT NULL", [turn])
        if ended is None or self.thread is None:
            return None
        reply = Reply()
        for logged in log.read(db, self.thread, ended["seq"], 10**9):
            if logged.turn == turn:
                reply.add(logged.event)
        for card in reply.artifacts:
            card.rows = list(artifacts.rows(db, card.id))
        return reply

    def _until(self, found: Callable[[], _Value | None]) -> _Value:
        deadline = time.monotonic() + self._timeout
        while True:
            seen = len(self._sockets.frames)
            if (value := found()) is not None:
                return value
            if time.monotonic() > deadline:
                raise AssertionError(f"Nothing came within {self._timeout:g} seconds. So far: {self.transcript().text}")
            with self._sockets.posted:
                if seen == len(self._sockets.frames):
                    self._sockets.posted.wait(0.2)
