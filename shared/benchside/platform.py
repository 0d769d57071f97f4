"""The services that handlers and agents work with."""

from dataclasses import dataclass

from benchside.ports import Embedder, Files, Launcher, Queue, Sockets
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
