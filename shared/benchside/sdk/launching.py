"""An agent's own long work: what `ctx.launch` sends to the job's process, and how that process calls the task."""

import importlib
import threading
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, cast, get_type_hints
from weakref import WeakSet

from pydantic import BaseModel, TypeAdapter
from pydantic_core import PydanticSerializationError, to_jsonable_python

from benchside.embedding import LocalEmbedder
from benchside.errors import BadSettings, Problem
from benchside.platform import Platform
from benchside.sdk.task import Task
from benchside.sdk.tool import settle
from benchside.settings import Settings
from benchside.store.database import Database

if TYPE_CHECKING:
    from benchside.sdk.context import Context

TASK = f"{__name__}:run"
# A result travels in an event, and EventBridge takes 256 KB.
MOST_RESULT_BYTES = 100_000
_PROGRESS_SECONDS = 2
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


def order(ctx: "Context", function: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    if function not in _registered:
        raise BadSettings(f"{function.__name__} is not a task. Register it with @agent.task.")
    carried = ("user", "agent", "thread", "on", "key", "settings", "_outputs", "_private_rows")
    return Order(
        module=function.__module__,
        function=function.__name__,
        arguments=_plain(arguments, f"The payload of {function.__name__}"),
        context=_plain({name: getattr(ctx, name) for name in carried}, "The agent's settings"),
        curator=ctx.curator,
    ).model_dump()


def _plain(value: Any, what: str) -> Any:
    try:
        return to_jsonable_python(value)
    except PydanticSerializationError as error:
        raise BadSettings(f"{what} cannot be written as JSON: {error}") from None


class _Absent:
    def __getattr__(self, name: str) -> NoReturn:
        raise Problem("A task cannot reach the chat or start a job. Leave that to its continuation.")


def run(task: Task) -> dict[str, Any]:
    ordered, absent = Order.model_validate(task.payload), cast(Any, _Absent())
    settings = Settings.load().model_copy(update={"curators": ordered.context["user"] if ordered.curator else ""})
    db = Database(settings.database(), 4)
    embedder = LocalEmbedder(settings.embedding_model, settings.cache)
    try:
        return perform(Platform(settings, db, absent, absent, task.files, absent, embedder), task, threading.Event())
    finally:
        db.close()


def perform(platform: Platform, task: Task, stop: threading.Event) -> dict[str, Any]:
    from benchside.sdk.context import Context

    ordered, reported = Order.model_validate(task.payload), float("-inf")

    def progress(text: str) -> None:
        nonlocal reported
        if time.monotonic() - reported > _PROGRESS_SECONDS:
            reported = time.monotonic()
            task.report(text)

    function = getattr(importlib.import_module(ordered.module), ordered.function)
    hints = get_type_hints(function, include_extras=True)
    arguments = {name: TypeAdapter(hints.get(name, Any)).validate_python(v) for name, v in ordered.arguments.items()}
    result = settle(function(Context(platform, **ordered.context, _stop=stop, _progress=progress), **arguments))
    plain = _plain({} if result is None else result, f"The result of {ordered.function}")
    if not isinstance(plain, dict) or len(TypeAdapter(Any).dump_json(plain)) > MOST_RESULT_BYTES:
        raise Problem(f"The task {ordered.function} must return None, or a dict of up to {MOST_RESULT_BYTES:,} bytes.")
    return plain
