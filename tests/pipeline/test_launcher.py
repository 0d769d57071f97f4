import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from tests.pipeline.watching import Heard, until

from benchside.errors import BadArguments
from benchside.platform.tasks import SERVICES
from benchside_infra.local.jobs.launcher import LocalLauncher

GATED = "tests.pipeline.jobs:gated"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    return tmp_path / "my home"


@pytest.fixture
def gate(tmp_path):
    return tmp_path / "gate"


@pytest.fixture
def start(slow, home):
    started = []

    def start(bus=None, **options):
        bus = bus or Heard()
        started.append(LocalLauncher(home, home / "files", bus, **options))
        started[-1].start()
        return started[-1], bus

    yield start
    for launcher in started:
        launcher.shutdown()


def processes(launcher, job):
    message = until(lambda: (text := launcher.poll(job).message).startswith("pids") and text)
    return [psutil.Process(int(pid)) for pid in message.split()[1:]]


def gone(*processes):
    try:
        return all(not process.is_running() or process.status() == psutil.STATUS_ZOMBIE for process in processes)
    except psutil.NoSuchProcess:
        return gone(*processes)


def test_a_job_starts_once_however_often_it_is_launched(start, gate, home):
    launcher, bus = start()
    assert launcher.poll("j") is None
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: launcher.launch("j", GATED, {"gate": str(gate)}), range(8)))
    running = processes(launcher, "j")
    gate.touch()
    assert bus.ending("j").result == {"attempts": 1}
    launcher.launch("j", GATED, {"gate": str(gate)})
    assert launcher.poll("j").state == "COMPLETE"
    assert [event.state for event in bus.events] == ["INITIALIZING", "RUNNING", "COMPLETE"]
    assert (home / "files/jobs/j/out").read_bytes() == b"made"
    until(lambda: gone(*running))


def test_a_job_outlives_a_killed_server_and_its_events_reach_the_next(start, gate, home):
    server = (
        "import os, sys, pathlib; from benchside_infra.local.jobs.launcher import LocalLauncher\n"
        "home = pathlib.Path(sys.argv[1])\n"
        f"LocalLauncher(home, home / 'files', None).launch('j', {GATED!r}, {{'gate': sys.argv[2]}})\n"
        "os.killpg(0, 9)"
    )
    assert subprocess.run([sys.executable, "-c", server, home, gate], start_new_session=True).returncode == -9
    runner, _ = processes(LocalLauncher(home, home / "files", Heard()), "j")
    gate.touch()
    until(lambda: gone(runner))
    _, bus = start()
    assert bus.ending("j").result == {"attempts": 1}
    assert [event.state for event in bus.events] == ["INITIALIZING", "RUNNING", "COMPLETE"]


def test_shutdown_leaves_no_process_and_the_next_start_resumes(start, gate):
    first, before = start()
    first.launch("j", GATED, {"gate": str(gate)})
    running = processes(first, "j")
    first.shutdown()
    assert gone(*running)
    assert first.poll("j").state == "QUEUED"
    gate.touch()
    _, after = start()
    assert after.ending("j").result == {"attempts": 2}
    sequences = [event.sequence for event in before.events + after.events]
    assert sequences == sorted(set(sequences))


def test_a_killed_runner_is_a_system_error_and_its_children_are_stopped(start, gate):
    launcher, bus = start()
    launcher.launch("j", GATED, {"gate": str(gate)})
    runner, child = processes(launcher, "j")
    runner.kill()
    until(lambda: gone(runner))
    assert launcher.poll("j").state == "SYSTEM_ERROR"
    assert gone(child)
    assert [step.state for step in bus.ending("j").steps] == ["stopped"]


def test_a_stranger_with_the_runners_pid_is_neither_believed_nor_killed(home, gate):
    launcher = LocalLauncher(home, home / "files", Heard())
    launcher.launch("j", GATED, {"gate": str(gate)})
    running = processes(launcher, "j")
    os.killpg(running[0].pid, signal.SIGKILL)
    until(lambda: gone(*running))
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, start_new_session=True) as other:
        (home / "jobs/j/runner.pid").write_text(str(other.pid))
        assert launcher.poll("j").state == "SYSTEM_ERROR"
        launcher.stop("j")
        other.communicate(b"\n")
    assert other.returncode == 0


def test_stop_ends_even_a_child_that_left_the_group_and_ignores_signals(start, gate, home):
    launcher, bus = start()
    launcher.launch("j", GATED, {"gate": str(gate), "deaf": True})
    running = processes(launcher, "j")
    launcher.stop("j")
    assert gone(*running)
    assert bus.ending("j").state == launcher.poll("j").state == "CANCELED"
    launcher.forget("j")
    assert not (home / "jobs/j").exists()


def test_imports_over_the_limit_wait_their_turn_and_can_be_stopped_there(start, gate):
    launcher, bus = start(most_running=1)
    for job in "abc":
        launcher.launch(job, GATED, {"gate": str(gate), SERVICES: True})
    launcher.launch("pipeline", GATED, {"gate": str(gate)})
    processes(launcher, "pipeline")
    processes(launcher, "a")
    assert [launcher.poll(job).state for job in "abc"] == ["RUNNING", "QUEUED", "QUEUED"]
    launcher.stop("b")
    gate.touch()
    assert bus.ending("c").state == "COMPLETE"
    assert [event.state for event in bus.of("b")] == ["QUEUED", "CANCELED"]


def test_a_job_is_niced_and_gets_no_secrets(start, monkeypatch):
    for name in ("OPENAI_API_KEY", "BENCHSIDE_TOKEN", "PGPASSWORD", "ANYTHING"):
        monkeypatch.setenv(name, "hunter2")
    launcher, bus = start()
    launcher.launch("j", "tests.pipeline.jobs:surroundings", {})
    seen = bus.ending("j").result
    assert "hunter2" not in seen["environment"].values()
    assert seen["niceness"] == min(19, os.nice(0) + 10)


@pytest.mark.parametrize(
    ("task", "state", "cause", "steps"),
    [
        ("refuses", "EXECUTOR_ERROR", "The input is empty.", ["done", "stopped"]),
        ("crashes", "SYSTEM_ERROR", "ZeroDivisionError", []),
        ("absent", "SYSTEM_ERROR", "absent", []),
    ],
)
def test_a_failure_names_its_cause(start, task, state, cause, steps):
    launcher, bus = start()
    launcher.launch("j", f"tests.pipeline.jobs:{task}", {})
    ending = bus.ending("j")
    assert (ending.state, [step.state for step in ending.steps]) == (state, steps)
    assert cause in ending.message


def test_no_event_is_lost_to_a_failing_bus_or_a_torn_line(start, gate, home):
    launcher, bus = start(Heard(refusals=1))
    launcher.launch("j", GATED, {"gate": str(gate)})
    processes(launcher, "j")
    with (home / "jobs/j/events.jsonl").open("a") as spool:
        spool.write('{"job": "j", "sta')
    gate.touch()
    bus.ending("j")
    assert [event.state for event in bus.events] == ["INITIALIZING", "RUNNING", "COMPLETE"]


def test_a_job_id_is_not_a_path(start):
    with pytest.raises(BadArguments):
        start()[0].forget("..")
