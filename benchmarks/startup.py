"""Measures the first start, later starts and idle memory: python -m benchmarks.startup.

The first start has an empty home and an empty cache, so it includes every download but the Python packages.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.rig.server import machine

LATER_STARTS = 3
IDLE_SECONDS = 10


@contextmanager
def started(folder: Path) -> Iterator[tuple[float, psutil.Process]]:
    env = {**os.environ, "BENCHSIDE_HOME": str(folder / "home"), "BENCHSIDE_CACHE": str(folder / "cache")}
    command = [sys.executable, "-m", "benchside_infra", "up", "--port", "0"]
    began = time.monotonic()
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        assert server.stdout
        try:
            for line in server.stdout:
                if line.startswith(("Warning", "Error")):
                    sys.exit(line)
                if "is ready" in line:
                    yield time.monotonic() - began, psutil.Process(server.pid)
                    return
            sys.exit("The server ended before it was ready.")
        finally:
            server.terminate()
            server.communicate()


def idle_megabytes(server: psutil.Process) -> float:
    """Resident memory of every process. Pages that they share are counted each time, so this errs high."""
    time.sleep(IDLE_SECONDS)
    return sum(process.memory_info().rss for process in [server, *server.children(recursive=True)]) / 1e6


def main() -> None:
    print(machine())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)  # Root would otherwise reuse the machine's copy of Postgres.
        with started(folder) as (seconds, server):
            print(f"first start   {seconds:6.1f} s    (aim: under 180)")
            print(f"idle after it {idle_megabytes(server):6.0f} MB   (aim: under 1500)")
        times = []
        for _ in range(LATER_STARTS):
            with started(folder) as (seconds, server):
                times.append(seconds)
                memory = idle_megabytes(server)
        print(f"later start   {statistics.median(times):6.1f} s    (aim: under 15; median of {LATER_STARTS})")
        print(f"idle after it {memory:6.0f} MB   (aim: under 1500)")


if __name__ == "__main__":
    main()
