"""Answers about the time to an event: Kaplan-Meier curves and Cox models."""

from statistics import median as middle
from typing import Any

from benchside import Answer, BadArguments, Context, escape
from benchside.statistics import Cox, Curve, Survival, Term
from benchside.wording import capitalised
from benchside_agents.atlas.analyses import charts
from benchside_agents.atlas.analyses.follow_up import Followed
from benchside_agents.atlas.analyses.report import Report
from benchside_agents.atlas.analyses.sample import Groups, Series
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

FEW_EVENTS = 10


def survival(ctx: Context, followed: Followed, at: list[float]) -> Answer:
    sample, time = followed.sample, followed.time
    by = sample.groups(followed.others[0]) if followed.others else None
    groups = by or sample.whole()
    report = Report(sample, f"Kaplan-Meier analysis of {followed.name}" + (f" by {by.name}" if by else ""))
    arguments = {"time": time.values, "event": followed.events, "groups": groups.codes, "reference": groups.reference}
    found = report.compute(ctx, Survival, **arguments, at=at)
    ratios = {term.level: term for term in found.ratios}
    suffix = f" {time.unit}" if time.unit else ""

    def says(curve: Curve) -> str:
        median = interval(curve.median, unit=time.unit, absent="not reached")
        rates = "".join(
            f"; event-free at {number(when)}{suffix}: {interval(rate, 'percent')}"
            if rate.value is not None
            else f"; nobody was followed to {number(when)}{suffix}"
            for when, rate in zip(at, curve.at, strict=True)
        )
        return f"{sample.counted(curve.count)}, {_events(curve.events)}, median {median}{rates}"

    def row(label: str, curve: Curve) -> list[Any]:
        median = ["not reached" if cell is None else cell for cell in curve.median.cells]
        return [label, curve.count, curve.events, *median, *(cell for rate in curve.at for cell in rate.cells)]

    columns = [groups.head, sample.heading, "Events", *bounded(f"Median ({time.unit})" if time.unit else "Median")]
    columns += [name for when in at for name in bounded(f"Survival at {when:.10g}{suffix}")]
    rows = [row(label, curve) for label, curve in zip(groups.labels, found.curves, strict=True)]
    if by and found.test:
        report.lead = f"{escape(capitalised(f'{followed.name} by {by.name}'))}. {outcome(found.test)}"
        for code, curve in enumerate(found.curves):
            term = ratios.get(code)
            against = f"; hazard ratio {interval(term.ratio, 'ratio')} against {by.baseline}" if term else ""
            report.items.append(f"{by.marked(code)}: {says(curve)}{against}")
            rows[code] += [*(term.ratio.cells if term else [None] * 3), *[None] * len(TEST_COLUMNS)]
            if term:
                report.cautions += _doubts(by.named(code), term)
        columns += [*bounded(f"Hazard ratio against {by.baseline}"), *TEST_COLUMNS]
        rows.append([*row(sample.everyone, found.overall), None, None, None, *cells(found.test)])
        report.methods += [method(found.test), "Hazard ratios are from an unadjusted Cox model (Efron ties)."]
        report.cautions += [*found.test.doubts, *([f"No hazard ratios. {found.no_ratios}"] if found.no_ratios else [])]
    else:
        median = interval(found.overall.median, unit=time.unit, absent="not reached")
        report.lead = f"Median {escape(followed.name)}, by Kaplan-Meier: **{escape(median)}**."
        report.items.append(says(found.overall))
    if few := [f"“{groups.named(code)}”" for code, curve in enumerate(found.curves) if curve.events < 5]:
        report.cautions.append(f"Fewer than 5 events in {', '.join(few)}: intervals and p-values are rough.")
    report.methods += [followed.meaning, "Kaplan-Meier intervals use Greenwood’s variance on the log scale."]
    if found.follow_up is not None:
        report.methods.append(f"Median follow-up (reverse Kaplan-Meier): {number(found.follow_up)}{suffix}.")
    caption = f"Log-rank {p_value(found.test.p)}" if found.test else ""
    chart = None
    if report.can_colour(groups):
        chart = charts.curves(groups.labels, found, groups.head, time.titled, caption, report.title)
    return report.answer(columns, rows, chart)


