"""What a tool knows of the user, the thread and the step that it runs in."""

import base64
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import IO, TYPE_CHECKING, Any, Literal, LiteralString, TypeVar

from pydantic_core import to_jsonable_python

from benchside.data.runs import records
from benchside.errors import BadArguments, BadSettings, Cancelled, Problem, TimedOut, TooLarge
from benchside.platform.protocol.cards import ArtifactCard, Cell
from benchside.platform.results import EntitySet, Job, Ref
from benchside.platform.services import Platform
from benchside.platform.state import State
from benchside.platform.store import artifacts, references, sources
from benchside.platform.store.sources import SYSTEM, DataSource
from benchside.platform.tasks import AGENT, SERVICES, secret_variable
from benchside.sdk import task_order
from benchside.sdk.history import Exchange, exchanges
from benchside.sdk.http import Http

if TYPE_CHECKING:
    from benchside.data.runs.queue import NewRun

_Value = TypeVar("_Value")
_TOKEN_SECONDS = 300
_MOST_DRAWN = 100_000
# RFC 7518 asks for a key as long as the hash.
_SHORTEST_SIGNING_KEY = 32
_CARRIED = ("user", "agent", "thread", "on", "key", "settings", "_outputs", "_private_rows")
"""What a task's Context gets from the tool's. These names are stored with the job."""


def _outside_a_step(*_: object) -> Job:
    raise Problem("Only a running tool can start a job.")


