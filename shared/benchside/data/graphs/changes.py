"""Loads, connects, rewords or removes a graph: in the command's own process beside the server, or else in a job."""

import importlib
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol, TextIO

from benchside.data.graphs import catalogue, discover, ownership
from benchside.data.graphs.bolt_loading import BoltStore
from benchside.data.graphs.layout import KIND, Server
from benchside.data.graphs.records import Graph, Progress
from benchside.data.graphs.tabular.files import GraphFiles
from benchside.data.graphs.tabular.report import Report
from benchside.data.graphs.vocabulary import Vocabulary
from benchside.data.graphs.wire import CITATION, GraphSummary, NewChange, Outcome
from benchside.errors import BadArguments
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside.platform.store.sources import DataSource

_MOST_NOTES = 30


class Store(Protocol):
    """Where loaded graphs live."""

    def check(self, database: str | None) -> None:
        """Refuse a load that cannot work, before its files are read."""

    def load(self, source: DataSource, graph: Graph, database: str | None, progress: Progress) -> DataSource: ...

    def sweep(self) -> list[str]:
        """Delete what was replaced or removed, and say what had to stay."""


@dataclass
class Changing:
    db: Database
    settings: Settings
    change: NewChange
    progress: Progress
    listing: TextIO
    """Takes the bad rows."""
    outcome: Outcome = field(default_factory=Outcome)
    """Filled in also if `run` raises."""

    def run(self) -> None:
        change, store = self.change, self._store()
        words = Vocabulary.read(Path(change.vocabulary)) if change.vocabulary else Vocabulary()
        if change.action == "load":
            source = self._load(store, words)
        elif change.action == "connect":
            source = self._connect(words)
        elif change.action == "update":
            source = catalogue.amend(self.db, change.graph, words, self._citation())
        else:
            source = catalogue.remove(self.db, change.graph)
        self.outcome.graph = GraphSummary.of(source)
        if change.action != "update":
            self.outcome.notes += store.sweep()

    def _store(self) -> Store:
        if self.settings.home:  # Only a server on this machine has one, and with it the local runtime.
            local = importlib.import_module("benchside_infra.local.graphs.loading")
            if (folders := local.Folders(self.settings.home)).served_at(self.settings.neo4j_uri or ""):
                store: Store = local.FolderStore(self.db, folders)
                return store
        return BoltStore(self.db, self.settings)

    def _load(self, store: Store, words: Vocabulary) -> DataSource:
        change = self.change
        store.check(change.database)
        nodes, edges, synonyms = ([*map(Path, paths)] for paths in (change.nodes, change.edges, change.synonyms))
        files = GraphFiles(nodes, edges, Path(change.types) if change.types else None, synonyms)
        report = Report(self.listing, self.progress.advance)
        try:
            self.progress.begin("Reading the files", None)
            source = self._source(f"{datetime.now(UTC):%Y-%m-%d}.{files.digest()}")
            with files.read(report, change.max_bad_rows) as graph:
                return store.load(source, replace(graph, vocabulary=words), change.database, self.progress)
        finally:
            more = [f"There are {len(report.notes) - _MOST_NOTES:,} more notes."] if report.notes[_MOST_NOTES:] else []
            self.outcome.notes = [*report.notes[:_MOST_NOTES], *more, *report.faults()]
            self.outcome.bad_rows = report.bad.total()

    def _connect(self, words: Vocabulary) -> DataSource:
        change = self.change
        server = Server(uri=change.uri or "", user=change.user or "neo4j", password_variable=change.password_env)
        database = change.database or "neo4j"
        if change.password_env == "BENCHSIDE_NEO4J_PASSWORD" and server.uri != self.settings.neo4j_uri:
            raise BadArguments("BENCHSIDE_NEO4J_PASSWORD is sent only to BENCHSIDE_NEO4J_URI. Use another variable.")
        if ownership.find(self.db, server.uri, database):
            raise BadArguments(f"The database {database} holds a graph that Benchside loaded. It needs no connecting.")
        found = discover.Discovery(self.settings, database, server)
        source = found.publish(
            self.db, self._source(found.version), words, lambda text: self.progress.begin(text, None)
        )
        self.outcome.notes = found.notes
        return source

    def _citation(self) -> dict[str, str]:
        return self.change.model_dump(include=CITATION, exclude_none=True)

    def _source(self, version: str) -> DataSource:
        """A new version keeps the title, credit and licence that are not given again."""
        name = self.change.graph
        old = catalogue.current(self.db, name)
        kept = old.model_dump(include={"title", "credit", "licence"}) if old else {"title": name}
        return DataSource.model_validate({"kind": KIND, "name": name, "version": version, **kept, **self._citation()})
