"""An agent's tools as a model is shown them."""

from collections.abc import Iterable
from typing import Any

from benchside.model.types import ToolSpec
from benchside.sdk.tool import Tool


def of(tools: Iterable[Tool]) -> list[ToolSpec]:
    """A type that several tools take must be defined in each, but is described only in the first."""
    first: dict[str, tuple[str, dict[str, Any]]] = {}
    specs = []
    for tool in tools:
        schema = tool.schema()
        types = {}
        for name, body in schema.get("$defs", {}).items():
            where, described = first.setdefault(name, (tool.name, body))
            types[name] = _bare(body, where) if where != tool.name and described == body else body
        specs.append(ToolSpec(tool.name, tool.description, schema | ({"$defs": types} if types else {})))
    return specs


def _bare(body: dict[str, Any], where: str) -> dict[str, Any]:
    if "properties" not in body:
        return body
    fields = {
        name: {key: value for key, value in field.items() if key != "description"}
        for name, field in body["properties"].items()
    }
    return body | {"properties": fields, "description": f"As in {where}."}
