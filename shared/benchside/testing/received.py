"""A request to a scripted model in one form for both APIs, and the reasons for which OpenAI would reject it."""

import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

_NOT_STRICT = {"default", "oneOf", "allOf", "not", "if", "prefixItems", "uniqueItems", "patternProperties"}


@dataclass
class Received:
    api: str
    body: Json = field(repr=False)
    bytes: int
    headers: dict[str, str] = field(repr=False)
    """With names in lower case."""
    hung_up: threading.Event = field(default_factory=threading.Event, repr=False)
    """Set when the client closes the connection during a stall or a delay."""

    @property
    def system(self) -> str:
        parts = [self.body.get("instructions"), *(_text(item) for item in self._items if _is_system(item))]
        return "\n".join(filter(None, parts))

    @property
    def texts(self) -> list[str]:
        """What the user, the model and the tools have said, in order."""
        return [text for item in self._items if not _is_system(item) and (text := _text(item))]

    @property
    def tools(self) -> list[str]:
        return [tool["name"] for tool in self._tools]

    @property
    def output(self) -> str | None:
        """The name of the structured output that was asked for."""
        return self._format.get("name")

    @property
    def _items(self) -> list[Json]:
        items = self.body.get("input" if self.api == "responses" else "messages") or []
        return [{"role": "user", "content": items}] if isinstance(items, str) else items

    @property
    def _tools(self) -> list[Json]:
        return [tool if self.api == "responses" else tool["function"] for tool in self.body.get("tools", ())]

    @property
    def _format(self) -> Json:
        outer, inner = ("text", "format") if self.api == "responses" else ("response_format", "json_schema")
        return dict(self.body.get(outer, {}).get(inner, {}))

    def objections(self) -> Iterator[str]:
        if not (self.body.get("model") and self._items and self.body.get("stream")):
            yield "A request needs a model, some input and stream=true."
        if "tool_choice" in self.body and not self._tools:
            yield "tool_choice needs tools."
        for spec in filter(None, [*self._tools, self._format]):
            schema = spec.get("parameters") or spec.get("schema") or {}
            if not re.fullmatch(r"[\w-]{1,64}", spec["name"], re.ASCII):
                yield f"{spec['name']!r} is not a valid name."
            if spec.get("strict"):
                faults = _laxities(schema) if schema.get("type") == "object" else ["its root is not an object"]
                yield from (f"The schema of {spec['name']} is not strict: {fault}." for fault in faults)
        yield from self._unpaired()

    def _unpaired(self) -> Iterator[str]:
        waiting: list[str] = []
        for item in self._items:
            if item.get("type") == "function_call_output" or item.get("role") == "tool":
                answered = item.get("call_id") or item.get("tool_call_id")
                if answered in waiting:
                    waiting.remove(answered)
                else:
                    yield f"The tool result {answered} has no call."
            elif waiting and self.api == "chat":
                break  # On this API the results must come straight after their calls.
            elif item.get("type") == "function_call":
                waiting.append(item["call_id"])
            elif item.get("type") == "reasoning" and not item.get("encrypted_content"):
                yield "Reasoning that was not stored needs its encrypted content."
            waiting += [call["id"] for call in item.get("tool_calls", ())]
        yield from (f"The call {call} has no result." for call in waiting)


def _is_system(item: Json) -> bool:
    return item.get("role") in ("system", "developer")


def _text(item: Json) -> str:
    content = item.get("content") or item.get("output") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _laxities(node: Json) -> Iterator[str]:
    yield from (f"{keyword} is not permitted" for keyword in sorted(node.keys() & _NOT_STRICT))
    if "$ref" in node and len(node) > 1:
        yield "$ref has siblings"
    if not node.keys() & {"type", "anyOf", "$ref"}:
        yield "a value has no type"
    properties = node.get("properties", {})
    if "object" in node.get("type", ""):
        if node.get("additionalProperties") is not False:
            yield "additionalProperties must be false"
        if set(node.get("required", ())) != set(properties):
            yield "every property must be required"
    items = [node.get("items", {})] if "array" in node.get("type", "") else []
    for part in (*properties.values(), *node.get("$defs", {}).values(), *node.get("anyOf", ()), *items):
        yield from _laxities(part)
