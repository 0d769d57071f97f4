"""Cancelling, the log and resuming, on real Snakemake."""

from types import SimpleNamespace

import psutil
import pytest
from tests.fixtures.stack import until
from tests.runs.conftest import Bench

from benchside.platform.settings import Settings
from benchside_agents.pipeline.agent import agent
from benchside_infra.local.gateway.files import LocalFiles
from benchside_infra.local.jobs.launcher import LocalLauncher

MANIFEST = """
name: gated
description: Waits for a file.
steps: {first: Begin, second: Wait}
outputs: [note.txt]
"""
SNAKEFILE = """
rule second:
    input: "begun"
    output: "results/note.txt"
    shell: "echo $$ > 'HERE/pid'; until test -e 'HERE/gate'; do sleep 0.1; done; echo done > {output}"

rule first:
    output: "begun"
    shell: "echo once >> 'HERE/begun'; touch {output}"
"""


@pytest.mark.slow
def test_a_cancelled_workflow_really_stops_and_resumes_after_its_finished_step(database_url, embedder, tmp_path):
    folder = tmp_path / "pipelines/gated"
    folder.mkdir(parents=True)
    (folder / "pipeline.yaml").write_text(MANIFEST)
    (folder / "Snakefile").write_text(SNAKEFILE.replace("HERE", str(tmp_path)))
    files = LocalFiles(tmp_path / "files")
    launcher = LocalLauncher(tmp_path, files.folder, SimpleNamespace(publish=lambda event: chat.report(event)))
    parts = {"settings": Settings(home=tmp_path), "embedder": embedder, "launcher": launcher, "files": files}
    with Bench(agent, database_url=database_url, timeout=300, **parts) as chat:
        launcher.start()
        try:
            chat.approve("run the gated pipeline")
            pid = tmp_path / "pid"
            shell = psutil.Process(int(until(lambda: pid.exists() and pid.read_text())))
            until(lambda: chat.transcript().cards("run")[0].message == "Wait")
            assert "- Begin: done\n- Wait: running" in chat.say("status of r1").text
            assert any("rule second" in row["line"] for row in chat.say("show the log").rows)

            assert "Cancelled **r1**" in chat.say("cancel it").text
            assert chat.wait().status == "cancelled"
            until(lambda: not shell.is_running() or shell.status() == psutil.STATUS_ZOMBIE)

            (tmp_path / "gate").touch()
            chat.approve("resume r1")
            assert [card.file_name for card in chat.wait().artifacts] == ["note.txt"]
            assert (tmp_path / "begun").read_text() == "once\n"
            record = {row["name"]: row["value"] for row in chat.say("details of r2").rows}
            assert (record["resumes"], record["engine"], "snakemake" in record) == ("r1", "snakemake", True)
        finally:
            launcher.shutdown()
