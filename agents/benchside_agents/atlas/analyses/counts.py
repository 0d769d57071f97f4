"""Answers about groups: how many are in each, and whether two groupings go together."""

from collections import Counter
from typing import Any

from benchside import Answer, Chart, Context, escape
from benchside.statistics import Association, Proportions
from benchside.wording import capitalised
from benchside_agents.atlas.analyses import charts
from benchside_agents.atlas.analyses.report import Report
from benchside_agents.atlas.analyses.sample import Groups, Sample
from benchside_agents.atlas.analyses.wording import (
    INTERVAL,
    TEST_COLUMNS,
    bounded,
    cells,
    interval,
    method,
    outcome,
    percent,
)

MOST_VALUES = 1000
MOST_SAID = 8


def crosstab(ctx: Context, sample: Sample, test: str) -> Answer:
    down, across = (sample.groups(series) for series in sample.series)
    counts = _count(down, across)
    report = Report(sample, f"Cross-tabulation of {down.name} and {across.name}")
    ordered = [[counts[i][j] for j in across.reference_last] for i in down.reference_last]
    found = report.compute(ctx, Association, counts=ordered, test=test)
    report.lead = f"{escape(capitalised(f'{down.name} and {across.name}'))}. {outcome(found.test)}"
    report.items = _lines(sample, down, across, counts)
    report.methods.append(method(found.test))
    report.cautions += found.test.doubts
    if found.difference:
        one, happened = down.labels[down.reference_last[0]], across.labels[across.reference_last[0]]
        what = f"“{across.name}: {happened}” in “{down.name}: {one}” against “{down.baseline}” (the reference)"
        odds = interval(found.effect, "ratio", absent="infinity")
        report.closing = escape(
            f"Odds ratio of {what}: {odds}. Difference in shares: {interval(found.difference, 'percent')}."
        )
        report.methods.append(f"Odds ratio: {found.effect_name}. Difference: Newcombe’s interval.")
        names = [*bounded("Odds ratio"), *bounded("Difference in shares")]
        effects = [*("infinity" if cell is None else cell for cell in found.effect.cells), *found.difference.cells]
    else:
        report.closing = f"{found.effect_name}: {interval(found.effect)}."
        names, effects = bounded(found.effect_name), list(found.effect.cells)
    ending = [*cells(found.test), *effects]
    rows: list[list[Any]] = [
        [label, *row, sum(row), *[None] * len(ending)] for label, row in zip(down.labels, counts, strict=True)
    ]
    rows.append([sample.everyone, *map(sum, zip(*counts, strict=True)), sample.count, *ending])
    columns = [down.head, *(f"{across.head}: {label}" for label in across.labels), "Total", *TEST_COLUMNS, *names]
    return report.answer(columns, rows, _shares(report, down, across, counts))


def distribution(ctx: Context, sample: Sample) -> Answer:
    series, *others = sample.series
    value = sample.groups(series, least=1, most=MOST_VALUES)
    by = sample.groups(others[0], least=1) if others else None
    groups = by or sample.whole()
    counts = _count(groups, value)
    report = Report(sample, f"Distribution of {value.name}" + (f" by {by.name}" if by else ""))
    order = list(range(len(value.labels)))
    if len(order) > MOST_SAID and not series.ordered:
        order.sort(key=lambda code: -sum(row[code] for row in counts))
    rows: list[list[Any]] = [
        [label, value.labels[code], row[code], sum(row)]
        for label, row in zip(groups.labels, counts, strict=True)
        for code in order
    ]
    found = report.compute(ctx, Proportions, counts=[r[2] for r in rows], totals=[r[3] for r in rows])
    rows = [[*row, *share.cells] for row, share in zip(rows, found.shares, strict=True)]
    columns = [groups.head, value.head, sample.heading, "Out of", "Share", *INTERVAL]
    report.lead = f"{escape(report.title)}:"
    report.items = _lines(sample, groups, value, counts)
    report.methods.append("The intervals of the shares are Wilson’s.")
    if by:
        return report.answer(columns, rows, _shares(report, by, value, counts))
    labels, heights = [row[1] for row in rows], [row[2] for row in rows]
    chart = charts.bars(labels, heights, category=value.head, quantity=sample.heading, title=report.title)
    return report.answer(columns[1:], [row[1:] for row in rows], chart)


def _count(down: Groups, across: Groups) -> list[list[int]]:
    pairs = Counter(zip(down.codes, across.codes, strict=True))
    return [[pairs[i, j] for j in range(len(across.labels))] for i in range(len(down.labels))]


def _lines(sample: Sample, down: Groups, across: Groups, counts: list[list[int]]) -> list[str]:
    lines = []
    for label, row in zip(down.labels, counts, strict=True):
        parts = list(zip(across.labels, row, strict=True))
        said = parts if len(parts) <= MOST_SAID else sorted(parts, key=lambda part: -part[1])[:MOST_SAID]
        shares = ", ".join(f"{name} {count:,} ({percent(count / sum(row))})" for name, count in said)
        more = f" and {len(parts) - len(said):,} more in the table" if len(said) < len(parts) else ""
        lines.append(f"{label} ({sample.counted(sum(row))}), by {across.name}: {shares}{more}")
    return lines


def _shares(report: Report, down: Groups, across: Groups, counts: list[list[int]]) -> Chart | None:
    if not report.can_colour(across):
        return None
    labels = [f"{label} (n = {sum(row):,})" for label, row in zip(down.labels, counts, strict=True)]
    return charts.shares(labels, across.labels, counts, (down.head, across.head), report.title)
