"""Real services for every test. Each file in `fixtures/` adds more."""

import os
import re
import signal
import uuid
from pathlib import Path

import pytest

from benchside.platform.embedding import LocalEmbedder
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside.platform.store.migrate import migrate
from benchside_infra.local.children import Children
from benchside_infra.local.home import Home
from benchside_infra.local.postgres import Postgres

pytest_plugins = [
    f"tests.fixtures.{path.stem}" for path in sorted(Path(__file__).with_name("fixtures").glob("[!_]*.py"))
]

# Done on import, before any test module or child process can see a real key, endpoint or database.
_OUTSIDE = re.compile(r"(AZURE_)?OPENAI_|LANG(SMITH|CHAIN)_|MODEL_(API_KEY|BASE_URL)$|BENCHSIDE_(?!TEST_|CACHE$)", re.I)
for _name in [name for name in os.environ if _OUTSIDE.match(name)]:
    del os.environ[_name]
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# A background job ignores Ctrl-C, and so would the commands that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Databases:
    def __init__(self, server):
        self.server = server
        template = Database(server.create_database("migrated"))
        migrate(template)
        template.close()

    def new_database(self):
        """The address of a new database that has the platform's migrations."""
        return self.server.create_database(f"test_{uuid.uuid4().hex}", template="migrated")


@pytest.fixture(scope="session")
def cache():
    """The user's own download cache, so that nothing is fetched twice."""
    return Home.find(Settings()).cache


@pytest.fixture(scope="session")
def postgres(cache, tmp_path_factory):
    folder = tmp_path_factory.mktemp("postgres")
    children = Children(folder / "logs")
    try:
        server = Postgres(folder / "postgres", cache, children, durable=False)
        server.start()
        yield Databases(server)
    finally:
        children.close()


@pytest.fixture
def database_url(postgres):
    return postgres.new_database()


@pytest.fixture(scope="session")
def embedder(cache):
    return LocalEmbedder(Settings().embedding_model, cache)
