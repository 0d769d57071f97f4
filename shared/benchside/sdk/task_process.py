"""Calls an agent's task in the job's process, with a Context like the one that launched it."""

import importlib
import threading
import time
from typing import Any, NoReturn, cast, get_type_hints

from pydantic import TypeAdapter

from benchside.errors import Problem
from benchside.platform.embedding import LocalEmbedder
from benchside.platform.services import Platform
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside.platform.tasks import Task
from benchside.sdk import task_order
from benchside.sdk.context import Context
from benchside.sdk.task_order import Order
from benchside.sdk.tool import settle

# A result travels in an event, and EventBridge takes 256 KB.
MOST_RESULT_BYTES = 100_000
_PROGRESS_SECONDS = 2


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
    plain = task_order.plain({} if result is None else result, f"The result of {ordered.function}")
    if not isinstance(plain, dict) or len(TypeAdapter(Any).dump_json(plain)) > MOST_RESULT_BYTES:
        raise Problem(f"The task {ordered.function} must return None, or a dict of up to {MOST_RESULT_BYTES:,} bytes.")
    return plain
