"""Draws a chart as the page does for a paper. It runs behind the compute port."""

import base64
from typing import Any, Literal

import vl_convert
from pydantic import BaseModel

from benchside.errors import BadArguments

WIDTH = 560
_PNG_SCALE = 2.5
_COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #7a5195 #8c6d31 #6b7573 #a3a300"
_THEME = {
    "font": "Liberation Sans, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {"gridColor": "#e1e5e2", "labelFontSize": 11, "titleFontSize": 12, "titleFontWeight": 500},
    "mark": {"color": _COLOURS.split()[0]},
    "text": {"color": "#1c2524"},
    "rule": {"color": "#5b6764"},
    "range": {"category": _COLOURS.split()},
}


class Drawing(BaseModel):
    content: str
    """In base 64."""


def draw(spec: dict[str, Any], columns: list[str], rows: list[list[Any]], form: Literal["png", "svg"]) -> Drawing:
    lite = spec | {"background": "white", "datasets": {**spec.get("datasets", {}), "rows": []}}
    if {"mark", "layer"} & set(spec) and not {"row", "column", "facet"} & set(spec.get("encoding", {})):
        lite |= {"width": WIDTH, "autosize": {"type": "fit-x", "contains": "padding"}}
    try:
        # Vega has fewer ways than Vega-Lite to name an address, so it is what is checked.
        vega = vl_convert.vegalite_to_vega(lite, config=_THEME)
        _confine(vega)
        for data in vega.get("data", []):
            if data["name"] == "rows":
                data["values"] = [dict(zip(columns, row, strict=True)) for row in rows]
        if form == "svg":
            content = vl_convert.vega_to_svg(vega, allowed_base_urls=[]).encode()
        else:
            content = vl_convert.vega_to_png(vega, scale=_PNG_SCALE, allowed_base_urls=[])
    except ValueError as error:
        raise BadArguments("The chart cannot be drawn. Its specification is not valid Vega-Lite.") from error
    return Drawing(content=base64.b64encode(content).decode())


def _confine(node: Any) -> None:
    """Images are fetched as the picture is painted, whatever addresses are allowed for data."""
    if isinstance(node, dict):
        if node.get("type") == "image" or "url" in node:
            raise BadArguments("The chart asks for outside data or images, which are never loaded.")
        node.pop("href", None)
        node = [inner for key, inner in node.items() if key != "values"]
    if isinstance(node, list):
        for inner in node:
            _confine(inner)
