"""Vega-Lite charts. Names and values from the data appear only as cells, titles and scale domains.

Each is one layered view, since only that can take the width of its container.
"""

import math
import random
import textwrap
from collections.abc import Sequence
from typing import Any

from benchside import Chart
from benchside.statistics import Description, Spread, Survival, Term

Spec = dict[str, Any]

# Okabe and Ito's colours, with a grey and a darker yellow that show on white and on black.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#7F7F7F", "#A89F1B"]
MOST_BARS = 30
MOST_POINTS = 2000
_HEIGHT = 260
_RISK_ROW = 32


def bars(
    labels: Sequence[str], values: Sequence[float], *, category: str, quantity: str, title: str, **details: Any
) -> Chart:
    """One bar for each label, in the order given. Only the first MOST_BARS are drawn, and the title then says so."""
    rows = list(zip(_distinct(labels), values, strict=True))[:MOST_BARS]
    title += f" (the first {MOST_BARS} of {len(labels):,})" if len(labels) > MOST_BARS else ""
    x = _axis("value", quantity, whole=all(value == int(value) for value in values))
    encoding = {"y": _names([label for label, _ in rows], category), "x": x, "tooltip": _tips("group", "value")}
    layer = {"mark": {"type": "bar", "color": COLOURS[0]}, "encoding": encoding}
    return Chart(["group", "value"], rows, spec=_view([layer], title, _tall(len(rows), 22)), title=title, **details)


def shares(
    labels: Sequence[str], parts: Sequence[str], counts: Sequence[Sequence[int]], names: tuple[str, str], title: str
) -> Chart:
    """For each label, a bar that is divided among the parts."""
    rows = [
        [label, part, order, count, count / sum(row)]
        for label, row in zip(labels, counts, strict=True)
        for order, (part, count) in enumerate(zip(parts, row, strict=True))
    ]
    encoding = {
        "y": _names(labels, names[0]),
        "x": _axis("share", "Share of the group", format=".0%", values=[0, 0.25, 0.5, 0.75, 1])
        | {"scale": {"domain": [0, 1]}},
        "color": _colours(parts, names[1]) | {"field": "part"},
        "order": {"field": "order", "type": "quantitative"},
        "tooltip": _tips("group", "part", "count"),
    }
    spec = _view([{"mark": "bar", "encoding": encoding}], title, _tall(len(labels), 32))
    return Chart(["group", "part", "order", "count", "share"], rows, spec=spec, title=title)


def histogram(found: Description, quantity: str, counted: str, title: str) -> Chart:
    rows = list(zip(found.edges, found.edges[1:], found.counts[0], strict=False))
    encoding = {
        "x": _axis("from", quantity) | {"scale": {"zero": False, "nice": False}},
        "x2": {"field": "to"},
        "y": _axis("count", counted, whole=True),
        "y2": {"datum": 0},
        "tooltip": _tips("from", "to", "count"),
    }
    layer = {"mark": {"type": "rect", "color": COLOURS[0], "xOffset": 0.5, "x2Offset": -0.5}, "encoding": encoding}
    return Chart(["from", "to", "count"], rows, spec=_view([layer], title), title=title)


def boxes(labels: Sequence[str], groups: Sequence[Spread], category: str, quantity: str, title: str) -> Chart:
    named = [f"{label} (n = {group.count:,})" for label, group in zip(labels, groups, strict=True)]
    rows: list[list[Any]] = []
    for name, group in zip(named, groups, strict=True):
        rows.append(["box", name, group.median, group.q1, group.q3, *group.whiskers])
        rows += [["outlier", name, value, None, None, None, None] for value in group.outliers]
    x = {"scale": {"zero": False, "nice": False, "padding": 10}}
    median = {"x": _axis("value", quantity) | x}

    def span(start: str, end: str) -> Spec:
        return {"x": _axis(start, quantity) | x, "x2": {"field": end}, "tooltip": _tips("group", "q1", "value", "q3")}

    layers = [
        _layer("box", {"type": "rule", "color": COLOURS[0]}, span("low", "high")),
        _layer("box", {"type": "bar", "size": 20, "color": "#A9D3EE", "stroke": COLOURS[0]}, span("q1", "q3")),
        _layer("box", {"type": "tick", "size": 20, "thickness": 2.5, "color": "#003A5C", "opacity": 1}, median),
        _layer("outlier", {"type": "point", "size": 16, "strokeWidth": 1, "color": COLOURS[0]}, median),
    ]
    spec = _view(layers, title, _tall(len(named), 40)) | {"encoding": {"y": _names(named, category)}}
    title += " (outliers thinned)" if any(group.thinned for group in groups) else ""
    return Chart(["part", "group", "value", "q1", "q3", "low", "high"], rows, spec=spec, title=title)


