"""A worker in a process of its own, which is killed at a chosen moment."""

import os
import signal

from tests.delivery.lab import FLOWS, Lab

from benchside.platform.services import Platform
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside.testing.adapters import MemoryFiles, NoLauncher
from benchside_agents.supervisor.config import Config
from benchside_agents.supervisor.worker import Supervisor


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


class FatalSockets:
    """A frame is pushed straight after its commit, so this dies between two writes."""

    def __init__(self, words):
        self._words = words

    def post(self, connection, frame):
        return die() if self._words and self._words in frame else True


def work(database_url, thread, after=None, inside=None):
    lab = Lab()
    lab.hooks[inside] = die
    platform = Platform(
        Settings(), Database(database_url), None, FatalSockets(after), MemoryFiles(), NoLauncher(), None
    )
    Supervisor(platform, Config(workflows=FLOWS), [lab.agent]).work(thread)
