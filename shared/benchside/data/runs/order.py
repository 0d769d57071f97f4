"""A pipeline run's payload: what an engine is asked to run, and what it must hand back."""

import hashlib
import json
import shutil
import tempfile
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from benchside.errors import NotFound, Problem, Unavailable
from benchside.platform.ports import Files
from benchside.platform.protocol.jobs import JobEvent, JobStep

TASK = "benchside.data.runs.snakemake_job:run"
SUMMARY = "summary.json"
MOST_SUMMARY_BYTES = 64_000
"""It travels in the run's last event."""
SNAKEFILES = ("Snakefile", "workflow/Snakefile")
# Left in a lab's folder by a trial run, these would pass for this run's own.
_MADE_BY_A_RUN = ("inputs", "results", "logs", ".snakemake", "parameters.json")
_Options = TypeVar("_Options", bound=BaseModel)


class StoredFile(BaseModel):
    key: str
    sha256: str


class Input(StoredFile):
    file: str = Field(pattern=r"^\w[\w.-]*$")


class Output(BaseModel):
    file: str
    optional: bool = False


class Resources(BaseModel):
    cores: int | None = None
    memory_mb: int | None = None


class Order(BaseModel):
    pipeline: str
    version: str = "1"
    workflow: StoredFile
    """A zip of the pipeline's folder, as it was approved."""
    inputs: dict[str, Input] = {}
    parameters: dict[str, Any] = {}
    facts: dict[str, Any] = {}
    outputs: list[Output]
    steps: dict[str, str] = {}
    packages: list[str] = []
    resources: Resources = Resources()
    engine: str | None = None
    engine_options: dict[str, Any] = {}
    resume: str | None = Field(None, exclude_if=lambda job: job is None)
    """The id of an ended run, from whose finished steps this one starts."""

    def stage(self, files: Files, folder: Path) -> None:
        """Fill an empty folder with the workflow, `inputs/` and `parameters.json`."""
        with tempfile.TemporaryFile() as packed:
            _fetch(files, self.workflow, packed, "workflow")
            with zipfile.ZipFile(packed) as archive:
                for member in archive.infolist():
                    if PurePosixPath(member.filename).parts[0] not in _MADE_BY_A_RUN:
                        path = Path(archive.extract(member, folder))
                        if member.external_attr >> 16 & 0o100:
                            path.chmod(0o755)
        (folder / "inputs").mkdir()
        for name, given in self.inputs.items():
            with (folder / "inputs" / given.file).open("w+b") as copy:
                _fetch(files, given, copy, name)
        # Not Snakemake's config, whose values it would evaluate as templates.
        (folder / "parameters.json").write_text(json.dumps(self.parameters | {"labels": self.facts}))

    def snakefile(self, folder: Path) -> str:
        for name in SNAKEFILES:
            if (folder / name).is_file():
                return name
        raise Problem(f"The folder of {self.pipeline} has no Snakefile, so Snakemake cannot run it.")

    def options(self, model: type[_Options]) -> _Options:
        try:
            return model.model_validate(self.engine_options)
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise Problem(f"The engine_options of {self.pipeline} are wrong. {faults}.") from None

    def arguments(self, inputs: dict[str, str]) -> dict[str, Any]:
        """For a workflow language that takes its parameters, and the places of its inputs, by name."""
        return {name: value for name, value in self.parameters.items() if value is not None} | inputs

    @property
    def wanted(self) -> list[str]:
        """The files to keep, of those that the workflow makes."""
        return list(dict.fromkeys([*(output.file for output in self.outputs), SUMMARY]))

    def result(self, files: Files, folder: str, engine: str, versions: dict[str, str]) -> dict[str, Any]:
        """The result of a run whose outputs are in this folder of file storage."""
        made = [output.file for output in self.outputs if files.size(f"{folder}/{output.file}") is not None]
        if missing := [output.file for output in self.outputs if not output.optional and output.file not in made]:
            raise Problem(f"The workflow finished without making {', '.join(missing)}, which its manifest promises.")
        return {
            "folder": folder,
            "files": made,
            "summary": _summary(files, f"{folder}/{SUMMARY}"),
            "sha256": {name: given.sha256 for name, given in self.inputs.items()},
            "versions": {self.pipeline: self.version, **versions},
            "engine": engine,
        }

    def finish(self, event: JobEvent, files: Files, folder: str, engine: str, versions: dict[str, str]) -> None:
        """Give the result to the event of a run that its engine calls complete, or fail it for want of one."""
        event.steps = [JobStep(name=step.name, state="done") for step in event.steps]
        try:
            event.result, event.message = self.result(files, folder, engine, versions), "Finished"
        except Unavailable:
            raise
        except Problem as problem:
            event.state, event.message = "EXECUTOR_ERROR", str(problem)


def _fetch(files: Files, stored: StoredFile, copy: IO[bytes], name: str) -> None:
    try:
        with files.open(stored.key) as content:
            shutil.copyfileobj(content, copy)
    except NotFound:
        raise Problem(f"The {name} file is no longer in storage.") from None
    copy.seek(0)
    digest = hashlib.sha256()
    while chunk := copy.read(1 << 20):
        digest.update(chunk)
    if digest.hexdigest() != stored.sha256:
        raise Problem(f"The {name} file in storage is not the one that was approved: its hash differs.")


def _summary(files: Files, key: str) -> dict[str, Any]:
    try:
        with files.open(key) as content:
            text = content.read(MOST_SUMMARY_BYTES + 1)
        summary = json.loads(text, parse_constant=lambda _: None) if len(text) <= MOST_SUMMARY_BYTES else None
    except NotFound:
        return {}
    except (ValueError, RecursionError):
        summary = None
    if not isinstance(summary, dict):
        raise Problem(f"The workflow's {SUMMARY} must be a JSON object of at most {MOST_SUMMARY_BYTES // 1000} KB.")
    return summary
