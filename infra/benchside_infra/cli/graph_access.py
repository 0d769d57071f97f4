"""How the `kg` commands reach the running server's graphs."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from benchside.errors import NotFound
from benchside.graphs import catalogue
from benchside.settings import Settings
from benchside.store.database import Database
from benchside.store.sources import DataSource
from benchside_infra.local.home import Home


@contextmanager
def running() -> Iterator[tuple[Home, Settings, Database]]:
    home = Home.find(Settings.load())
    settings = home.services()
    assert settings.database_url
    with closing(Database(settings.database_url.get_secret_value(), 4)) as db:
        yield home, settings, db


@contextmanager
def opened_graph(name: str) -> Iterator[tuple[Database, DataSource]]:
    with running() as (_, _, db):
        source = catalogue.current(db, name)
        if source is None:
            raise NotFound(f"No graph is called {name}. `benchside kg list` shows those there are.")
        yield db, source
