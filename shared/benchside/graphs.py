"""The knowledge graphs that the user may see, and read-only Cypher on them. Public."""

import hashlib
import json
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError

from benchside.data.graphs import bolt, ownership
from benchside.data.graphs.cypher import shapes
from benchside.data.graphs.cypher.repair import Review, review
from benchside.data.graphs.cypher.tokens import Token, edited
from benchside.data.graphs.cypher.tokens import written as quote
from benchside.data.graphs.guard import MAX_CHARACTERS, check
from benchside.data.graphs.layout import KIND, EdgeType, Example, GraphLayout, NodeType, Property
from benchside.data.graphs.queries import job as query_job
from benchside.data.graphs.queries import log
from benchside.data.graphs.queries.log import QueryRecord
from benchside.data.graphs.queries.spool import spool
from benchside.errors import BadArguments, BadSettings, Cancelled, Problem, TimedOut
from benchside.platform import ids, jobs
from benchside.platform.protocol.cards import EntityColumn, Query
from benchside.platform.results import Job, Table, Wait
from benchside.platform.store import sources
from benchside.platform.store.sources import DataSource
from benchside.reader import words
from benchside.sdk.context import Context
from benchside.wording import explain, listed

__all__ = [
    "CHANGED",
    "MAX_CHARACTERS",
    "Cypher",
    "DataSource",
    "EdgeType",
    "Example",
    "Graph",
    "GraphLayout",
    "Limits",
    "NodeType",
    "Property",
    "QueryRecord",
    "Rows",
    "Written",
    "cancel",
    "check",
    "check_server",
    "noun",
    "queries",
    "quote",
    "spool",
    "visible",
]

CHANGED = "The graph, or a result that the question names, was changed while the query ran. Ask again."


class Limits(BaseModel):
    """The settings, in seconds, of an agent that calls `Graph.run`."""

    background_after: float = Field(8, ge=0)
    query_timeout: float = Field(600, gt=0, le=bolt.LONGEST_SECONDS)

    @classmethod
    def of(cls, ctx: Context) -> Self:
        try:
            return cls.model_validate(ctx.settings)
        except ValidationError as error:
            raise BadSettings(f"agents.{ctx.agent}.settings: {explain(error)}") from None


@dataclass(frozen=True)
class Rows:
    """The result of a query that has ended. `rows` can be read once."""

    columns: Sequence[str]
    total: int
    rows: Iterator[Any]


@dataclass(frozen=True)
class Graph:
    ctx: Context
    source: DataSource

    @cached_property
    def layout(self) -> GraphLayout:
        return GraphLayout.model_validate(self.source.layout)

    @property
    def labels(self) -> list[str]:
        return [node.label for node in self.layout.nodes]

    def node(self, label: str) -> NodeType:
        exact = [node for node in self.layout.nodes if node.label == label]
        for node in exact or [node for node in self.layout.nodes if node.label.casefold() == label.casefold()]:
            return node
        raise BadArguments(f"{self.source.title} has no label {label}. It has {listed(self.labels, most=40)}.")

    def namespaces(self, label: str) -> list[str]:
        return self.node(label).namespaces or [f"graph:{self.source.name}"]

    def entity_column(self, label: str, id_column: str, name_column: str | None) -> EntityColumn:
        namespace = "+".join(self.namespaces(label))
        return EntityColumn(type=label, id_column=id_column, name_column=name_column, namespace=namespace)

    def review(self, cypher: str, mutual: Callable[[EdgeType], bool] = lambda edge: bool(edge.mutual)) -> "Cypher":
        """Refuse a name that the layout lacks, and repair what can have only one meaning. Nothing is queried."""
        return Cypher(self, review(cypher, self.layout, self.source.title, mutual))

    def read(
        self,
        cypher: str,
        parameters: Mapping[str, Any] | None = None,
        columns: list[str] | None = None,
        timeout: float = 20,
    ) -> Generator[list[Any], None, None]:
        """Stream a read-only query's rows, and fill `columns` with their names. Cancelling the turn stops it."""
        self.ctx.check_cancelled()
        settings, database = self.layout.access(self.ctx._platform.settings), self.layout.database
        rows = bolt.read(settings, database, cypher, parameters, timeout=timeout, columns=columns, stop=self.ctx._stop)
        return self._checked(rows) if self.layout.claim else rows

    def _checked(self, rows: Generator[list[Any], None, None]) -> Generator[list[Any], None, None]:
        yield from rows
        ownership.check_whole(self.ctx._platform.db, self.ctx._platform.settings, self.layout)

    def run(self, query: Query, title: str, then: str, data: Mapping[str, Any] | None = None) -> Rows | Wait:
        """Run a tool's main query, and record it. A slow one becomes a job, which the continuation `then` collects."""
        ctx, limits, began = self.ctx, Limits.of(self.ctx), time.monotonic()
        fingerprint, columns = self._fingerprint(query), list[str]()
        key = ids.derive(ctx.key, fingerprint)

        def note(state: log.State, rows: int | None = None, job: str | None = None) -> str:
            seconds = time.monotonic() - began
            return log.note(ctx._platform.db, key, ctx.thread, self.source.name, title, state, seconds, rows, job)

        order = query_job.Order(
            database=self.layout.database,
            server=self.layout.server,
            query=query,
            timeout=limits.query_timeout,
            agent=ctx.agent,
        )
        if patience := min(limits.background_after, limits.query_timeout):
            try:
                with closing(self.read(query.text, query.parameters, columns, timeout=patience)) as stream:
                    total, rows = spool(stream)
            except TimedOut:
                if patience == limits.query_timeout:
                    note("timed out")
                    raise order.out_of_time() from None
            except (Cancelled, Exception) as error:
                note("cancelled" if isinstance(error, Cancelled) else "failed")
                raise
            else:
                note("done", total)
                return Rows(columns, total, rows)
        job = ctx._launch(title[:200], query_job.TASK, order.model_dump(mode="json"), services=True)
        label = note("running", job=job.id)
        text = (
            f"This query is slow, so it goes on in the background as **{label}**, for up to "
            f"{limits.query_timeout:g} seconds. Its answer will come to this thread, and you can ask other things "
            f"meanwhile. To stop it, say “cancel {label}”."
        )
        return Wait(job, then, text=text, data={**(data or {}), "fingerprint": fingerprint})

    def collect(self, query: Query, job: Job) -> Rows:
        """The rows of a job that `run` started, unless it ran another query or on another version of the graph."""
        if self._fingerprint(query) != job.data["fingerprint"]:
            raise Problem(CHANGED)
        fetched = query_job.Fetched.model_validate(job.result)
        return Rows(fetched.columns, fetched.total, query_job.rows(self.ctx._platform.files, fetched))

    def _fingerprint(self, query: Query) -> str:
        """Stored with a waiting job, so a change here fails the jobs that wait across an upgrade."""
        values = {k: sorted(map(repr, v)) if isinstance(v, list) else v for k, v in query.parameters.items()}
        place = self.layout.claim or self.layout.database
        whole = json.dumps([place, query.text, values], sort_keys=True, default=repr)
        return hashlib.sha256(whole.encode()).hexdigest()


