"""Installs the packages of a lock file into the cache, apart from Benchside's own."""

import hashlib
import subprocess
import sys
from pathlib import Path

import filelock
from tools.environment import uv, uv_environment


def installed(cache: Path, lock: Path, python: str | Path = sys.executable) -> Path:
    """The folder to put on that Python's path."""
    tag = subprocess.check_output([python, "-c", "import sys; print(sys.implementation.cache_tag)"], text=True).strip()
    folder = cache / f"{lock.stem}-{tag}-{hashlib.sha256(lock.read_bytes()).hexdigest()[:12]}"
    cache.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(f"{folder}.lock"):
        if not (folder / ".complete").exists():
            command = [uv(), "pip", "install", "-q", "--python", python, "--target", folder, "--require-hashes"]
            subprocess.run([*command, "--compile-bytecode", "-r", lock], env=uv_environment(), check=True)
            (folder / ".complete").touch()
    return folder
