"""The services that handlers and agents work with."""

from dataclasses import dataclass, field

from benchside.platform.compute import LocalCompute
from benchside.platform.ports import Compute, Embedder, Files, Launcher, Queue, Sockets
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database


@dataclass(frozen=True)
class Platform:
    settings: Settings
    db: Database
    queue: Queue
    sockets: Sockets
    files: Files
    launcher: Launcher
    embedder: Embedder
    compute: Compute = field(default_factory=LocalCompute)
