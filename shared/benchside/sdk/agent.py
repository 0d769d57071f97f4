"""An agent is a description, a prompt and typed tools."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from benchside.errors import BadSettings
from benchside.platform.protocol.jobs import JobEvent
from benchside.platform.results import Job, Offer, Result
from benchside.sdk import task_order
from benchside.sdk.context import Context
from benchside.sdk.tool import Effect, Examples, Tool, ToolFunction

Continuation = Callable[[Context, Job], Result | Awaitable[Result]]
Poller = Callable[[Context, Job], JobEvent | Awaitable[JobEvent | None] | None]
Proposer = Callable[[Context, Any], Iterable[Any]]
"""From a Clause to Proposals. The reader, which defines both, is built on this module."""
_Hook = TypeVar("_Hook", bound=Callable[..., Any])


@dataclass(eq=False)
class Agent:
    name: str
    description: str
    _: KW_ONLY
    prompt: Path | str = ""
    migrations: Path | None = None
    """A folder of numbered SQL files."""
    needs: Sequence[str] = ()
    """Agents that must start, and be healthy, before this one."""

    tools: dict[str, Tool] = field(default_factory=dict, init=False)
    _continuations: dict[str, Continuation] = field(default_factory=dict, init=False)
    _pollers: dict[str, Poller] = field(default_factory=dict, init=False)
    _proposer: Proposer | None = field(default=None, init=False)
    _editor: Proposer | None = field(default=None, init=False)
    _form: Callable[[Context, Any], Any] | None = field(default=None, init=False)
    _filled: Callable[[Context, dict[str, Any], dict[str, Any]], Any] | None = field(default=None, init=False)
    _offers: Callable[[Context], Iterable[Offer]] | None = field(default=None, init=False)
    _briefing: Callable[[Context], str] | None = field(default=None, init=False)
    _detailer: Callable[[Context, Sequence[str], int], str] | None = field(default=None, init=False)
    _start: Callable[[Context], object] | None = field(default=None, init=False)
    _refresh: Callable[[Context, str], object] | None = field(default=None, init=False)
    _health: Callable[[Context], object] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", self.name):
            raise BadSettings(f"{self.name!r} cannot name an agent: use up to 40 lower-case letters, digits and _.")

    @property
    def _taught(self) -> dict[str, Tool]:
        """The tools that the local reader drives by their types and examples."""
        return {name: t for name, t in self.tools.items() if t.offered and (t.examples or not self._proposer)}

    def tool(
        self, *, effect: Effect = "read", examples: Examples = (), yields: Sequence[str] = (), offered: bool = True
    ) -> Callable[[ToolFunction], Tool]:
        """Make a tool of a typed function. Its docstring is its description and its first parameter the Context.

        A tool whose effect is not `read` runs only after the user approves. `examples` are questions that it answers,
        or a mapping from each question to its arguments, which shows the local reader where free text stands.
        `yields` names the entity types of its table, so that "…, then … for those" can be planned before it has run.
        One that is not `offered` is kept from the model and the reader: only a front end's typed call makes it.
        """

        def register(function: ToolFunction) -> Tool:
            tool = Tool.from_function(function, effect, examples, yields)
            tool.offered = offered
            if tool.name in self.tools:
                raise BadSettings(f"The agent {self.name} has two tools named {tool.name}.")
            self.tools[tool.name] = tool
            return tool

        return register

    def continuation(self, function: _Hook) -> _Hook:
        """Register `(ctx, job) -> result` under its name, for `Wait.then`. Keep the name while jobs may wait."""
        self._continuations[function.__name__] = function
        return function

    def task(self, function: _Hook) -> _Hook:
        """Register `(ctx, **payload) -> dict | None`, at the top of its module, for `ctx.launch`."""
        task_order.register(function)
        return function

    def poller(self, function: _Hook) -> _Hook:
        """Register `(ctx, job) -> JobEvent | None` under its name, for `Wait.poll`."""
        self._pollers[function.__name__] = function
        return function

    def offers(self, function: _Hook) -> _Hook:
        """Register `(ctx) -> offers`: what this user can ask about. The default lists the tools."""
        self._offers = function
        return function

    def briefing(self, function: _Hook) -> _Hook:
        """Register `(ctx) -> text` that follows the prompt, such as a schema."""
        self._briefing = function
        return function

    def on_start(self, function: _Hook) -> _Hook:
        """Register `(ctx)`, run once in each worker, after the agents that this one needs."""
        self._start = function
        return function

    def health(self, function: _Hook) -> _Hook:
        """Register `(ctx)`, which raises a Problem while the agent cannot work."""
        self._health = function
        return function

    def details(self, function: _Hook) -> _Hook:
        """Register `(ctx, names, offset) -> text`: what a model may ask of a schema too large for the briefing."""
        self._detailer = function
        return function

    def proposes(self, function: _Hook) -> _Hook:
        """Register `(ctx, clause) -> proposals` for the local reader. Tools with `examples` are read by those too."""
        self._proposer = function
        return function

    def edits(self, function: _Hook) -> _Hook:
        """Register `(ctx, clause) -> proposals`: the call of `clause.edit`, changed as the clause's words say."""
        self._editor = function
        return function

    def form(self, function: _Hook) -> _Hook:
        """Register `(ctx, clause) -> Form | None`: the nearest tool's form, for a clause that nothing could read."""
        self._form = function
        return function

    def filled(self, function: _Hook) -> _Hook:
        """Register `(ctx, kept, values) -> Proposal`: the call that a filled-in form means."""
        self._filled = function
        return function

    def refresh(self, function: _Hook) -> _Hook:
        """Register `(ctx, tool)`, which brings `tools` up to date before one is called by name, or says why not."""
        self._refresh = function
        return function
