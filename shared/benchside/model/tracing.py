"""LangSmith traces, sent only when its key is set."""

import logging
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict
from functools import cache
from typing import Any

from benchside.model.types import Endpoint, Item, Reply, Request, Said, ToolResult
from benchside.platform import redaction
from benchside.platform.settings import Settings

FLUSH_SECONDS = 2
_REST_SECONDS = 60

_log = logging.getLogger(__name__)
_tracing: ContextVar[bool] = ContextVar("tracing", default=False)


class _Destination:
    def __init__(self, url: str | None, key: str, hide_content: bool) -> None:
        from langsmith import Client
        from urllib3.util import Retry

        self.client = Client(
            url,
            api_key=key,
            timeout_ms=(2000, 5000),
            retry_config=Retry(total=0),
            hide_inputs=hide_content,
            hide_outputs=hide_content,
            # An error's message often quotes the input, and LangSmith passes it through nothing but this hook.
            anonymizer=_hide_error if hide_content else redaction.hide_within,
        )
        self._resting_until = 0.0

    def flush(self) -> None:
        """Lambda freezes a process when it returns. After one wait in vain, turns go on without waiting for a while."""
        if time.monotonic() < self._resting_until:
            return
        flushing = threading.Thread(target=self.client.flush, args=(2 * FLUSH_SECONDS,), daemon=True)
        flushing.start()
        flushing.join(FLUSH_SECONDS)
        if flushing.is_alive():
            self._resting_until = time.monotonic() + _REST_SECONDS
            _log.warning("LangSmith did not take the traces within %s s, so some may be lost.", FLUSH_SECONDS)


def _hide_error(fields: dict[str, Any]) -> dict[str, Any]:
    return {"error": "hidden"} if fields.keys() == {"error"} else fields


@cache
def _destination(url: str | None, key: str, hide_content: bool) -> _Destination | None:
    try:
        return _Destination(url, key, hide_content)
    except Exception as error:
        _log.warning("Tracing is off, because the LangSmith client could not start (%s).", type(error).__name__)
        return None


def _configured(settings: Settings, hide_content: bool) -> _Destination | None:
    key, url = settings.langsmith_api_key, os.environ.get("LANGSMITH_ENDPOINT") or None
    return _destination(url, key.get_secret_value(), hide_content) if key else None


def new_trace() -> uuid.UUID | None:
    """An id for the root of a trace, if one would be sent."""
    if not _tracing.get():
        return None
    from langsmith import uuid7

    return uuid7()


def rate(settings: Settings, trace: str, score: int | None, comment: str, *, hide_content: bool) -> None:
    """Set the user's one rating of a trace, or remove it. It is safe to repeat, and raises if LangSmith refuses."""
    from langsmith.utils import LangSmithNotFoundError, get_tracer_project

    if (destination := _configured(settings, hide_content)) is None:
        return
    client, key = destination.client, uuid.uuid5(uuid.UUID(trace), "rating")
    # The client's own hiding covers runs, not feedback.
    said = None if hide_content else comment
    if score is None:
        with suppress(LangSmithNotFoundError):
            client.delete_feedback(key)
        return
    try:
        client.update_feedback(key, score=score, comment=said)
    except LangSmithNotFoundError:
        project = client.read_project(project_name=get_tracer_project()).id
        # Given a `trace_id`, it would be queued in the background, where a failure is only logged.
        client.create_feedback(
            trace, "user_rating", score=score, comment=said, feedback_id=key, session_id=project, stop_after_attempt=1
        )


@contextmanager
def traced(settings: Settings, *, hide_content: bool = False) -> Iterator[None]:
    """Trace the graph runs and model calls within, also on threads that run in a copy of this context."""
    from langsmith import tracing_context

    destination = _configured(settings, hide_content)
    token = _tracing.set(destination is not None)
    try:
        # An explicit False overrules LANGSMITH_TRACING.
        with tracing_context(enabled=destination is not None, client=destination.client if destination else None):
            yield
    finally:
        _tracing.reset(token)
        if destination:
            destination.flush()


@contextmanager
def model_call(endpoint: Endpoint, request: Request) -> Iterator[Callable[[Reply], None]]:
    """Trace one attempt. Give its reply to the function that this yields."""
    if not _tracing.get():
        yield lambda reply: None
        return
    from langsmith import trace

    inputs = {
        "messages": [{"role": "system", "content": request.system}, *map(_message, request.items)],
        "tools": [{"type": "function", "function": asdict(tool)} for tool in request.tools],
        "output": asdict(request.output) if request.output else None,
    }
    metadata = {"ls_provider": "openai", "ls_model_name": endpoint.model}
    with trace(endpoint.model, "llm", inputs=inputs, metadata=metadata) as run:

        def record(reply: Reply) -> None:
            usage = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
            run.add_metadata({"usage_metadata": usage | {"total_tokens": sum(usage.values())}})
            run.add_outputs({"choices": [{"message": _message(reply)}]})

        yield record


def _message(item: Item) -> dict[str, Any]:
    if isinstance(item, Said):
        return {"role": item.role, "content": item.text}
    if isinstance(item, ToolResult):
        return {"role": "tool", "tool_call_id": item.call, "content": item.text}
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call in item.calls
    ]
    return {"role": "assistant", "content": item.text, "tool_calls": calls}
