import pytest
from tests.mcp_servers.serving import Freezer


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("BENCHSIDE_SECRET_FREEZER_TOKEN", "open-sesame")


@pytest.fixture(params=["stdio", "http"])
def freezer(slow, request, tmp_path):
    server = Freezer(tmp_path, request.param)
    server.start()
    yield server
    server.stop()
