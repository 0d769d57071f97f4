import json
import shutil
import uuid
from contextlib import ExitStack
from pathlib import Path

import httpx2
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families
from tests.fixtures.stack import until
from websockets.sync.client import connect


class Gate:
    def __init__(self, folder):
        self.path = folder / uuid.uuid4().hex

    def arrivals(self):
        """The pid of each call that has come here."""
        return [int(mark.suffixes[0][1:]) for mark in self.path.parent.glob(f"{self.path.name}.*")]

    def open(self):
        self.path.touch()
        return self


class Operator:
    """Uses a running server through its socket and routes."""

    def __init__(self, stack, opened):
        self.stack, self._opened = stack, opened
        headers = {"Authorization": f"Bearer {stack.token}"}
        self.http = opened.enter_context(
            httpx2.Client(base_url=stack.url, headers=headers, trust_env=False, timeout=60)
        )

    @property
    def address(self):
        return f"ws://127.0.0.1:{self.stack.port}/ws?token={self.stack.token}"

    def socket(self):
        return self._opened.enter_context(
            connect(self.address, proxy=None, open_timeout=60, max_queue=None, close_timeout=0.2)
        )

    def call(self, socket, tool, gate=None, thread=None):
        """Gives the acknowledgement."""
        call = {"agent": "gate", "tool": tool, "arguments": {"gate": str(gate.path)} if gate else {}}
        socket.send(
            json.dumps({"type": "message", "id": uuid.uuid4().hex, "text": tool, "thread": thread, "call": call})
        )
        while (frame := json.loads(socket.recv(60)))["type"] != "ack":
            assert frame["type"] != "error", frame
        return frame

    def log(self, thread):
        reply = self.http.get(f"/api/threads/{thread}/events")
        return [each["event"] for each in reply.json().get("events", [])]

    def endings(self, thread, count=1):
        """The turn and status of each, once there are this many."""

        def found():
            ended = [(e["runId"], e["result"]["status"]) for e in self.log(thread) if e["type"] == "RUN_FINISHED"]
            return ended if len(ended) >= count else None

        return until(found, 120)

    def metrics(self):
        families = text_string_to_metric_families(self.http.get("/metrics").raise_for_status().text)
        return {":".join([s.name, *s.labels.values()]): s.value for family in families for s in family.samples}

    def child(self, name):
        return psutil.Process(json.loads((self.stack.home / f"logs/{name}.pid").read_text())["pid"])


@pytest.fixture(scope="session")
def with_gate(tmp_path_factory):
    """The environment of a server that has the gate agent."""
    folder = tmp_path_factory.mktemp("installed")
    shutil.copy(Path(__file__).with_name("gate.py"), folder)
    (info := folder / "gate-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: gate\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[benchside.agents]\ngate = gate:agent\n")
    return {"PYTHONPATH": str(folder)}


@pytest.fixture
def operate():
    with ExitStack() as opened:
        yield lambda stack: Operator(stack, opened)


@pytest.fixture
def new_gate(tmp_path):
    return lambda: Gate(tmp_path)
