"""Links BC5CDR's mentions to Hetionet with `kg link`, once with their annotated type and once with none."""

import csv
import json
from collections.abc import Mapping, Sequence

from benchmarks.evaluation.bench import Bench

_TYPES = {"Chemical": ["Compound"], "Disease": ["Disease", "Symptom"]}


def measure(bench: Bench) -> str:
    bench.provide("hetionet")
    with (bench.data / "eval" / "bc5cdr" / "mentions.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if row["match"] == "exact"]
    typed = [
        mark
        for kind, labels in _TYPES.items()
        for mark in _marks(bench, [r for r in rows if r["type"] == kind], labels)
    ]
    lines = []
    for way, marks in (("with its type", typed), ("with no type", _marks(bench, rows, []))):
        for split in ("train", "dev"):
            own = [(right, sure) for where, right, sure in marks if where == split]
            right, wrong = sum(right for right, _ in own), sum(sure and not right for right, sure in own)
            lines.append(
                f"{way:14}{split:6}{len(own)} mentions: {right / len(own):.1%} right at rank 1, "
                f"{wrong / len(own):.1%} sure and wrong"
            )
    return "\n".join(lines)


def _marks(bench: Bench, rows: Sequence[Mapping[str, str]], labels: Sequence[str]) -> list[tuple[str, bool, bool]]:
    given = "".join(f"{row['mention']}\n" for row in rows)
    printed = bench.run("kg", "link", "hetionet", *(f"--type={label}" for label in labels), given=given)
    return [
        (row["split"], any(c["id"] in row["hetionet_ids"].split("|") for c in found["candidates"][:1]), found["sure"])
        for row, found in zip(rows, map(json.loads, printed.splitlines()), strict=True)
    ]
