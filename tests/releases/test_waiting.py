"""Each kind of plan that a release could leave waiting goes on in this version. `keep_waiting.py` makes the fixtures.

They hold the names that a move or a renaming would break: task paths, payloads, continuations and tools.
"""

import json
import uuid
import zipfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchside.platform.settings import Settings
from benchside.testing import Chat
from benchside_infra.local.backup import dumps
from benchside_infra.local.children import Children
from benchside_infra.local.gateway.files import LocalFiles
from benchside_infra.local.graphs.server import GraphServer
from benchside_infra.local.jobs.launcher import LocalLauncher
from benchside_infra.local.postgres import install

pytestmark = pytest.mark.slow


@contextmanager
def chat_in(home, url, embedder, *, most_running, config=None):
    """Only one pipeline run is admitted at a time, so that a second one waits in the queue."""
    with ExitStack() as stack:
        server = GraphServer(home, Children(home / "logs"))
        stack.callback(server.stop)
        server.start()
        settings = Settings(database_url=url, max_runs=1, **server.settings())
        bus = SimpleNamespace(publish=lambda event: chat.report(event))
        launcher = LocalLauncher(home, home / "files", bus, most_running)
        launcher.services = settings.of_services()
        parts = {"settings": settings, "embedder": embedder, "launcher": launcher, "files": LocalFiles(home / "files")}
        chat = stack.enter_context(Chat(database_url=url, config=config, timeout=600, **parts))
        stack.callback(launcher.shutdown)
        launcher.start()
        yield chat


@pytest.fixture(scope="module", params=["0.1.0"])
def thread(request, postgres, cache, embedder, tmp_path_factory):
    home, url = tmp_path_factory.mktemp("waiting"), postgres.server.create_database(f"test_{uuid.uuid4().hex}")
    with zipfile.ZipFile(Path(__file__).with_name(f"{request.param}-waiting.zip")) as kept:
        kept.extractall(home)
    dumps.load(install(cache), url, home / "database.dump")
    threads = json.loads((home / "threads.json").read_text())
    with chat_in(home, url, embedder, most_running=2) as chat:

        def turn_to(name):
            chat.thread = threads[name]
            return chat

        yield turn_to


def first_column(reply):
    assert reply.status == "answered", reply.text
    return sorted(row[0] for row in reply.artifacts[0].rows)


def test_a_plan_that_is_shown_first(thread):
    reply = thread("shown plan").decide("approve")
    assert first_column(reply) == ["Aphid", "Whitefly"]
    assert [row[0] for row in reply.artifacts[1].rows] == ["Ladybird", "Ladybird"]  # One row for each pest.


def test_a_choice_of_readings(thread):
    assert first_column(thread("readings").choose(1)) == ["Slug"]


def test_a_tools_question(thread):
    [approval] = thread("tool's question").choose(1).cards("approval")
    assert approval.parameters["contrast"] == "genotype,ko,wt"


def test_a_slow_query(thread):
    assert first_column(thread("slow query").wait()) == ["Aphid"]


def test_an_import_of_a_table(thread):
    chat = thread("table import")
    assert chat.wait().status == "answered"
    assert first_column(chat.say("How many mice have weight over 21?", on="mice")) == [2]


def test_an_import_of_papers(thread):
    assert "1 added" in thread("paper import").wait().text


def test_an_indexing_of_papers(thread):
    assert thread("indexing").wait().status == "answered"


def test_a_launched_run_and_the_step_after_it(thread):
    reply = thread("launched run").wait()
    assert (reply.status, reply.agents) == ("answered", ["pipeline", "writer"]), reply.text


def test_a_queued_run(thread):
    reply = thread("queued run").wait()
    assert first_column(reply) == [f"s{number}" for number in range(1, 9)]
