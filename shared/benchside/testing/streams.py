"""A step as the events of either API."""

import re
from collections.abc import Iterator
from typing import Any

from benchside.testing.steps import Step

Json = dict[str, Any]


def _pieces(text: str) -> list[str]:
    return re.findall(r"\S+\s*|\s+", text)


def _tokens(step: Step, body: Json) -> tuple[int, int]:
    return len(str(body)) // 4, 1 + len(step.text + "".join(arguments for _, arguments in step.calls)) // 4


def chat(step: Step, body: Json, serial: int) -> Iterator[Json]:
    head = {"id": f"chatcmpl-{serial}", "object": "chat.completion.chunk", "created": 0, "model": body["model"]}

    def chunk(finish: str | None = None, **delta: Any) -> Json:
        return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    yield chunk(role="assistant", content="")
    yield from (chunk(content=piece) for piece in _pieces(step.text))
    yield from (chunk(refusal=piece) for piece in _pieces(step.refusal))
    for index, (name, arguments) in enumerate(step.calls):
        opening = {"id": f"call_{serial}_{index}", "type": "function", "function": {"name": name, "arguments": ""}}
        yield chunk(tool_calls=[{"index": index, **opening}])
        for piece in _pieces(arguments):
            yield chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
    if step.ending in ("cut", "stall"):
        return
    yield chunk("length" if step.ending == "truncate" else "tool_calls" if step.calls else "stop")
    if body.get("stream_options", {}).get("include_usage"):
        read, written = _tokens(step, body)
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        yield {**head, "choices": [], "usage": usage}


def responses(step: Step, body: Json, serial: int) -> Iterator[Json]:
    for number, (kind, fields) in enumerate(_response(step, body, serial)):
        yield {"type": f"response.{kind}", "sequence_number": number, **fields}


def _response(step: Step, body: Json, serial: int) -> Iterator[tuple[str, Json]]:
    response = {"id": f"resp_{serial}", "object": "response", "created_at": 0, "model": body["model"], "output": []}
    response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "status": "in_progress"}
    yield "created", {"response": response}
    items = list(_items(step, body, serial))
    for index, item in enumerate(items):
        blank = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"])
        opening = item | blank | {"status": "in_progress"} if isinstance(blank, dict) else item
        yield "output_item.added", {"output_index": index, "item": opening}
        yield from _filling(item, {"output_index": index, "item_id": item["id"]})
        if step.ending in ("cut", "stall") and item["type"] == "message":
            return
        yield "output_item.done", {"output_index": index, "item": item}
    read, written = _tokens(step, body)
    usage = {
        "input_tokens": read,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": written,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": read + written,
    }
    response = response | {"output": items, "usage": usage}
    if step.ending == "truncate":
        short = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        yield "incomplete", {"response": response | short}
    elif step.ending == "complete":
        yield "completed", {"response": response | {"status": "completed"}}


def _items(step: Step, body: Json, serial: int) -> Iterator[Json]:
    if "reasoning.encrypted_content" in body.get("include", ()):
        yield {"type": "reasoning", "id": f"rs_{serial}", "summary": [], "encrypted_content": f"sealed-{serial}"}
    if step.text or step.refusal:
        said: Json = {"type": "output_text", "text": step.text, "annotations": []}
        part = {"type": "refusal", "refusal": step.refusal} if step.refusal else said
        yield {"type": "message", "id": f"msg_{serial}", "role": "assistant", "status": "completed", "content": [part]}
    for index, (name, arguments) in enumerate(step.calls):
        ids = {"id": f"fc_{serial}_{index}", "call_id": f"call_{serial}_{index}"}
        yield {"type": "function_call", **ids, "name": name, "arguments": arguments, "status": "completed"}


def _filling(item: Json, where: Json) -> Iterator[tuple[str, Json]]:
    for piece in _pieces(item.get("arguments", "")):
        yield "function_call_arguments.delta", {**where, "delta": piece}
    for part in item.get("content", ()):
        field = "text" if "text" in part else "refusal"
        yield "content_part.added", {**where, "content_index": 0, "part": part | {field: ""}}
        for piece in _pieces(part[field]):
            extra: Json = {"logprobs": []} if field == "text" else {}
            yield f"{part['type']}.delta", {**where, "content_index": 0, "delta": piece, **extra}
