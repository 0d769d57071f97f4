"""Whether reversed arrows are repaired, on the cases of Tomaž Bratanič's cypher-direction competition."""

import csv
import re
from pathlib import Path

from benchmarks.evaluation.bench import Bench
from benchside.data.graphs.cypher.repair import Review, arrows
from benchside.data.graphs.guard import outline
from benchside.data.graphs.layout import EdgeType, GraphLayout
from benchside.errors import Problem


def misses(data: Path) -> tuple[int, list[str]]:
    """The number of cases, and those not repaired to the very characters. No answer is right if no arrow fits."""
    with (data / "eval" / "cypher-direction" / "examples.csv").open(encoding="utf-8", newline="") as file:
        cases = list(csv.DictReader(file))
    return len(cases), [
        case["statement"] for case in cases if _repaired(case["statement"], case["schema"]) != case["correct_query"]
    ]


def _repaired(cypher: str, schema: str) -> str:
    """The cases' schemas list no properties and not every name, so only the arrows are checked."""
    triples = re.findall(r"\((\w+), *(\w+), *(\w+)\)", schema)
    edges = [EdgeType(source=source, type=kind, target=target, count=1) for source, kind, target in triples]
    try:
        found = Review(outline(cypher), GraphLayout(database="", nodes=[], edges=edges))
    except Problem:
        return ""
    tail = cypher.removeprefix(found.outline.text)
    arrows(found)
    return "" if found.impossible else found.outline.text + tail


def measure(bench: Bench) -> str:
    total, missed = misses(bench.data)
    return "\n".join([*(f"wrong: {cypher}" for cypher in missed), f"{total - len(missed)} of {total} right"])
