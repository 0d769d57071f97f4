import pytest
from tests.fixtures.datasets import publish_simulated

from benchside import Context
from benchside.platform.services import Platform
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside_infra.local.gateway.files import LocalFiles


@pytest.fixture(scope="module")
def ctx(postgres, tmp_path_factory, embedder):
    """For tools that only read: the simulated data set is there, and nothing that could start a job."""
    db = Database(postgres.new_database())
    platform = Platform(Settings(), db, None, None, LocalFiles(tmp_path_factory.mktemp("my files")), None, embedder)
    publish_simulated(platform)
    yield Context(platform, "ada", "pipeline")
    db.close()
