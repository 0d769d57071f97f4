"""Counts who matched, who is unknown and who lacks a value, and says so."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from benchside import Context
from benchside.tables import Column
from benchside.wording import capitalised
from benchside_agents.atlas.query import compile
from benchside_agents.atlas.query.grounding import run
from benchside_agents.atlas.query.selection import Measure, Rows, Selected, Step, one


class Gaps(NamedTuple):
    """Among the units that match, for one measure."""

    missing: int
    disagreeing: int
    repeated: int
    """Those with more than one row."""


@dataclass
class Tally:
    total: int
    unknown: int
    """Those that no step rules out, but that some step cannot decide."""
    after: list[int]
    undecided: list[int]
    gaps: list[Gaps]

    @property
    def matched(self) -> int:
        return self.after[-1] if self.after else self.total


def count(ctx: Context, selected: Selected, measures: Sequence[Measure] = ()) -> Tally:
    [row] = run(ctx, selected, compile.tally(selected, measures)).rows
    total, unknown, *rest = row
    counts = iter(rest)
    steps = list(islice(counts, 2 * len(selected.steps)))
    return Tally(total, unknown, steps[::2], steps[1::2], [Gaps(*islice(counts, 3)) for _ in measures])


def steps(selected: Selected, tally: Tally) -> list[tuple[str, int]]:
    """How many there were at the start, and after each filter."""
    start = f"{capitalised(selected.table.plural)} in {selected.atlas.name}{selected.among()}"
    return [
        (start, tally.total),
        *((capitalised(s.says()), n) for s, n in zip(selected.steps, tally.after, strict=True)),
    ]


def filtering(selected: Selected, tally: Tally) -> str:
    """The same, as a sentence for a methods section."""
    left = [f"{n:,} after requiring that {s.says()}" for s, n in zip(selected.steps, tally.after, strict=True)]
    if not left:
        return ""
    return f"Of {selected.table.counted(tally.total)}, there remained {', and then '.join(left)}."


def method(selected: Selected, tally: Tally, opening: str) -> str:
    parts = [opening, filtering(selected, tally), *unknowns(selected, tally), *rules(selected)]
    return " ".join(filter(None, parts))


def unknowns(selected: Selected, tally: Tally) -> list[str]:
    if not tally.unknown:
        return []
    table = selected.table
    causes = [f"{_cause(step)} for {n:,}" for step, n in zip(selected.steps, tally.undecided, strict=True) if n]
    return [f"Left out as unknown: {tally.unknown:,} of all {table.counted(tally.total)} ({'; '.join(causes)})."]


def rules(selected: Selected, measures: Sequence[Measure] = ()) -> list[str]:
    """How rows of other tables were turned into one answer for each unit."""
    tests = [test for step in [*selected.scope, *selected.steps] for test in step.tests if not test.label]
    every = [*(test.rows for test in tests), *(m.rows for m in measures if not m.column or m.by_gene)]
    if not (several := [rows for rows in every if rows.route.several]):
        return []
    plurals = " or ".join(dict.fromkeys(rows.table.plural for rows in several))
    said = [f"{capitalised(one(selected.table.row))} counts once, however many {plurals} match."]
    if covered := next((rows for rows in several if rows.coverage), None):
        parent = next(t for t in selected.atlas.layout.tables if t.name == covered.route.down[-1].parent)
        whose = f"the panel of at least one of its {parent.plural}" if len(covered.route.down) > 1 else "its panel"
        said[0] += f" One with none counts as “no” only if {whose} covered the gene; otherwise it is unknown."
    if any(rows.coverage and rows.coverage.inferred for rows in several):
        said.append(
            "The panels' gene lists were not given, so a panel is taken to cover only the genes ever seen on it. "
            "For a rarely affected gene, too few may count as profiled."
        )
    return said


def censoring(column: Column) -> str:
    return (
        f"{capitalised(column.shown)} ({column.name}) is censored: where {column.censored_by} shows no event, the true "
        "time is longer than the one recorded. Plain counts and averages of it are not estimates of survival."
    )


def lacking(measure: Measure) -> str:
    """Such as "age is missing"."""
    if measure.cohorts:
        return "none of the cohorts holds"
    if measure.by_gene:
        return f"{measure.rows.table.plural} were not profiled"
    if measure.column and measure.several and (measure.rows.conditions or measure.rows.coverage):
        return f"there is no such {measure.rows.table.row} with {one(measure.column.shown)}"
    if measure.column:
        return f"{measure.column.shown} is missing"
    return _causes(measure.read)


def _cause(step: Step) -> str:
    return _causes([test.rows for test in step.tests])


def _causes(every: Sequence[Rows]) -> str:
    said = []
    for rows in every:
        if rows.coverage:
            genes = rows.genes
            gene = " or ".join(genes) if 0 < len(genes) < 4 else "a gene"
            said.append(f"{gene} {'may not have been' if rows.coverage.inferred and genes else 'was not'} profiled")
        gappy = [c for c in rows.conditions if c.column.missing and c.operator not in ("missing", "present")]
        said += [f"{c.column.shown} is missing" for c in gappy if not (rows.coverage and rows.names_genes(c))]
        said += [f"{c.other.shown} is missing" for c in rows.conditions if c.other and c.other.missing]
    return " or ".join(dict.fromkeys(said)) or "a related row is missing"
