import json
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from tests.fixtures.datasets import REQUEST, publish_simulated

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not shutil.which("uv"), reason="Needs uv on PATH, where ./test puts it.")
def test_the_wheel_works_outside_the_checkout(tmp_path, start_stack):
    def uv(*arguments):
        subprocess.run(["uv", "--quiet", *arguments], cwd=ROOT, check=True)

    venv = tmp_path / "my tools"
    uv("build", "--wheel", "--out-dir", tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, f"{wheel}[local]", "--constraints", "requirements/run.txt")

    stack = start_stack(command=[venv / "bin/benchside"], env={"PYTHONPATH": "", "PATH": "/usr/bin:/bin"})

    answer = json.loads(stack.cli("ask", "Which genes are linked to Marfan syndrome?", "--json").stdout)
    assert "FBN1" in str(answer["artifacts"])
    assert "Starting without" not in stack.output
    with urllib.request.urlopen(stack.url) as page:
        assert b"<script" in page.read()

    stack.publish(publish_simulated)
    run = json.loads(stack.cli("ask", REQUEST, "--yes", "--wait", "--json").stdout)
    assert run["status"] == "answered"
    assert [artifact["kind"] for artifact in run["artifacts"]] == ["table", "file"]
