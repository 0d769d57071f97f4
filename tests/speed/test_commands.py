"""The benchmarks run where only `./run` has been run: with no tests, and no packages but those of run.txt."""

import re
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
# The peers are started with packages of their own.
OURS = [path for path in sorted(ROOT.glob("benchmarks/**/*.py")) if "contenders" not in path.parts]
IMPORT_WITHOUT = """
import importlib, sys
sys.modules.update(dict.fromkeys(set(sys.argv[1].split()) - set(sys.modules)))
for name in sys.argv[2:]:
    importlib.import_module(name)
"""


def test_every_benchmark_imports_without_the_tests_and_their_packages():
    locked = {"benchside", *re.findall(r"^([\w.-]+)==", (ROOT / "requirements/run.txt").read_text(), re.MULTILINE)}
    owners = packages_distributions()
    absent = {"tests", *(name for name in owners if locked.isdisjoint(map(canonicalize_name, owners[name])))}
    assert {"boto3", "pytest"} <= absent
    modules = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in OURS]
    command = [sys.executable, "-c", IMPORT_WITHOUT, " ".join(absent), *modules]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_no_benchmark_imports_the_tests_inside_a_function_either():
    importing = re.compile(r"^\s*(from|import) tests\b", re.MULTILINE)
    assert [path for path in ROOT.glob("benchmarks/**/*.py") if importing.search(path.read_text())] == []


def test_the_docs_give_each_benchmark_as_a_module_to_run():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("benchmarks/*/README.md")]
    text = "\n".join(page.read_text() for page in pages)
    commands = [path for path in OURS if 'if __name__ == "__main__":' in path.read_text()]
    names = {path.parent.name if path.stem == "__main__" else path.stem for path in commands}
    assert set(re.findall(r"python -m benchmarks\.(\w+)", text)) == names
    assert "python benchmarks/" not in text
