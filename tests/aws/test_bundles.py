"""The real bundles, imported by Lambda's version of Python with nothing else on its path."""

import json
import platform
import subprocess
from pathlib import Path

import pytest
from ag_ui import core
from tests.aws.stack import BUNDLE_OF, ROOT, handler, variables

from benchside.errors import BadSettings
from benchside.platform.protocol import events
from benchside_infra import bundle

ZIPPED = {function: Path(name) for function, name in BUNDLE_OF.items()}
NUMERIC = {"numpy", "scipy", "pandas", "onnxruntime", "tokenizers", "matplotlib", "sklearn", "torch"}
SUPERVISORS = {"Worker", "Sweeper", "Migrate"}
ELSEWHERE = (
    # In the compute image.
    *(
        "benchside.platform.compute",
        "benchside.platform.embedding",
        "benchside.data.files.drawing",
        "benchside.data.statistics.",
    ),
    *("benchside.data.tables.importing.", "benchside_agents.literature.formats.", "benchside.data.runs.plugins."),
    # On a user's machine.
    *("benchside.client.", "benchside_agents._template.", "benchside_agents.writer.bundled."),
)

# Goes on to what a handler imports only when it is called.
IMPORTS = """
import importlib, json, pkgutil, sys
folder, handler = sys.argv[1:]
sys.path.insert(0, folder)
assert callable(pkgutil.resolve_name(handler))
from benchside_functions import aws
platform = aws.build_platform()
engines = platform.launcher.own, platform.launcher.others["healthomics"].service
for adapter in (platform.queue, platform.sockets, platform.files, *engines, platform.embedder, platform.compute):
    with adapter.client():
        pass
import httpx2
if platform.settings.config:
    import neo4j, openai
    from benchside_agents.supervisor import config, roster, worker
    for agent in roster.installed(config.Config.load(platform.settings.config)):
        assert agent.tools, f"{agent.name} did not load"
print(json.dumps(sorted(sys.modules)))
"""

# Imports the given modules, and whatever any of ours imports only inside a function. Prints those that cannot.
LAZY_IMPORTS = """
import ast, importlib, json, pathlib, sys
sys.path.insert(0, sys.argv[1])
lacking, read = {}, set()

def load(name, importer):
    try:
        importlib.import_module(name)
    except ModuleNotFoundError as error:
        lacking[importer] = error.name

for name in sys.argv[2:]:
    load(name, name)
while unread := {name for name, each in sys.modules.items() if name.startswith("benchside") and each.__file__} - read:
    for name in unread:
        for node in ast.walk(ast.parse(pathlib.Path(sys.modules[name].__file__).read_text())):
            if isinstance(node, ast.ImportFrom) and not node.level:
                load(node.module, name)
            for alias in node.names if isinstance(node, ast.Import) else ():
                load(alias.name, name)
    read |= unread
print(json.dumps(lacking))
"""

SANDBOX = """
import sys, types
sys.path.insert(0, sys.argv[1])
from benchside_agents.code.sandbox import interpreter, limits, script
ctx = types.SimpleNamespace(check_cancelled=lambda: None)
code = script.Script("print(sum(row['n'] for row in a1))")
print(interpreter.run(ctx, code, {"a1": [{"n": 40}, {"n": 2}]}, limits.Limits(seconds=60)).printed)
"""

on_linux = pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="Bundles are for Linux x86-64"
)


def run_alone(python, folder, code, *arguments, env=None):
    command = [python, "-I", "-S", "-B", "-c", code, folder, *arguments]
    done = subprocess.run(command, env=env or {"HOME": str(folder.parent)}, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip().splitlines()[-1]


@pytest.mark.parametrize("code", sorted(set(ZIPPED.values())), ids=str)
def test_a_bundle_is_within_its_budget_with_bytecode_and_no_numeric_library(built, code):
    files = [path for path in (built / code).rglob("*") if path.is_file()]
    assert 0 < sum(path.stat().st_size for path in files) <= bundle.BUNDLES[code.name].budget <= 250 * bundle.MB
    assert not NUMERIC & {path.name for path in (built / code).iterdir()}
    tag = f"cpython-{bundle.PYTHON.replace('.', '')}"
    for source in (path for path in files if path.suffix == ".py"):
        with (source.parent / "__pycache__" / f"{source.stem}.{tag}.pyc").open("rb") as bytecode:
            assert bytecode.read(8)[4] == 1, "The flag of bytecode that is used whatever its source's time"


def test_only_functions_that_run_the_supervisor_carry_its_libraries(built):
    for library in ("langgraph", "openai"):
        assert {function for function, code in ZIPPED.items() if (built / code / library).exists()} == SUPERVISORS


@on_linux
@pytest.mark.parametrize("function", ZIPPED)
def test_a_handler_imports_from_its_bundle_alone(built, python, ministack, function):
    folder = built / ZIPPED[function]
    # What the template takes from a parameter or a resource is left out, or stood in for.
    env = {name: value for name, value in variables(function).items() if isinstance(value, str)}
    env |= {name: ministack for name in variables("Authorizer") if name.startswith("BENCHSIDE_AWS_")}
    env |= {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_DEFAULT_REGION": "us-east-1"}
    env |= {"AWS_ENDPOINT_URL": ministack, "AWS_EC2_METADATA_DISABLED": "true", "HOME": str(built)}
    loaded = json.loads(run_alone(python, folder, IMPORTS, handler(function), env=env))
    assert ("langgraph" in loaded) == (function in SUPERVISORS)
    assert function in SUPERVISORS or not {"ag_ui", "rapidfuzz"} & set(loaded), "These would slow ingress's start"


@on_linux
def test_all_that_ingress_may_import_later_is_in_its_bundle(built, python):
    """But for the compute image's adapters and the supervisor, which it never builds."""
    handlers = [handler(function).rpartition(".")[0] for function in ZIPPED.keys() - SUPERVISORS]
    lacking = json.loads(run_alone(python, built / "ingress", LAZY_IMPORTS, "benchside_functions.aws", *handlers))
    assert lacking.keys() == {"benchside.platform.compute", "benchside_functions.wiring"}, lacking


@on_linux
def test_every_module_imports_from_the_workers_bundle_unless_it_runs_elsewhere(built, python):
    folder = built / "worker"
    sources = [path for package in folder.glob("benchside*/**/__init__.py") for path in package.parent.glob("*.py")]
    modules = [".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__") for path in sources]
    lacking = json.loads(run_alone(python, folder, LAZY_IMPORTS, *modules))
    assert "benchside_agents.writer.agent" in modules and "benchside.platform.embedding" in lacking
    assert {module: library for module, library in lacking.items() if not module.startswith(ELSEWHERE)} == {}


@on_linux
def test_the_code_sandbox_runs_from_the_workers_bundle(built, python):
    assert run_alone(python, built / "worker", SANDBOX) == "42"


def test_the_event_that_ingress_spells_out_is_the_librarys():
    made = core.TextMessageChunkEvent(message_id="m", role="user", delta="Hello")
    assert events.user_text("m", "Hello") == made.model_dump(mode="json", by_alias=True)


def test_a_faulty_supervisor_file_stops_the_build(python, tmp_path):
    (config := tmp_path / "lab.yaml").write_text("private_rowz: true")
    with pytest.raises(BadSettings, match="private_rowz"):
        bundle.build(ROOT, "worker", tmp_path / "worker", python, config)
    assert not (tmp_path / "worker").exists()
