"""What a tool knows of the user, the thread and the step that it runs in."""

import os
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from benchside.errors import Cancelled, Problem
from benchside.platform import Platform
from benchside.protocol.cards import ArtifactCard, Cell
from benchside.sdk.results import EntitySet, Job, Ref
from benchside.store import artifacts, references, sources
from benchside.store.sources import DataSource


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
    _outputs: Mapping[str, list[str]] = field(default_factory=dict)
    _private_rows: bool = False

    def progress(self, text: str) -> None:
        """Tell the user what is going on. Also a point at which a cancelled tool stops."""
        self.check_cancelled()
        self._progress(text)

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
        variable = f"BENCHSIDE_SECRET_{self.agent}_{name}".upper()
        if value := os.environ.get(variable):
            return value
        raise Problem(f"The {self.agent} agent needs a secret that is not set: {variable}.")

    def artifact(self, ref: Ref) -> ArtifactCard:
        return references.resolve(self._platform.db, self.thread, ref, self._outputs)

    def rows(self, ref: Ref) -> Iterator[dict[str, Cell]]:
        """Every row of an earlier table, or its top rows, as a stream."""
        card = self.artifact(ref)
        references.check_top(card, ref)
        for row in artifacts.rows(self._platform.db, card.id, limit=ref.top):
            yield dict(zip(card.columns, row, strict=True))

    def entities(self, ref: Ref) -> EntitySet:
        """The things that an earlier table names."""
        return references.entities(self._platform.db, self.artifact(ref), ref)

    def job(self, title: str) -> Job:
        """Show a run card for work in an outside system. Give that system the job's id, then return Wait."""
        return self._open_job(title, None, None)

    def _launch(self, title: str, task: str, payload: dict[str, Any]) -> Job:
        """Run `module:function` as a Task in a process of its own, once. Then return Wait."""
        return self._open_job(title, task, payload)

    def _sources(self, kind: str) -> list[DataSource]:
        """The sources of one kind that the user may see: only the picked one, if any was picked."""
        found = sources.visible(self._platform.db, self.user, kind)
        return [source for source in found if self.on is None or source.name.casefold() == self.on.casefold()]
