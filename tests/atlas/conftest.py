import pandas as pd
import pytest
from rich.progress import Progress
from tests.atlas.orchard import plant

from benchside import Context
from benchside.platform.services import Platform
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside_infra.demo import tables


def context(db, embedder=None):
    """The tools use nothing of the platform but its database, and the proposer also its embedder."""
    return Context(Platform(Settings(), db, None, None, None, None, embedder), "ada")


@pytest.fixture(scope="session")
def studies(postgres, cache, embedder):
    """The three demo studies and a made-up one."""
    db = Database(postgres.new_database())
    ctx = context(db, embedder)
    tables.install(ctx._platform, cache, Progress(disable=True))
    plant(db)
    yield ctx
    db.close()


@pytest.fixture(scope="session")
def files(cache):
    """The same studies as pandas reads them, for answers that owe nothing to the code under test."""
    members = {name.lower(): f"datasets/{name}.csv" for name in ("gbsg2", "lung", "ACTG175")}
    paths = tables.fetch(cache, Progress(disable=True), list(members.values()))
    return {
        name: pd.read_csv(paths[member]).rename(columns=lambda c: c.replace(".", "_"))
        for name, member in members.items()
    }
