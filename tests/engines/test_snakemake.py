"""Resuming, profiles and faults in a lab's workflow, with the real Snakemake."""

import json
import sys
from importlib.metadata import version

import pytest
from tests.engines.rig import stored, zipped
from tests.pipeline.watching import until

from benchside.data.runs.progress import Progress, events
from benchside.errors import BadSettings
from benchside.platform.settings import Settings


def test_a_cancelled_run_resumes_from_its_finished_steps_unless_its_input_changed(local):
    local.shouting(first := local.launch())
    local.launcher.stop(first)
    local.let("gate")
    ending = local.ending(local.launch(resume=first))
    assert local.output(ending) == b"THREE SMALL WORDS!\n" and len(local.tallies()) == 1
    assert ending.result["versions"]["pydantic"] == version("pydantic")
    assert "GNU bash" in ending.result["versions"]["bash"]

    other = local.ending(local.launch(text=b"other words", resume=ending.job))
    assert (local.output(other), other.result["summary"]) == (b"OTHER WORDS!\n", {"words": 2})
    assert "every step runs again" in local.launcher.log(other.job, 500)


def test_a_step_that_was_cut_off_is_never_taken_for_finished(local):
    local.shouting(first := local.launch())
    local.cut_power(first)
    assert (local.home / "jobs" / first / "work/run/results/loud.txt").read_text() == "half written\n"
    local.let("gate")
    assert local.output(local.ending(local.launch(resume=first))) == b"THREE SMALL WORDS!\n"
    assert len(local.tallies()) == 1


def test_a_failed_batch_job_resumes_in_a_new_container(batch):
    batch.let("broken", "gate")
    failed = batch.ending(batch.launch())
    (batch.control / "broken").unlink()
    assert batch.output(batch.ending(batch.launch(resume=failed.job))) == b"THREE SMALL WORDS!\n"
    assert len(batch.tallies()) == 1


def test_a_profile_sends_steps_to_a_cluster_with_the_named_variables_and_cancels_them_there(local, monkeypatch):
    """The cluster's jobs leave Benchside's process tree and session, so only its cancel command can stop them."""
    (profile := local.control / "profile").mkdir()
    scripts = {
        "submit": f"#!{sys.executable} -S\nimport subprocess as s, sys\n"
        "print(s.Popen(['bash', sys.argv[1]], start_new_session=True, stdout=s.DEVNULL, stderr=s.DEVNULL).pid)",
        "cancel": '#!/bin/bash\nfor job in "$@"; do kill -9 -- "-$job"; done',
    }
    config = {"executor": "cluster-generic", "jobs": 1, "seconds-between-status-checks": 1}
    for name, script in scripts.items():
        (profile / name).write_text(script)
        (profile / name).chmod(0o755)
        config[f"cluster-generic-{name}-cmd"] = str(profile / name)
    (profile / "config.yaml").write_text(json.dumps(config))
    monkeypatch.setenv("LAB_ACCOUNT", "genomics")
    monkeypatch.setenv("LAB_OTHER", "private")
    local.move_home("home")  # Snakemake's job scripts do not quote every path.
    local.own.pipelines = Settings(snakemake_profile=str(profile), pipeline_variables="LAB_ACCOUNT").of_pipelines()

    local.shouting(job := local.launch())
    assert local.tallies() == ["genomics none"]
    until(lambda: local.launcher.log(job, 500).count("with external jobid") == 2)
    local.launcher.stop(job)
    until(lambda: not local.works(), 30)
    local.let("gate")
    assert local.output(local.ending(local.launch(resume=job))) == b"THREE SMALL WORDS!\n"
    assert len(local.tallies()) == 1


@pytest.mark.parametrize(
    ("given", "named"),
    [({"pipeline_variables": "PATH, NOT_THERE"}, "NOT_THERE"), ({"snakemake_profile": "no/such"}, "no/such")],
)
def test_a_variable_or_profile_that_is_not_there_is_named(given, named):
    with pytest.raises(BadSettings, match=named):
        Settings(**given).of_pipelines()


@pytest.mark.parametrize(
    ("snakefile", "message"),
    [
        ('rule a:\n output: "a"\n shell: "echo no genome >&2; exit 3"', "The step “a” failed: no genome"),
        ('rule a:\n input: "ref.fa"\n output: "a"\n shell: "true"', "MissingInputException in rule a"),
        ('rule a:\n output: "a"\n shell: "touch a"', "finished without making loud.txt"),
        (None, "has no Snakefile"),
    ],
)
def test_a_faulty_workflow_says_what_is_wrong(local, snakefile, message):
    members = {"results/loud.txt": "stale"} | ({"Snakefile": snakefile} if snakefile else {})
    ending = local.ending(local.launch(workflow=stored(local.files, zipped(members)), steps={}, resume="forgotten"))
    assert ending.state == "EXECUTOR_ERROR" and message in ending.message


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        ('RuleException:\nValueError in file "S", line 1:\nno rows\nError in rule a:', "ValueError: no rows"),
        ("MissingOutputException in rule a in file S:\nJob 0 completed\nx.tsv (missing locally)", "not make x.tsv"),
        ("RuleException:\nCalledProcessError\nCommand returned non-zero exit status 7.\nError in rule a:", "status 7"),
    ],
)
def test_the_cause_is_found_for_a_rule_with_no_log(printed, cause):
    log, progress = ["localrule a:", "    jobid: 0", *printed.splitlines()], Progress({"a": "Align"})
    for event in events(log):
        progress.take(event)
    assert progress.failure(log).startswith("The step “Align” failed") and cause in progress.failure(log)
    assert [step.state for step in progress.steps()] == ["failed"]
