"""The event by which any long job reports, whoever runs it."""

from typing import Any, Literal

from pydantic import BaseModel, Field

EVENT_SOURCE = "benchside.jobs"
EVENT_DETAIL_TYPE = "Job State Change"

# The names are those of GA4GH WES.
JobState = Literal["QUEUED", "INITIALIZING", "RUNNING", "COMPLETE", "EXECUTOR_ERROR", "SYSTEM_ERROR", "CANCELED"]
FINAL_STATES: frozenset[JobState] = frozenset({"COMPLETE", "EXECUTOR_ERROR", "SYSTEM_ERROR", "CANCELED"})


class JobStep(BaseModel):
    name: str = Field(max_length=200)
    state: Literal["waiting", "running", "done", "failed", "stopped"]


class JobEvent(BaseModel):
    """The whole state of a job, so that events may be lost, repeated or reordered.

    The highest sequence wins, except that the first final event stands for good.
    """

    job: str = Field(max_length=100)
    state: JobState
    sequence: int = Field(0, ge=0, lt=2**63)
    message: str = Field("", max_length=4000)
    steps: list[JobStep] = Field([], max_length=200)
    result: dict[str, Any] = {}
