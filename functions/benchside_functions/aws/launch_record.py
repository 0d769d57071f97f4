"""What the launcher and a job's container know of each other, kept in the bucket since a job has no database."""

from typing import Any, TypeVar

from pydantic import AwareDatetime, BaseModel

from benchside.errors import NotFound
from benchside.protocol.jobs import FINAL_STATES, JobEvent
from benchside_functions.aws.files import S3Files

_Model = TypeVar("_Model", bound=BaseModel)


class Request(BaseModel):
    task: str
    payload: dict[str, Any]


class Submission(BaseModel):
    batch_id: str
    at: AwareDatetime


class LaunchRecord:
    def __init__(self, files: S3Files, job: str) -> None:
        self._files, self._folder = files, f"launches/{job}"

    def ask(self, request: Request) -> None:
        self._write_first("request", request)

    def request(self) -> Request | None:
        return self._read("request", Request)

    def claim(self, submission: Submission) -> bool:
        """Batch cannot deduplicate, so the first Batch job named here is the one that runs. True if this is it."""
        self._write_first("submission", submission)
        first = self.submission()
        return first is not None and first.batch_id == submission.batch_id

    def submission(self) -> Submission | None:
        return self._read("submission", Submission)

    def note(self, event: JobEvent) -> None:
        """The first final event stands."""
        if event.state in FINAL_STATES:
            self._write_first("ending", event)
        else:
            self._files.put(f"{self._folder}/progress.json", event.model_dump_json().encode())

    def progress(self) -> JobEvent | None:
        return self._read("progress", JobEvent)

    def ending(self) -> JobEvent | None:
        return self._read("ending", JobEvent)

    def delete(self) -> None:
        self._files.delete(self._folder)

    def _write_first(self, name: str, content: BaseModel) -> None:
        self._files.put_first(f"{self._folder}/{name}.json", content.model_dump_json().encode())

    def _read(self, name: str, model: type[_Model]) -> _Model | None:
        try:
            with self._files.open(f"{self._folder}/{name}.json") as content:
                return model.model_validate_json(content.read())
        except NotFound:
            return None