@dataclass
class Context:
    _platform: Platform
    user: str
    """The subject of the user's token."""
    agent: str = ""
    thread: str = ""
    on: str | None = None
    """The graph or atlas that the user picked, if any."""
    key: str = field(default_factory=lambda: str(uuid.uuid4()))
    """The same for every delivery of this call: give it to an outside system as the idempotency key."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The agent's `settings` in the YAML file."""
    _stop: threading.Event = field(default_factory=threading.Event)
    _progress: Callable[[str], None] = lambda text: None
    _open_job: Callable[[str, str | None, dict[str, Any] | None], Job] = _outside_a_step
    _submit: Callable[[str, Sequence["NewRun"]], Job] = _outside_a_step
    """Queue one run, or a batch with this title, once. Then return Wait."""
    _outputs: Mapping[str, list[str]] = field(default_factory=dict)
    _step: tuple[str, str] = ("", "")
    """The id of the plan, and the name of the step."""
    _open: threading.local = field(default_factory=threading.local, repr=False)
    """Each thread's open transaction, as `tx`."""
    _private_rows: bool = False
    _secrets: set[str] = field(default_factory=set, repr=False)
    _state: State = field(default_factory=State)
    _remembered: dict[str, Any] = field(default_factory=dict)
    _alternatives: dict[str, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def curator(self) -> bool:
        """Whether the user may load or change what the whole workspace sees."""
        return self._platform.settings.is_curator(self.user)

    @property
    def private_rows(self) -> bool:
        """Whether values must be kept from a model: out of a briefing, and out of a table's column names."""
        return self._private_rows

    def progress(self, text: str) -> None:
        """Tell the user what is going on. Also a point at which a cancelled tool stops."""
        self.check_cancelled()
        self._progress(text)

    def suggest(self, label: str, arguments: Mapping[str, Any]) -> None:
        """Offer another meaning beside the answer's reading. Choosing it calls the tool again with these changes."""
        self._alternatives[label] = arguments

    def remember(self, *, on: str | None = None, arguments: Mapping[str, Any] | None = None, about: Any = None) -> None:
        """Tell later turns which graph or atlas this call used, what it worked out for arguments that were left open,
        and, as a little JSON, whom the answer is `about` where the arguments do not say."""
        self._remembered["on"] = on or self._remembered.get("on")
        if about is not None:
            self._remembered["about"] = to_jsonable_python(about)
        self._remembered.setdefault("arguments", {}).update(to_jsonable_python(arguments or {}))

    def check_cancelled(self) -> None:
        """Stop here if the turn was cancelled or timed out. Whatever a tool returns after that is dropped."""
        if self._stop.is_set():
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        """Pause, but no longer than until the turn is cancelled."""
        self._stop.wait(seconds)
        self.check_cancelled()

    def secret(self, name: str) -> str:
        """The value of `BENCHSIDE_SECRET_<AGENT>_<NAME>`."""
        variable = secret_variable(self.agent, name)
        if value := os.environ.get(variable):
            self._secrets.add(value)
            return value
        raise BadSettings(f"The {self.agent} agent needs a secret that is not set: {variable}.")

    def setting(self, name: str) -> Any:
        """One of `settings` that the agent cannot do without."""
        if self.settings.get(name) is None:
            raise BadSettings(f"The YAML file lacks the setting agents.{self.agent}.settings.{name}.")
        return self.settings[name]

    def user_token(self, audience: str) -> str:
        """A JWT that tells a service who is asking: good for five minutes, and signed with the secret `signing_key`.

        It needs nothing of the user's own token, so it can also be made hours later, with nobody connected.
        """
        import jwt

        if self.user == SYSTEM:
            raise Problem(
                f"The {self.agent} agent asked for a user's token in a start or health check, which has none."
            )
        key = self.secret("signing_key")
        if len(key.encode()) < _SHORTEST_SIGNING_KEY:
            raise BadSettings(f"The {self.agent} agent's signing_key needs at least {_SHORTEST_SIGNING_KEY} bytes.")
        now = int(time.time())
        claims = {"iss": "benchside", "sub": self.user, "aud": audience, "iat": now, "exp": now + _TOKEN_SECONDS}
        token = jwt.encode(claims, key, "HS256")
        self._secrets.add(token)
        return token

    def http(
        self,
        base_url: str,
        *,
        token: str | Callable[[], str] | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 30,
        attempts: int = 3,
    ) -> Http:
        """A client for one service. `token` is a bearer token, or a function that makes one for each request."""
        return Http(self, base_url, token, headers or {}, timeout, attempts)

    def poll(self, check: Callable[[], _Value | None], *, every: float = 1, timeout: float = 60) -> _Value:
        """The first result of `check` that is not None. It holds up the turn, so use `job` for longer work."""
        deadline = time.monotonic() + timeout
        self.check_cancelled()
        while (result := check()) is None:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimedOut(f"The {self.agent} agent had no result after {timeout:g} seconds. The work may go on.")
            self.sleep(min(every, left))
        return result

    def sql(
        self, statement: LiteralString, parameters: Sequence[Any] | Mapping[str, Any] | None = None
    ) -> list[dict[str, Any]]:
        """Run one statement on the tables of the agent's own migrations, and commit it. Values go in as `%s`."""
        self.check_cancelled()
        if (tx := getattr(self._open, "tx", None)) is None:
            return self._platform.db.all(statement, parameters)
        cursor = tx.execute(statement, parameters)
        return list(cursor) if cursor.description else []

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """The `sql` calls that this thread makes inside commit together, or not at all. One may hold another."""
        outer = getattr(self._open, "tx", None)
        with outer.transaction() if outer else self._platform.db.transaction() as opened:
            self._open.tx = outer or opened
            try:
                yield
                self.check_cancelled()
            finally:
                self._open.tx = outer

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """A vector of unit length for each text. Only vectors of the same `embedding_model` can be compared."""
        if isinstance(texts, str):
            raise TypeError("embed takes a list of texts, not one text.")
        self.check_cancelled()
        return self._platform.embedder.embed(texts)

    @property
    def embedding_model(self) -> str:
        return self._platform.settings.embedding_model

    def artifact(self, ref: Ref) -> ArtifactCard:
        return references.resolve(self._platform.db, self.thread, ref, self._outputs)

    def rows(self, ref: Ref) -> Iterator[dict[str, Cell]]:
        """Every row of an earlier table, or its top rows, as a stream."""
        card = self.artifact(ref)
        keys = [f"{name} ({at + 1})" if name in card.columns[:at] else name for at, name in enumerate(card.columns)]
        for row in islice(references.rows(self._platform.db, card, ref), ref.top):
            yield dict(zip(keys, row, strict=True))

    def history(self) -> list[Exchange]:
        """What the thread's tools have answered, oldest first, with the other steps of this plan."""
        return exchanges(self._platform.db, self.thread, *self._step)

    def workings(self, ref: Ref) -> dict[str, Any]:
        """An earlier table's `workings`. Empty if it has none."""
        return artifacts.workings(self._platform.files, self.thread, self.artifact(ref).id)

    def draw(self, ref: Ref, format: Literal["png", "svg"] = "png") -> bytes:
        """An earlier chart as a picture. A chart that would load anything is refused."""
        self.check_cancelled()
        card = self.artifact(ref)
        if card.spec is None:
            raise BadArguments(f"{card.label} ({card.title}) is a {card.kind}, not a chart.")
        if card.total > _MOST_DRAWN:
            raise TooLarge(f"{card.label} has {card.total:,} rows, and a chart may have {_MOST_DRAWN:,}.")
        rows = [list(row.values()) for row in self.rows(ref)]
        arguments = {"spec": card.spec, "columns": card.columns, "rows": rows, "form": format}
        return base64.b64decode(self._platform.compute.run("draw", arguments)["content"])

    def open(self, ref: Ref) -> AbstractContextManager[IO[bytes]]:
        """Stream an earlier file, such as one that the user attached."""
        return self._platform.files.open(self._file_key(ref))

    def _file_key(self, ref: Ref) -> str:
        card, key = artifacts.owned(self._platform.db, self.user, self.artifact(ref).id)
        if key is None:
            raise BadArguments(f"{card.label} ({card.title}) is a {card.kind}, not a file.")
        records.check_file(self._platform.db, key)
        return key

    def entities(self, ref: Ref) -> EntitySet:
        """The things that an earlier table names."""
        return references.entities(self._platform.db, self.artifact(ref), ref)

    def job(self, title: str) -> Job:
        """Show a run card for work in an outside system. Give it the job's callback or id, then return Wait."""
        job = self._open_job(title, None, None)
        if job.callback:
            self._secrets.add(job.callback.rpartition("=")[2])
        return job

    def launch(self, title: str, task: Callable[..., Any], /, **payload: Any) -> Job:
        """Show a run card, and call an `@agent.task` with this payload in a process of its own. Then return Wait."""
        order = task_order.order(task, payload, {name: getattr(self, name) for name in _CARRIED}, self.curator)
        order[AGENT] = self.agent
        return self._launch(title, task_order.TASK, order, services=True)

    def _launch(self, title: str, task: str, payload: dict[str, Any], *, services: bool = False) -> Job:
        """Run `module:function` as a Task in a process of its own, once. Then return Wait.

        With `services`, its settings reach the database and the graph server, so it must run no code but ours.
        """
        return self._open_job(title, task, payload | ({SERVICES: True} if services else {}))

    def _sources(self, kind: str) -> list[DataSource]:
        """The sources of one kind that the user may see: only the picked one, if any was picked."""
        found = sources.visible(self._platform.db, self.user, kind)
        return [source for source in found if self.on is None or source.name.casefold() == self.on.casefold()]
