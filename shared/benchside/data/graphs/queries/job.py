"""The job that runs a slow query, and the file by which its rows reach the worker."""

import gzip
import json
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from pydantic import BaseModel

from benchside.data.graphs import bolt
from benchside.data.graphs.layout import GraphLayout, Server
from benchside.data.graphs.queries.spool import batches
from benchside.errors import TimedOut
from benchside.platform.ports import Files
from benchside.platform.protocol.cards import Query
from benchside.platform.settings import Settings
from benchside.platform.tasks import Task

TASK = f"{__name__}:run"
OUT_OF_TIME = "The query was stopped at its limit"
_REPORT_SECONDS = 5


class Order(BaseModel):
    database: str
    server: Server | None
    query: Query
    timeout: float
    agent: str = "kg"
    """The jobs of release 0.1.0 name none."""

    def out_of_time(self) -> TimedOut:
        return TimedOut(
            f"{OUT_OF_TIME} of {self.timeout:g} seconds. Narrow it, bound the length of its paths, or raise the "
            f"{self.agent} agent's setting query_timeout."
        )


class Fetched(BaseModel):
    key: str
    columns: list[str]
    total: int


def run(task: Task) -> dict[str, Any]:
    order = Order.model_validate(task.payload)
    settings = GraphLayout(database=order.database, server=order.server, nodes=[], edges=[]).access(Settings.load())
    fetched, draft = Fetched(key=f"{task.outputs}/rows.jsonl.gz", columns=[], total=0), task.folder / "rows"
    task.report("Querying the graph")
    stream = bolt.read(
        settings,
        order.database,
        order.query.text,
        order.query.parameters,
        timeout=order.timeout,
        columns=fetched.columns,
    )
    reported = time.monotonic()
    try:
        with closing(stream), gzip.open(draft, "wt", compresslevel=1, encoding="ascii") as file:
            for batch in batches(stream):
                file.write(json.dumps(batch) + "\n")
                fetched.total += len(batch)
                if time.monotonic() - reported > _REPORT_SECONDS:
                    reported = time.monotonic()
                    task.report(f"{fetched.total:,} rows so far")
        task.files.put(fetched.key, draft)
    except TimedOut:
        raise order.out_of_time() from None
    finally:
        draft.unlink(missing_ok=True)
    return fetched.model_dump()


def rows(files: Files, fetched: Fetched) -> Iterator[list[Any]]:
    with files.open(fetched.key) as stored, gzip.open(stored, "rb") as lines:
        for line in lines:
            yield from json.loads(line)
