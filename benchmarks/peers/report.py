"""The figures side by side, and each target beside the best peer's figure."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from benchmarks.peers.entrants import OURS, PEERS
from benchmarks.peers.race import Figures


@dataclass(frozen=True)
class Row:
    title: str
    value: Callable[[Figures], float]
    digits: int = 0
    most: Sequence[float | None] = (None, None, None)
    """For each of our ways: the most that it may be."""
    times_better: Sequence[float | None] = (None, None, None)


ROWS = (
    Row("model calls before rows", lambda f: f.calls_before_rows, most=(0, 1, 2)),
    Row("model calls in a turn", lambda f: f.calls, most=(0, 2, None)),
    Row("time to first rows, ms", lambda f: f.first_rows_ms, times_better=(5, 1.6, 1.6)),
    Row("time to the turn's end, ms", lambda f: f.turn_ms),
    Row("prompts in a turn, KB", lambda f: f.prompt_bytes / 1e3, 1, most=(20, 20, 20)),
    Row("the same, a tenth of the way in", lambda f: f.early_prompt_bytes / 1e3, 1),
    Row("stored, MB", lambda f: f.stored_bytes / 1e6, 2, most=(3, 3, 3)),
    Row("CPU per turn, ms", lambda f: f.cpu_ms, times_better=(3, 3, 3)),
    Row("of which Postgres", lambda f: f.postgres_cpu_ms),
)


def _table(heading: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in (heading, ["---"] * len(heading), *lines))


def figures(found: Mapping[str, Figures]) -> str:
    lines = [[row.title, *(f"{row.value(each):,.{row.digits}f}" for each in found.values())] for row in ROWS]
    return _table(["", *found], lines)


def targets(found: Mapping[str, Figures]) -> str:
    heading = ["", "Benchside", "ours", "best peer", "peer ÷ ours", "target", "result"]
    return _table(heading, list(_judged(found)))


def _judged(found: Mapping[str, Figures]) -> Iterator[list[str]]:
    for row in ROWS:
        best = min(row.value(found[name]) for name in PEERS if name in found)
        for name, most, times in zip(OURS, row.most, row.times_better, strict=True):
            if name not in found or (most is None and times is None):
                continue
            ours = row.value(found[name])
            target = f"at most {most:g}" if times is None else f"{times:g} times better"
            held = ours <= (most if times is None else best / times)
            shown = [f"{value:,.{row.digits}f}" for value in (ours, best)]
            yield [row.title, name, *shown, f"{best / ours:.2f}" if ours else "", target, "held" if held else "MISSED"]
