"""Kaplan-Meier curves and the log-rank test, with the conventions of R's survival package."""

from collections.abc import Sequence

import numpy as np
from scipy import stats
from statsmodels.duration.survfunc import SurvfuncRight, survdiff

from benchside.data.statistics.hazards import cox
from benchside.data.statistics.results import Curve, Estimate, Significance, Step, Survival
from benchside.data.statistics.summaries import Floats, Z, evenly, multiples, round_step
from benchside.errors import BadArguments, Problem

MOST_STEPS = 1800


def kaplan_meier(
    time: Sequence[float], event: Sequence[int], groups: Sequence[int], reference: int, at: Sequence[float]
) -> Survival:
    times, events, codes = np.asarray(time, float), np.asarray(event, float), np.asarray(groups)
    step, count = round_step(times.max() / 7 or 1), codes.max() + 1
    ticks = multiples(step, 0, int(times.max() / step))
    result = Survival(
        curves=[_curve(times[codes == g], events[codes == g], at, ticks, MOST_STEPS // count) for g in range(count)],
        overall=_curve(times, events, at, ticks, 0),
        ticks=ticks,
        follow_up=_curve(times, 1 - events, [], [], 0).median.value,
    )
    if count > 1:
        result.test = _log_rank(times, events, codes)
        try:
            result.ratios = cox(time, event, [groups], [reference]).terms
        except Problem as problem:
            result.no_ratios = str(problem)
    return result


def _curve(times: Floats, events: Floats, at: Sequence[float], ticks: list[float], most: int) -> Curve:
    fit = SurvfuncRight(times, events)
    when, survival = np.append(0, fit.surv_times), np.append(1, fit.surv_prob)
    widen = np.exp(Z * np.append(0, fit.surv_prob_se) / survival)
    low, high = survival / widen, np.minimum(survival * widen, 1)

    def estimate(time: float) -> Estimate:
        if time > times.max() and survival[-1] > 0:
            return Estimate()
        i = np.searchsorted(when, time, "right") - 1
        return Estimate(value=survival[i], low=low[i], high=high[i])

    moments, censored = np.unique(times), np.sort(times[events == 0])
    shown = moments[evenly(len(moments), most)]
    lost = np.diff(np.searchsorted(censored, shown, "right"), prepend=0)
    start = Step(time=0, survival=Estimate(value=1, low=1, high=1), censored=0)
    value, earliest, latest = (_halfway(when, line) for line in (survival, low, high))
    return Curve(
        count=len(times),
        events=int(events.sum()),
        median=Estimate(value=value, low=earliest, high=latest),
        at=[estimate(time) for time in at],
        steps=[start, *(Step(time=t, survival=estimate(t), censored=n) for t, n in zip(shown, lost, strict=True))],
        thinned=len(shown) < len(moments),
        at_risk=[int((times >= tick).sum()) for tick in ticks],
    )


def _halfway(when: Floats, line: Floats) -> float | None:
    """When a step line first reaches one half. If it rests there before it falls again, the middle of that stretch."""
    reached, below = np.flatnonzero(line <= 0.5 + 1e-9), np.flatnonzero(line < 0.5 - 1e-9)
    if not len(reached):
        return None
    return float(when[reached[0]] + when[(below if len(below) else reached)[0]]) / 2


def _log_rank(times: Floats, events: Floats, codes: Floats) -> Significance:
    # A group that is wholly censored before the first event says nothing, and would make the variance singular.
    informative = np.unique(codes[times >= times[events == 1].min()])
    kept = np.isin(codes, informative)
    try:
        statistic = survdiff(times[kept], events[kept], codes[kept])[0] if len(informative) > 1 else np.nan
    except np.linalg.LinAlgError:
        statistic = np.nan
    if not np.isfinite(statistic):
        raise BadArguments("The groups cannot be compared: no event tells them apart while both are followed.")
    idle = len(informative) <= codes.max()
    return Significance(
        name="Log-rank test",
        details="two-sided, unstratified",
        symbol="χ²",
        statistic=statistic,
        df=len(informative) - 1,
        p=stats.chi2.sf(statistic, len(informative) - 1),
        doubts=["A group was wholly censored before the first event, and is not part of the test."] * bool(idle),
    )
