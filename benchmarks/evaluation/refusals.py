"""How many of text2cypher's queries the guard and the schema check refuse, each against its own schema."""

import ast
import csv
import gzip
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.evaluation.bench import Bench
from benchside.data.graphs.cypher.repair import Review, review
from benchside.data.graphs.guard import outline
from benchside.data.graphs.layout import EdgeType, GraphLayout, NodeType
from benchside.errors import Problem


@dataclass(frozen=True)
class Verdict:
    cypher: str
    flag: str
    """The corpus's own: valid, syntax error or false schema."""
    had_rows: bool
    outcome: str
    """Passed, repaired, warned (it runs, and the answer says what cannot match) or refused."""
    reason: str


def verdicts(data: Path) -> Iterator[Verdict]:
    folder = data / "eval" / "text2cypher"
    layouts = {row["database"]: _layout(row) for row in _rows(folder / "text2cypher_schemas.csv.gz")}
    for row in _rows(folder / "text2cypher_gpt4turbo.csv.gz"):
        flag = "syntax error" if row["syntax_error"] == "True" else "false schema" if row["false_schema"] else "valid"
        try:
            if layout := layouts.get(row["database"]):
                found = review(row["cypher"], layout)
            else:
                flag += ", with no schema given (guard only)"
                found = Review(outline(row["cypher"]), GraphLayout(database="", nodes=[], edges=[]))
            outcome = "warned" if found.doubts else "repaired" if found.notes else "passed"
            reason = " ".join([*found.doubts, *found.notes])
        except Problem as problem:
            outcome, reason = "refused", str(problem)
        yield Verdict(row["cypher"], flag, row["returns_results"] == "True", outcome, reason)


def _rows(path: Path) -> Iterator[dict[str, str]]:
    csv.field_size_limit(10**8)
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)


def _layout(row: dict[str, str]) -> GraphLayout:
    schema = ast.literal_eval(row["structured_schema"])

    def keys(part: str, name: str) -> list[str]:
        return [each["property"] for each in schema[part].get(name, [])]

    edges = [
        EdgeType(type=e["type"], source=e["start"], target=e["end"], count=1, properties=keys("rel_props", e["type"]))
        for e in schema["relationships"]
    ]
    labels = {*schema["node_props"], *(end for edge in edges for end in (edge.source, edge.target))}
    nodes = [
        NodeType(label=label, count=1, id_property="", name_property="", properties=keys("node_props", label))
        for label in sorted(labels)
    ]
    return GraphLayout(database=row["database"], nodes=nodes, edges=edges)


def measure(bench: Bench) -> str:
    lines = []
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for verdict in verdicts(bench.data):
        counts[verdict.flag][verdict.outcome] += 1
        if verdict.flag == "valid" and verdict.had_rows:
            counts["valid, and returned rows"][verdict.outcome] += 1
        if bench.verbose and (verdict.flag, verdict.outcome) == ("valid", "refused"):
            lines.append(f"{' '.join(verdict.cypher.split())}\n  {verdict.reason}")
    for flag, own in counts.items():
        lines.append(
            f"{flag}: {own['refused']:,} of {own.total():,} refused ({own['refused'] / own.total():.2%}), "
            f"{own['repaired']:,} repaired, {own['warned']:,} run with a warning"
        )
    return "\n".join(lines)
