"""The ways in which one attempt can fail. Each message completes "The model at HOST ..."."""

from typing import Any

_PASSING = {"server_error", "rate_limit_exceeded", "server_is_overloaded", "overloaded_error", "slow_down"}


class Fault(Exception):
    """The endpoint will not serve this request, though another may."""


class Transient(Fault):
    """The same request may work in a moment."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Unusable(Fault):
    """The model answered, and the answer cannot be used. Nobody is asked again."""


def cut_short() -> Fault:
    return Transient("ended its stream before the reply was complete")


def refused(words: str) -> Fault:
    return Unusable(f"refused to answer: {words}")


def stopped(reason: str | None) -> Fault:
    if reason in ("length", "max_output_tokens"):
        return Unusable("reached the token limit before its reply was complete")
    if reason == "content_filter":
        return refused("its content filter stopped the reply")
    return Unusable(f"stopped before its reply was complete ({reason or 'no reason given'})")


def reported(error: Any, status: int | None = None, retry_after: float = 0) -> Fault:
    """Classify an error body, which came with an HTTP status or else within a stream."""
    fields = error if isinstance(error, dict) else {"message": error}
    labels = {str(fields[name]) for name in ("code", "type") if fields.get(name)} - {"error"}
    words = str(fields.get("message") or fields.get("detail") or "")
    detail = (f" (HTTP {status})" if status else "") + (f": {words}" if words else "")
    if "insufficient_quota" in labels:
        return Fault(f"has no quota left for this account{detail}")
    if status in (401, 403):
        # The body is left out, since it often quotes part of the key.
        return Fault(f"did not accept the API key, or the key may not use this model (HTTP {status})")
    if status == 429:
        return Transient(f"is limiting the rate of requests{detail}", retry_after)
    if status is None:
        passing = not labels or labels & _PASSING or any(label == "429" or label[0] == "5" for label in labels)
    else:
        passing = status >= 500
    return Transient(f"had a server error{detail}", retry_after) if passing else Fault(f"rejected the request{detail}")
