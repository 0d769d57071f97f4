import pytest
from tests.aws.conftest import aws, bucket, ministack, name  # noqa: F401
from tests.engines.clouds import BatchRig, OmicsRig
from tests.engines.rig import Rig
from tests.engines.sapporo import LOCK, Sapporo, WesRig

from benchmarks.rig.packages import installed


@pytest.fixture(scope="session")
def sapporo(slow, cache, tmp_path_factory):
    server = Sapporo(installed(cache, LOCK), tmp_path_factory.mktemp("sapporo"))
    try:
        server.start()
        yield server
    finally:
        server.children.close()


def _closing(rig):
    yield rig
    rig.close()


@pytest.fixture
def local(slow, tmp_path):
    yield from _closing(Rig(tmp_path))


@pytest.fixture
def wes(tmp_path, sapporo):
    yield from _closing(WesRig(tmp_path, sapporo))


@pytest.fixture
def batch(tmp_path, aws, bucket):  # noqa: F811
    aws("events").create_event_bus(Name=bucket)
    yield from _closing(BatchRig(tmp_path, bucket))


@pytest.fixture
def omics(tmp_path, bucket):  # noqa: F811
    yield from _closing(OmicsRig(tmp_path, bucket))
