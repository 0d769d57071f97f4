"""Asks each question of a set in a new thread, and counts the verdicts."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

from benchmarks.evaluation.bench import Bench
from benchmarks.evaluation.scoring import Question, Verdict, judge


def read(bench: Bench, file: Path) -> Iterator[Question]:
    """A line's answer is a literal, or SQL on the reference tables."""
    for line in map(json.loads, file.read_text().splitlines()):
        answer = line.get("answer")
        if line.get("sql"):
            values = [row[0] for row in bench.reference(line["on"]).execute(line["sql"])]
            answer = values if line["kind"] in ("names", "numbers") else values[0]
        yield Question(line["id"], line["on"], line["question"], line["kind"], answer, line.get("any_of", False))


def grbench(bench: Bench) -> Iterator[Question]:
    names = {name for (name,) in bench.reference("hetionet").execute("SELECT name FROM nodes")}
    for line in map(json.loads, (bench.data / "eval" / "grbench" / "questions.jsonl").read_text().splitlines()):
        given, asked = line["answer"], (f"grbench{line['qid']}", "hetionet", line["question"])
        if given in ("True", "False"):
            yield Question(*asked, "yes_no", given == "True")
        elif given.isdecimal():
            yield Question(*asked, "number", int(given))
        elif {"most", "majority"} & set(line["question"].lower().split()):
            yield Question(*asked, "winner", given)
        else:
            yield Question(*asked, "names", _split(given.split(", "), names))


def _split(parts: Sequence[str], names: set[str]) -> list[str] | None:
    """The key joins names with commas, and some names hold commas. The longest name that fits is taken."""
    for size in range(len(parts), 0, -1):
        if (name := ", ".join(parts[:size])) in names and (rest := _split(parts[size:], names)) is not None:
            return [name, *rest]
    return None if parts else []


def measure(bench: Bench, questions: Sequence[Question]) -> str:
    for source in dict.fromkeys(question.on for question in questions):
        bench.provide(source)
    verdicts: dict[str, Counter[Verdict]] = {}
    for question in questions:
        outcome = bench.ask(question.text, question.on)
        verdict = judge(question, outcome)
        for group in ("all", "answerable" if question.kind != "unanswerable" else "unanswerable", f"on {question.on}"):
            verdicts.setdefault(group, Counter())[verdict] += 1
        if verdict == "wrong" or (bench.verbose and verdict != "right"):
            said = " ".join(outcome.text.split())[:500]
            print(f"{verdict.upper()} {question.id}: {question.text}\n  key: {str(question.answer)[:150]}\n  {said}")
    return "\n".join(f"{group:14}{_shares(verdicts[group])}" for group in sorted(verdicts))


def _shares(counts: Counter[Verdict]) -> str:
    total = counts.total()
    return f"{total:4} questions: " + ", ".join(f"{counts[v]} {v} ({counts[v] / total:.1%})" for v in get_args(Verdict))
