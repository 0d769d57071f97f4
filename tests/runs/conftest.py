from contextlib import ExitStack

import pytest
from tests.fixtures.datasets import REQUEST, publish_simulated
from tests.runs.engine import Engine

from benchside.platform.settings import Settings
from benchside.testing import Chat
from benchside_agents.pipeline.agent import agent


class Bench(Chat):
    def start(self, words=""):
        """Ask for a run of the simulated data, and approve it."""
        return self.approve(f"{REQUEST}{words}")

    def approve(self, text):
        asked = self.say(text)
        assert asked.cards("approval"), asked.text
        return self.say("yes")

    def sweep(self):
        self._supervisor.sweep()


@pytest.fixture
def engine():
    return Engine()


@pytest.fixture
def bench(database_url, embedder, engine):
    """Makes a thread. All of one test share the database, the files and the engine."""

    def make(user="ada", model=None, **settings):
        parts = {"embedder": embedder, "launcher": engine, "files": engine.chat and engine.chat.platform.files}
        made = Bench(agent, database_url=database_url, user=user, model=model, settings=Settings(**settings), **parts)
        if engine.chat is None:
            engine.chat = made
            publish_simulated(made.platform)
        return stack.enter_context(made)

    with ExitStack() as stack:
        yield make


@pytest.fixture
def chat(bench):
    return bench()
