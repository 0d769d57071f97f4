import pytest


@pytest.fixture(scope="session")
def _benchside_services(postgres, embedder):
    """`start_chat` shares the suite's Postgres here. The template's and the example's tests use the plugin's own."""
    return postgres.server.create_database, embedder
