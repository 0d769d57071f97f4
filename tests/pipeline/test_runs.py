"""Real Snakemake and PyDESeq2, through the launcher."""

import hashlib
import os

import psutil
import pytest
from tests.fixtures import datasets as simulated
from tests.pipeline.watching import Heard, until

from benchside import File, Job
from benchside.data.runs.order import TASK
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.plans import plan
from benchside_agents.pipeline.tools import report
from benchside_infra.local.jobs.launcher import LocalLauncher


@pytest.fixture
def runs(slow, ctx, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    bus = Heard()
    launcher = LocalLauncher(tmp_path / "it's my home", ctx._platform.files.folder, bus)
    launcher.start()
    yield launcher, bus
    launcher.shutdown()


def planned(ctx, **arguments):
    return plan.make(ctx, catalogue.read().find("differential-expression"), arguments)


def results(ctx, made, ending):
    assert ending.state == "COMPLETE", ending.message
    answer = report.answer(ctx, Job(ending.job, ending.result, report.remember(made)))
    table = answer.artifacts[0]
    return answer, {row[0]: dict(zip(table.columns, row, strict=True)) for row in table.rows}


def test_a_run_finds_what_was_simulated_and_says_how(ctx, runs):
    launcher, bus = runs
    made = planned(ctx, counts="livers", design="batch", contrast="genotype,ko,wt")
    launcher.launch("truth", TASK, made.order().model_dump())
    answer, genes = results(ctx, made, bus.ending("truth"))
    table, plot = answer.artifacts[0], next(each for each in answer.artifacts if isinstance(each, File))
    assert set(list(genes)[:25]) == {*simulated.UP, *simulated.DOWN}
    assert all(2.4 < genes[gene]["log2FoldChange"] < 3.6 for gene in simulated.UP)
    assert not genes.keys() & simulated.SILENT
    assert [row["padj"] for row in genes.values()] == sorted(row["padj"] for row in genes.values())
    assert [genes[simulated.GENES[index]]["symbol"] for index in (0, 199)] == ["SIM1", None]
    assert "Of 200 genes tested" in answer.text
    assert "**15 up** and **10 down**" in answer.text
    assert (table.entities[0].type, table.entities[0].namespace) == ("Gene", "Ensembl")
    recorded = table.query.parameters
    assert recorded["sha256"]["counts"] == hashlib.sha256(simulated.simulated_counts().encode()).hexdigest()
    assert {"snakemake", "pydeseq2"} <= recorded["versions"].keys()
    with ctx._platform.files.open(plot.content.key) as image:
        assert image.read(4) == b"\x89PNG"
    running = [[step.state for step in event.steps] for event in bus.events[2:-1]]
    assert running == [["done"] * done + ["running"] + ["waiting"] * (3 - done) for done in range(4)]


def test_an_interrupted_run_resumes_and_a_flipped_contrast_flips_the_signs(ctx, runs, tmp_path):
    launcher, bus = runs
    made = planned(ctx, counts="livers", design="batch + weight", contrast="genotype,wt,ko")
    launcher.launch("j", TASK, made.order().model_dump())
    until(lambda: launcher.poll("j").message == "Fit the model and test")
    runner = psutil.Process(int(next(tmp_path.glob("*/jobs/j/runner.pid")).read_text()))
    started = [runner, *runner.children(recursive=True)]
    prepared = next(tmp_path.glob("*/jobs/j/work/run/prepared/counts.tsv"))
    written = prepared.stat().st_mtime_ns
    launcher.shutdown()
    assert not [process for process in started if process.is_running() and process.status() != psutil.STATUS_ZOMBIE]
    launcher.start()
    answer, genes = results(ctx, made, bus.ending("j"))
    assert prepared.stat().st_mtime_ns == written
    assert all(-3.6 < genes[gene]["log2FoldChange"] < -2.4 for gene in simulated.UP)
    assert "higher in wt (wild type) than in ko (knockout)" in answer.text


# The second is what 0.1.0 stored with its runs, which MOVED leads to the engine.
@pytest.mark.parametrize("task", [TASK, "benchside_agents.pipeline.engine:run"])
def test_a_changed_input_is_refused(ctx, runs, task):
    launcher, bus = runs
    simulated.publish_simulated(ctx._platform, "changed")
    made = planned(ctx, counts="changed", contrast="genotype")
    ctx._platform.files.put(made.order().inputs["counts"].key, b"something else")
    launcher.launch("j", task, made.order().model_dump())
    assert "hash differs" in bus.ending("j").message
