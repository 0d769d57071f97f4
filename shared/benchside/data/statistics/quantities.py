"""A quantity between groups, and two quantities against each other."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy import stats
from statsmodels.stats.nonparametric import rank_compare_2indep

from benchside.data.statistics.results import Comparison, Correlation, Estimate, Significance
from benchside.data.statistics.summaries import Floats, Z, split, spread
from benchside.errors import BadArguments

_REGULAR = "at least 30 values, more than 10 different ones and a skewness between −1 and 1"


def compare(values: Sequence[float], groups: Sequence[int], reference: int, test: str) -> Comparison:
    parts, chosen = split(values, groups), ""
    if test == "auto":
        regular = all(map(_regular, parts))
        test = [["kruskal-wallis", "mann-whitney"], ["anova", "t"]][regular][len(parts) == 2]
        chosen = f"{'every' if regular else 'not every'} group has {_REGULAR}"
    ranked = test in ("mann-whitney", "kruskal-wallis")
    if not ranked and min(map(len, parts)) < 2:
        raise BadArguments("A test of means needs at least two values in each group. Leave out the groups of one.")
    if not ranked and not any(np.ptp(part) for part in parts):
        raise BadArguments("The values do not vary within any group, so a test of means cannot be computed.")
    others = [part for code, part in enumerate(parts) if code != reference]
    tests: dict[str, Callable[..., Significance]]
    tests = {"t": _welch, "mann-whitney": _mann_whitney, "anova": _anova, "kruskal-wallis": _kruskal}
    result = tests[test](*others, parts[reference])
    result.chosen = chosen
    if not ranked and any(len(part) < 30 or abs(_skewness(part)) > 2 for part in parts):
        result.doubts.append("A group is small or strongly skewed, so the test leans on its values being normal.")
    effect = _superiority if ranked else _difference
    effects = [None if code == reference else effect(part, parts[reference]) for code, part in enumerate(parts)]
    return Comparison(groups=[spread(part) for part in parts], test=result, ranked=ranked, effects=effects)


def correlate(x: Sequence[float], y: Sequence[float], method: str) -> Correlation:
    xs, ys, chosen = np.asarray(x, float), np.asarray(y, float), ""
    if method == "auto":
        regular = _regular(xs) and _regular(ys)
        method = "pearson" if regular else "spearman"
        chosen = f"{'each' if regular else 'not every'} variable has {_REGULAR}"
    result = _pearson(xs, ys) if method == "pearson" else _spearman(xs, ys)
    result.test.chosen = chosen
    return result


def _skewness(values: Floats) -> float:
    return float(stats.skew(values)) if np.ptp(values) else 0


def _regular(values: Floats) -> bool:
    return len(values) >= 30 and len(np.unique(values)) > 10 and abs(_skewness(values)) < 1


def _welch(one: Floats, other: Floats) -> Significance:
    found = stats.ttest_ind(one, other, equal_var=False)
    details = "two-sided, variances not assumed equal"
    return Significance(
        name="Welch’s t test", details=details, symbol="t", statistic=found.statistic, df=found.df, p=found.pvalue
    )


def _mann_whitney(one: Floats, other: Floats) -> Significance:
    exact = max(len(one), len(other)) < 50 and len(np.union1d(one, other)) == len(one) + len(other)
    found = stats.mannwhitneyu(one, other, method="exact" if exact else "asymptotic")
    how = "exact" if exact else "normal approximation with corrections for ties and continuity"
    rough = not exact and min(len(one), len(other)) < 5
    return Significance(
        name="Mann-Whitney U test",
        details=f"two-sided, {how}",
        symbol="U",
        statistic=found.statistic,
        p=found.pvalue,
        doubts=["A group has fewer than 5 values, so the p-value is rough."] * rough,
    )


def _anova(*parts: Floats) -> Significance:
    found, sds = stats.f_oneway(*parts), [part.std(ddof=1) for part in parts]
    unequal = bool(max(sds) > 2 * min(sds))
    return Significance(
        name="One-way ANOVA",
        details="any difference between the means, variances assumed equal",
        symbol="F",
        statistic=found.statistic,
        df=len(parts) - 1,
        df_within=sum(map(len, parts)) - len(parts),
        p=found.pvalue,
        doubts=["One group’s SD is over twice another’s, though ANOVA assumes that they are equal."] * unequal,
    )


def _kruskal(*parts: Floats) -> Significance:
    found = stats.kruskal(*parts)
    return Significance(
        name="Kruskal-Wallis test",
        details="any difference between the groups, chi-square approximation corrected for ties",
        symbol="H",
        statistic=found.statistic,
        df=len(parts) - 1,
        p=found.pvalue,
        doubts=["A group has fewer than 5 values, so the p-value is rough."] * (min(map(len, parts)) < 5),
    )


def _difference(one: Floats, reference: Floats) -> Estimate:
    value = one.mean() - reference.mean()
    if not (np.ptp(one) or np.ptp(reference)):
        return Estimate(value=value)
    low, high = stats.ttest_ind(one, reference, equal_var=False).confidence_interval()
    return Estimate(value=value, low=low, high=high)


def _superiority(one: Floats, reference: Floats) -> Estimate:
    found = rank_compare_2indep(one, reference)
    if not found.var_prob > 0:  # The groups do not overlap, or one has a single value.
        return Estimate(value=found.prob1)
    low, high = np.clip(found.conf_int(), 0, 1)
    return Estimate(value=found.prob1, low=low, high=high)


def _pearson(x: Floats, y: Floats) -> Correlation:
    found, fit = stats.pearsonr(x, y), stats.linregress(x, y)
    low, high = found.confidence_interval()
    skewed = max(abs(_skewness(x)), abs(_skewness(y))) > 2
    test = Significance(
        name="Pearson correlation",
        details="two-sided, interval by Fisher’s z",
        symbol="r",
        statistic=found.statistic,
        df=len(x) - 2,
        p=found.pvalue,
        doubts=["A variable is strongly skewed, so a few points may decide r. Spearman’s ρ resists that."] * skewed,
    )
    line = [(end, fit.intercept + fit.slope * end) for end in (x.min(), x.max())]
    return Correlation(test=test, coefficient=Estimate(value=found.statistic, low=low, high=high), line=line)


def _spearman(x: Floats, y: Floats) -> Correlation:
    rho, p = stats.spearmanr(x, y)
    if exact := len(x) <= 8:
        every_order = stats.PermutationMethod(n_resamples=math.factorial(len(x)))
        p = stats.pearsonr(stats.rankdata(x), stats.rankdata(y), method=every_order).pvalue
    margin = Z * math.sqrt((1 + rho**2 / 2) / (len(x) - 3)) if abs(rho) < 1 - 1e-12 else math.nan
    low, high = np.tanh(np.arctanh(rho) + np.array([-margin, margin]))
    details = f"two-sided, {'exact' if exact else 't approximation'}, interval by Bonett and Wright’s method"
    df = None if exact else len(x) - 2
    test = Significance(name="Spearman rank correlation", details=details, symbol="ρ", statistic=rho, df=df, p=p)
    return Correlation(test=test, coefficient=Estimate(value=rho, low=low, high=high), line=[])
