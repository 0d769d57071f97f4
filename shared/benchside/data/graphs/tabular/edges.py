"""Reads tables of edges into a scratch database, where rows about the same edge meet without filling memory."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from benchside.data.graphs.records import Edge, Node
from benchside.data.graphs.tabular.cells import Typing, agree
from benchside.data.graphs.tabular.names import LONGEST, Relation, Spellings, type_name
from benchside.data.graphs.tabular.nodes import node_id
from benchside.data.graphs.tabular.report import Report
from benchside.data.graphs.tabular.sheet import Sheet
from benchside.data.graphs.vocabulary import EdgeWords, Vocabulary, shape_key

_ROLES = {
    "source": (":start_id", "subject", "source_id", "from", "from_id", "start", "start_id", "src", "head", "source"),
    "target": (":end_id", "object", "target_id", "to", "to_id", "end", "end_id", "dst", "tail", "target"),
    "type": (":type", "predicate", "metaedge", "relation", "relationship", "edge_type", "type", "label", "interaction"),
    "negated": ("negated",),
}
# Bounds the work on two nodes that thousands of differing rows join.
_COMPARED = 50


class Edges:
    """Add each file, then `merge`. It can then be iterated any number of times."""

    def __init__(
        self, scratch: sqlite3.Connection, nodes: Mapping[str, Node], types: Mapping[str, Relation], report: Report
    ) -> None:
        self._db, self._types, self._report = scratch, types, report
        self._nodes = list(nodes.values())
        self._places = {key: place for place, key in enumerate(nodes)}
        self._typing, self._spellings = Typing(), Spellings(report)
        for relation in types.values():
            self._spellings.of(relation.type)
        self._kinds: dict[str, int] = {}
        self._used: set[Relation] = set()
        self._db.execute("CREATE TABLE given (kind INTEGER, source INTEGER, target INTEGER, cells TEXT)")
        self._db.execute("CREATE TABLE merged (kind INTEGER, source INTEGER, target INTEGER, properties TEXT)")

    def add(self, path: Path) -> None:
        self._db.executemany("INSERT INTO given VALUES (?, ?, ?, ?)", self._rows(path))

    def merge(self) -> None:
        self._db.executemany("INSERT INTO merged VALUES (?, ?, ?, ?)", self._merged())
        self._typing.explain(self._report)

    def __iter__(self) -> Iterator[Edge]:
        kinds, nodes = list(self._kinds), self._nodes
        for kind, source, target, properties in self._db.execute("SELECT * FROM merged"):
            yield Edge(nodes[source].id, kinds[kind], nodes[target].id, json.loads(properties) if properties else {})

    def vocabulary(self) -> Vocabulary:
        """What the types table says of the types that have edges."""
        return Vocabulary(
            edges={
                shape_key(each.source, each.type, each.target): EdgeWords(
                    description=each.description,
                    forward=[each.verb],
                    aliases=[each.code] if each.code else [],
                    mutual=each.mutual,
                )
                for each in self._used
            }
        )

    def _rows(self, path: Path) -> Iterator[tuple[int, int, int, str | None]]:
        sheet, report = Sheet(path, _ROLES, ["source", "target"]), self._report
        start, end = sheet.roles["source"], sheet.roles["target"]
        columns = {column.name.lstrip("@"): column for column in sheet.others}
        default = "" if "type" in sheet.roles else sheet.stem
        if default:
            report.note(f"{path} has no column of types, so its edges are of the type {type_name(default)}.")
        unlisted = set()
        for line, row in sheet.rows(report):
            first, second = node_id(row[start.place], start), node_id(row[end.place], end)
            source, target = self._places.get(first), self._places.get(second)
            given = default or sheet.cell(row, "type")
            relation = self._types.get(given)
            kind = relation.type if relation else self._spellings.of(type_name(given))
            if source is None or target is None:
                which, key = ("source", first) if source is None else ("target", second)
                report.reject(path, line, f"its {which} is not among the nodes" if key else f"it has no {which}", key)
                continue
            if not kind or len(kind) > LONGEST:
                report.reject(
                    path, line, f"its type has over {LONGEST} characters" if kind else "it has no type", given
                )
                continue
            if relation:
                ends = self._nodes[source].label, self._nodes[target].label
                if ends != (relation.source, relation.target):
                    if ends != (relation.target, relation.source):
                        cause = "its ends have other labels than the types table gives"
                        report.reject(path, line, cause, f"{first} {given} {second}")
                        continue
                    report.note(f"Edges of {given} that led from {ends[0]} to {ends[1]} were turned round.")
                    source, target = target, source
                if relation.mutual and source > target:
                    source, target = target, source
            elif self._types:
                unlisted.add(kind)
            if sheet.cell(row, "negated").lower() in ("true", "yes", "1", "t"):
                # Under its own type, it would answer questions with the opposite of what the data says.
                report.note(f"Negated edges of {kind} have the type NOT_{kind}.")
                kind = f"NOT_{kind}"
            elif relation:
                self._used.add(relation)
            cells = self._typing.cells(sheet, line, row, columns, kind) if columns else None
            yield self._kinds.setdefault(kind, len(self._kinds)), source, target, json.dumps(cells) if cells else None
        if unlisted:
            report.note(f"The types table does not list {', '.join(sorted(unlisted)[:20])}, found in {path}.")

    def _merged(self) -> Iterator[tuple[int, int, int, str | None]]:
        kinds = list(self._kinds)
        repeats = enriched = parallel = 0
        rows = self._db.execute("SELECT * FROM given ORDER BY kind, source, target, rowid")
        for (kind, source, target), group in groupby(rows, itemgetter(0, 1, 2)):
            edges: list[dict[str, Any]] = []
            for *_, cells in group:
                properties = self._typing.typed(json.loads(cells), kinds[kind]) if cells else {}
                same = next((edge for edge in edges[-_COMPARED:] if agree(edge, properties)), None) if edges else None
                if same is None:
                    edges.append(properties)
                elif same == properties:
                    repeats += 1
                else:
                    enriched += 1
                    same.update(properties)
            parallel += len(edges) - 1
            for edge in edges:
                yield kind, source, target, json.dumps(edge) if edge else None
        for count, text in (
            (repeats, "duplicate edge rows were loaded once"),
            (enriched, "edge rows were merged with another row of the same edge, with the properties of both"),
            (parallel, "edge rows join the same nodes as another but with other values, and are edges of their own"),
        ):
            if count:
                self._report.note(f"{count:,} {text}.")
