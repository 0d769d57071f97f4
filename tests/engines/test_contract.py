"""What every engine must do, each through a router that is made anew for every call."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from tests.engines.rig import TASK, TEXT
from tests.pipeline.watching import until


@pytest.fixture(params=["local", "wes", "batch", "omics"])
def rig(slow, request):
    return request.getfixturevalue(request.param)


def steps(event):
    return {step.name: step.state for step in event.steps}


def test_a_run_starts_once_shows_its_steps_and_log_and_brings_back_its_outputs(rig):
    job, payload = rig.new_job(), rig.payload()
    rig.launcher.stop(job)
    assert (rig.launcher.poll(job), rig.launcher.log(job, 10)) == (None, "")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: rig.launcher.launch(job, TASK, payload), range(3)))
    running = rig.shouting(job)
    assert (running.job, running.state) == (job, "RUNNING")
    assert steps(running) == {"Count the words": "done", "Shout": "running"}
    until(lambda: "shout" in rig.launcher.log(job, 50))
    assert len(rig.launcher.log(job, 2).splitlines()) == 2

    rig.let("gate")
    ending = rig.ending(job)
    assert rig.output(ending) == b"THREE SMALL WORDS!\n"
    assert ending.sequence > running.sequence and set(steps(ending).values()) == {"done"}
    result = ending.result
    assert result["folder"].startswith(f"jobs/{job}") and result["files"] == ["loud.txt"]
    assert (result["summary"], result["engine"]) == ({"words": 3}, rig.engine)
    assert result["sha256"] == {"text": hashlib.sha256(TEXT).hexdigest()}
    assert result["versions"]["shouting"] == "2"
    assert result["versions"]["engine" if rig.engine == "healthomics" else "snakemake"][0].isdigit()

    rig.launcher.launch(job, TASK, payload)
    rig.launcher.stop(job)
    assert rig.launcher.poll(job) == ending and len(rig.tallies()) == 1
    assert "shout" in rig.launcher.log(job, 100)
    rig.launcher.forget(job)
    assert rig.launcher.poll(job) is None


def test_a_cancelled_run_really_stops(rig):
    rig.shouting(job := rig.launch())
    rig.launcher.stop(job)
    until(lambda: not rig.works(), 60)
    rig.launcher.stop(job)
    ending = rig.launcher.poll(job)
    assert (ending.state, steps(ending)) == ("CANCELED", {"Count the words": "done", "Shout": "stopped"})


def test_a_failure_names_its_step_and_cause(rig):
    rig.let("broken", "gate")
    ending = rig.ending(rig.launch())
    assert (ending.state, steps(ending)) == ("EXECUTOR_ERROR", {"Count the words": "done", "Shout": "failed"})
    assert ending.message.startswith("The step “Shout” failed: The text is too quiet.")


def test_a_run_whose_runner_is_lost_does_not_stay_running(rig):
    rig.shouting(job := rig.launch())
    rig.lose(job)
    ending = rig.ending(job)
    assert ending.state == "SYSTEM_ERROR" and ending.message
    assert "running" not in steps(ending).values()
    until(lambda: not rig.works(), 60)