def follow_up(ctx: Context, followed: Followed) -> Answer:
    sample, time = followed.sample, followed.time
    report, whole = Report(sample, f"Median follow-up ({time.name})"), sample.whole()
    arguments = {"time": time.values, "event": followed.events, "groups": whole.codes, "reference": whole.reference}
    reverse = report.compute(ctx, Survival, **arguments, at=[]).follow_up
    recorded, low, high = middle(time.values), min(time.values), max(time.values)
    suffix = f" {time.unit}" if time.unit else ""
    report.lead = f"Median {escape(time.name)} as recorded: **{escape(number(recorded) + suffix)}**"
    report.lead += f" (from {number(low)} to {number(high)})."
    report.closing = escape(
        f"By reverse Kaplan-Meier it is {'not reached' if reverse is None else f'{number(reverse)}{suffix}'}. That is "
        "the usual figure for a paper, since an early event does not shorten it. Neither is the median survival."
    )
    report.methods.append(followed.meaning)
    columns = [sample.heading, "Events", "Median as recorded", "Shortest", "Longest", "Median by reverse Kaplan-Meier"]
    return report.answer(columns, [[sample.count, sum(followed.events), recorded, low, high, reverse]], None)


def cox(ctx: Context, followed: Followed) -> Answer:
    sample, time = followed.sample, followed.time
    given = [sample.varying(s) if s.quantity and not s.measure.levels else sample.groups(s) for s in followed.others]
    report = Report(sample, f"Cox regression of {followed.name} on {', '.join(each.name for each in given)}")
    found = report.compute(
        ctx,
        Cox,
        time=time.values,
        event=followed.events,
        covariates=[each.codes if isinstance(each, Groups) else each.values for each in given],
        references=[each.reference if isinstance(each, Groups) else None for each in given],
    )
    events, labels = sum(followed.events), []
    rows: list[list[Any]] = []
    report.lead = f"{escape(report.title)}: {escape(sample.counted(sample.count))}, {_events(events)}. Hazard ratios"
    report.lead += ", each adjusted for the other covariates:" if len(given) > 1 else ":"
    for term in found.terms:
        covariate = given[term.covariate]
        contrast, sizes, members = _contrast(covariate, term)
        labels.append(f"{capitalised(covariate.name)}: {contrast}")
        p = "" if term.p is None else f", {p_value(term.p)}"
        report.items.append(f"{labels[-1]}{sizes}: {interval(term.ratio, 'ratio')}{p}")
        report.cautions += _doubts(f"{covariate.name}, {contrast}", term)
        seen = sum(followed.events[i] for i in members)
        estimates = [*term.ratio.cells, term.coefficient, term.error, "Wald z", term.z, None, term.p]
        rows.append([covariate.name, contrast, len(members), seen, *estimates, term.proportional_p])
    rows.append(["Whole model", None, sample.count, events, *[None] * 5, *cells(found.test), None])
    report.closing = outcome(found.test)
    if events < FEW_EVENTS * len(found.terms):
        report.cautions.append(
            f"There are only {number(events / len(found.terms))} events for each coefficient. With fewer than "
            f"{FEW_EVENTS}, the estimates may be biased and their intervals too narrow."
        )
    report.methods += [
        "Cox proportional hazards model with Efron’s method for ties. Wald intervals and two-sided p-values, not "
        "adjusted for multiple testing. Quantities enter linearly. Proportional hazards were tested with scaled "
        "Schoenfeld residuals.",
        followed.meaning,
    ]
    columns = ["Covariate", "Contrast", sample.heading, "Events", "Hazard ratio", *INTERVAL, "Coefficient"]
    columns += ["Standard error", *TEST_COLUMNS, "Proportional hazards check (p)"]
    if all(term.p is None for term in found.terms):
        raise BadArguments(f"The Cox model did not converge. {' '.join(_doubts(labels[0], found.terms[0]))}")
    return report.answer(columns, rows, charts.forest(labels, found.terms, report.title))


def _contrast(covariate: Groups | Series, term: Term) -> tuple[str, str, list[int]]:
    """What the ratio compares, the sizes of the two groups, and the positions of those that it is about."""
    if isinstance(covariate, Series):
        return f"per unit{f' ({covariate.unit})' if covariate.unit else ''}", "", list(range(len(covariate.values)))
    members = [i for i, code in enumerate(covariate.codes) if code == term.level]
    sizes = f" (n = {len(members):,} and {covariate.codes.count(covariate.reference):,})"
    return f"{covariate.labels[term.level or 0]} against {covariate.baseline}", sizes, members


def _doubts(label: str, term: Term) -> list[str]:
    if term.p is None:
        return [
            f"The hazard ratio for “{label}” has no finite estimate: a group has no events, or the covariate "
            "separates early events from late ones."
        ]
    if term.proportional_p is not None and term.proportional_p < 0.05:
        return [
            f"Hazards may not be proportional for “{label}” (Schoenfeld residuals, {p_value(term.proportional_p)}), "
            "so its ratio is an average over time."
        ]
    return []


def _events(count: int) -> str:
    return f"{count:,} event{'' if count == 1 else 's'}"
