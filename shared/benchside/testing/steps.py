"""What a scripted model can do in answer to one request."""

import json
from dataclasses import dataclass, replace
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Step:
    text: str = ""
    calls: tuple[tuple[str, str], ...] = ()
    refusal: str = ""
    ending: Literal["complete", "truncate", "cut", "stall"] = "complete"
    status: int = 200
    code: str | None = None
    retry_after: float | None = None
    delay: float = 0

    def after(self, seconds: float) -> Self:
        """The same step, after a silence."""
        return replace(self, delay=seconds)


def say(text: str) -> Step:
    return Step(text)


def call(tool: str, /, **arguments: Any) -> Step:
    return Step(calls=((tool, json.dumps(arguments)),))


def together(*steps: Step) -> Step:
    """Several calls, and perhaps some text, in one reply."""
    return Step("".join(step.text for step in steps), tuple(each for step in steps for each in step.calls))


def output(value: dict[str, Any]) -> Step:
    """Structured output."""
    return Step(json.dumps(value))


def raw(text: str, *, tool: str | None = None) -> Step:
    """JSON exactly as given, however broken: as the arguments of `tool`, or else as structured output."""
    return Step(calls=((tool, text),)) if tool else Step(text)


def refuse(reason: str = "I cannot help with that.") -> Step:
    return Step(refusal=reason)


def status(number: int, retry_after: float | None = None, *, code: str | None = None, message: str = "") -> Step:
    """An HTTP error. `code` is OpenAI's name for it, such as `insufficient_quota`."""
    return Step(message or "Scripted failure.", status=number, code=code, retry_after=retry_after)


def stall(text: str = "") -> Step:
    """Fall silent until the client hangs up: after streaming `text`, or with none, before the headers."""
    return Step(text, ending="stall")


def cut(text: str = "") -> Step:
    """Drop the connection after streaming `text`."""
    return Step(text, ending="cut")


def truncate(text: str = "") -> Step:
    """Reach the token limit after streaming `text`."""
    return Step(text, ending="truncate")
