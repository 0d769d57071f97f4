"""A real Sapporo on loopback. Its own run.sh is kept, but the commands that it gives Docker are run directly."""

import os
import shlex
import socket
import sys
from pathlib import Path

import psutil
from tests.engines.rig import Rig, kill
from tests.pipeline.watching import until

from benchside.platform.settings import Settings
from benchside_infra.local.children import Children, free_port

LOCK = Path(__file__).with_name("sapporo.txt")
WITHOUT_DOCKER = """#!/usr/bin/env bash
docker() {{
    while [[ $# -gt 0 && $1 != snakemake ]]; do shift; done
    [[ $# -gt 0 ]] && shift && (cd "$exe_dir" && env -u PYTHONPATH {python} -m snakemake "$@")
}}
jq() {{ {python} -S -c 'import json, sys; print(json.load(open(sys.argv[3]))[sys.argv[2][1:]])' "$@"; }}
sapporo-cli() {{ [[ $1 != dump-outputs ]] || {python} -S -c 'import sapporo.cli as c; c.main()' "$@"; }}
"""


class Sapporo:
    def __init__(self, installed, folder):
        self._installed, self.folder, self._port = installed, folder, free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self.children = Children(folder / "logs")
        (folder / "runs").mkdir()
        script = (installed / "sapporo" / "run.sh").read_text()
        (folder / "run.sh").write_text(WITHOUT_DOCKER.format(python=shlex.quote(sys.executable)) + script)

    def start(self):
        command = [sys.executable, "-S", "-c", "import sapporo.app as a; a.main()", "--host", "127.0.0.1"]
        command += ["--port", str(self._port), "--run-dir", str(self.folder / "runs")]
        command += ["--run-sh", str(self.folder / "run.sh")]
        env = {"PATH": os.environ["PATH"], "PYTHONPATH": str(self._installed), "HOME": str(self.folder)}
        self.children.start("sapporo", command, env=env | {"OMP_NUM_THREADS": "1"}, cwd=self.folder)

        def listens():
            assert not self.children.died("sapporo"), self.children.last_words("sapporo")
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self._port)) == 0

        until(listens)

    def run_of(self, job):
        [request] = [path for path in self.folder.glob("runs/*/*/run_request.json") if job in path.read_text()]
        return request.parent


class WesRig(Rig):
    engine = "wes"

    def __init__(self, folder, server, files=None):
        super().__init__(folder, files)
        self.server, self.settings = server, Settings(wes_url=server.url)

    def lose(self, job):
        """As when the server's machine restarts."""
        runner = psutil.Process(int((self.server.run_of(job) / "run.pid").read_text()))
        kill([runner, *runner.children(recursive=True)])
        self.server.children.stop("sapporo")
        self.server.start()
