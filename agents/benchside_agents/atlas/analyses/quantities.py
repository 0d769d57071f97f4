"""Answers about quantities: their distribution, their differences between groups, and their correlation."""

from typing import Any

from benchside import Answer, BadArguments, Context, escape
from benchside.statistics import Comparison, Correlation, Description, Spread
from benchside.wording import capitalised
from benchside_agents.atlas.analyses import charts
from benchside_agents.atlas.analyses.report import Report
from benchside_agents.atlas.analyses.sample import Sample, Series
from benchside_agents.atlas.analyses.wording import (
    INTERVAL,
    TEST_COLUMNS,
    bounded,
    cells,
    interval,
    method,
    number,
    outcome,
    p_value,
)

_SPREAD = ["Median", "Lower quartile", "Upper quartile", *bounded("Mean"), "SD", "Minimum", "Maximum"]
_BOXES = "Boxes show the median and quartiles, and whiskers the last value within 1.5 box lengths."


def distribution(ctx: Context, sample: Sample) -> Answer:
    value, *others = sample.series
    by = sample.groups(others[0], least=1) if others else None
    groups = by or sample.whole()
    report = Report(sample, f"Distribution of {value.name}" + (f" by {by.name}" if by else ""))
    found = report.compute(ctx, Description, values=value.values, groups=groups.codes)
    named = list(zip(groups.labels, found.groups, strict=True))
    middle = escape(f"{number(found.groups[0].median)} {value.unit}")
    report.lead = escape(report.title) + (":" if by else f": the median is **{middle}**.")
    if value.censored:
        report.lead = (
            f"{escape(capitalised(value.name))} is a censored time. These figures describe the times as recorded, and "
            "**are not estimates of survival**: for those, ask for a Kaplan-Meier curve."
        )
    for label, group in named:
        extremes = f"range {number(group.least)} to {number(group.most)}"
        report.items.append(f"{f'{label}: ' if by else ''}{_says(sample, value, group)}, {extremes}")
    report.methods.append("Quartiles are interpolated, the SD is the sample’s, and the mean’s interval is Student’s.")
    if by:
        chart = charts.boxes(by.labels, found.groups, by.head, value.titled, report.title)
        report.methods.append(_BOXES)
    else:
        chart = charts.histogram(found, value.titled, sample.heading, report.title)
        report.methods.append("Each bar includes its lower end.")
    return report.answer([groups.head, sample.heading, *_SPREAD], [[name, *_cells(g)] for name, g in named], chart)


def compare(ctx: Context, sample: Sample, test: str) -> Answer:
    value, by = _measured(sample, sample.series[0]), sample.groups(sample.series[1])
    if test in ("t", "mann-whitney") and len(by.labels) > 2:
        raise BadArguments(
            f"That test compares two groups, and {by.name} has {len(by.labels)} ({', '.join(by.labels)}). "
            f"Name two, or ask for {'ANOVA' if test == 't' else 'the Kruskal-Wallis test'}."
        )
    report = Report(sample, f"Comparison of {value.name} by {by.name}")
    found = report.compute(ctx, Comparison, values=value.values, groups=by.codes, reference=by.reference, test=test)
    effect = "probability of a higher value than" if found.ranked else "difference in means from"
    effect += f" {by.baseline}"
    rows = []
    for code, (group, size) in enumerate(zip(found.groups, found.effects, strict=True)):
        said = f"; {effect}: {interval(size, unit='' if found.ranked else value.unit)}" if size else ""
        report.items.append(f"{by.marked(code)}: {_says(sample, value, group)}{said}")
        rows.append([by.labels[code], *_cells(group), *(size.cells if size else [None] * 3), *[None] * 4])
    rows.append([sample.everyone, sample.count, *[None] * (len(_SPREAD) + 3), *cells(found.test)])
    report.lead = f"{escape(capitalised(f'{value.name} by {by.name}'))}. {outcome(found.test)}"
    how = "Brunner and Munzel’s (0.5 means no difference; ties count half)" if found.ranked else "Welch’s"
    several = ", and are not adjusted for multiple comparisons" if len(by.labels) > 2 else ""
    report.methods += [method(found.test), f"The effects’ intervals are {how}{several}.", _BOXES]
    report.cautions += found.test.doubts
    columns = [by.head, sample.heading, *_SPREAD, *bounded(capitalised(effect)), *TEST_COLUMNS]
    return report.answer(columns, rows, charts.boxes(by.labels, found.groups, by.head, value.titled, report.title))


def correlate(ctx: Context, sample: Sample, how: str) -> Answer:
    x, y = (_measured(sample, series) for series in sample.series)
    if sample.count < 4:
        raise BadArguments(f"A correlation needs at least 4 pairs of values, and there are {sample.count}.")
    report = Report(sample, f"Correlation of {x.name} and {y.name}")
    found = report.compute(ctx, Correlation, x=x.values, y=y.values, method=how)
    test, coefficient = found.test, found.coefficient
    report.lead = (
        f"{test.name} of {escape(x.name)} and {escape(y.name)} in {escape(sample.counted(sample.count))}: "
        f"**{test.symbol} = {interval(coefficient)}, {p_value(test.p)}**."
    )
    report.methods += [method(test), *(["The line is the least-squares fit."] if found.line else [])]
    report.cautions += test.doubts
    row = [x.name, y.name, sample.count, test.name, *coefficient.cells, test.df, test.p]
    chart = charts.scatter(list(zip(x.values, y.values, strict=True)), found.line, (x.titled, y.titled), report.title)
    return report.answer(["X", "Y", sample.heading, "Test", "Coefficient", *INTERVAL, "df", "p-value"], [row], chart)


def _measured(sample: Sample, series: Series) -> Series:
    if series.censored:
        raise BadArguments(
            f"{capitalised(series.name)} is a censored time, which this test would take for the time of the event. "
            "Ask for survival by group (a log-rank test) or for a Cox model."
        )
    if not series.quantity:
        raise BadArguments(
            f"{capitalised(series.name)} is not a quantity. Cross-tabulate it with other groups, or compare a quantity "
            "between its groups."
        )
    return sample.varying(series)


def _says(sample: Sample, value: Series, group: Spread) -> str:
    unit = f" {value.unit}" if value.unit else ""
    median = f"median {number(group.median)}{unit} (quartiles {number(group.q1)} to {number(group.q3)})"
    sd = "" if group.sd is None else f" (SD {number(group.sd)})"
    return f"{sample.counted(group.count)}, {median}, mean {number(group.mean.value)}{sd}"


def _cells(group: Spread) -> list[Any]:
    return [group.count, group.median, group.q1, group.q3, *group.mean.cells, group.sd, group.least, group.most]