def scatter(
    points: Sequence[tuple[float, float]], line: Sequence[tuple[float, float]], names: tuple[str, str], title: str
) -> Chart:
    if len(points) > MOST_POINTS:
        title += f" (a random {MOST_POINTS:,} of {len(points):,} points)"
        points = random.Random(0).sample(points, MOST_POINTS)
    rows = [*(["line", *end] for end in line), *(["point", *point] for point in points)]
    scale = {"scale": {"zero": False, "nice": False, "padding": 10}}
    place = {"x": _axis("x", names[0]) | scale, "y": _axis("y", names[1]) | scale}
    dots = {"type": "circle", "size": 30, "opacity": 0.5, "color": COLOURS[0]}
    layers = [_layer("point", dots, place | {"tooltip": _tips("x", "y")})]
    layers += [_layer("line", {"type": "line", "color": COLOURS[1]}, place)] if line else []
    return Chart(["part", "x", "y"], rows, spec=_view(layers, title, 300), title=title)


def curves(labels: Sequence[str], found: Survival, category: str, time: str, caption: str, title: str) -> Chart:
    rows: list[list[Any]] = []
    for order, (label, curve) in enumerate(zip(labels, found.curves, strict=True)):
        rows.append(["name", label, order, 0, None, None, None, None])
        for tick, count in zip(found.ticks, curve.at_risk, strict=True):
            rows.append(["at risk", label, order, tick, None, None, None, count])
    for order, (label, curve) in enumerate(zip(labels, found.curves, strict=True)):
        low, high = None, None
        for step in curve.steps:
            # Where the curve falls to 0 it has no interval, but the band must still be drawn up to there.
            low, high = step.survival.low or low, step.survival.high or high
            rows.append(["curve", label, order, step.time, step.survival.value, low, high, step.censored])
    end = max(curve.steps[-1].time for curve in found.curves) or 1
    x = _axis("time", time, values=found.ticks, grid=False, labelFlush=True)
    x["scale"] = {"domain": [0, end * 1.04], "nice": False}
    y = _axis("survival", "Probability of no event") | {"scale": {"domain": [0, 1]}}
    colour = _colours(labels, category) | ({} if len(labels) > 1 else {"legend": None})
    drawn = {"x": x, "y": y, "color": colour}
    band = {"type": "area", "interpolate": "step-after", "opacity": 0.15 if len(labels) < 4 else 0.07}
    marks = {"type": "point", "shape": "M0,-1L0,1", "size": 50, "strokeWidth": 1, "opacity": 1}
    tips = {"tooltip": _tips("group", "time", "survival", "low", "high")}
    layers = [
        _layer("curve", band, drawn | {"y": y | {"field": "low"}, "y2": {"field": "high"}}),
        _layer("curve", {"type": "line", "interpolate": "step-after", "strokeWidth": 2}, drawn | tips),
        _layer("curve", marks, drawn | tips, {"field": "count", "gt": 0}),
        _words("Number at risk", 0, _HEIGHT + 54, fontWeight="bold"),
    ]
    if caption:
        layers.append(_words(caption, "width", _HEIGHT + 54, align="right"))
    form = ".3~s" if found.overall.count > 9999 else "d"
    for order in range(len(labels)):
        top, own = _HEIGHT + 72 + order * _RISK_ROW, {"field": "order", "equal": order}
        name = {"x": {"value": 14}, "y": {"value": top}, "text": {"field": "group", "type": "nominal"}}
        swatch = {"type": "square", "size": 90, "opacity": 1, "color": COLOURS[order]}
        number = {"x": x, "y": {"value": top + 14}, "text": {"field": "count", "type": "quantitative", "format": form}}
        layers += [
            _layer("name", swatch, {"x": {"value": 5}, "y": {"value": top}}, own),
            _layer("name", {"type": "text", "align": "left", "limit": 220}, name, own),
            _layer("at risk", {"type": "text", "align": "left"}, number, own, {"field": "time", "equal": 0}),
            _layer("at risk", {"type": "text"}, number, own, {"field": "time", "gt": 0}),
        ]
    title += " (steps and censor marks thinned)" if any(curve.thinned for curve in found.curves) else ""
    columns = ["part", "group", "order", "time", "survival", "low", "high", "count"]
    return Chart(columns, rows, spec=_view(layers, title), title=title)


