"""The agents that are installed and enabled, and whether each can work."""

import importlib
import logging
import pkgutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from functools import partial
from graphlib import CycleError, TopologicalSorter
from importlib.metadata import entry_points
from pathlib import Path

import benchside_agents
from benchside import Agent, Context, Offer, Problem, mcp_servers
from benchside.errors import BadSettings
from benchside.platform.protocol.cards import USER
from benchside.platform.services import Platform
from benchside.platform.store.sources import SYSTEM
from benchside.reader import examples
from benchside.sdk.tool import settle
from benchside_agents.supervisor import background
from benchside_agents.supervisor.config import Config

logger = logging.getLogger(__name__)
SUPERVISOR = "supervisor"
ENTRY_POINT_GROUP = "benchside.agents"
_TRUSTED_SECONDS = 30
_DISTRUSTED_SECONDS = 2
_CHECK_SECONDS = 10
_RECHECK_SECONDS = 1


def installed(config: Config) -> list[Agent]:
    """Every folder beside the supervisor that has an `agent.py`, every entry point, and every MCP server."""
    loaders: list[tuple[str, Callable[[], object]]] = []
    for module in pkgutil.iter_modules(benchside_agents.__path__):
        here = any(Path(folder, module.name, "agent.py").exists() for folder in benchside_agents.__path__)
        if here and not module.name.startswith("_"):
            loaders.append((module.name, partial(_from_folder, module.name)))
    loaders += [(point.name, point.load) for point in entry_points(group=ENTRY_POINT_GROUP)]
    servers = {name: own.mcp for name, own in config.agents.items() if own.mcp}
    loaders += [(name, partial(mcp_servers.agent_for, name, server)) for name, server in servers.items()]
    if unknown := config.agents.keys() - {name for name, _ in loaders}:
        known = ", ".join(sorted(name for name, _ in loaders))
        raise BadSettings(f"The YAML file names the agent {min(unknown)}, which is not installed. There are: {known}.")
    return [_load(name, loader) for name, loader in loaders if config.of(name).enabled]


def _from_folder(name: str) -> object:
    return importlib.import_module(f"benchside_agents.{name}.agent").agent


def _load(name: str, loader: Callable[[], object]) -> Agent:
    """An agent that cannot be imported stands in the roster as an unhealthy one, so the others keep working."""
    try:
        agent = loader()
        if not isinstance(agent, Agent) or agent.name != name:
            raise BadSettings(f"Its entry point or folder must give an Agent named {name}.")
    except (Exception, SystemExit) as error:
        logger.exception("Could not load the agent %s", name)
        reason = f"It could not be loaded. {error if isinstance(error, Problem) else repr(error)}"
        agent = Agent(name, "An agent that could not be loaded")
        agent.health(partial(_refuse, reason))
    return agent


def _refuse(reason: str, _: Context) -> None:
    raise Problem(reason)


class Roster:
    def __init__(self, platform: Platform, config: Config, agents: Iterable[Agent]) -> None:
        self._platform, self._config = platform, config
        named: dict[str, Agent] = {}
        for agent in agents:
            if agent.name in named or agent.name in (SUPERVISOR, USER):
                raise BadSettings(f"The name {agent.name} is taken by another agent.")
            named[agent.name] = agent
        try:
            order = list(TopologicalSorter({name: agent.needs for name, agent in named.items()}).static_order())
        except CycleError as error:
            raise BadSettings(f"Agents need each other in a circle: {' → '.join(error.args[1])}.") from None
        self.agents = {name: named[name] for name in order if name in named}
        self._started: set[str] = set()
        self._checks: dict[str, tuple[float, Future[None]]] = {}
        self._verdicts: dict[str, tuple[float, str | None]] = {}
        self._locks = {name: threading.Lock() for name in named}

    def __iter__(self) -> Iterator[Agent]:
        return iter(self.agents.values())

    def context(self, agent: str, user: str = SYSTEM, thread: str = "", on: str | None = None) -> Context:
        settings, private = self._config.of(agent).settings, self._config.private_rows
        return Context(self._platform, user, agent, thread, on, settings=settings, _private_rows=private)

    def start(self) -> dict[str, str]:
        """Start every agent, each after those it needs, and return why any cannot work."""
        return {name: reason for name in self.agents if (reason := self.trouble(name))}

    def is_started(self, name: str) -> bool:
        return name in self._started

    def trouble(self, name: str) -> str | None:
        """Why an agent cannot work now, or None. An agent that failed to start is tried again."""
        agent = self.agents.get(name)
        if agent is None:
            return "It is not installed, or not enabled."
        for needed in agent.needs:
            if reason := self.trouble(needed):
                return f"It needs the {needed} agent. {reason}"
        with self._locks[name]:
            until, reason = self._verdicts.get(name, (0, None))
            if time.monotonic() >= until:
                reason = self._check(agent, reason)
                self._verdicts[name] = time.monotonic() + (_DISTRUSTED_SECONDS if reason else _TRUSTED_SECONDS), reason
            return reason

    def _check(self, agent: Agent, known: str | None) -> str | None:
        """An agent that is `known` to be in trouble is hardly waited for, or it would slow every other's answers."""

        def check() -> None:
            if agent._start and agent.name not in self._started:
                settle(agent._start(self.context(agent.name)))
            self._started.add(agent.name)
            if agent._health:
                settle(agent._health(self.context(agent.name)))

        # A slow start is waited for again, never begun a second time beside itself.
        if agent.name not in self._checks:
            self._checks[agent.name] = time.monotonic(), background.start(check)
        began, checking = self._checks.pop(agent.name)
        if not wait([checking], _RECHECK_SECONDS if known else _CHECK_SECONDS).done:
            if agent.name not in self._started or time.monotonic() - began < _CHECK_SECONDS:
                self._checks[agent.name] = began, checking
            return known or f"It did not answer within {_CHECK_SECONDS} seconds."
        try:
            checking.result()
        except Problem as problem:
            return str(problem)
        except Exception as error:
            logger.exception("The agent %s is unhealthy", agent.name)
            return f"Its check failed with {type(error).__name__}; the server's log has the details."
        return None

    def offers(self, agent: Agent, ctx: Context) -> list[Offer]:
        if agent._offers:
            return list(settle(agent._offers(ctx)))
        return [
            Offer(tool.name.replace("_", " "), tool.description.split("\n\n")[0], list(tool.examples))
            for tool in agent.tools.values()
            if tool.offered
        ]


def sums_up(agent: Agent) -> bool:
    """Whether each of its tools, given no results, looks at whatever is there."""
    tools = agent.tools.values()
    return bool(tools) and not agent._proposer and all(t.effect == "read" and examples.sums_up(t, {}) for t in tools)
