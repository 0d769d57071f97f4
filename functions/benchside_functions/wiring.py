"""The one place where handlers get their services: built for AWS on first use, or installed by the local runtime."""

import threading
from typing import TYPE_CHECKING

from benchside.platform.services import Platform

if TYPE_CHECKING:
    from benchside_agents.supervisor.worker import Supervisor

_platform: Platform | None = None
_supervisor: "Supervisor | None" = None
_building_platform = threading.Lock()
_building_supervisor = threading.Lock()


def install(given: Platform) -> None:
    global _platform, _supervisor
    _platform, _supervisor = given, None


def platform() -> Platform:
    global _platform
    with _building_platform:
        if _platform is None:
            from benchside_functions.aws import build_platform

            _platform = build_platform()
        return _platform


def supervisor() -> "Supervisor":
    """Imported on first use, since only the worker's bundle holds the agents."""
    global _supervisor
    with _building_supervisor:
        if _supervisor is None:
            from benchside_agents.supervisor.worker import Supervisor

            _supervisor = Supervisor(platform())
        return _supervisor


def prepare() -> None:
    """Bring the database up to date: the platform's tables, the checkpoints' and each agent's."""
    supervisor().migrate()
