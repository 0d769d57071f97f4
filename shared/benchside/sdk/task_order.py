"""An agent's own long work, as `ctx.launch` sends it to the job's process."""

from collections.abc import Callable, Mapping
from typing import Any
from weakref import WeakSet

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

from benchside.errors import BadSettings

TASK = "benchside.sdk.task_process:run"
_registered: WeakSet[Callable[..., Any]] = WeakSet()


class Order(BaseModel):
    module: str
    function: str
    arguments: dict[str, Any]
    context: dict[str, Any]
    curator: bool


def register(function: Callable[..., Any]) -> None:
    if not function.__qualname__.isidentifier():
        raise BadSettings(f"The task {function.__name__} must be at the top of a module, for its process to import.")
    _registered.add(function)


def order(
    function: Callable[..., Any], arguments: Mapping[str, Any], context: Mapping[str, Any], curator: bool
) -> dict[str, Any]:
    if function not in _registered:
        raise BadSettings(f"{function.__name__} is not a task. Register it with @agent.task.")
    return Order(
        module=function.__module__,
        function=function.__name__,
        arguments=plain(arguments, f"The payload of {function.__name__}"),
        context=plain(context, "The agent's settings"),
        curator=curator,
    ).model_dump()


def plain(value: Any, what: str) -> Any:
    try:
        return to_jsonable_python(value)
    except PydanticSerializationError as error:
        raise BadSettings(f"{what} cannot be written as JSON: {error}") from None
