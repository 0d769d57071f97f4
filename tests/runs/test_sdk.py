"""Runs the agent of docs/sdk-runs.md, as written there, on the real engine."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from tests.fixtures.datasets import GENES, publish_simulated

from benchside import Context, NotFound, files, runs, thread
from benchside.testing import Chat
from benchside_agents.pipeline.agent import agent as pipeline
from benchside_infra.local.gateway.files import LocalFiles
from benchside_infra.local.jobs.launcher import LocalLauncher

PAGE = (Path(__file__).parents[2] / "docs/sdk-runs.md").read_text()


@pytest.fixture
def example(database_url, embedder, tmp_path):
    for name, code in re.findall(r"`(lines/\S+)`:\n\n```python\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(code)
    agent = runpy.run_path(str(tmp_path / "lines/agent.py"))["agent"]
    stored = LocalFiles(tmp_path / "files")
    launcher = LocalLauncher(tmp_path, stored.folder, SimpleNamespace(publish=lambda event: chat.report(event)))
    with Chat(agent, pipeline, database_url=database_url, embedder=embedder, launcher=launcher, files=stored) as chat:
        publish_simulated(chat.platform)
        launcher.start()
        yield chat
        launcher.shutdown()


def test_the_example_runs_and_the_pipeline_agent_follows_it(example):
    assert example.say("Count the lines of livers").cards("approval")
    example.say("yes")
    reply = example.wait()
    assert f"r1 counted {len(GENES) + 1} lines." in reply.text
    assert [card.file_name for card in reply.artifacts] == ["lines.txt"]
    assert [(row["what"], row["state"]) for row in example.say("list my runs").rows] == [
        ("Lines of livers", "finished")
    ]
    [problem] = example.say("show the results of r1").cards("problem")
    assert "started by another agent" in problem.model_dump_json()


def test_another_user_reaches_no_run_file_or_title(chat, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    chat.say("", files=[tmp_path / "notes.txt"])
    chat.start()
    own, other = Context(chat.platform, chat.user, thread=chat.thread), Context(chat.platform, "eve")
    card, job = thread.find(own, "notes.txt"), SimpleNamespace(id=runs.get(own, "r1").run.id)
    with files.open(own, files.key_of(own, card)) as content:
        assert content.read() == b"mine"
    for ctx, found in ((own, 1), (other, 0)):
        assert len(runs.of_job(ctx, job)) == len(runs.thread_titles(ctx, [runs.get(own, "r1")])) == found
        assert bool(thread.find(ctx, "notes.txt", card.id[:8])) == found
    with pytest.raises(NotFound):
        files.key_of(other, card)


@pytest.mark.parametrize("name", ["", "..", "../other", "a/b"])
def test_a_name_cannot_leave_the_threads_folder(name):
    with pytest.raises(ValueError, match="cannot name a file"):
        files.key_for(Context(None, "ada", thread="t"), name)


@pytest.mark.parametrize("module", [runs, files], ids=lambda module: module.__name__)
def test_the_page_has_every_public_name(module):
    assert [name for name in module.__all__ if not re.search(rf"`{name}[`(]", PAGE)] == []
