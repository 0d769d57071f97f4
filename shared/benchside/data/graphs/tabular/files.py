"""Puts a graph together from its files."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchside.data.graphs.records import Graph
from benchside.data.graphs.tabular.edges import Edges
from benchside.data.graphs.tabular.names import read_types
from benchside.data.graphs.tabular.nodes import read_nodes
from benchside.data.graphs.tabular.report import Report
from benchside.data.graphs.tabular.synonyms import read_synonyms
from benchside.errors import Problem


@dataclass(frozen=True)
class GraphFiles:
    nodes: Sequence[Path]
    edges: Sequence[Path]
    types: Path | None = None
    synonyms: Sequence[Path] = ()

    def digest(self) -> str:
        whole = hashlib.sha256()
        for path in filter(None, [*self.nodes, *self.edges, self.types, *self.synonyms]):
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        return whole.hexdigest()[:8]

    @contextmanager
    def read(self, report: Report, most_bad: int | None = None) -> Iterator[Graph]:
        """The graph's edges are in a scratch file, which the system removes however the process ends."""
        types = read_types(self.types, report) if self.types else {}
        nodes, synonyms = read_nodes(self.nodes, report)
        report.judge(self.nodes, most_bad)
        if not nodes:
            raise Problem("The graph has no nodes.")
        try:
            with closing(sqlite3.connect("")) as scratch:
                edges = Edges(scratch, nodes, types, report)
                for path in self.edges:
                    edges.add(path)
                report.judge(self.edges, most_bad)
                left_out = report.bad.total()
                for path in self.synonyms:
                    synonyms += read_synonyms(path, nodes, report)
                report.judge(self.synonyms, most_bad, lenient=True)
                edges.merge()
                unique = list(dict.fromkeys(synonyms))
                yield Graph(list(nodes.values()), edges, unique, stated=edges.vocabulary(), left_out=left_out)
        except sqlite3.OperationalError as error:
            raise Problem(f"The edges could not be sorted: {error}. Set TMPDIR to a folder with more room.") from None
