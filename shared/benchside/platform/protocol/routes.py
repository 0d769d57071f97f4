"""The queries and bodies of the HTTP routes."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, Json, StringConstraints

from benchside.platform.protocol.cards import Cell
from benchside.platform.protocol.frames import Key, Logged, Thread
from benchside.platform.protocol.jobs import JobEvent
from benchside.platform.protocol.views import View

BODY_BYTES = 64 * 1024
# Lambda returns at most 6 MB.
PAGE_BYTES = 5_000_000
ROWS_PER_PAGE = 10_000
EVENTS_PER_PAGE = 500
ITEMS_PER_LIST = 200
# The most that S3 takes in one PUT.
UPLOAD_BYTES = 5 * 1024**3

Position = Annotated[int, Field(ge=0, lt=2**31)]
_NO_CONTROLS = r"^[^\x00-\x1f\x7f]*$"


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Failure(BaseModel):
    code: str
    message: str
    retry_after: int | None = Field(None, exclude_if=lambda value: value is None)


class Health(BaseModel):
    ready: bool


class Me(BaseModel):
    user: str
    curator: bool
    has_model: bool


class Paging(BaseModel):
    """A `limit` above the route's own is lowered to it."""

    offset: Position = 0
    limit: int = Field(50, ge=1)


class ThreadSearch(Paging):
    q: str = Field("", max_length=1000, pattern=r"^[^\x00]*$")


class Threads(BaseModel):
    threads: list[Thread]


class ThreadChange(_Body):
    title: (
        Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=_NO_CONTROLS)]
        | None
    ) = None
    show_plans: bool | None = None


class NewFork(_Body):
    """Sending the same `id` and `turn` again gives the same fork."""

    id: Key
    turn: Key | None = Field(None, description="An ended turn. By default, the last one.")


class EventsAfter(BaseModel):
    after: Position = 0


class Events(BaseModel):
    events: list[Logged]
    more: bool


class RowSearch(Paging):
    view: Json[View] = View()


class Rows(BaseModel):
    """May hold fewer rows than were asked for: go on from `offset + len(rows)` until `total`."""

    columns: list[str]
    rows: list[list[Cell]]
    positions: list[int] = Field(description="Where each row stands in the whole table, counted from 0.")
    offset: int
    total: int


class JobReport(JobEvent):
    """The path names the job, whatever the body says."""

    job: str = Field("", max_length=100)


class Download(BaseModel):
    format: Literal["csv", "xlsx"] = "csv"
    view: Json[View] = View()


class Link(BaseModel):
    url: str


class NewUpload(_Body):
    name: str = Field(min_length=1, max_length=255, pattern=_NO_CONTROLS)
    size: int = Field(ge=0)


class UploadTicket(BaseModel):
    id: str
    url: str
    headers: dict[str, str]


class Upload(BaseModel):
    id: str
    name: str
    size: int
    created_at: datetime


class Uploads(BaseModel):
    uploads: list[Upload]
