"""Streams a model's words to the user, a sentence at a time, each only after it has been checked."""

import re
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from benchside.model.types import Listener
from benchside.platform import push
from benchside.platform.protocol import events
from benchside.platform.protocol.frames import Delta
from benchside.platform.store.log import Writer
from benchside_agents.supervisor.model.claims import SENTENCE
from benchside_agents.supervisor.turn import Turn

_SNAPSHOT_SECONDS = 2
_LONGEST_SENTENCE = 1500


class Speech:
    def __init__(
        self,
        turn: Turn,
        agent: str,
        key: str,
        vet: Callable[[str], str | None],
        check: Callable[[], None],
        on_log: Callable[[Writer], None] = lambda writer: None,
    ) -> None:
        """`vet` returns a sentence as it may be shown, or None. `on_log` joins each write to the log."""
        self._turn, self._agent, self._key, self._vet, self._check, self._on_log = turn, agent, key, vet, check, on_log
        self._unchecked = self._unlogged = ""
        self._deltas = self._withheld = 0
        self._logged_at = time.monotonic()
        self._closed = self._rambling = self._mid_line = False
        self._lock = threading.RLock()
        # A cancelled step is not waited for, and what the user has seen must still be kept.
        turn.before_ending.append(self.close)

    @property
    def listener(self) -> Listener:
        return Listener(self._hear, self._restart, self._check)

    def _hear(self, text: str) -> None:
        self._unchecked = re.sub(r"(\s{8})\s+", r"\1", self._unchecked + text)
        while match := SENTENCE.match(self._unchecked):
            self._unchecked = self._unchecked[match.end() :]
            self._release(match[0])
        # Each piece has all that is unchecked searched again, so that must stay short.
        if len(self._unchecked) > _LONGEST_SENTENCE:
            self._unchecked, self._rambling = self._unchecked[-20:], True

    def _restart(self) -> None:
        self._unchecked, self._rambling = "", False
        if self._deltas:
            self._send("\n\n*The model was interrupted, and starts again.*\n\n")

    def _release(self, sentence: str) -> None:
        if not sentence.strip():
            return
        vetted = None if self._rambling or len(sentence) > _LONGEST_SENTENCE else self._vet(sentence)
        self._rambling = False
        if vetted is None:
            self._withheld += 1
            # Without its line break, the next item of a list would join the one before.
            vetted = "\n" * sentence[len(sentence.rstrip()) :].count("\n") if self._mid_line else ""
        if vetted:
            self._mid_line = not vetted.rstrip(" ").endswith("\n")
            self._send(vetted)

    def _send(self, text: str) -> None:
        with self._lock:
            if self._closed:
                return
            event = events.agent_text(self._key, self._agent, text)
            delta = Delta(thread=self._turn.open.thread, turn=self._turn.open.id, index=self._deltas, event=event)
            self._deltas += 1
            self._unlogged += text
            push.to_thread(self._turn.desk.platform, self._turn.open.thread, [delta])
            if time.monotonic() - self._logged_at > _SNAPSHOT_SECONDS:
                self._log()

    def _log(self) -> None:
        if self._unlogged:
            with self._turn.writing() as writer:
                self._add(writer)
                self._on_log(writer)
        self._unlogged, self._logged_at = "", time.monotonic()

    def _add(self, writer: Writer) -> None:
        if self._unlogged:
            writer.add(events.agent_text(self._key, self._agent, self._unlogged, self._deltas))

    def finish(self, commit: AbstractContextManager[Writer] | None = None) -> None:
        """The model has ended, so what is left is a whole sentence. It is logged within `commit`, if one is given."""
        self._release(self._unchecked)
        if self._withheld:
            some = "one sentence" if self._withheld == 1 else f"{self._withheld} sentences"
            self._send(f"\n\n*Left out: {some} of the model's, with a number or name that is not in the results.*")
        if commit:
            with self._lock:
                with commit as writer:
                    self._add(writer)
                self._unlogged = ""
        self.close()

    def close(self) -> None:
        with self._lock:
            self._log()
            self._closed = True
