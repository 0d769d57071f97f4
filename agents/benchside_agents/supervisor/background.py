"""Runs code that we may have to stop waiting for. Python cannot kill a thread, so it is left behind instead."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from benchside.errors import Cancelled, LeaseLost

_Value = TypeVar("_Value")


def start(work: Callable[[], _Value]) -> Future[_Value]:
    future: Future[_Value] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except (Exception, Cancelled, LeaseLost) as error:
            future.set_exception(error)
        except BaseException as error:
            # A tool's sys.exit(), or a cancelled asyncio task, is its own failure and must not take the worker along.
            failure = RuntimeError(f"It raised {type(error).__name__}.")
            failure.__cause__ = error
            future.set_exception(failure)

    # A pool's threads would be joined at exit, and a stuck tool would then keep the server from stopping.
    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    return future


def watched(work: Callable[[], _Value], check: Callable[[], None]) -> _Value:
    """The result of the work, unless `check` raises first."""
    check()
    future = start(work)
    while not wait([future], timeout=0.1).done:
        check()
    return future.result()
