"""Gives an agent's tests a real Postgres and the real embedder, wherever Benchside is installed.

Every pytest run in the environment loads this, so it imports nothing of Benchside until a fixture is used.
"""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from benchside import Agent
    from benchside.platform.ports import Embedder
    from benchside.testing import Chat


@pytest.fixture(scope="session")
def _benchside_services(tmp_path_factory: pytest.TempPathFactory) -> Iterator[tuple[Callable[[str], str], Embedder]]:
    if not find_spec("rattler"):
        pytest.fail("The test kit needs Benchside's `local` extra. Install it again with [local].", pytrace=False)
    from benchside.platform.embedding import LocalEmbedder
    from benchside.platform.settings import Settings
    from benchside_infra.local.children import Children
    from benchside_infra.local.home import Home
    from benchside_infra.local.postgres import Postgres

    settings, folder = Settings.load(), tmp_path_factory.mktemp("benchside")
    cache, children = Home.find(settings).cache, Children(folder / "logs")
    try:
        server = Postgres(folder / "postgres", cache, children, durable=False)
        server.start()
        embedder = LocalEmbedder(settings.embedding_model, cache)
        embedder.warm()
        yield server.create_database, embedder
    finally:
        children.close()


@pytest.fixture
def start_chat(
    _benchside_services: tuple[Callable[[str], str], Embedder], monkeypatch: pytest.MonkeyPatch
) -> Iterator[Callable[..., Chat]]:
    """`start_chat(agent, ...)` gives a Chat. The chats of one test share a new database, and are closed after it."""
    from benchside.testing import Chat

    create_database, embedder = _benchside_services
    url = create_database(f"test_{uuid.uuid4().hex}")

    def start(
        agent: Agent,
        *others: Agent,
        settings: Mapping[str, Any] | None = None,
        secrets: Mapping[str, str] | None = None,
        config: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Chat:
        for name, value in (secrets or {}).items():
            monkeypatch.setenv(f"BENCHSIDE_SECRET_{agent.name}_{name}".upper(), value)
        whole = dict(config or {})
        if settings:
            sections = whole.get("agents", {})
            whole["agents"] = {**sections, agent.name: {**sections.get(agent.name, {}), "settings": dict(settings)}}
        return chats.enter_context(Chat(agent, *others, database_url=url, embedder=embedder, config=whole, **options))

    with ExitStack() as chats:
        yield start
