"""A change to a graph that is handed to a job, and where the job leaves its report."""

from pydantic import BaseModel

from benchside.data.graphs.wire import NewChange

TASK = "benchside.data.graphs.task:run"


class Order(BaseModel):
    change: NewChange
    files: dict[str, tuple[str, str]]
    """Each upload's name, and its key in file storage."""


def outcome_key(job: str) -> str:
    return f"jobs/{job}/outcome.json"


def bad_rows_key(job: str) -> str:
    return f"jobs/{job}/bad-rows.tsv"
