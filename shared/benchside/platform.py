"""The services that handlers and agents work with."""

from dataclasses import dataclass, field

from benchside.compute import LocalCompute
from benchside.ports import Compute, Embedder, Files, Launcher, Queue, Sockets
from benchside.settings import Settings
from benchside.store.database import Database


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
