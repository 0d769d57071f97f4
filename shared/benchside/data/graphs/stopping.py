"""Stops a query on its server, with SHOW and TERMINATE TRANSACTIONS, which any user may apply to their own."""

from __future__ import annotations

import logging
import re
import secrets
import threading
import time
from collections.abc import Sequence
from itertools import count
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from neo4j import Driver, Session

logger = logging.getLogger(__name__)
MARK = re.compile(r"/\* benchside \w+ \d+ \*/ ")
_TICK_SECONDS = 0.1
_AGAIN_SECONDS = 1
_PROCESS = secrets.token_hex(6)
_taken: set[int] = set()
_lock = threading.Lock()


def terminate(session: Session, transactions: Sequence[str]) -> None:
    if transactions:
        session.run("TERMINATE TRANSACTIONS $ids", ids=list(transactions)).consume()


class Watch:
    """Terminates the query that starts with `mark`, once its time is up or `stop` is set."""

    def __init__(self, driver: Driver, database: str, timeout: float, stop: threading.Event | None) -> None:
        self._driver, self._database, self._stop = driver, database, stop
        self._deadline = time.monotonic() + timeout
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="graph query", daemon=True)
        self.stopping = False

    def __enter__(self) -> Self:
        # The local server drops a transaction's metadata, so the mark is a comment. Marks are used again, since both
        # servers cache a query's plan by its text.
        with _lock:
            self._slot = next(slot for slot in count() if slot not in _taken)
            _taken.add(self._slot)
        self.mark = f"/* benchside {_PROCESS} {self._slot} */ "
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()

    def _watch(self) -> None:
        while not self._ended.wait(_TICK_SECONDS):
            if self.stopping or time.monotonic() > self._deadline or (self._stop and self._stop.is_set()):
                self.stopping = True
                # More than once, since the server may not have begun the query yet.
                self._terminate()
                self._ended.wait(_AGAIN_SECONDS)
        # Only now can the mark be given to another query without that one being terminated.
        _taken.discard(self._slot)

    def _terminate(self) -> None:
        from neo4j import READ_ACCESS, exceptions

        find = "SHOW TRANSACTIONS YIELD transactionId, currentQuery WHERE currentQuery STARTS WITH $mark"
        try:
            with self._driver.session(database=self._database, default_access_mode=READ_ACCESS) as session:
                terminate(session, session.run(find, mark=self.mark).value("transactionId"))
        except (exceptions.Neo4jError, exceptions.DriverError, OSError) as error:
            logger.warning("Could not stop a query on the graph server: %s", error)
