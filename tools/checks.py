"""What `./test` runs. Every check runs even if an earlier one fails."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from environment import ROOT, uv

NODE = "nodejs==24.16.0"
OLDEST_NODE = (20, 19)
CHECKS = [
    (".", "python tools/lock.py --check"),
    (".", "ruff check"),
    (".", "ruff format --check"),
    (".", "mypy"),
    (".", "lint-imports"),
    (".", "cfn-lint template.yaml infra/stack/*.yaml"),
    ("web", "npm ci --no-audit --no-fund && npm run check"),
    ("tools/cypher-lint", "npm ci --no-audit --no-fund --ignore-scripts"),
    (".", "pytest"),
]


def put_on_path(folder: Path) -> None:
    os.environ["PATH"] = os.pathsep.join([str(folder), os.environ["PATH"]])


def provide_node() -> None:
    if shutil.which("node") and shutil.which("npm"):
        version = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout
        if tuple(map(int, re.findall(r"\d+", version))) >= OLDEST_NODE:
            return
    from rich.progress import Progress

    from benchside.errors import Problem
    from benchside.platform.settings import Settings
    from benchside_infra.local import conda
    from benchside_infra.local.home import Home

    cache = Home.find(Settings.load()).cache
    try:
        with Progress(transient=True) as progress:
            put_on_path(conda.install("Node", [NODE], conda.programs_folder(cache), cache, progress) / "bin")
    except Problem as problem:
        print(problem, file=sys.stderr)


def provide_chromium() -> None:
    """Playwright fetches nothing if it already has its own."""
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    if not found and subprocess.run(["playwright", "install", "chromium"]).returncode:
        print("Could not download Chromium. The browser tests need `chromium` on PATH.", file=sys.stderr)


def main(arguments: list[str]) -> None:
    put_on_path(uv().parent)
    provide_chromium()
    if arguments:
        os.execvp("pytest", ["pytest", *arguments])
    provide_node()
    failed = []
    for folder, command in CHECKS:
        print(f"\n== {command}", flush=True)
        if subprocess.run(command, shell=True, cwd=ROOT / folder).returncode:
            failed.append(command)
    if failed:
        sys.exit("\nFailed:\n" + "\n".join(f"  {command}" for command in failed))
    print("\nAll checks passed.")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
