"""Chat Completions, as compatible endpoints really speak it: ids, indexes and usage may all be missing."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from benchside.model import faults
from benchside.model.endpoints import is_openai, reasons
from benchside.model.strict import declare
from benchside.model.types import Endpoint, Item, Reply, Request, Said, ToolCall, ToolResult

PATH = "/chat/completions"


def body(request: Request, endpoint: Endpoint) -> dict[str, Any]:
    # OpenAI's reasoning models refuse the old name wherever they are hosted, and other servers ignore the new one.
    limit = "max_completion_tokens" if is_openai(endpoint.base_url) or reasons(endpoint.model) else "max_tokens"
    sent: dict[str, Any] = {
        "model": endpoint.model,
        "messages": [{"role": "system", "content": request.system}, *map(_message, request.items)],
        limit: request.max_output_tokens,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if request.tools:
        sent["tools"] = [{"type": "function", "function": declare(tool, "parameters")} for tool in request.tools]
        if request.require_tool:
            sent["tool_choice"] = "required"
    elif endpoint.reasoning_effort:  # On this API, newer models refuse an effort together with tools.
        sent["reasoning_effort"] = endpoint.reasoning_effort
    if request.output:
        sent["response_format"] = {"type": "json_schema", "json_schema": declare(request.output, "schema")}
    return sent


def _message(item: Item) -> dict[str, Any]:
    if isinstance(item, Said):
        return {"role": item.role, "content": item.text}
    if isinstance(item, ToolResult):
        return {"role": "tool", "tool_call_id": item.call, "content": item.text}
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": _readable(call.arguments)}}
        for call in item.calls
    ]
    return {"role": "assistant", "content": item.text, **({"tool_calls": calls} if calls else {})}


def _readable(arguments: str) -> str:
    """Servers parse earlier calls to fill their chat template, and would fail the very request that asks for repair."""
    try:
        return arguments if isinstance(json.loads(arguments), dict) else "{}"
    except (ValueError, RecursionError):
        return "{}"


@dataclass
class _Draft:
    index: int | None
    id: str
    name: str = ""
    arguments: str = ""


def _extend(drafts: list[_Draft], piece: dict[str, Any]) -> None:
    index, call_id, function = piece.get("index"), piece.get("id") or "", piece.get("function") or {}
    name, arguments = function.get("name") or "", function.get("arguments") or ""
    arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
    if index is not None:
        earlier = [draft for draft in drafts if draft.index == index]
    else:
        earlier = [draft for draft in drafts if call_id and draft.id == call_id] or drafts
    draft = earlier[-1] if earlier else None
    if draft is None or (name and draft.name and _starts_anew(draft, index, call_id, name)):
        draft = _Draft(index, call_id)
        drafts.append(draft)
    draft.name = draft.name or name
    draft.arguments += arguments


def _starts_anew(draft: _Draft, index: int | None, call_id: str, name: str) -> bool:
    """Some servers repeat the name in each piece of a call, and some give every call the same index."""
    if name != draft.name or (call_id and call_id != draft.id):
        return True
    whole = draft.arguments == "{}" or _readable(draft.arguments) != "{}"
    return whole and index is None and not call_id


def read(events: Iterable[dict[str, Any]], endpoint: Endpoint, on_text: Callable[[str], None]) -> Reply:
    text, refusal, finish = "", "", None
    drafts: list[_Draft] = []
    usage: dict[str, Any] = {}
    for event in events:
        usage = event.get("usage") or usage
        for choice in event.get("choices") or ():
            delta = choice.get("delta") or {}
            if content := delta.get("content"):
                text += content
                on_text(content)
            refusal += delta.get("refusal") or ""
            for piece in delta.get("tool_calls") or ():
                _extend(drafts, piece)
            finish = choice.get("finish_reason") or finish
    if refusal:
        raise faults.refused(refusal)
    if finish in (None, "error", "abort"):
        raise faults.cut_short()
    if finish in ("length", "content_filter"):
        raise faults.stopped(finish)
    calls = tuple(ToolCall(draft.id, draft.name, draft.arguments) for draft in drafts)
    return Reply(text, calls, usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0)
