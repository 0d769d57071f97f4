"""Asking about runs in words, with no model."""

import pytest
from scipy import stats
from tests.fixtures.datasets import REQUEST, publish_simulated, simulated_counts
from tests.runs.engine import GENES
from tests.supervisor.lab import steps

from benchside.data.files import exports
from benchside.errors import NotFound
from benchside.platform.store import threads
from benchside.testing import ScriptedModel, call


def names(reply):
    return [row["run"] for row in reply.rows]


def test_runs_are_listed_across_threads_and_are_private(bench, engine):
    first, second, stranger = bench(), bench(), bench("bob")
    first.start(", tagged pilot")
    second.start()
    engine.fail("r1")
    first.wait()
    assert names(second.say("list my runs")) == ["r2", "r1"]
    assert names(second.say("which runs failed?")) == names(second.say("show my pilot runs")) == ["r1"]
    assert names(second.say("list the runs in this thread")) == ["r2"]
    assert "Your tags are: pilot" in second.say("runs tagged other").text
    assert "You have no runs" in stranger.say("list my runs").text
    for text in ("status of r2", "cancel r2", "log of r2", "rerun r2", "resume r1", "delete the outputs of r1"):
        assert "You have no run called r" in stranger.say(text).text
    assert engine.run("r2").ended_at is None

    threads.delete(second.platform, "ada", second.thread)
    assert "**r3**" in first.start().text


def test_status_record_and_log(chat, engine):
    chat.start()
    chat.sweep()
    assert "- Filter: done\n- Fit: running" in chat.say("how is my run going?").text
    log = chat.say("show the last 2 lines of the log of r1")
    assert [row["line"] for row in log.rows] == ["line 99 of **the log**", "line 100 of **the log**"]
    engine.finish("r1")
    chat.wait()
    [payload] = engine.payloads.values()
    record = {(row["kind"], row["name"]): row["value"] for row in chat.say("which parameters did r1 use?").rows}
    assert record["parameter", "alpha"] == "0.05"
    assert record["input", "counts"] == payload["inputs"]["counts"]["sha256"]
    assert record["run", "workflow"] == payload["workflow"]["sha256"]
    assert (record["run", "engine"], record["version", "pydeseq2"]) == ("snakemake", "0.5")


def test_cancel_asks_unless_one_run_of_this_thread_fits(bench, engine):
    chat, elsewhere = bench(), bench()
    assert "no run that is queued or running" in chat.say("cancel the run").text
    chat.start()
    assert elsewhere.say("cancel the run").status == "needs_input"
    chat.start()
    [question] = chat.say("cancel the run").cards("question")
    assert (len(question.options), engine.stopped) == (3, set())
    chat.choose(2)
    assert engine.stopped == {engine.run("r1").id}
    assert "There was nothing to stop" in chat.say("stop r1").text
    assert "Cancelled **r2**" in chat.say("stop it").text


def test_a_failed_run_is_resumed_once_as_it_was(chat, engine):
    chat.start(", tagged pilot")
    assert "still under way" in chat.say("resume r1").text
    chat.sweep()
    engine.fail("r1")
    chat.wait()
    publish_simulated(chat.platform, counts=simulated_counts().replace("\t0\n", "\t1\n"))
    [approval] = chat.say("resume the run").cards("approval")
    assert (approval.details["Kept, if its engine can"], approval.details["To do"]) == ("Filter", "Fit")
    chat.say("yes")
    before, after = engine.payloads.values()
    assert after == before | {"resume": engine.run("r1").id}
    assert (engine.run("r2").resumes, engine.run("r2").tags) == ("r1", ["pilot"])
    assert "already resumed as r2" in chat.say("resume r1").text
    engine.finish("r2")
    assert len(chat.wait().rows) == len(GENES)


def test_a_rerun_shows_what_changed_and_reads_the_same_inputs(bench, engine):
    first, second = bench(max_runs=9), bench(max_runs=9)
    first.start()
    [approval] = second.say("rerun r1 with FDR 0.01").cards("approval")
    assert approval.details["Changed"] == "alpha: 0.05 → 0.01"
    second.say("yes")
    before, after = engine.payloads.values()
    assert (after["inputs"], after["parameters"]) == (before["inputs"], before["parameters"] | {"alpha": 0.01})
    assert engine.run("r2").rerun_of == "r1"
    assert "**r3** to **r4**" in second.approve("rerun r2 with minimum count 5 and 20").text
    assert [engine.run(name).parameters["min_count"] for name in ("r3", "r4")] == [5, 20]
    assert engine.run("r4").parameters["alpha"] == 0.01