@dataclass(frozen=True)
class Written:
    """A string that a query compares a property with."""

    text: str
    property: str
    labels: frozenset[str]
    """Those that the property's node may have. Empty if it is not a node's."""
    _token: Token = field(repr=False)


class Cypher:
    """A query that somebody wrote, checked against a graph's layout and repaired."""

    def __init__(self, graph: Graph, found: Review) -> None:
        self._graph, self._review = graph, found
        self.notes = found.notes
        """What was repaired."""
        self.doubts = found.doubts
        """Why it may match less than its writer expects."""

    @property
    def text(self) -> str:
        return self._review.outline.text

    @property
    def parameters(self) -> set[str]:
        return set(self._review.outline.parameters)

    @property
    def title(self) -> str:
        return shapes.subject(self._review, noun)

    @property
    def strings(self) -> list[Written]:
        found = []
        for use in (use for use in self._review.outline.properties if use.strings):
            labels = (self._review.labels(use.owner) or self._graph.labels) if use.owner.variable.kind == "node" else ()
            found += [Written(token.value, use.key.value, frozenset(labels), token) for token in use.strings]
        return found

    def replace(self, changes: Mapping[Written, str]) -> None:
        """Write other strings in the place of some of `strings`."""
        self._review.apply([written._token.becomes(new) for written, new in changes.items()])

    @property
    def inner_limit(self) -> bool:
        """Whether it has a LIMIT other than the one that `limit` gives."""
        return self._review.outline.limits > (self.limit is not None)

    @property
    def limit(self) -> tuple[int, str] | None:
        """Its closing LIMIT, and a query for the first row that this leaves out."""
        if not (last := shapes.result(self._review)) or not last.paging:
            return None
        start, end, skip, limit = last.paging
        return limit, edited(self.text, [(start, end, f"SKIP {skip + limit} LIMIT 1")])

    @property
    def is_network(self) -> bool:
        """Whether it returns paths or relationships, so that its table is a Subgraph."""
        return shapes.network(self._review) is not None

    def query(self, parameters: Mapping[str, Any] | None = None) -> Query:
        """What to run. A network's is continued, to give each relationship once, with both ends."""
        network = shapes.network(self._review)
        return Query(
            language="cypher", text=network.cypher if network else self.text, parameters=dict(parameters or {})
        )

    def table(self, columns: Sequence[str], rows: Iterable[list[Any]]) -> Table:
        """The rows of `query`, with their entities declared."""
        if network := shapes.network(self._review):
            return network.subgraph(self._graph.layout, self._graph.entity_column, rows)
        return shapes.table(self._review, self._graph.entity_column, columns, rows)


def visible(ctx: Context, *, every: bool = False) -> list[Graph]:
    """The user's graphs. If they picked a source, only that one counts, unless `every` is set."""
    found = sources.visible(ctx._platform.db, ctx.user, KIND) if every else ctx._sources(KIND)
    return [Graph(ctx, source) for source in found]


def noun(label: str) -> str:
    """A label or relationship type in words: `biolink:GeneFamily` is "gene family"."""
    return words.spell_out(label.rpartition(":")[2])


def check_server(ctx: Context) -> None:
    """Raise unless the graph server can be logged in to."""
    bolt.check(ctx._platform.settings)


def queries(ctx: Context, label: str | None = None, limit: int = 100) -> list[QueryRecord]:
    """This thread's, and those still running in the user's other threads: the running ones first, then the newest."""
    return log.records(ctx._platform.db, ctx.user, ctx.thread, label, limit)


def cancel(ctx: Context, query: QueryRecord) -> None:
    """Stop one of `queries` that is still open."""
    jobs.cancel(ctx._platform, query.thread, query.job or "")
