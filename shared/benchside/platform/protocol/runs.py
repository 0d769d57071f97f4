"""A pipeline run's record, and the queries and bodies of the routes about runs."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from benchside.platform.protocol.jobs import JobState, JobStep
from benchside.platform.protocol.routes import Paging

LOG_LINES = 1000
_Text = Annotated[str, Field(max_length=100, pattern=r"^[^\x00]*$")]


class Run(BaseModel):
    id: str
    name: str = Field(description="Its short name among its owner's runs: r1, r2 and so on.")
    thread: str
    title: str
    pipeline: str
    state: JobState
    message: str
    steps: list[JobStep]
    tags: list[str]
    priority: int
    batch: str | None = Field(description="The id of the run card that it shares with the rest of its batch.")
    rerun_of: str | None
    resumes: str | None
    parameters: dict[str, Any]
    inputs: dict[str, str] = Field(description="The SHA-256 of each input file.")
    workflow: str | None = Field(description="The SHA-256 of the pipeline's folder, zipped.")
    engine: str | None
    versions: dict[str, str] = Field(description="Those of its tools, once it has finished.")
    created_at: datetime
    ended_at: datetime | None
    outputs_deleted_at: datetime | None


class RunSearch(Paging):
    state: Annotated[list[JobState], BeforeValidator(lambda text: str(text).split(","))] = Field([])
    tag: _Text | None = None
    pipeline: _Text | None = None
    thread: _Text | None = None


class Runs(BaseModel):
    runs: list[Run]
    total: int


class LogTail(BaseModel):
    lines: int = Field(100, ge=1, le=LOG_LINES)


class Log(BaseModel):
    text: str


class Fact(BaseModel):
    """One line of two runs' records."""

    kind: Literal["run", "parameter", "input", "version"]
    name: str
    first: str | None
    second: str | None


class Overlap(BaseModel):
    table: str
    subset: str | None = Field(description="Null for all the rows.")
    only_first: int
    both: int
    only_second: int


class Agreement(BaseModel):
    """Of one numeric column, over the things that have a finite value in both runs."""

    table: str
    column: str
    pairs: int
    pearson: float | None
    spearman: float | None
    same_sign: float | None = Field(description="The share of pairs, if any value is negative.")
    largest_difference: float | None


class Comparison(BaseModel):
    first: str
    second: str
    facts: list[Fact]
    overlaps: list[Overlap] = []
    agreements: list[Agreement] = []
    notes: list[str] = []
