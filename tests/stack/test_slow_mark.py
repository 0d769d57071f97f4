"""What keeps `./test --fast` fast."""

import os
import re
import subprocess
import sys
from pathlib import Path

SUITE = """
import subprocess, sys
import pytest

UP = [sys.executable, "-c", "", "-m", "benchside_infra", "up", "--port", "0"]

@pytest.fixture
def server(slow):
    subprocess.run(UP, check=True)

def test_plain():
    subprocess.run([sys.executable, "-c", ""], check=True)

def test_through_a_fixture(server):
    pass

@pytest.mark.slow
def test_marked():
    subprocess.run(UP, check=True)

def test_unmarked():
    subprocess.run(UP)

def test_by_name(request):
    request.getfixturevalue("slow")
"""


def test_a_test_is_slow_by_its_fixtures_or_its_mark_and_otherwise_starts_no_server(tmp_path):
    (tmp_path / "test_suite.py").write_text(SUITE)
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    def outcomes(marks):
        command = [sys.executable, "-m", "pytest", "-p", "tests.fixtures.slow", "-v", "-m", marks]
        output = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout
        return dict(re.findall(r"::test_(\w+) (PASSED|FAILED|ERROR)", output))

    assert outcomes("slow") == {"through_a_fixture": "PASSED", "marked": "PASSED"}
    assert outcomes("not slow") == {"plain": "PASSED", "unmarked": "FAILED", "by_name": "ERROR"}
