"""A small agent whose results the writer's tests write about."""

import pytest
from tests.writer.orchard import agent as orchard

from benchside_agents.results.agent import agent as results
from benchside_agents.writer.agent import agent


@pytest.fixture
def start(start_chat):
    return lambda **options: start_chat(agent, orchard, results, **options)


@pytest.fixture
def chat(start):
    return start()
