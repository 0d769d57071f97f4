from contextlib import ExitStack

import pytest
from tests.supervisor.lab import AGENTS

from benchside.testing import Chat, ScriptedModel
from benchside_agents.results.agent import agent as results


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server


@pytest.fixture
def open_chat(database_url, embedder):
    with ExitStack() as stack:

        def make(*agents, model=None, **config):
            config = {"retries": {"first_delay": 0, "longest_delay": 0}, **config}
            chat = Chat(
                *(agents or AGENTS), results, database_url=database_url, embedder=embedder, model=model, config=config
            )
            return stack.enter_context(chat)

        yield make


@pytest.fixture
def chat(open_chat):
    return open_chat()


@pytest.fixture
def smart(open_chat, model):
    """A chat with a model."""
    return open_chat(model=model)
