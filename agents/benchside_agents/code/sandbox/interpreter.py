"""Runs code in Monty: an interpreter in a process of its own, which is given no file, socket or variable.

Each run has a new process, so nothing is left of one for the next, and nothing runs while a Lambda is frozen.
"""

import builtins
import json
import os
import signal
import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from benchside import Context, Problem
from benchside_agents.code.sandbox import limits as fixed
from benchside_agents.code.sandbox.failures import Failed
from benchside_agents.code.sandbox.limits import Limits
from benchside_agents.code.sandbox.outputs import Output
from benchside_agents.code.sandbox.script import Script

if TYPE_CHECKING:
    from pydantic_monty import MontyError, MontySession, ResourceLimits

_PRELUDE = Path(__file__).with_name("prelude.monty")
_PAGE_ROWS = 5000
_WATCH_SECONDS = 0.05
# Monty checks the time between instructions, so one long instruction ends only when the process is killed.
_GRACE_SECONDS = 1


@dataclass
class Ran:
    outputs: list[Output]
    printed: str


def run(ctx: Context, script: Script, tables: Mapping[str, Iterable[Mapping[str, Any]]], limits: Limits) -> Ran:
    import pydantic_monty

    with _session(limits) as session:
        running = _Run(ctx, session, limits)
        try:
            running.feed(_PRELUDE.read_text(encoding="utf-8"))
            for label, rows in tables.items():
                running.load(label, iter(rows))
            return running.finish(script)
        except pydantic_monty.MontyError as error:
            failed = running.explain(error)
        except Failed as stopped:
            failed = stopped
        failed.printed = running.printed
        raise failed from None


@contextmanager
def _session(limits: Limits) -> Iterator["MontySession"]:
    import pydantic_monty

    # Installed into a folder, as for Lambda, the executable is not where Monty looks for it.
    beside = Path(pydantic_monty.__file__).parent.with_name("bin") / "monty"
    caps: ResourceLimits = {
        "max_feed_duration_secs": limits.seconds,
        "max_memory": limits.memory_mb << 20,
        "max_recursion_depth": fixed.MOST_CALLS_DEEP,
    }
    try:
        pool = pydantic_monty.Monty(
            binary_path=beside if beside.is_file() else None,
            min_processes=0,
            max_processes=1,
            feed_duration_limit_grace=_GRACE_SECONDS,
        )
        with pool, pool.checkout(limits=caps, os_policy={"sleep": "zero"}) as session:
            yield session
    except (OSError, pydantic_monty.MontyError) as error:
        raise Problem(f"The sandbox could not start. {error}") from error


class _Run:
    def __init__(self, ctx: Context, session: "MontySession", limits: Limits) -> None:
        self.ctx, self.session, self.limits = ctx, session, limits
        self.process = session.worker_pid
        self.printed, self.feeds, self.script_name = "", 0, ""
        self.overran = Failed(f"It was stopped at the limit of {limits.seconds:g} seconds.")
        self.stopped: Failed | None = None

    def load(self, label: str, rows: Iterator[Mapping[str, Any]]) -> None:
        """A page at a time, so that the worker never holds the table."""
        self.feed(f"{label} = []")
        while page := list(islice(rows, _PAGE_ROWS)):
            self.feed(f"{label}.extend(_json.loads(_page))", _page=json.dumps(page))

    def finish(self, script: Script) -> Ran:
        self.script_name = f"<python-input-{self.feeds}>"
        # The last value stays in the sandbox, where showing it is under the limits too.
        self.feed(script.ending_in("_last((", "))"))
        text = self.feed(f"_collect({fixed.MOST_OUTPUT_CHARACTERS})")
        if not isinstance(text, str) or len(text) > fixed.MOST_OUTPUT_CHARACTERS:
            raise Failed(f"Its tables have more than the limit of {fixed.MOST_OUTPUT_CHARACTERS:,} characters.")
        try:
            outputs = TypeAdapter(list[Output]).validate_json(text)
        except ValueError:
            raise Failed("Its output is not a table or chart that can be stored.") from None
        if len(outputs) > fixed.MOST_OUTPUTS:
            raise Failed(f"It made more than the limit of {fixed.MOST_OUTPUTS} tables and charts.")
        return Ran(outputs, self.printed)

    def feed(self, code: str, **inputs: str) -> object:
        """Monty blocks until the code ends, so it has a thread, and this one watches for a reason to kill it."""
        self.ctx.check_cancelled()
        self.feeds += 1
        deadline = time.monotonic() + self.limits.seconds + _GRACE_SECONDS
        with ThreadPoolExecutor(1) as thread:
            feeding = thread.submit(self.session.feed_run, code, inputs=inputs, print_callback=self._print)
            try:
                while not wait([feeding], _WATCH_SECONDS).done and not self.stopped:
                    self.ctx.check_cancelled()
                    if time.monotonic() > deadline:
                        self.stopped = self.overran
            finally:
                if not feeding.done() and self.process:
                    with suppress(ProcessLookupError):
                        os.kill(self.process, signal.SIGKILL)
        if self.stopped:
            raise self.stopped
        return feeding.result()

    def _print(self, _: str, text: str) -> None:
        room = fixed.MOST_PRINTED_CHARACTERS - len(self.printed)
        self.printed += text[:room]
        if len(text) > room:
            most = f"{fixed.MOST_PRINTED_CHARACTERS:,} characters"
            self.stopped = Failed(f"It printed more than the limit of {most}. Use table(rows) for long output.")

    def explain(self, error: "MontyError") -> Failed:
        from pydantic_monty import MontyCrashedError, MontyRuntimeError, MontySyntaxError

        if isinstance(error, MontyCrashedError) and error.timed_out:
            return self.overran
        if not isinstance(error, MontyRuntimeError | MontySyntaxError):
            return Failed("The sandbox stopped abruptly, as it may when memory or stack runs out.")
        line = next((frame.line for frame in reversed(error.traceback()) if frame.filename == self.script_name), None)
        kind, detail = type(error.exception()).__name__, error.display("msg")[:500]
        if kind == "TimeoutError":
            return Failed(self.overran.cause, line)
        if kind == "MemoryError":
            what = "It" if self.script_name else "Its input tables alone"
            return Failed(f"{what} needed more than the limit of {self.limits.memory_mb} MB of memory.", line)
        if kind == "RecursionError":
            return Failed(f"Its calls or values nest too deeply: the limit is {fixed.MOST_CALLS_DEEP:,} calls.", line)
        return Failed(kind if hasattr(builtins, kind) else "Error", line, detail)
