"""Calls in both directions between the gateway and one worker process, over a socket pair that nobody else has."""

import itertools
import logging
import pickle
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from benchside.errors import Unavailable

logger = logging.getLogger(__name__)
Served = Mapping[str, Callable[..., Any]]


class Closed(Unavailable):
    def __init__(self, message: str = "A process of the server has stopped.") -> None:
        super().__init__(message)


class Channel:
    def __init__(self, descriptor: int) -> None:
        self.heard_at = time.monotonic()
        self._connection = Connection(descriptor)
        self._sending = threading.Lock()
        self._numbers = itertools.count(1)
        self._awaited: dict[int, Future[Any]] = {}
        self._closed = False

    def call(self, name: str, *arguments: object) -> Any:
        """Return or raise as the other side's function did. Raises Closed if that side ends first."""
        number = next(self._numbers)
        reply = self._awaited[number] = Future()
        try:
            self._send("call", number, name, arguments)
            return reply.result()
        finally:
            del self._awaited[number]

    def tell(self, name: str, *arguments: object) -> None:
        """Wait for nothing. The other side takes these in order, on its reading thread, so each must be quick."""
        with suppress(Closed):
            self._send("tell", 0, name, arguments)

    def serve(self, served: Served) -> None:
        """Returns when the other side has ended."""
        try:
            while True:
                kind, number, name, value = self._connection.recv()
                self.heard_at = time.monotonic()
                if kind == "call":
                    threading.Thread(target=self._answer, args=[number, served[name], value], daemon=True).start()
                elif kind == "tell":
                    _heed(served[name], value)
                elif reply := self._awaited.get(number):
                    (reply.set_result if kind == "result" else reply.set_exception)(value)
        except (EOFError, OSError):
            pass
        finally:
            with self._sending:
                self._closed = True
                self._connection.close()
            for reply in self._awaited.copy().values():
                if not reply.done():
                    reply.set_exception(Closed())

    def _answer(self, number: int, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        with suppress(Closed):
            try:
                self._send("result", number, "", function(*arguments))
            except BaseException as error:  # The caller must always hear back.
                self._send("error", number, "", _portable(error))

    def _send(self, *message: object) -> None:
        body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        with self._sending:
            if self._closed:
                raise Closed
            try:
                self._connection.send_bytes(body)
            except OSError:
                raise Closed from None


def _heed(function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    try:
        function(*arguments)
    except Exception:
        logger.exception("Could not act on another process's message")


def _portable(error: BaseException) -> BaseException:
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(repr(error))
    return error
