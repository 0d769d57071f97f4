"""Runs a tool's query: in the turn if it is quick, and otherwise as a job whose rows come back to the same code."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict

from benchside import Answer, Job, Problem, Query, Wait, graphs
from benchside_agents.kg.graph import Graph

_WORTH_ANNOUNCING = 20_000


class Settings(graphs.Limits):
    """The agent has no others."""

    model_config = ConfigDict(extra="forbid")


@dataclass(frozen=True)
class Work:
    """A query, and the way from its rows and their column names to an answer.

    A tool's arguments always give the same work, so a job's rows can finish it.
    """

    graph: Graph
    title: str
    query: Query
    answer: Callable[[Iterator[Any], Sequence[str]], Answer]


def run(work: Work, call: Mapping[str, Any]) -> Answer | Wait:
    """`call` is kept with a job, so that the continuation can prepare the same work again."""
    found = work.graph.run(work.query, work.title, "collect", call)
    return found if isinstance(found, Wait) else _answer(work, found)


def collect(work: Work | Answer, job: Job) -> Answer:
    """The answer from a job's rows, unless the call no longer comes to the query that gave them."""
    if isinstance(work, Answer):
        raise Problem(graphs.CHANGED)
    return _answer(work, work.graph.collect(work.query, job))


def _answer(work: Work, found: graphs.Rows) -> Answer:
    if found.total >= _WORTH_ANNOUNCING:
        work.graph.ctx.progress(f"Storing {found.total:,} rows")
    return work.answer(found.rows, found.columns)
