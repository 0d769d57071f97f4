"""What comes back from the sandbox, and how a chart of it is drawn.

The code never writes Vega-Lite, which could name an address for whatever draws it to fetch.
"""

import re
from typing import Any, Literal, Self

from pydantic import BaseModel, model_validator

from benchside_agents.code.sandbox.failures import Failed
from benchside_agents.code.sandbox.limits import MOST_POINTS

Cell = bool | int | float | str | None
_MOST_UPRIGHT_BARS = 12
_MOST_TIPS = 8
# A format of "d" alone would round the tick at 1.5, and label it 2.
_WHOLE_LABELS = "datum.value % 1 ? '' : format(datum.value, 'd')"


class Drawing(BaseModel):
    kind: Literal["bar", "line", "scatter"]
    x: str
    y: str
    color: str | None
    x_end: str | None


class Output(BaseModel):
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    drawing: Drawing | None
    last: bool = False
    """It was the code's last expression."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        named = set(self.drawing.model_dump(exclude={"kind"}, exclude_none=True).values()) if self.drawing else set()
        if any(len(row) != len(self.columns) for row in self.rows) or (self.rows and named - set(self.columns)):
            raise ValueError("The rows do not fit the columns.")
        return self

    def values(self, column: str) -> list[Cell]:
        """Those that are not missing."""
        place = self.columns.index(column)
        return [row[place] for row in self.rows if row[place] is not None]


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def spec(output: Output, drawing: Drawing) -> dict[str, Any]:
    if len(output.rows) > MOST_POINTS:
        raise Failed(f"A chart may have up to {MOST_POINTS:,} rows. Filter, count or bin them first.")
    x, y = _channel(output, drawing.x), _channel(output, drawing.y)
    encoding: dict[str, Any] = {"x": x, "y": y}
    mark: dict[str, Any] = {"type": drawing.kind}
    height = 260
    if drawing.kind == "bar" and y["type"] != "quantitative":
        raise Failed("A bar chart's y must be a column of numbers.")
    if drawing.x_end:
        x["scale"] = {"zero": False, "nice": False}
        encoding |= {"x2": {"field": _field(drawing.x_end)}, "y2": {"datum": 0}}
        mark = {"type": "rect", "xOffset": 0.5, "x2Offset": -0.5}
    elif drawing.kind == "bar":
        names = set(output.values(drawing.x))
        sideways = x["type"] == "nominal" and (len(names) > _MOST_UPRIGHT_BARS or sum(len(str(n)) for n in names) > 60)
        x |= {"type": "ordinal", "sort": None, "axis": {"labelAngle": 0, "labelOverlap": not sideways}}
        if sideways:
            encoding, height = {"x": y, "y": x}, min(20 * len(names), 2000)
    else:
        mark = {"type": "line", "point": True} if drawing.kind == "line" else {"type": "circle", "opacity": 0.6}
        for axis in (x, y) if drawing.kind == "scatter" else (x,):
            axis |= {"scale": {"zero": False}} if axis["type"] == "quantitative" else {"sort": None}
    if drawing.color:
        color = _channel(output, drawing.color)
        encoding["color"] = {"field": color["field"], "type": color["type"], "title": color["title"]}
    encoding["tooltip"] = [{"field": _field(name), "title": name} for name in output.columns[:_MOST_TIPS]]
    return {"mark": mark, "encoding": encoding, "height": height} | ({"title": output.title} if output.title else {})


def _channel(output: Output, column: str) -> dict[str, Any]:
    values = output.values(column)
    numeric = all(map(is_number, values))
    channel: dict[str, Any] = {"field": _field(column), "type": "quantitative" if numeric else "nominal"}
    # Neither a year nor a count has halves, and a year has no comma.
    whole = numeric and all(isinstance(value, int) for value in values)
    return channel | {"title": column} | ({"axis": {"tickMinStep": 1, "labelExpr": _WHOLE_LABELS}} if whole else {})


def _field(column: str) -> str:
    """Vega-Lite would read `p.value` as a path."""
    return re.sub(r"""[.\[\]\\'"]""", r"\\\g<0>", column)
