"""python -m benchmarks.faults [--seed N] [--turns 1000] [--threads 50] [--workers 2]

The seed fixes the cases and where the blows fall among them. It cannot fix what each process is doing just then.
"""

import argparse
import asyncio
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.faults.checks import cards, endings
from benchmarks.faults.run import Outcome, run
from benchmarks.rig.server import machine


def report(outcome: Outcome) -> str:
    log = [frame for thread in outcome.threads for frame in thread.stored]
    cases = [(case, thread.went_well(case)) for thread in outcome.threads for case in thread.cases]
    kinds, well = Counter(case.kind for case, _ in cases), Counter(case.kind for case, good in cases if good)
    causes = Counter(re.sub(r"\d{3,}", "N", card["message"])[:140] for card in cards(log, "problem"))
    hit = {blow: f" ({times} with a turn in flight)" for blow, times in outcome.in_flight.items()}
    sections = {
        "Faults that landed": [f"{n:6} {fault}{hit.get(fault, '')}" for fault, n in sorted(outcome.faults.items())],
        "Endings": [f"{n:6} {status}" for status, n in Counter(e["status"] for _, e in endings(log)).most_common()],
        "Cases that ended as without faults": [f"{well[kind]:6} of {n} {kind}" for kind, n in sorted(kinds.items())],
        "Problems shown": [f"{n:6} {cause}" for cause, n in causes.most_common()],
        "Totals": [
            f"{sum(len(case.turns) for case, _ in cases):6} requests acknowledged, in {len(outcome.threads)} threads",
            f"{len(log):6} events, held against {sum(len(thread.seen) for thread in outcome.threads)} clients' logs",
            f"{outcome.retaken:6} turns cut off and taken up again",
            f"{outcome.starts.total():6} starts of {len(outcome.starts)} runs",
            f"{outcome.poisoned:6} workers killed by the poison, with {outcome.bystanders_hit} other turns in them",
        ],
        f"Breaches: {len(outcome.breaches)}": outcome.breaches[:50],
    }
    return "\n\n".join("\n".join([title, *lines]) for title, lines in sections.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"seed": 1, "turns": 1000, "threads": 50, "workers": 2}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    if given.turns < 1 or not 1 <= given.workers < given.threads:
        parser.error("It needs a turn, a worker, and more threads than workers.")
    folder, began = Path(tempfile.mkdtemp(prefix="benchside-faults-")), time.monotonic()
    print(f"Seed {given.seed}, in {folder}, which is kept unless the run passes.", flush=True)
    outcome = asyncio.run(run(folder, given.seed, given.turns, given.threads, given.workers))
    print(f"{time.monotonic() - began:.0f} s on {machine()}\n\n{report(outcome)}")
    if not outcome.breaches:
        shutil.rmtree(folder)
    return bool(outcome.breaches)


if __name__ == "__main__":
    sys.exit(main())
