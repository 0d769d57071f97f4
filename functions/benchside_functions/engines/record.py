"""What is known of a job that runs elsewhere. It is kept in file storage, since a job has no database."""

import hashlib
import json
import secrets
import time
from datetime import UTC, datetime
from typing import Any, TypeVar

from pydantic import AwareDatetime, BaseModel, Field

from benchside.errors import NotFound
from benchside.platform import tasks
from benchside.platform.ports import Files
from benchside.platform.protocol.jobs import FINAL_STATES, JobEvent, JobState

_Model = TypeVar("_Model", bound=BaseModel)


class Request(BaseModel):
    task: str
    payload: dict[str, Any]

    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.model_dump(mode="json"), sort_keys=True).encode()).hexdigest()


class Choice(BaseModel):
    engine: str


class Attempt(BaseModel):
    server: str
    by: str = Field(default_factory=secrets.token_hex)
    at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))


class Submission(BaseModel):
    id: str
    """The engine's own name for the job."""
    at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))


def clock() -> int:
    """The sequence of an event that is made now."""
    return time.time_ns() // 1_000_000


class LaunchRecord:
    """Of each entry but the progress, the first that is written stands."""

    def __init__(self, files: Files, job: str) -> None:
        self.job, self.folder = job, f"launches/{job}"
        self._files = files

    def choose(self, engine: str) -> None:
        self._write_first("engine", Choice(engine=engine))

    def engine(self) -> str | None:
        choice = self._read("engine", Choice)
        return choice.engine if choice else None

    def ask(self, request: Request) -> None:
        self._write_first("request", request)

    def request(self) -> Request | None:
        return self._read("request", Request)

    def begin(self, attempt: Attempt) -> bool:
        """True for the one caller who may send the job."""
        self._write_first("attempt", attempt)
        return self.attempt() == attempt

    def attempt(self) -> Attempt | None:
        return self._read("attempt", Attempt)

    def claim(self, submission: Submission) -> bool:
        """True if this is the submission that counts."""
        self._write_first("submission", submission)
        first = self.submission()
        return first is not None and first.id == submission.id

    def submission(self) -> Submission | None:
        return self._read("submission", Submission)

    def note(self, event: JobEvent) -> None:
        if event.state in FINAL_STATES:
            self._write_first("ending", event)
        else:
            self._files.put(f"{self.folder}/progress.json", event.model_dump_json().encode())

    def progress(self) -> JobEvent | None:
        return self._read("progress", JobEvent)

    def end(self, state: JobState, message: str) -> JobEvent:
        """End the job where it was last seen. Gives the ending that stands."""
        last = self.progress() or JobEvent(job=self.job, state="QUEUED")
        steps = tasks.halted(last.steps)
        event = JobEvent(job=self.job, state=state, sequence=last.sequence + 1, message=message[:4000], steps=steps)
        self.note(event)
        return self.ending() or event

    def ending(self) -> JobEvent | None:
        return self._read("ending", JobEvent)

    def delete(self) -> None:
        self._files.delete(self.folder)

    def _write_first(self, name: str, content: BaseModel) -> None:
        self._files.put_first(f"{self.folder}/{name}.json", content.model_dump_json().encode())

    def _read(self, name: str, model: type[_Model]) -> _Model | None:
        try:
            with self._files.open(f"{self.folder}/{name}.json") as content:
                return model.model_validate_json(content.read())
        except NotFound:
            return None
