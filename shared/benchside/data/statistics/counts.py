"""Tables of counts."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special, stats
from statsmodels.stats.contingency_tables import Table2x2
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from benchside.data.statistics.results import Association, Estimate, Proportions, Significance

Counts = NDArray[np.int64]
DRAWS = 99_999
# The exact interval of an odds ratio takes time in proportion to the counts.
MOST_FOR_EXACT_INTERVAL = 20_000


def proportions(counts: Sequence[int], totals: Sequence[int]) -> Proportions:
    lows, highs = proportion_confint(np.asarray(counts), np.asarray(totals), method="wilson")
    found = zip(counts, totals, lows, highs, strict=True)
    return Proportions(shares=[Estimate(value=k / n, low=low, high=high) for k, n, low, high in found])


def association(counts: Sequence[Sequence[int]], test: str) -> Association:
    """No row or column is empty. In a 2 × 2 table the second row and column are the references."""
    table, chosen = np.asarray(counts, np.int64), ""
    expected, square = stats.contingency.expected_freq(table), table.shape == (2, 2)
    sparse = bool(expected.min() < 1 or (expected < 5).mean() > 0.2)
    if test == "auto":
        test = "fisher" if square or sparse else "chi-square"
        small = "over a fifth of the expected counts are below 5, or one is below 1"
        large = "at least four fifths of the expected counts are 5 or more, and none is below 1"
        chosen = "the table is 2 × 2" if square else small if sparse else large
    result = _fisher(table) if test == "fisher" else _chi_square(table)
    result.chosen = chosen
    if sparse and test != "fisher":
        result.doubts.append(
            f"{(expected < 5).sum()} of {expected.size} expected counts are below 5 (the smallest is "
            f"{expected.min():.2g}), so the chi-square p-value is unreliable. Ask for Fisher’s exact test."
        )
    if not square:
        return Association(test=result, effect_name="Cramér’s V", effect=_cramer(table))
    (a, b), (c, d) = table.tolist()
    low, high = confint_proportions_2indep(a, a + b, c, c + d, method="newcomb", compare="diff")
    difference = Estimate(value=a / (a + b) - c / (c + d), low=low, high=high)
    if table.sum() <= MOST_FOR_EXACT_INTERVAL and (test == "fisher" or not table.all()):
        odds = stats.contingency.odds_ratio(table)
        name, value, (low, high) = "conditional estimate, exact interval", odds.statistic, odds.confidence_interval()
    else:
        sample = Table2x2(table, shift_zeros=False)
        name, value, (low, high) = "sample estimate, Woolf interval", sample.oddsratio, sample.oddsratio_confint()
    effect = Estimate(value=value, low=low, high=high)
    return Association(test=result, effect_name=name, effect=effect, difference=difference)


def _fisher(table: Counts) -> Significance:
    if table.shape == (2, 2):
        return Significance(name="Fisher’s exact test", details="two-sided", p=stats.fisher_exact(table).pvalue)
    # fisher_exact can do this too, but its probabilities underflow in a large table, which spoils p.
    tables = stats.random_table(table.sum(axis=1), table.sum(axis=0), seed=0)
    observed = special.gammaln(table + 1).sum()  # With fixed margins, the higher this is, the less likely a table.
    drawn = (tables.rvs(DRAWS // 9, method="patefield") for _ in range(9))
    extreme = sum(int((special.gammaln(batch + 1).sum(axis=(1, 2)) >= observed - 1e-7).sum()) for batch in drawn)
    p, floor = (extreme + 1) / (DRAWS + 1), extreme == 0
    return Significance(
        name="Fisher-Freeman-Halton test",
        details=f"two-sided, p estimated from {DRAWS:,} random tables with a fixed seed",
        p=p,
        doubts=["No random table was as extreme as this one, so the p-value is an upper bound."] * floor,
    )


def _chi_square(table: Counts) -> Significance:
    found = stats.chi2_contingency(table)
    return Significance(
        name="Pearson’s chi-square test",
        details=f"two-sided, {'with Yates’s' if found.dof == 1 else 'no'} continuity correction",
        symbol="χ²",
        statistic=found.statistic,
        df=found.dof,
        p=found.pvalue,
    )


def _cramer(table: Counts) -> Estimate:
    """The interval inverts the noncentral chi-square distribution."""
    found, scale = stats.chi2_contingency(table), table.sum() * (min(table.shape) - 1)

    def bound(tail: float) -> float:
        if stats.chi2.cdf(found.statistic, found.dof) <= tail:
            return 0
        shift = optimize.brentq(
            lambda shift: stats.ncx2.cdf(found.statistic, found.dof, shift) - tail, 0, 2 * found.statistic + 100
        )
        return min(1, math.sqrt(shift / scale))

    value = math.sqrt(found.statistic / scale)
    return Estimate(value=value, low=bound(0.975), high=max(value, bound(0.025)))
