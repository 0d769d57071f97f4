"""The real bundles, imported by Lambda's version of Python with nothing else on its path."""

import json
import platform
import subprocess
from pathlib import Path

import pytest
from tests.aws.stack import BUNDLE_OF, ROOT, handler, variables

from benchside.errors import BadSettings
from benchside_infra import bundle

ZIPPED = {function: Path(name) for function, name in BUNDLE_OF.items()}
NUMERIC = {"numpy", "scipy", "pandas", "onnxruntime", "tokenizers", "matplotlib", "sklearn", "torch"}
SUPERVISORS = {"Worker", "Sweeper", "Migrate"}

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


@pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="Bundles are for Linux x86-64"
)
@pytest.mark.parametrize("function", ZIPPED)
def test_a_handler_imports_from_its_bundle_alone(built, python, ministack, function):
    folder = built / ZIPPED[function]
    # What the template takes from a parameter or a resource is left out, or stood in for.
    env = {name: value for name, value in variables(function).items() if isinstance(value, str)}
    env |= {name: ministack for name in variables("Authorizer") if name.startswith("BENCHSIDE_AWS_")}
    env |= {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_DEFAULT_REGION": "us-east-1"}
    env |= {"AWS_ENDPOINT_URL": ministack, "AWS_EC2_METADATA_DISABLED": "true", "HOME": str(built)}
    command = [python, "-I", "-S", "-B", "-c", IMPORTS, folder, handler(function)]
    done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert ("langgraph" in json.loads(done.stdout.splitlines()[-1])) == (function in SUPERVISORS)


def test_a_faulty_supervisor_file_stops_the_build(python, tmp_path):
    (config := tmp_path / "lab.yaml").write_text("private_rowz: true")
    with pytest.raises(BadSettings, match="private_rowz"):
        bundle.build(ROOT, "worker", tmp_path / "worker", python, config)
    assert not (tmp_path / "worker").exists()
