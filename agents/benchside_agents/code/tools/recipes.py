"""The Python that the chart tool runs. Column names enter it only as literals."""

from dataclasses import dataclass

MOST_BARS = 50


@dataclass
class Recipe:
    code: str
    says: str


def _kept(label: str, tests: list[str], lacking: str) -> str:
    return f"""\
rows = [row for row in {label} if {" and ".join(tests)}]
if len(rows) < len({label}):
    print(f"Left out {{len({label}) - len(rows):,}} of the {{len({label}):,}} rows, for having", {lacking + "."!r})
"""


def _test(column: str, *, number: bool) -> str:
    return f"type(row[{column!r}]) in (int, float)" if number else f'row[{column!r}] not in (None, "")'


def _other(name: str, *taken: str) -> str:
    return f"{name} (computed)" if name in taken else name


def tally(label: str, x: str, kind: str, title: str) -> Recipe:
    """Whole numbers, such as years, with none skipped."""
    n = _other("count", x)
    code = f"""\
from collections import Counter

{_kept(label, [_test(x, number=False)], f"no {x}")}
counts = Counter(int(row[{x!r}]) for row in rows)
first, last = min(counts), max(counts)
bars = [{{{x!r}: value, {n!r}: counts[value]}} for value in range(first, last + 1)]
print(f"The chart counts {{len(rows):,}} in all, from {{first}} to {{last}}.")
chart(bars, {kind!r}, x={x!r}, y={n!r}, title={title!r})"""
    return Recipe(code, f"rows were counted by {x}, with zero where there are none")


def categories(label: str, x: str, kind: str, title: str) -> Recipe:
    n = _other("count", x)
    # Bars are read by their height, and a line from left to right.
    bars = f"counts.most_common({MOST_BARS})" if kind == "bar" else "sorted(counts.items())"
    code = f"""\
from collections import Counter

{_kept(label, [_test(x, number=False)], f"no {x}")}
counts = Counter(str(row[{x!r}]) for row in rows)
bars = [{{{x!r}: value, {n!r}: n}} for value, n in {bars}]
title = {title!r}
if len(bars) < len(counts):
    title += f" (the {{len(bars)}} commonest of {{len(counts):,}})"
    print(f"Only the {{len(bars)}} commonest of the {{len(counts):,}} values are drawn.")
chart(bars, {kind!r}, x={x!r}, y={n!r}, title=title)"""
    return Recipe(code, f"rows were counted by {x}")


def histogram(label: str, x: str, title: str) -> Recipe:
    n, end = _other("count", x), _other("up to", x)
    code = f"""\
import math
from collections import Counter
from decimal import Decimal

{_kept(label, [_test(x, number=True)], f"no number as {x}")}
# In decimal, so that 0.3 falls in the bin that starts at 0.3.
values = [Decimal(str(row[{x!r}])) for row in rows]
wanted = (max(values) - min(values)) / min(40, math.ceil(2 * len(values) ** (1 / 3))) or Decimal(1)
if all(type(row[{x!r}]) is int for row in rows):
    wanted = max(wanted, Decimal(1))
unit = Decimal(10) ** wanted.adjusted()
width = min(step * unit for step in (1, 2, 5, 10) if step * unit >= wanted)
counts = Counter(math.floor(value / width) for value in values)
bins = [
    {{{x!r}: float(i * width), {end!r}: float((i + 1) * width), {n!r}: counts[i]}}
    for i in range(min(counts), max(counts) + 1)
]
print(f"Each bin is {{float(width):g}} wide, and holds its lower edge but not its upper.")
chart(bins, "bar", x={x!r}, x_end={end!r}, y={n!r}, title={title!r})"""
    return Recipe(code, f"rows were counted in equal bins of {x}")


def points(label: str, x: str, y: str, kind: str, title: str, *, numeric_x: bool, name: str | None) -> Recipe:
    cells = ", ".join(f"{column!r}: row[{column!r}]" for column in dict.fromkeys([name or x, x, y]))
    order = f"points.sort(key=lambda point: point[{x!r}])\n" if numeric_x and kind != "scatter" else ""
    order = order or (f"points.sort(key=lambda point: str(point[{x!r}]))\n" if kind == "line" else "")
    code = f"""\
{_kept(label, [_test(x, number=numeric_x), _test(y, number=True)], f"no usable {x} or {y}")}
points = [{{{cells}}} for row in rows]
{order}chart(points, {kind!r}, x={x!r}, y={y!r}, title={title!r})"""
    return Recipe(code, f"each row's {y} was drawn against its {x}")


def summaries(label: str, x: str, y: str, kind: str, title: str, *, numeric_x: bool, summary: str) -> Recipe:
    value, n = _other(f"{summary} {y}", x), _other("count", x)
    function = "sum" if summary == "sum" else f"statistics.{summary}"
    imports = "" if summary == "sum" else "import statistics\n\n"
    key = f"row[{x!r}]" if numeric_x else f"str(row[{x!r}])"
    code = f"""\
{imports}{_kept(label, [_test(x, number=numeric_x), _test(y, number=True)], f"no usable {x} or {y}")}
groups = {{}}
for row in rows:
    groups.setdefault({key}, []).append(row[{y!r}])
points = [{{{x!r}: key, {value!r}: {function}(groups[key]), {n!r}: len(groups[key])}} for key in sorted(groups)]
chart(points, {kind!r}, x={x!r}, y={value!r}, title={title!r})"""
    return Recipe(code, f"the {summary} of {y} was drawn for each {x}")
