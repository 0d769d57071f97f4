"""Keeps the terminal for the user, and sends all that the server prints to its log."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn

from benchside.platform import redaction
from benchside_infra.local.children import LOG_BYTES


def start_logging() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s %(message)s")
    redaction.cover_root_logger()


def _console(descriptor: int) -> Console:
    copy = os.fdopen(os.dup(descriptor), "w", errors="replace")
    return Console(file=copy, markup=False, highlight=False, emoji=False, soft_wrap=True)


class Terminal:
    def __init__(self, log: Path) -> None:
        self._log = log
        self._output, self._errors = _console(1), _console(2)
        self.progress = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=24),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            console=self._output,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not self._output.is_terminal,
        )
        self._redirect()
        start_logging()

    @property
    def is_watched(self) -> bool:
        """False when the output goes to a file or a service's log."""
        return self._output.is_terminal

    def say(self, text: str) -> None:
        # The terminal may have closed, and the children must still be stopped.
        with suppress(OSError, SystemExit):
            self._output.print(text)

    def warn(self, label: str, text: str) -> None:
        line = f"{label}: {' '.join(text.split())}"
        logging.warning("%s", line)
        under_bars = self._errors.is_terminal and self.progress.live.is_started
        with suppress(OSError, SystemExit):
            (self._output if under_bars else self._errors).print(line)

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        bar = self.progress.add_task(title, total=None)
        try:
            yield
        finally:
            self.progress.remove_task(bar)

    def flush(self) -> None:
        """Write out what is buffered, and begin a new log when this one is full."""
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
            if self._log.stat().st_size > LOG_BYTES:
                self._log.replace(self._log.with_name(f"{self._log.name}.1"))
                self._redirect()

    def _redirect(self) -> None:
        with self._log.open("ab") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
