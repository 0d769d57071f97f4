import os
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from tests.fixtures.stack import until

from benchside import Agent, Context, Job, Problem, Ref, Wait
from benchside.platform.protocol.jobs import FINAL_STATES
from benchside.platform.settings import Settings
from benchside_infra.local.jobs.launcher import LocalLauncher

agent = Agent("counter", "Counts the lines of files")
began, stopped = threading.Event(), threading.Event()


@agent.task
def count(ctx: Context, file: Ref):
    with ctx.open(file) as content:
        lines = content.read().decode().splitlines()
    if lines == ["wait"]:
        began.set()
        try:
            ctx.sleep(60)
        finally:
            stopped.set()
    if not lines:
        raise Problem("The file is blank.")
    return {"said": f"{ctx.user} has {len(ctx.embed(lines))} {ctx.setting('unit')}"}


@agent.tool(effect="compute", examples=["Count these lines"])
def count_lines(ctx: Context, files: list[Ref]) -> Wait:
    """Count the lines of a file."""
    return Wait(ctx.launch("Count", count, file=files[0]), then="counted")


@agent.continuation
def counted(ctx: Context, job: Job) -> str:
    return job.result["said"]


@pytest.fixture
def launched(start_chat, tmp_path):
    def launch(text):
        (file := tmp_path / "lines.txt").write_text(text)
        chat = start_chat(agent, settings={"unit": "lines"})
        chat.say("Count these lines", files=[file])
        chat.say("yes")
        return chat

    return launch


def test_a_task_has_the_tools_user_settings_and_files(launched):
    assert "tester has 2 lines" in launched("a\nb").wait().text


def test_a_tasks_problem_reaches_the_user(launched):
    reply = launched("").wait()
    assert (reply.status, "The file is blank." in reply.text) == ("failed", True)


def test_cancelling_stops_a_task(launched):
    chat = launched("wait")
    assert began.wait(30)
    chat.cancel(chat.transcript().cards("run")[-1].id)
    assert stopped.wait(30)


@agent.task
def look_around(ctx: Context):
    variables = [name for name in os.environ if name.startswith("BENCHSIDE_SECRET_")]
    return {"secret": ctx.secret("word")[::-1], "variables": variables, "curator": ctx.curator}


def test_a_tasks_process_has_the_users_rights_and_its_own_agents_secrets_alone(start_chat, tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHSIDE_SECRET_COUNTER_WORD", "stressed")
    monkeypatch.setenv("BENCHSIDE_SECRET_OTHER_WORD", "not for the counter")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    platform = start_chat(agent).platform
    settings = Settings(database_url=platform.db.url, curators="oidc:cora")
    launcher = LocalLauncher(tmp_path, tmp_path / "files", None)
    launcher.services = settings.of_services()
    ctx = Context(replace(platform, settings=settings), "oidc:cora", "counter")
    ctx._open_job = lambda title, task, payload: launcher.launch("job", task, payload)
    try:
        ctx.launch("Look", look_around)
        until(lambda: launcher.poll("job").state in FINAL_STATES, 180)
        seen = {"secret": "desserts", "variables": ["BENCHSIDE_SECRET_COUNTER_WORD"], "curator": True}
        assert launcher.poll("job").result == seen, launcher.log("job", 30)
    finally:
        launcher.shutdown()
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"stressed" in path.read_bytes()]


def test_a_task_that_its_process_could_not_import_is_refused():
    with pytest.raises(Problem, match="top of a module"):
        agent.task(lambda ctx: None)


def test_a_transaction_commits_all_or_nothing_and_may_hold_another(start_chat):
    ctx = Context(start_chat(agent).platform, "tester")
    ctx.sql("CREATE TABLE counter_numbers (n integer)")

    def fail(number):
        with pytest.raises(Problem), ctx.transaction():
            ctx.sql("INSERT INTO counter_numbers VALUES (%s)", [number])
            raise Problem("No.")

    fail(1)
    with ctx.transaction():
        fail(2)
        ctx.sql("INSERT INTO counter_numbers VALUES (3)")
        assert Context(ctx._platform, "other").sql("SELECT n FROM counter_numbers") == []
    assert ctx.sql("SELECT n FROM counter_numbers") == [{"n": 3}]
