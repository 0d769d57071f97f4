"""Summaries of a quantity, and the round numbers at which axes and histograms break."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from benchside.data.statistics.results import Description, Estimate, Spread

Floats = NDArray[np.float64]
Z = float(stats.norm.ppf(0.975))
MOST_BINS = 40
MOST_OUTLIERS = 60


def describe(values: Sequence[float], groups: Sequence[int]) -> Description:
    parts, edges = split(values, groups), _edges(np.asarray(values, float))
    counts = [np.histogram(part, edges)[0].tolist() for part in parts]
    return Description(groups=[spread(part) for part in parts], edges=edges, counts=counts)


def split(values: Sequence[float], groups: Sequence[int]) -> list[Floats]:
    numbers, codes = np.asarray(values, float), np.asarray(groups)
    return [numbers[codes == code] for code in range(codes.max() + 1)]


def spread(values: Floats) -> Spread:
    count, mean = len(values), float(values.mean())
    sd = float(values.std(ddof=1)) if count > 1 else math.nan
    margin = stats.t.ppf(0.975, count - 1) * sd / math.sqrt(count)
    least, q1, median, q3, most = np.quantile(values, [0, 0.25, 0.5, 0.75, 1]).tolist()
    inside = (values >= q1 - 1.5 * (q3 - q1)) & (values <= q3 + 1.5 * (q3 - q1))
    outliers = np.unique(values[~inside])
    return Spread(
        count=count,
        mean=Estimate(value=mean, low=mean - margin, high=mean + margin),
        sd=sd,
        least=least,
        q1=q1,
        median=median,
        q3=q3,
        most=most,
        whiskers=(values[inside].min(), values[inside].max()),
        outliers=outliers[evenly(len(outliers), MOST_OUTLIERS)].tolist(),
        thinned=len(outliers) > MOST_OUTLIERS,
    )


def evenly(count: int, most: int) -> NDArray[np.intp]:
    """At most so many positions, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def round_step(least: float) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that is no less."""
    power = math.floor(math.log10(least))
    return next(step for digit in (1, 2, 5, 10) if (step := float(f"{digit}e{power}")) >= least)


def multiples(step: float, first: int, last: int) -> list[float]:
    """Without the error that makes 3 × 0.1 more than 0.3."""
    return [float(f"{step * n:.15g}") for n in range(first, last + 1)]


def _edges(values: Floats) -> list[float]:
    low, high = float(values.min()), float(values.max())
    bins = min(MOST_BINS, math.ceil(3 * len(values) ** (1 / 3)))
    step = round_step(max((high - low) / bins, abs(high) * 1e-12) if high > low else abs(high) / 10 or 1)
    if np.all(values == values.round()):
        step = max(step, 1)
    edges = multiples(step, math.floor(low / step) - 1, math.floor(high / step) + 2)
    return edges[np.searchsorted(edges, low, "right") - 1 : np.searchsorted(edges, high, "right") + 1]
