"""Turns a doubt that arises deep in a request into a question, whose choices rewrite the tool's arguments."""

from collections.abc import Callable, Mapping
from functools import wraps
from inspect import signature
from typing import Any, ParamSpec, TypeVar

from pydantic_core import to_jsonable_python

from benchside import Ask, BadArguments

Arguments = dict[str, Any]
Rewrite = Callable[[Arguments], Arguments]
_Given = ParamSpec("_Given")
_Result = TypeVar("_Result")


class Unsure(BadArguments):
    def __init__(self, question: str, choices: Mapping[str, Rewrite] | None = None) -> None:
        super().__init__(question)
        self.choices = choices or {}


def asking(tool: Callable[_Given, _Result]) -> Callable[_Given, _Result | Ask]:
    @wraps(tool)
    def call(*positional: _Given.args, **named: _Given.kwargs) -> _Result | Ask:
        try:
            return tool(*positional, **named)
        except Unsure as doubt:
            _, *given = signature(tool).bind(*positional, **named).arguments.items()
            arguments = to_jsonable_python(dict(given))
            return Ask(str(doubt), {label: rewrite(arguments) for label, rewrite in doubt.choices.items()})

    return call


def placing(atlas: str, table: str) -> Rewrite:
    return lambda arguments: {"of": {**arguments["of"], "atlas": atlas, "table": table}}


def replacing(old: object, new: object) -> Rewrite:
    """Puts another value wherever a filter or a list of levels has this one."""

    def rewrite(part: Any, inside: str = "") -> Any:
        if isinstance(part, dict):
            return {name: rewrite(item, name) for name, item in part.items()}
        if isinstance(part, list):
            return [rewrite(item, inside) for item in part]
        return new if inside in ("values", "levels") and part == old else part

    return rewrite
