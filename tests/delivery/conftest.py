from contextlib import ExitStack

import pytest
from tests.delivery.lab import Bench, Gate, Lab


@pytest.fixture
def lab():
    return Lab()


@pytest.fixture
def bench(database_url, lab, embedder):
    """Makes a chat, with the given settings of the YAML file."""

    def make(*agents, **config):
        made = Bench(*agents or [lab.agent], database_url=database_url, embedder=embedder, **config)
        return stack.enter_context(made)

    with ExitStack() as stack:
        yield make
        for hook in lab.hooks.values():
            if isinstance(hook, Gate):
                hook.open()


@pytest.fixture
def chat(bench):
    return bench()
