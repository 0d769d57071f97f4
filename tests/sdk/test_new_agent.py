import importlib
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from benchside_infra.cli import main

ROOT = Path(__file__).parents[2]


@pytest.fixture
def new_agent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name: CliRunner().invoke(main, ["new-agent", name])


@pytest.fixture
def agents_folder(tmp_path):
    (tmp_path / "agents/benchside_agents/_template").mkdir(parents=True)
    return tmp_path / "agents/benchside_agents"


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        *((bad, "cannot name an agent") for bad in ["", "Lims", "my-lims", "../x", "9a", "_x", "x_", "é", "a" * 41]),
        ("class", "Python keyword"),
        ("kg", "already an agent"),
        ("supervisor", "already an agent"),
        ("pipelines", "could not be told from the agent pipeline"),
        ("then", "already has a meaning"),
        ("items", "already has a meaning"),
    ],
)
def test_a_bad_or_taken_name_is_refused_and_nothing_is_written(new_agent, tmp_path, name, reason):
    result = new_agent(name)
    assert (result.exit_code, reason in result.output) == (1, True), result.output
    assert not list(tmp_path.iterdir())


def test_a_folder_that_exists_is_left_alone(new_agent, tmp_path):
    (tmp_path / "made_here").mkdir()
    (tmp_path / "made_here/README.md").write_text("Mine")
    assert "already exists" in new_agent("made_here").output
    assert [(path.name, path.read_text()) for path in (tmp_path / "made_here").iterdir()] == [("README.md", "Mine")]


def test_anywhere_in_a_checkout_it_goes_among_the_agents_and_only_once(new_agent, agents_folder, monkeypatch):
    monkeypatch.chdir(agents_folder.parent)
    assert new_agent("made_here").exit_code == 0
    (agents_folder / "made_here/agent.py").write_text("Edited")
    assert "already an agent" in new_agent("made_here").output
    assert (agents_folder / "made_here/agent.py").read_text() == "Edited"


@pytest.mark.parametrize("name", ["x", "w" * 40])
def test_the_shortest_and_longest_names_give_tidy_code(new_agent, agents_folder, name):
    assert new_agent(name).exit_code == 0
    for check in (["check"], ["format", "--check"]):
        command = [sys.executable, "-m", "ruff", *check, "--config", ROOT / "pyproject.toml", agents_folder / name]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout


def test_elsewhere_it_is_a_package_whose_entry_point_gives_the_agent(new_agent, tmp_path, monkeypatch):
    assert "install" in new_agent("made_elsewhere").output
    project = tomllib.loads((tmp_path / "made_elsewhere/pyproject.toml").read_text())["project"]
    module, name = project["entry-points"]["benchside.agents"]["made_elsewhere"].split(":")
    monkeypatch.syspath_prepend(tmp_path / "made_elsewhere")
    assert getattr(importlib.import_module(module), name).name == "made_elsewhere"
    assert "./test" not in (tmp_path / "made_elsewhere/README.md").read_text()
