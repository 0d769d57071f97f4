"""Follows docs/add-an-agent.md in a fresh copy of the checkout, which builds its own environment."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from benchside.testing import ScriptedModel, call, output, say

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"([^\n]*)\n\n```(\w+)\n(.*?)```", re.DOTALL)


class Follower:
    def __init__(self, folder, env, start):
        self.folder, self.env, self.start = folder, env, start
        self.stack, self.printed = None, ""

    def run(self, script):
        done = subprocess.run(["sh", "-ec", script], cwd=self.folder, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, f"{script}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def follow(self, page):
        blocks = BLOCK.findall(page)
        assert len(blocks) * 2 == page.count("```")
        for before, language, code in blocks:
            if language == "python":
                with (self.folder / re.search(r"`(.+\.py)`", before)[1]).open("a") as file:
                    file.write(f"\n\n{code}")
            elif language == "text":
                assert [line for line in code.splitlines() if line not in self.printed] == [], self.printed
            elif code.strip() in ("./run", "benchside up"):
                self.restart(self.folder / "run" if code.startswith(".") else "benchside")
            else:
                self.printed = self.run(code)

    def restart(self, program):
        """The one departure from the page: a free port and no demo data."""
        if self.stack:
            self.stack.stop()
        self.stack = self.start(command=[program], env=self.env, home=Path(self.env["BENCHSIDE_HOME"]), demo=False)


@pytest.fixture
def checkout(tmp_path):
    junk = ".git", ".venv", ".*_cache", ".hypothesis", ".aws-sam", "__pycache__", "web", "build", "dist"
    return shutil.copytree(ROOT, tmp_path / "checkout", ignore=shutil.ignore_patterns(*junk), symlinks=True)


def test_the_page_works_as_written(checkout, tmp_path, cache, start_stack):
    inside, outside = (ROOT / "docs/add-an-agent.md").read_text().split("## In a package of your own")
    # The page's own names must be free, even in a checkout whose owner has followed it.
    for name in ("freezer", "plasmids"):
        shutil.rmtree(checkout / "agents/benchside_agents" / name, ignore_errors=True)
    env = {**os.environ, "BENCHSIDE_HOME": str(tmp_path / "home"), "BENCHSIDE_CACHE": str(cache), "PYTHONPATH": ""}
    reader = Follower(checkout, env, start_stack)
    reader.follow(inside)

    [uv] = checkout.glob(".tools/uv-*/bin")
    env |= {"VIRTUAL_ENV": str(checkout / ".venv"), "PATH": f"{checkout}/.venv/bin:{uv}:{env['PATH']}"}
    if "PIP_INDEX_URL" in env:
        env.setdefault("UV_DEFAULT_INDEX", env["PIP_INDEX_URL"])
    new = "agents/benchside_agents/freezer"
    reader.run(f"ruff check {new}; ruff format --check {new}")
    reader.run("mypy -p benchside_agents.freezer")

    reader.folder = tmp_path / "elsewhere"
    reader.folder.mkdir()
    with ScriptedModel() as model:
        env |= {"OPENAI_BASE_URL": model.url, "BENCHSIDE_MODEL": "scripted"}
        reader.follow(outside)

        for agent in ("freezer", "plasmids"):
            plan = {"kind": "steps", "steps": [{"name": "find", "agent": agent, "task": "Find the enzyme"}]}
            model.add(output(plan), call("search", text="polymerase"), say("Done."))
            answer = json.loads(reader.run('benchside ask "Any enzyme for a PCR left?" --model --json'))
            assert (answer["agents"], answer["artifacts"][0]["rows"][0][0]) == ([agent], "R-103")
            planning, driving, _ = (json.dumps(request.body) for request in model.requests[-3:])
            assert f"- {agent}: Looks up" in planning
            assert f"items of the list named {agent}" in driving
