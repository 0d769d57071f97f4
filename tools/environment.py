"""Brings `.venv` up to date with a lock file and runs a command in it. Needs only the standard library."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LOCKS = ROOT / "requirements"
VENV = ROOT / ".venv"
TOOLS = ROOT / ".tools"
PYTHON = VENV / "bin/python"


def succeeds(*command: str | Path) -> bool:
    try:
        return subprocess.run(command, capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    # Standard output is kept for the command itself, whose JSON a script may be reading.
    if subprocess.run(command, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=False).returncode:
        sys.exit("Error: Could not install Benchside's dependencies. The cause is above.")


def pips() -> Iterator[list[str]]:
    """pip runs straight from its wheel, which a Python may have even where `venv` and `pip` are missing."""
    python = str(Path(sys.executable).resolve())
    yield [python, "-m", "pip"]
    for folder in (Path(sysconfig.get_path("stdlib"), "ensurepip/_bundled"), Path("/usr/share/python-wheels")):
        yield from ([python, str(wheel / "pip")] for wheel in folder.glob("pip-*.whl"))
    yield from (["pip3"], ["pip"], ["uv", "pip"])


def uv() -> Path:
    pinned = re.findall(r"^uv==(\S+)", (LOCKS / "uv.txt").read_text(), re.MULTILINE)[0]
    folder = TOOLS / f"uv-{pinned}"
    if not (folder / "bin/uv").exists():
        pip = next((pip for pip in pips() if succeeds(*pip, "install", "--help")), None)
        if pip is None:
            sys.exit("Error: This Python has no pip. Install it (on Debian or Ubuntu: apt install python3-venv).")
        draft = TOOLS / "draft"
        for stale in (draft, folder):
            shutil.rmtree(stale, ignore_errors=True)
        quiet = {"PIP_ROOT_USER_ACTION": "ignore", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
        anywhere = {"PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0"}
        arguments = ["install", "--quiet", "--require-hashes", "--target", str(draft), "-r", "requirements/uv.txt"]
        run(*pip, *arguments, env={**os.environ, **quiet, **anywhere})
        draft.rename(folder)
    return folder / "bin/uv"


def uv_environment() -> dict[str, str]:
    """uv does not read pip's settings, so an index chosen for pip is passed on."""
    env = dict(os.environ)
    if index := env.get("PIP_INDEX_URL"):
        env.setdefault("UV_DEFAULT_INDEX", env.get("UV_INDEX_URL", index))
    return env


def update(lock: str) -> None:
    inputs = (LOCKS / f"{lock}.txt", LOCKS / "build.txt", ROOT / "pyproject.toml")
    # Scripts in the environment hold its path, so a checkout that has moved needs a new one.
    state = f"{hashlib.sha256(b''.join(path.read_bytes() for path in inputs)).hexdigest()} {ROOT}"
    stamp = VENV / f".{lock}.installed"
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / "lock").open("w") as guard:
        fcntl.flock(guard, fcntl.LOCK_EX)
        if stamp.exists() and stamp.read_text() == state and PYTHON.exists():
            return
        print(f"Installing Benchside's dependencies into {VENV}", file=sys.stderr)
        program = uv()
        moved = any(old.read_text().partition(" ")[2] != str(ROOT) for old in VENV.glob(".*.installed"))
        if moved or not succeeds(PYTHON, "-c", ""):
            python = Path(sys.executable).resolve()
            shutil.rmtree(VENV, ignore_errors=True)
            run(program, "venv", "--quiet", "--python", python, VENV)
        install = (program, "pip", "install", "--python", PYTHON, "--build-constraints", "requirements/build.txt")
        quiet = [] if sys.stderr.isatty() else ["--quiet"]
        run(*install, *quiet, "--require-hashes", "-r", f"requirements/{lock}.txt", env=uv_environment())
        run(*install, "--quiet", "--no-deps", "--editable", ".", env=uv_environment())
        stamp.write_text(state)


def main(lock: str, program: str, *arguments: str) -> None:
    update(lock)
    path = os.pathsep.join([str(VENV / "bin"), os.environ.get("PATH", os.defpath)])
    os.execve(VENV / "bin" / program, [str(VENV / "bin" / program), *arguments], {**os.environ, "PATH": path})


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
