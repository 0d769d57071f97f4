"""What the calculations return. Groups are numbered from 0, and every interval is two-sided at 95%."""

import math
from typing import Annotated

from pydantic import AfterValidator, BaseModel

SMALLEST_P = 1e-300
"""Stands for any smaller p-value, which a float soon cannot tell from 0."""

Number = Annotated[float | None, AfterValidator(lambda x: x if x is not None and math.isfinite(x) else None)]
P = Annotated[float, AfterValidator(lambda p: min(max(p, SMALLEST_P), 1.0))]


class Estimate(BaseModel):
    value: Number = None
    low: Number = None
    high: Number = None

    @property
    def cells(self) -> list[float | None]:
        return [self.value, self.low, self.high]


class Significance(BaseModel):
    name: str
    details: str
    """Sidedness, corrections, and how the p-value was found."""
    symbol: str = ""
    statistic: Number = None
    df: Number = None
    df_within: Number = None
    p: P
    chosen: str = ""
    """Why this test, if the choice was left open."""
    doubts: list[str] = []


class Result(BaseModel):
    software: dict[str, str] = {}


class Term(BaseModel):
    """A quantity, or one level against the reference. It has no numbers if its coefficient is infinite."""

    covariate: int
    level: int | None
    coefficient: Number = None
    error: Number = None
    ratio: Estimate = Estimate()
    z: Number = None
    p: P | None = None
    proportional_p: P | None = None


class Cox(Result):
    terms: list[Term]
    test: Significance


class Step(BaseModel):
    time: float
    survival: Estimate
    censored: int


class Curve(BaseModel):
    count: int
    events: int
    median: Estimate
    at: list[Estimate]
    steps: list[Step]
    thinned: bool
    at_risk: list[int]


class Survival(Result):
    curves: list[Curve]
    overall: Curve
    ticks: list[float]
    follow_up: Number
    test: Significance | None = None
    ratios: list[Term] = []
    no_ratios: str = ""


class Association(Result):
    test: Significance
    effect_name: str
    effect: Estimate
    difference: Estimate | None = None


class Proportions(Result):
    shares: list[Estimate]


class Spread(BaseModel):
    count: int
    mean: Estimate
    sd: Number
    least: float
    q1: float
    median: float
    q3: float
    most: float
    whiskers: tuple[float, float]
    outliers: list[float]
    thinned: bool


class Description(Result):
    groups: list[Spread]
    edges: list[float]
    counts: list[list[int]]


class Comparison(Result):
    groups: list[Spread]
    test: Significance
    ranked: bool
    effects: list[Estimate | None]
    """Against the reference: the difference in means or, if ranked, the probability of the higher value."""


class Correlation(Result):
    test: Significance
    coefficient: Estimate
    line: list[tuple[float, float]]
