"""Every agent stays within what any author has."""

import ast
import importlib
from pathlib import Path

import pytest
from tests.surface.listing import DOCUMENTED, PACKAGES

import benchside_agents

PUBLIC = {name: importlib.import_module(name) for name in PACKAGES}
AGENTS = sorted(file.parent.name for file in Path(benchside_agents.__file__).parent.glob("*/agent.py"))
PRIVATE = {
    name
    for owner in (getattr(module, name) for module in PUBLIC.values() for name in module.__all__)
    if not getattr(owner, "__module__", "").startswith(("benchside.testing", "benchside.client"))
    for name in [*dir(owner), *getattr(owner, "__dataclass_fields__", ())]
    if name.startswith("_") and not name.endswith("__")
}


def is_public(module, name):
    return module in PUBLIC and (name in PUBLIC[module].__all__ or f"{module}.{name}" in PUBLIC)


def private_uses(source, own):
    nodes = list(ast.walk(ast.parse(source)))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    modules = {each.asname or each.name: f"{node.module}.{each.name}" for node in imports for each in node.names}
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (
                each.name for each in node.names if each.name.startswith("benchside") and each.name not in PUBLIC
            )
        elif isinstance(node, ast.ImportFrom) and node.module in PUBLIC:
            yield from (each.name for each in node.names if not is_public(node.module, each.name))
        elif isinstance(node, ast.ImportFrom) and (node.module or "").startswith("benchside"):
            yield from [] if f"{node.module}.".startswith(f"benchside_agents.{own}.") else [node.module]
        elif isinstance(node, ast.Attribute) and node.attr in PRIVATE:
            yield from [] if getattr(node.value, "id", "") == "self" else [node.attr]
        elif isinstance(node, ast.Attribute) and (module := modules.get(getattr(node.value, "id", ""))) in PUBLIC:
            # A local variable may have the module's name, and then the module has no such member.
            yield from [node.attr] if hasattr(PUBLIC[module], node.attr) and not is_public(module, node.attr) else []
        elif isinstance(node, ast.keyword) and node.arg in PRIVATE:
            yield node.arg


@pytest.mark.parametrize("name", AGENTS)
def test_it_uses_the_public_sdk_alone(name):
    folder = Path(benchside_agents.__file__).with_name(name)
    files = [file for file in folder.rglob("*.py") if "test_" not in file.name]
    used = {str(file.relative_to(folder)): list(private_uses(file.read_text(), name)) for file in files}
    assert "agent.py" in used
    assert {file: names for file, names in used.items() if names} == {}


def test_a_private_use_is_seen():
    source = (
        "from benchside.platform.store import log\nfrom benchside import errors, thread\n"
        "ctx._platform\nContext(_stop=[])\nthread.references\nthread.message"
    )
    assert set(private_uses(source, "x")) == {"benchside.platform.store", "errors", "_platform", "_stop", "references"}


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_name_is_in_the_manual(name):
    assert set(PUBLIC[name].__all__) - DOCUMENTED == set()
