"""The agents that were made from the template stay within what any author has."""

import ast
from pathlib import Path

import pytest

import benchside
import benchside_agents
from benchside.sdk.tool import Tool

PRIVATE = {
    name
    for owner in [Tool, *(getattr(benchside, name) for name in benchside.__all__)]
    for name in [*dir(owner), *getattr(owner, "__dataclass_fields__", ())]
    if name.startswith("_") and not name.endswith("__")
}


def private_uses(source, own):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names if each.name.startswith("benchside"))
        elif isinstance(node, ast.ImportFrom) and node.module == "benchside":
            yield from (each.name for each in node.names if each.name not in benchside.__all__)
        elif isinstance(node, ast.ImportFrom) and (node.module or "").startswith("benchside"):
            yield from [] if f"{node.module}.".startswith(f"benchside_agents.{own}.") else [node.module]
        elif isinstance(node, ast.Attribute) and node.attr in PRIVATE:
            yield from [] if getattr(node.value, "id", "") == "self" else [node.attr]
        elif isinstance(node, ast.keyword) and node.arg in PRIVATE:
            yield node.arg


@pytest.mark.parametrize("name", ["_template", "literature", "code", "writer"])
def test_it_uses_the_public_sdk_alone(name):
    files = list(Path(benchside_agents.__file__).with_name(name).rglob("*.py"))
    used = {file.name: list(private_uses(file.read_text(), name)) for file in files if "test_" not in file.name}
    assert "agent.py" in used
    assert {file: names for file, names in used.items() if names} == {}


def test_a_private_use_is_seen():
    source = "from benchside.platform.store import log\nfrom benchside import ids\nctx._platform\nTable(_subsets=[])"
    assert set(private_uses(source, "x")) == {"benchside.platform.store", "ids", "_platform", "_subsets"}
