"""The types of the tools' arguments. Those of a pipeline's own inputs and parameters come from its manifest."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from benchside.runs import JobState

MOST_LISTED = 1000
MOST_IN_A_BATCH = 24
RunName = Annotated[str, Field(max_length=100, description="A run's name, such as r3.")]
Meant = Annotated[
    str | None, Field(max_length=100, description="A run's name, such as r3. Null if the user named none.")
]
State = Literal["active", "queued", "running", "finished", "failed", "cancelled"]
STATES: dict[State, tuple[JobState, ...]] = {
    "active": ("QUEUED", "INITIALIZING", "RUNNING"),
    "queued": ("QUEUED",),
    "running": ("INITIALIZING", "RUNNING"),
    "finished": ("COMPLETE",),
    "failed": ("EXECUTOR_ERROR", "SYSTEM_ERROR"),
    "cancelled": ("CANCELED",),
}
Names = Annotated[list[RunName] | None, Field(max_length=MOST_LISTED, description="Null if the user named none.")]
Word = Annotated[str | None, Field(max_length=100)]
Value = bool | int | Annotated[float, Field(allow_inf_nan=False)] | Annotated[str, Field(max_length=1000)]
Tag = Annotated[str, StringConstraints(pattern=r"^\w[\w.:/ -]{0,39}$", strip_whitespace=True)]
Tags = Annotated[list[Tag] | None, Field(max_length=10, description="Labels by which to find the runs later.")]
Priority = Annotated[int | None, Field(ge=-10, le=10, description="Among waiting runs, higher goes first. Default 0.")]


class Varied(BaseModel):
    """A parameter, and its values: one for each run. With one value, it is the same in all."""

    model_config = ConfigDict(extra="forbid")

    name: str = Field(max_length=100)
    values: list[Value] = Field(min_length=1, max_length=MOST_IN_A_BATCH)


Changes = Annotated[list[Varied] | None, Field(max_length=50, description="Several values make a batch.")]
Workflow = Annotated[str | None, Field(max_length=100, description="Leave null: the plan sets the workflow's hash.")]
