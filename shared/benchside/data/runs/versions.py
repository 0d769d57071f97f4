"""The versions of a workflow's tools. It is also sent to WES servers, so it imports only the standard library."""

import platform
import shutil
import subprocess
from importlib import metadata


def installed(names: "list[str]") -> "dict[str, str]":
    return {"python": platform.python_version(), **{name: _version(name) for name in names}}


def _version(name: str) -> str:
    """Of the Python package, or else the program, of this name."""
    try:
        return metadata.version(name)
    except (metadata.PackageNotFoundError, ValueError):
        program = shutil.which(name)
    if program is None:
        return "not found"
    try:
        done = subprocess.run([program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return "unknown"
    lines = (done.stdout or done.stderr).decode(errors="replace").strip().splitlines()
    return lines[0][:100] if lines and not done.returncode else "unknown"
