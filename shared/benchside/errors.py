"""One exception per kind of failure. Each message is written for the user."""


class Problem(Exception):
    """A failure whose message can be shown as it is. Raise it from a tool to refuse bad input."""

    code = "problem"
    retry_after: int | None = None

    def __init__(self, *message: object, without_values: str = "") -> None:
        """`without_values` says the same with nothing from the data, for a model that may be sent no rows."""
        super().__init__(*message)
        self.without_values = without_values


class Unavailable(Problem):
    """A service is down or busy, so the same call may work later. Read-only tools are retried."""

    code = "unavailable"


class BadSettings(Problem):
    code = "bad_settings"


class BadRequest(Problem):
    code = "bad_request"


class BadArguments(Problem):
    code = "bad_arguments"


class BadPlan(Problem):
    code = "bad_plan"


class NotFound(Problem):
    """Also raised for what belongs to someone else, so that ids cannot be probed."""

    code = "not_found"


class Unauthorized(Problem):
    code = "unauthorized"


class Forbidden(Problem):
    """The user may see the thing, but not change it."""

    code = "forbidden"

    @classmethod
    def of(cls, user: str, doing: str) -> "Forbidden":
        return cls(f"Only the workspace's curators can {doing}. Ask one, or have {user} added to BENCHSIDE_CURATORS.")


class TooLarge(Problem):
    code = "too_large"


class Busy(Problem):
    code = "busy"

    def __init__(self, message: str, *, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class TimedOut(Problem):
    code = "timed_out"


class ModelFailed(Problem):
    code = "model_failed"


class Cancelled(BaseException):
    """The user stopped the turn. Not an Exception, so that a tool's `except Exception` cannot swallow it."""


class LeaseLost(BaseException):
    """Another worker has the thread now, and this one must write nothing more."""
