"""What the rest of the code says to a model and hears back, whichever API carries it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]
    """An ordinary JSON Schema of an object. The client makes it strict where it can."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON as the model wrote it, which may be broken. Nulls that only strict mode called for are removed."""


@dataclass(frozen=True)
class Said:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class ToolResult:
    call: str
    text: str


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    input_tokens: int = 0
    output_tokens: int = 0
    carried: tuple[dict[str, Any], ...] = ()
    """Items, such as encrypted reasoning, that the API wants back when the reply is part of the next request."""


Item = Said | Reply | ToolResult


@dataclass(frozen=True)
class Request:
    system: str
    items: Sequence[Item]
    tools: Sequence[ToolSpec] = ()
    require_tool: bool = False
    output: ToolSpec | None = None
    """Structured output: the reply's text is JSON in this schema."""
    max_output_tokens: int = 8000


@dataclass(frozen=True)
class Listener:
    on_text: Callable[[str], None] = lambda text: None
    """Gets text as it streams."""
    on_restart: Callable[[], None] = lambda: None
    """The attempt that streamed the text so far failed, and another begins."""
    check: Callable[[], None] = lambda: None
    """Called often, also between retries; it raises to abandon the call."""


@dataclass(frozen=True)
class Retries:
    attempts: int = 3
    first_delay: float = 0.5
    longest_delay: float = 20


@dataclass(frozen=True)
class Endpoint:
    model: str
    api: Literal["responses", "chat"]
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    stall_seconds: float = 60
    """The longest silence, before or within a stream."""
    reasoning_effort: str | None = None


class Model(Protocol):
    def complete(self, request: Request, listener: Listener) -> Reply:
        """Raises ModelFailed, naming the cause, once retries and the fallback are spent."""
