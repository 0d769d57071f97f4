"""The Responses API: a request's body, and the reply that its events add up to."""

from collections.abc import Callable, Iterable
from typing import Any

from benchside.model import faults
from benchside.model.endpoints import host, reasons
from benchside.model.strict import declare
from benchside.model.types import Endpoint, Item, Reply, Request, Said, ToolCall, ToolResult

PATH = "/responses"


def body(request: Request, endpoint: Endpoint) -> dict[str, Any]:
    sent: dict[str, Any] = {
        "model": endpoint.model,
        "instructions": request.system,
        "input": [part for item in request.items for part in _input(item, endpoint)],
        "max_output_tokens": max(request.max_output_tokens, 16),  # The least that OpenAI accepts.
        "store": False,
        "stream": True,
    }
    if endpoint.reasoning_effort:
        sent["reasoning"] = {"effort": endpoint.reasoning_effort}
    if endpoint.reasoning_effort or reasons(endpoint.model):
        sent["include"] = ["reasoning.encrypted_content"]
    if request.tools:
        sent["tools"] = [{"type": "function", **declare(tool, "parameters")} for tool in request.tools]
        sent["tool_choice"] = "required" if request.require_tool else "auto"
    if request.output:
        sent["text"] = {"format": {"type": "json_schema", **declare(request.output, "schema")}}
    return sent


def _origin(endpoint: Endpoint) -> str:
    return f"{endpoint.model}@{host(endpoint.base_url)}"


def _input(item: Item, endpoint: Endpoint) -> list[dict[str, Any]]:
    if isinstance(item, Said):
        return [{"role": item.role, "content": item.text}]
    if isinstance(item, ToolResult):
        return [{"type": "function_call_output", "call_id": item.call, "output": item.text}]
    # Only the model that encrypted its reasoning can read it, and it wants the items that followed it unchanged.
    own = [carried["item"] for carried in item.carried if carried.get("origin") == _origin(endpoint)]
    if own and [part["call_id"] for part in own if "call_id" in part] == [call.id for call in item.calls]:
        return own
    said = [{"role": "assistant", "content": item.text}] if item.text else []
    return said + [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in item.calls
    ]


def read(events: Iterable[dict[str, Any]], endpoint: Endpoint, on_text: Callable[[str], None]) -> Reply:
    done: list[dict[str, Any]] = []
    for event in events:
        match event.get("type"):
            case "response.output_text.delta":
                on_text(event["delta"])
            case "response.output_item.done":
                done.append(event["item"])
            case "error":
                raise faults.reported(event)
            case "response.failed":
                raise faults.reported(event["response"].get("error"))
            case "response.completed" | "response.incomplete":
                return _reply(event["response"], done, endpoint)
    raise faults.cut_short()


def _reply(response: dict[str, Any], done: list[dict[str, Any]], endpoint: Endpoint) -> Reply:
    if response.get("status") == "incomplete":
        raise faults.stopped((response.get("incomplete_details") or {}).get("reason"))
    items = response.get("output") or done
    messages = [item for item in items if item["type"] == "message"]
    if refusals := [part["refusal"] for item in messages for part in item["content"] if part["type"] == "refusal"]:
        raise faults.refused(" ".join(refusals))
    # Commentary ahead of a structured answer would make its JSON unreadable.
    messages = [item for item in messages if item.get("phase") == "final_answer"] or messages
    thoughts = [item for item in items if item["type"] == "reasoning"]
    # Nothing is stored at the endpoint, so reasoning without its encrypted content would refer to nothing.
    carry = thoughts and all(item.get("encrypted_content") for item in thoughts)
    usage = response.get("usage") or {}
    return Reply(
        text="".join(part["text"] for item in messages for part in item["content"] if part["type"] == "output_text"),
        calls=tuple(
            ToolCall(item.get("call_id") or "", item["name"], item.get("arguments") or "")
            for item in items
            if item["type"] == "function_call"
        ),
        input_tokens=usage.get("input_tokens") or 0,
        output_tokens=usage.get("output_tokens") or 0,
        carried=tuple({"origin": _origin(endpoint), "item": item} for item in items) if carry else (),
    )
