"""Real Snakemake and PyDESeq2, through the launcher."""

import csv
import gzip
import hashlib
import os
import statistics
from pathlib import Path

import psutil
import pytest
from rich.progress import Progress
from tests.fixtures import datasets as simulated
from tests.pipeline.watching import Heard, until

from benchside import Job
from benchside_agents.pipeline import catalogue, plan, report
from benchside_infra.demo import airway
from benchside_infra.local.launcher import LocalLauncher

TASK = "benchside_agents.pipeline.engine:run"


@pytest.fixture
def runs(ctx, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    bus = Heard()
    launcher = LocalLauncher(tmp_path / "it's my home", ctx._platform.files.folder, bus)
    launcher.start()
    yield launcher, bus
    launcher.shutdown()


def planned(ctx, **arguments):
    return plan.make(ctx, catalogue.find("differential-expression"), arguments)


def results(ctx, made, ending):
    assert ending.state == "COMPLETE", ending.message
    answer = report.answer(ctx._platform.files, Job(ending.job, ending.result, report.remember(made)))
    table = answer.artifacts[0]
    return answer, {row[0]: dict(zip(table.columns, row, strict=True)) for row in table.rows}


def test_a_run_finds_what_was_simulated_and_says_how(ctx, runs):
    launcher, bus = runs
    made = planned(ctx, counts="livers", design="batch", contrast="genotype,ko,wt")
    launcher.launch("truth", TASK, made.payload())
    answer, genes = results(ctx, made, bus.ending("truth"))
    table, plot = answer.artifacts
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
    launcher.launch("j", TASK, made.payload())
    until(lambda: launcher.poll("j").message == "Fit the model and test")
    runner = psutil.Process(int(next(tmp_path.glob("*/jobs/j/runner.pid")).read_text()))
    started = [runner, *runner.children(recursive=True)]
    prepared = next(tmp_path.glob("*/jobs/j/work/prepared/counts.tsv"))
    written = prepared.stat().st_mtime_ns
    launcher.shutdown()
    assert not [process for process in started if process.is_running() and process.status() != psutil.STATUS_ZOMBIE]
    launcher.start()
    answer, genes = results(ctx, made, bus.ending("j"))
    assert prepared.stat().st_mtime_ns == written
    assert all(-3.6 < genes[gene]["log2FoldChange"] < -2.4 for gene in simulated.UP)
    assert "higher in wt (wild type) than in ko (knockout)" in answer.text


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("ENSG00000000210\t0", "ENSG00000000210\t0.5", "not whole numbers of reads: ENSG00000000210."),
        ("\ts8", "\ts9", "in the sample sheet but not in the counts: s8."),
    ],
)
def test_a_failure_names_its_step_and_cause(ctx, runs, before, after, cause):
    launcher, bus = runs
    simulated.publish_simulated(ctx._platform, "spoilt", counts=simulated.simulated_counts().replace(before, after))
    launcher.launch("j", TASK, planned(ctx, counts="spoilt", contrast="genotype").payload())
    ending = bus.ending("j")
    assert ending.state == "EXECUTOR_ERROR"
    assert ending.message.startswith("The step “Check and filter the counts” failed:")
    assert ending.message.endswith(cause)
    assert [step.state for step in ending.steps] == ["failed", "stopped", "stopped", "stopped"]


def test_a_changed_input_is_refused(ctx, runs):
    launcher, bus = runs
    simulated.publish_simulated(ctx._platform, "changed")
    made = planned(ctx, counts="changed", contrast="genotype")
    ctx._platform.files.put(made.data.layout.files["counts"].key, b"something else")
    launcher.launch("j", TASK, made.payload())
    assert "hash differs" in bus.ending("j").message


def test_airway_agrees_with_r(ctx, runs, cache):
    reference = Path(os.environ.get("BENCHSIDE_TEST_DATA", "absent")) / "rnaseq/airway_deseq2_reference.tsv.gz"
    if not reference.exists():
        pytest.skip("R's result is not in BENCHSIDE_TEST_DATA/rnaseq")
    with gzip.open(reference, "rt") as file:
        theirs = {row["gene_id"]: row for row in csv.DictReader(file, delimiter="\t")}
    launcher, bus = runs
    airway.install(ctx._platform, cache, Progress(disable=True))
    made = planned(ctx, counts="airway", design="~ cell + dex", contrast="dex,trt,untrt", min_samples=6)
    launcher.launch("airway", TASK, made.payload())
    _, ours = results(ctx, made, bus.ending("airway", 900))
    assert ours.keys() == theirs.keys()
    changes = [[float(genes[gene]["log2FoldChange"]) for gene in theirs] for genes in (ours, theirs)]
    ours_found, theirs_found = (
        {gene for gene, row in genes.items() if row["padj"] not in (None, "", "NA") and float(row["padj"]) < 0.05}
        for genes in (ours, theirs)
    )
    r, shared = statistics.correlation(*changes), ours_found & theirs_found
    print(f"r = {r:.6f}; significant: ours {len(ours_found)}, R {len(theirs_found)}, both {len(shared)}")
    assert r >= 0.999
    assert len(shared) >= 0.93 * max(len(theirs_found), len(ours_found))
