"""Writes the lock files in `requirements/`: python3 tools/lock.py [--upgrade | --upgrade-package NAME | --check]."""

import hashlib
import json
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

UV = "uv==0.13.15"
ROOT = Path(__file__).resolve().parents[1]


def wanted(root: Path) -> dict[str, list[str]]:
    """The direct requirements of each lock file, in the order in which the files are written."""
    pyproject: dict[str, Any] = tomllib.loads((root / "pyproject.toml").read_text())
    extras = pyproject["project"]["optional-dependencies"]

    def expand(*names: str) -> Iterator[str]:
        for requirement in (each for name in names for each in extras[name.strip()]):
            own = re.fullmatch(r"benchside\[(.+)]", requirement)
            yield from expand(*own[1].split(",")) if own else [requirement]

    base = pyproject["project"]["dependencies"]
    return {
        "uv": [UV],
        # The last two build the editable install and the dependencies that are published without a wheel.
        "build": [*pyproject["build-system"]["requires"], "editables", "setuptools"],
        "dev": sorted({*base, *expand(*extras), *pyproject["dependency-groups"]["dev"]}),
        "run": sorted({*base, *expand("local")}),
    }


def header(requirements: list[str]) -> str:
    digest = hashlib.sha256(json.dumps(requirements).encode()).hexdigest()[:16]
    return f"# Written by tools/lock.py from pyproject.toml ({digest}).\n"


def faults(root: Path) -> Iterator[str]:
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    for name, requirements in wanted(root).items():
        text = (root / f"requirements/{name}.txt").read_text()
        pins = re.findall(r"^([\w.-]+)==(\S+)", text, re.MULTILINE)
        for requirement in map(Requirement, requirements):
            versions = [version for package, version in pins if package == canonicalize_name(requirement.name)]
            if not versions or not all(requirement.specifier.contains(each, prereleases=True) for each in versions):
                yield f"{name}.txt does not satisfy {requirement}"
        if not text.startswith(header(requirements)):
            yield f"{name}.txt was written for other requirements"
        if "://" in text:
            yield f"{name}.txt records an address"


def write(options: list[str]) -> None:
    from environment import uv, uv_environment

    program = uv()
    for name, requirements in wanted(ROOT).items():
        lock = f"requirements/{name}.txt"
        command = [str(program), "pip", "compile", "-", "--output-file", lock, "--python-version", "3.11", *options]
        command += ["--universal", "--generate-hashes", "--no-header", "--no-annotate", "--quiet"]
        if name == "run":  # Users get the versions that the tests ran on.
            command += ["--constraints", "requirements/dev.txt"]
        if subprocess.run(command, input="\n".join(requirements), text=True, cwd=ROOT, env=uv_environment()).returncode:
            sys.exit(f"Error: Could not write {lock}.")
        (ROOT / lock).write_text(header(requirements) + (ROOT / lock).read_text())


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        write(sys.argv[1:])
    elif found := list(faults(ROOT)):
        sys.exit("\n".join([*found, "Run: python3 tools/lock.py"]))