def test_a_rerun_never_reads_newer_data(chat, engine):
    chat.start()
    publish_simulated(chat.platform, counts=simulated_counts().replace("\t0\n", "\t1\n"))
    chat.approve("rerun r1, wild type vs knockout")
    assert engine.run("r2").inputs == engine.run("r1").inputs
    assert engine.run("r2").parameters["contrast"] == "genotype,wt,ko"


def test_two_runs_are_compared_by_record_overlap_and_agreement(chat, engine):
    chat.start()
    chat.start(", with FDR 0.01")
    assert "r1 has not ended, so only the records are compared" in chat.say("compare r1 and r2").text
    chat.wait(engine.finish("r1").job)
    other = {"g1": (1.0, 0.002), "g2": (-3.0, 0.02), "g3": (-0.5, 0.001), "g4": (0.1, 0.9), "g6": (4.0, 0.005)}
    chat.wait(engine.finish("r2", other).job)
    reply = chat.say("how does r1 differ from r2?")
    assert "alpha is 0.05 in r1, 0.01 in r2" in reply.text
    assert "**Inputs**: the same" in reply.text
    overlaps = {row[1]: row[2:] for row in reply.artifacts[1].rows}
    assert overlaps == {"all rows": [1, 4, 1], "significant": [1, 2, 1], "up": [1, 1, 1], "down": [1, 0, 1]}
    columns = {row["column"]: list(row.values())[2:] for row in reply.rows}
    for index, name in enumerate(("log2FoldChange", "padj")):
        xs, ys = ([genes[f"g{n}"][index] for n in range(1, 5)] for genes in (GENES, other))
        assert columns[name][:3] == pytest.approx([4, stats.pearsonr(xs, ys)[0], stats.spearmanr(xs, ys)[0]])
    assert columns["log2FoldChange"][3:] == [0.75, 2.0]
    assert columns["baseMean"] == [4, None, None, None, 0]


def test_deleted_outputs_leave_a_record_and_clear_answers(bench, engine):
    chat = bench()
    chat.start()
    assert "Cancel it first" in chat.say("delete the outputs of r1").text
    job = engine.finish("r1").job
    [plot] = [card for card in chat.wait().artifacts if card.kind == "file"]
    assert len(bench().say("show the results of r1").rows) == len(GENES)
    assert chat.say("delete the outputs of r1").cards("approval")
    assert chat.platform.files.size(f"jobs/{job}/genes.tsv")
    chat.say("yes")
    assert (chat.platform.files.size(f"jobs/{job}/genes.tsv"), engine.forgotten) == (None, {job})
    assert "outputs were deleted" in chat.transcript().cards("run")[0].message
    chat.approve("rerun r1")
    chat.wait(engine.finish("r2").job)
    for text in ("status of r1", "results of r1", "log of r1", "compare r1 with r2"):
        assert "were deleted" in chat.say(text).text
    with pytest.raises(NotFound, match="outputs of r1 were deleted"):
        exports.artifact_url(chat.platform, chat.user, plot.id)
    assert exports.thread_url(chat.platform, chat.user, chat.thread)


def test_a_yes_that_is_delivered_again_submits_nothing_more(chat, engine):
    chat.say(f"{REQUEST}, with FDR 0.01 and 0.05")
    turn = chat.send("yes")
    chat.reply(turn)
    db = chat.platform.db
    # As a worker leaves it that dies after the runs are stored, but before the step is parked.
    db.all("UPDATE turns SET ending = NULL WHERE id = %s", [turn])
    db.all(
        """UPDATE steps SET body = (body::jsonb - 'parked'
           || jsonb_build_object('state', 'pending', 'version', (body ->> 'version')::integer - 1))::json"""
    )
    chat.restart()
    chat.sweep()
    assert "**r1** to **r2**" in chat.reply(turn).text
    assert db.one("SELECT count(*) FROM runs")["count"] == len(engine.asked) == sum(engine.asked.values()) == 2


def test_a_model_can_vary_two_parameters_under_the_users_approval(bench, engine):
    vary = [{"name": "alpha", "values": [0.01, 0.1]}, {"name": "min_count", "values": [5, 20]}]
    start = call("run_differential_expression", counts="livers", contrast="genotype,ko,wt", vary=vary, tags=["grid"])
    with ScriptedModel(steps(("grid", "pipeline", "Run the grid")), start) as model:
        chat = bench(model=model)
        assert chat.say("try a small grid of cutoffs and filters", use_model=True).cards("approval")
        assert engine.launched == []
        chat.say("yes")
    tried = [engine.run(f"r{number}").parameters for number in range(1, 5)]
    assert [(each["alpha"], each["min_count"]) for each in tried] == [(0.01, 5), (0.01, 20), (0.1, 5), (0.1, 20)]
