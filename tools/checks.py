"""What `./test` runs. Every check runs even if an earlier one fails."""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from environment import ROOT, uv

NODE = "nodejs==24.16.0"
OLDEST_NODE = (20, 19)
# Some tests use these packages too, so they are installed before anything runs.
NODE_PACKAGES = {"web": "", "tools/cypher-lint": " --ignore-scripts"}
STATIC_CHECKS = [
    "python tools/lock.py --check",
    "ruff check",
    "ruff format --check",
    "mypy",
    "lint-imports",
    "cfn-lint template.yaml infra/stack/*.yaml",
    "cd web && npm run check",
]
# Tests spend part of their time waiting. Each worker holds servers of its own, which limits how many are of use.
WORKERS = min((os.cpu_count() or 1) + 1, 6)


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


def quietly(command: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        command, shell=True, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def install(folder: str) -> subprocess.CompletedProcess[bytes] | None:
    """Does nothing if these very packages are installed."""
    wanted = b"".join((ROOT / folder / name).read_bytes() for name in ("package.json", "package-lock.json"))
    stamp = ROOT / folder / "node_modules/.installed"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return None
    done = quietly(f"cd {folder} && npm ci --no-audit --no-fund{NODE_PACKAGES[folder]}")
    if not done.returncode:
        stamp.write_bytes(wanted)
    return done


def check_all(pytest: list[str]) -> list[str]:
    """The static checks run beside the tests, and are shown after them. Gives the commands that failed."""
    with ThreadPoolExecutor() as pool:
        installs = list(filter(None, pool.map(install, NODE_PACKAGES)))
    with ThreadPoolExecutor(1) as pool:
        checks = pool.map(quietly, STATIC_CHECKS)
        try:
            failed = ["pytest"] if subprocess.run(pytest, cwd=ROOT).returncode else []
        except KeyboardInterrupt:
            pool.shutdown(cancel_futures=True)
            raise
    for done in [*installs, *checks]:
        print(f"{'FAILED' if done.returncode else 'passed'}: {done.args}")
        if done.returncode:
            print(done.stdout.decode(errors="replace"))
            failed.append(done.args)
    return failed


def main(arguments: list[str]) -> None:
    put_on_path(uv().parent)
    # Container images often set this. Each process that a test starts would then compile all its imports anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    pytest = ["pytest"]
    if "--fast" in arguments:
        arguments.remove("--fast")
        pytest += ["-m", "not slow"]
    else:
        provide_chromium()
    if arguments:
        os.execvp("pytest", [*pytest, *arguments])
    provide_node()
    if failed := check_all([*pytest, f"--numprocesses={WORKERS}"]):
        sys.exit("\nFailed:\n" + "\n".join(f"  {command}" for command in failed))
    print("\nAll checks passed.")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
