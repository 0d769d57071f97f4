"""Runs the freezer server over either transport."""

import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchside_infra.local.children import free_port

SCRIPT = str(Path(__file__).with_name("freezer.py"))


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return value


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Freezer:
    def __init__(self, folder, transport):
        self.folder, self.process = folder, None
        self.port = free_port() if transport == "http" else None

    def config(self, **more):
        stdio = {"command": sys.executable, "args": [SCRIPT, str(self.folder)]}
        http = {"url": f"http://127.0.0.1:{self.port}/mcp", "bearer_secret": "token"}
        return {"description": "Keeps the freezer inventory", **(http if self.port else stdio), **more}

    @property
    def journal(self):
        path = self.folder / "journal"
        return path.read_text().splitlines() if path.exists() else []

    @property
    def pid(self):
        return int((self.folder / "pid").read_text())

    def start(self):
        """Over stdio, it is the agent that starts the server."""
        if self.port:
            self.stop()
            self.process = subprocess.Popen([sys.executable, SCRIPT, str(self.folder), str(self.port)])
            eventually(self._listens)

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        elif (self.folder / "pid").exists():
            with suppress(psutil.NoSuchProcess):
                if str(self.folder) in psutil.Process(self.pid).cmdline():
                    psutil.Process(self.pid).kill()
                    eventually(lambda: has_ended(self.pid))

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