def forest(labels: Sequence[str], terms: Sequence[Term], title: str) -> Chart | None:
    """Each name stands above its interval, where a narrow screen has room for it."""
    named = zip(_distinct(labels), terms, strict=True)
    rows: list[list[Any]] = [["term", label, *term.ratio.cells] for label, term in named if all(term.ratio.cells)]
    if not rows:
        return None
    reach = min(max(abs(math.log(cell)) for row in rows for cell in row[2:]) * 1.1, 700)
    axis = _axis("ratio", "Hazard ratio and 95% CI (log scale)", values=_ratios(reach), format="~g", grid=False)
    x = axis | {"scale": {"type": "log", "domain": [math.exp(-reach), math.exp(reach)], "nice": False}}
    y = _names([row[1] for row in rows], "") | {"axis": None}
    tips = _tips("group", "ratio", "low", "high")
    name = {"x": {"value": 0}, "y": y, "text": {"field": "group", "type": "nominal"}}
    span = {"x": x | {"field": "low"}, "x2": {"field": "high"}, "y": y}
    one = {"mark": {"type": "rule", "strokeDash": [3, 3], "color": "#999"}, "encoding": {"x": {"datum": 1}}}
    layers = [
        _layer("term", {"type": "rule", "color": COLOURS[0], "strokeWidth": 2}, span),
        {"data": {"values": [{}]}, **one},
        _layer("term", {"type": "square", "size": 50, "opacity": 1, "color": COLOURS[0]}, {"x": x, "y": y}),
        _layer("term", {"type": "text", "align": "left", "dy": -12, "limit": 280}, name | {"tooltip": tips}),
    ]
    spec = _view(layers, title, _tall(len(rows), 38))
    return Chart(["part", "group", "ratio", "low", "high"], rows, spec=spec, title=title)


def _ratios(reach: float) -> list[float]:
    """Round ticks on both sides of 1, for an axis that ends at e to the ± `reach`."""
    if reach > math.log(20):
        return [10.0 ** (n * math.ceil(reach / math.log(10) / 4)) for n in range(-3, 4)]
    if reach > math.log(2):
        return [0.1, 0.25, 0.5, 1, 2, 4, 10]
    step = float(f"{reach / 3:.1g}")
    return [round(1 + step * n, 12) for n in range(-2, 4)]


def _view(layers: list[Spec], description: str, height: int = _HEIGHT) -> Spec:
    return {
        "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
        "description": description,
        "data": {"name": "rows"},
        "width": "container",
        "height": height,
        "padding": {"left": 5, "top": 5, "right": 12, "bottom": 5},
        "autosize": {"type": "fit-x", "contains": "padding"},
        # Vega-Lite would otherwise write the axes' titles into an expression that describes each mark.
        "config": {"mark": {"aria": False}, "view": {"stroke": None}},
        "layer": layers,
    }


def _layer(part: str, mark: Spec, encoding: Spec, *filters: Spec) -> Spec:
    transform = [{"filter": each} for each in ({"field": "part", "equal": part}, *filters)]
    return {"transform": transform, "mark": mark, "encoding": encoding}


def _words(text: str, x: int | str, y: int, **style: Any) -> Spec:
    return {"data": {"values": [{}]}, "mark": {"type": "text", "text": text, "align": "left", "x": x, "y": y, **style}}


def _axis(field: str, title: str, *, whole: bool = False, **axis: Any) -> Spec:
    axis = {"title": _lines(title), "labelOverlap": True, "labelSeparation": 4, "gridOpacity": 0.5} | axis
    return {"field": field, "type": "quantitative", "axis": axis | ({"tickMinStep": 1} if whole else {})}


def _names(labels: Sequence[str], title: str) -> Spec:
    """The title stands above the labels, since a few rows are not tall enough for it."""
    above = {"titleAngle": 0, "titleAlign": "right", "titleAnchor": "end", "titleBaseline": "bottom"}
    lines = _lines(title, 22)
    axis = {"title": lines, "labelLimit": 130, "titleX": -7, "titleY": 11 - 13 * len(lines), **above}
    return {"field": "group", "type": "nominal", "scale": {"domain": list(labels)}, "axis": axis}


def _colours(labels: Sequence[str], title: str) -> Spec:
    legend = {"title": _lines(title), "orient": "top", "columns": 2, "labelLimit": 120, "titleLimit": 260}
    scale = {"domain": list(labels), "range": COLOURS[: len(labels)]}
    swatches = {"symbolOpacity": 1, "symbolType": "square"}
    return {"field": "group", "type": "nominal", "scale": scale, "legend": legend | swatches}


def _tips(*fields: str) -> list[Spec]:
    return [
        {"field": field, "type": "nominal"}
        if field in ("group", "part")
        else {"field": field, "type": "quantitative", "format": ",.6~r"}
        for field in fields
    ]


def _lines(title: str, width: int = 40) -> list[str]:
    return textwrap.wrap(title, width, max_lines=2, placeholder="…") or [""]


def _tall(rows: int, each: int) -> int:
    return max(rows * each, 50)


def _distinct(labels: Sequence[str]) -> list[str]:
    """Equal labels would share one row of the chart."""
    found: dict[str, None] = {}
    for position, label in enumerate(labels, 1):
        found[f"{label} ({position})" if label in found else label] = None
    return list(found)
