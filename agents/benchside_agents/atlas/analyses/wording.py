"""Numbers and tests as a paper writes them. The tables keep full precision."""

import math

from benchside.statistics import SMALLEST_P, Estimate, Significance

INTERVAL = ["95% CI low", "95% CI high"]
TEST_COLUMNS = ["Test", "Statistic", "df", "p-value"]


def number(value: float | None, absent: str = "not estimable") -> str:
    """Three significant digits, or one decimal from 100 up."""
    if value is None:
        return absent
    if value and not 1e-4 <= abs(value) < 1e12:
        return f"{value:.2e}"
    if math.isclose(value, round(value), rel_tol=1e-12):
        return f"{round(value):,}"
    return f"{value:,.{max(1, 2 - math.floor(math.log10(abs(value))))}f}"


def ratio(value: float | None, absent: str = "not estimable") -> str:
    """With the digits that tell it from 1, as the hazard ratio of one small unit needs."""
    if value is None or not 1e-9 < abs(value - 1) < 0.05:
        return number(value, absent)
    return f"{value:.{1 - math.floor(math.log10(abs(value - 1)))}f}"


def percent(share: float | None, absent: str = "not estimable") -> str:
    if share is None:
        return absent
    return f"{share * 100:.2g}%" if 0 < share < 0.001 else "over 99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def interval(found: Estimate, style: str = "number", unit: str = "", absent: str = "not estimable") -> str:
    say = {"number": number, "ratio": ratio, "percent": percent}[style]
    value = say(found.value, absent) + (f" {unit}" if unit and found.value is not None else "")
    if found.low is None and found.high is None:
        return value
    return f"{value} (95% CI {say(found.low, absent)} to {say(found.high, absent)})"


def p_value(p: float) -> str:
    if p <= SMALLEST_P:
        return f"p < {SMALLEST_P:g}"
    if p > 0.99:
        return "p > 0.99"
    if p < 1e-4:
        return f"p = {p:.1e}"
    digits = 2
    while float(f"{p:.{digits}g}") == 0.05 and p != 0.05:  # Rounding must not hide which side of 0.05 it is on.
        digits += 1
    return f"p = {p:#.{digits}g}"


def outcome(test: Significance) -> str:
    """Markdown."""
    df = " and ".join(number(each) for each in (test.df, test.df_within) if each is not None)
    statistic = f"{test.symbol} = {number(test.statistic)}{f' on {df} df' if df else ''}, " if test.symbol else ""
    return f"{test.name}: {statistic}**{p_value(test.p)}**."


def method(test: Significance) -> str:
    return f"{test.name}: {test.details}." + (f" It was chosen because {test.chosen}." if test.chosen else "")


def cells(test: Significance) -> list[str | float | None]:
    """Under TEST_COLUMNS."""
    df = test.df if test.df_within is None else f"{test.df:.0f}, {test.df_within:.0f}"
    return [test.name, test.statistic, df, test.p]


def bounded(name: str) -> list[str]:
    return [name, *(f"{name}, {end}" for end in INTERVAL)]
