"""The time that a worker has before Lambda ends it."""

from collections.abc import Callable

from benchside.errors import LeaseLost

SPARE_SECONDS = 30
_WORTH_SECONDS = 60


class OutOfTime(LeaseLost):
    """The turn is to go on in another worker."""


class Deadline:
    def __init__(self, seconds_left: Callable[[], float] = lambda: float("inf")) -> None:
        self.seconds_left = seconds_left
        self._whole = seconds_left()

    def allows(self, seconds: float) -> bool:
        return self.seconds_left() >= seconds + SPARE_SECONDS

    def require(self, seconds: float) -> None:
        """A worker that has only just begun is as good as the next. So each hand-over costs time, and they end."""
        if not self.allows(seconds) and self._whole - self.seconds_left() >= _WORTH_SECONDS:
            raise OutOfTime
