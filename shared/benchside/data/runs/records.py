"""What is kept of each run. Every function that takes a user finds only that user's runs."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from psycopg.rows import DictRow
from pydantic import BaseModel

from benchside.errors import BadRequest, NotFound
from benchside.platform import ids
from benchside.platform.protocol.jobs import FINAL_STATES, JobEvent, JobState
from benchside.platform.protocol.runs import Run
from benchside.platform.store.database import Database, storable

NAME = re.compile(r"r(\d{1,9})", re.IGNORECASE)
_Kind = Literal["run", "parameter", "input", "version"]
_RUNS = "runs r JOIN jobs j USING (id)"


class Listing(BaseModel):
    """An output table that lists things by id. It is copied from the manifest, which may change before it is read."""

    file: str
    type: str
    id_column: str
    numbers: list[str] = []
    subsets: dict[str, list[tuple[str, str, float | str]]] = {}
    """Each is a list of conditions: a column, an operator, and a number or the name of a parameter."""


class Details(BaseModel):
    """What the agent knew when it submitted the run."""

    heading: str
    arguments: dict[str, Any] = {}
    """The run tool's, from which the plan can be made again."""
    parameters: dict[str, Any] = {}
    """Those of the arguments that do not name an input or the workflow."""
    snapshot: str = ""
    """The key in file storage of what was found out about the inputs."""
    report: dict[str, Any] = {}
    """What turns the outputs into an answer."""
    listings: list[Listing] = []
    rerun_of: str | None = None
    resumes: str | None = None


@dataclass
class Record:
    run: Run
    details: Details
    payload: dict[str, Any]
    result: dict[str, Any]
    launched: bool

    @property
    def ended(self) -> bool:
        return self.run.state in FINAL_STATES

    @property
    def input_keys(self) -> list[str]:
        return [file["key"] for file in self.payload["inputs"].values()]

    @property
    def facts(self) -> dict[tuple[_Kind, str], str]:
        """What it takes to make the same result again."""
        run = self.run
        parts: dict[_Kind, Mapping[str, Any]] = {
            "run": {"pipeline": run.pipeline, "workflow": run.workflow, "engine": run.engine},
            "parameter": run.parameters,
            "input": run.inputs,
            "version": run.versions,
        }
        return {(kind, name): str(v) for kind, part in parts.items() for name, v in part.items() if v is not None}

    def check_ended(self) -> None:
        if not self.ended:
            raise BadRequest(f"{self.run.name} has not ended, so its outputs cannot be deleted. Cancel it first.")

    def check_outputs(self) -> None:
        if when := self.run.outputs_deleted_at:
            name = self.run.name
            raise NotFound(f"The outputs of {name} were deleted on {when:%Y-%m-%d}. “Rerun {name}” makes them again.")


def _record(row: DictRow) -> Record:
    event, details, payload = JobEvent.model_validate(row["event"]), Details(**row["details"]), row["payload"]
    run = Run(
        **{name: row[name] for name in Run.model_fields.keys() & row.keys()},
        name=f"r{row['number']}",
        state=event.state,
        message=event.message,
        steps=event.steps,
        rerun_of=details.rerun_of,
        resumes=details.resumes,
        parameters=details.parameters,
        inputs={name: file["sha256"] for name, file in payload.get("inputs", {}).items()},
        workflow=(payload.get("workflow") or {}).get("sha256"),
        engine=event.result.get("engine") or payload.get("engine"),
        versions={name: str(version) for name, version in event.result.get("versions", {}).items()},
        ended_at=row["updated_at"] if row["ended"] else None,
    )
    return Record(run, details, payload, event.result, row["launched"])


def get(db: Database, user: str, key: str) -> Record:
    """By name or by id."""
    name = NAME.fullmatch(key.strip())
    row = db.one(
        f"SELECT * FROM {_RUNS} WHERE owner = %s AND (number = %s OR id = %s)",
        [user, int(name[1]) if name else None, ids.parse(key)],
    )
    if row is None:
        raise NotFound(f"You have no run called {storable(key[:100])}. A run goes when its thread is deleted.")
    return _record(row)


def search(
    db: Database,
    user: str,
    *,
    states: Collection[JobState] = (),
    tag: str | None = None,
    pipeline: str | None = None,
    thread: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> tuple[list[Record], int]:
    """The latest first, and how many there are in all."""
    where = """owner = %(user)s AND (cardinality(%(states)s::text[]) = 0 OR event ->> 'state' = ANY(%(states)s))
               AND (%(tag)s::text IS NULL OR %(tag)s = ANY(tags))
               AND (%(pipeline)s::text IS NULL OR pipeline = lower(%(pipeline)s))
               AND (%(anywhere)s OR thread = %(thread)s)"""
    given = {
        "user": user,
        "states": list(states),
        "tag": tag and storable(tag).casefold(),
        "pipeline": storable(pipeline),
        "anywhere": thread is None,
        "thread": ids.parse(thread or ""),
        "limit": limit,
        "offset": offset,
    }
    rows = db.all(f"SELECT * FROM {_RUNS} WHERE {where} ORDER BY number DESC LIMIT %(limit)s OFFSET %(offset)s", given)
    [counted] = db.all(f"SELECT count(*) FROM {_RUNS} WHERE {where}", given)
    return [_record(row) for row in rows], counted["count"]


def of_job(db: Database, job: str, user: str | None = None) -> list[Record]:
    """The run that this job is, or the runs of this batch in order."""
    rows = db.all(f"SELECT * FROM {_RUNS} WHERE id = %(id)s OR batch = %(id)s ORDER BY number", {"id": ids.parse(job)})
    return [_record(row) for row in rows if user in (None, row["owner"])]


def tags(db: Database, user: str) -> list[str]:
    return [row["tag"] for row in db.all("SELECT DISTINCT unnest(tags) AS tag FROM runs WHERE owner = %s", [user])]


def resumed_as(db: Database, user: str, name: str) -> str | None:
    row = db.one("SELECT number FROM runs WHERE owner = %s AND details ->> 'resumes' = %s", [user, name])
    return f"r{row['number']}" if row else None


def check_file(db: Database, key: str) -> None:
    """Say so if the file with this key in storage was an output that has been deleted."""
    if made := re.match(r"jobs/([^/]+)/", key):
        if db.one("SELECT 1 FROM jobs WHERE id = %s", [ids.parse(made[1])]) is None:
            raise NotFound("This file is gone. A run made it, and it was deleted with the thread that started the run.")
        for record in of_job(db, made[1]):
            record.check_outputs()
