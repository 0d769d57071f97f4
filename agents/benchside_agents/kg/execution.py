"""Runs a tool's query: in the turn if it is quick, and otherwise as a job whose rows come back to the same code."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from benchside import Answer, BadSettings, Cancelled, Context, Job, Problem, Query, TimedOut, Wait
from benchside.data.graphs import bolt
from benchside.platform import ids
from benchside.wording import explain
from benchside_agents.kg import queries, query_job
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.spool import spool

_WORTH_ANNOUNCING = 20_000


class Limits(BaseModel):
    """The agent's settings, in seconds."""

    model_config = ConfigDict(extra="forbid")

    background_after: float = Field(8, ge=0)
    query_timeout: float = Field(600, gt=0, le=bolt.LONGEST_SECONDS)

    @classmethod
    def of(cls, ctx: Context) -> "Limits":
        try:
            return cls.model_validate(ctx.settings)
        except ValidationError as error:
            raise BadSettings(f"agents.{ctx.agent}.settings: {explain(error)}") from None


@dataclass(frozen=True)
class Work:
    """A query, and the way from its rows and their column names to an answer."""

    graph: Graph
    title: str
    query: Query
    answer: Callable[[Iterator[Any], Sequence[str]], Answer]

    @property
    def fingerprint(self) -> str:
        values = {k: sorted(map(repr, v)) if isinstance(v, list) else v for k, v in self.query.parameters.items()}
        place = self.graph.layout.claim or self.graph.layout.database
        whole = json.dumps([place, self.query.text, values], sort_keys=True, default=repr)
        return hashlib.sha256(whole.encode()).hexdigest()


def run(work: Work, call: Mapping[str, Any]) -> Answer | Wait:
    """`call` is kept with a job, so that the continuation can prepare the same work again."""
    graph, limits, began = work.graph, Limits.of(work.graph.ctx), time.monotonic()
    key, columns = ids.derive(graph.ctx.key, work.fingerprint), list[str]()

    def note(state: queries.State, rows: int | None = None, job: str | None = None) -> str:
        return queries.note(graph, key, work.title, state, time.monotonic() - began, rows, job)

    def defer() -> Wait:
        order = query_job.Order(
            database=graph.layout.database, server=graph.layout.server, query=work.query, timeout=limits.query_timeout
        )
        job = graph.ctx._launch(work.title[:200], query_job.TASK, order.model_dump(mode="json"), services=True)
        label = note("running", job=job.id)
        text = (
            f"This query is slow, so it goes on in the background as **{label}**, for up to "
            f"{limits.query_timeout:g} seconds. Its answer will come to this thread, and you can ask other things "
            f"meanwhile. To stop it, say “cancel {label}”."
        )
        return Wait(job, "collect", text=text, data={**call, "fingerprint": work.fingerprint})

    if not limits.background_after:
        return defer()
    patience = min(limits.background_after, limits.query_timeout)
    try:
        with closing(graph.read(work.query.text, work.query.parameters, columns, timeout=patience)) as stream:
            total, rows = spool(stream)
    except TimedOut:
        if patience < limits.query_timeout:
            return defer()
        note("timed out")
        raise query_job.out_of_time(limits.query_timeout) from None
    except (Cancelled, Exception) as error:
        note("cancelled" if isinstance(error, Cancelled) else "failed")
        raise
    note("done", total)
    return _answer(work, total, rows, columns)


def collect(work: Work | Answer, job: Job) -> Answer:
    """The answer from a job's rows, unless the call no longer comes to the query that gave them."""
    if isinstance(work, Answer) or work.fingerprint != job.data["fingerprint"]:
        raise changed()
    fetched = query_job.Fetched.model_validate(job.result)
    return _answer(work, fetched.total, query_job.rows(work.graph.ctx._platform.files, fetched), fetched.columns)


def changed() -> Problem:
    return Problem("The graph, or a result that the question names, was changed while the query ran. Ask again.")


def _answer(work: Work, total: int, rows: Iterator[Any], columns: Sequence[str]) -> Answer:
    if total >= _WORTH_ANNOUNCING:
        work.graph.ctx.progress(f"Storing {total:,} rows")
    return work.answer(rows, columns)
