"""Real services for every test. Each file in `fixtures/` adds more."""

import gc
import os
import re
import signal
from pathlib import Path

import pytest

from benchside.platform.embedding import LocalEmbedder
from benchside.platform.settings import Settings
from benchside_infra.local.home import Home

pytest.register_assert_rewrite("tests.fixtures")  # Some import others.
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
# A numeric library's idle threads spin, and take the cores from the other workers.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
# By default, Python spends much of a run searching the imported modules for garbage.
gc.set_threshold(20_000)


def pytest_collection_finish():
    gc.freeze()


class RememberingEmbedder(LocalEmbedder):
    """The real model, run once for each text. Every new database has the agents' examples embedded again."""

    def __init__(self, model, cache):
        super().__init__(model, cache)
        self._known = {}

    def embed(self, texts):
        if new := [text for text in texts if text not in self._known]:
            self._known.update(zip(new, super().embed(new), strict=True))
        return [list(self._known[text]) for text in texts]


@pytest.fixture(scope="session")
def cache():
    """The user's own download cache, so that nothing is fetched twice."""
    return Home.find(Settings()).cache


@pytest.fixture(scope="session")
def embedder(cache):
    return RememberingEmbedder(Settings().embedding_model, cache)


@pytest.fixture(scope="session")
def _benchside_services(postgres, embedder):
    """`start_chat` shares the suite's services. The template's and the example's tests use the plugin's own."""
    return postgres.new_database, embedder
