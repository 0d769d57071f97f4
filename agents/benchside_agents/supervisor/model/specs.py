"""The tools that a specialist's model is shown: its agent's, and those that every agent gets."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, Field

from benchside.model.types import ToolSpec
from benchside.sdk.tool import Tool
from benchside_agents.supervisor.model import digests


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


class AskUser(BaseModel):
    """Ask the user one question, and stop."""

    question: str
    options: list[str] = Field([], max_length=6, description="Each a whole request, as the user would type it.")


class CannotDo(BaseModel):
    """Say that your tools cannot do the task, and stop."""

    reason: str


class ReadRows(BaseModel):
    """Read more rows of a table, for yourself. The user already has them all."""

    artifact: str = Field(description="Its label, such as a3.")
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(50, ge=1, le=digests.MOST_ROWS)


class ReadAll(BaseModel):
    """Get notes on every row of a table. It is slow: use it only for a question about all of a table's content."""

    artifact: str = Field(description="Its label, such as a3.")
    question: str = Field(max_length=1000, description="What to look for.")


class ReadSchema(BaseModel):
    """Read the details of types in the schema, for yourself. The user sees nothing."""

    names: list[str] = Field([], max_length=50, description="Names of types, or words in them. Empty means all.")
    offset: int = Field(0, ge=0)
