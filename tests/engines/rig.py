"""A lab's workflow, and the means to steer and watch its runs on any engine."""

import hashlib
import io
import time
import uuid
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
from tests.pipeline.watching import Heard, until

from benchside.platform.protocol.jobs import FINAL_STATES
from benchside.platform.settings import Settings
from benchside_functions.engines.router import Router
from benchside_infra.local.gateway.files import LocalFiles
from benchside_infra.local.jobs.launcher import LocalLauncher

LAB = Path(__file__).with_name("lab")
TASK = "benchside.data.runs.snakemake_job:run"
TEXT = b"three small words"


def stored(files, content):
    digest = hashlib.sha256(content).hexdigest()
    files.put(f"workflows/{digest}", content)
    return {"key": f"workflows/{digest}", "sha256": digest}


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()


def kill(processes):
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


class Rig:
    """The local engine. Each other engine's rig replaces what differs."""

    engine, options = "snakemake", None

    def __init__(self, folder, files=None):
        self.control = folder / "control"
        self.control.mkdir()
        self.files, self.settings, self.others = files or LocalFiles(folder / "files"), Settings(), {}
        self.move_home("it's my home")

    def move_home(self, name):
        self.home = self.control.with_name(name)
        self.own = LocalLauncher(self.home, self.control.with_name("files"), Heard())

    @property
    def launcher(self):
        """A new one each time, as after a restart."""
        return Router(self.own, self.files, self.settings, **self.others)

    def payload(self, text=TEXT, **changes):
        members = {path.relative_to(LAB).as_posix(): path.read_bytes() for path in LAB.rglob("*") if path.is_file()}
        return {
            "pipeline": "shouting",
            "version": "2",
            "workflow": stored(self.files, zipped(members)),
            "inputs": {"text": stored(self.files, text) | {"file": "text.txt"}},
            "parameters": {"control": str(self.control), "unset": None},
            "outputs": [{"file": "loud.txt"}, {"file": "extra.txt", "optional": True}],
            "steps": {"tally": "Count the words", "shout": "Shout"},
            "packages": ["pydantic", "bash"],
            "resources": {"cores": 1},
            "engine": self.engine,
            "engine_options": self.options or {},
        } | changes

    def new_job(self):
        return str(uuid.uuid4())

    def launch(self, payload=None, **changes):
        self.launcher.launch(job := self.new_job(), TASK, payload or self.payload(**changes))
        return job

    def awaited(self, job, wanted):
        def check():
            time.sleep(0.1)
            event = self.launcher.poll(job)
            assert wanted(event) or event.state not in FINAL_STATES, event
            return wanted(event) and event

        return until(check)

    def shouting(self, job):
        return self.awaited(job, lambda event: event.message == "Shout" and self.works())

    def ending(self, job):
        return self.awaited(job, lambda event: event.state in FINAL_STATES)

    def let(self, *controls):
        for name in controls:
            (self.control / name).touch()

    def output(self, ending, name="loud.txt"):
        assert ending.state == "COMPLETE", ending.message
        with self.files.open(f"{ending.result['folder']}/{name}") as content:
            return content.read()

    def tallies(self):
        return (self.control / "tallied").read_text().splitlines()

    def works(self):
        try:
            return psutil.Process(int((self.control / "pid").read_text())).status() != psutil.STATUS_ZOMBIE
        except (psutil.Error, FileNotFoundError):
            return False

    def lose(self, job):
        psutil.Process(int((self.home / "jobs" / job / "runner.pid").read_text())).kill()

    def cut_power(self, job):
        runner = psutil.Process(int((self.home / "jobs" / job / "runner.pid").read_text()))
        kill([runner, *runner.children(recursive=True)])
        self.ending(job)

    def close(self):
        self.let("gate")
        self.own.shutdown()
