"""The worked example, installed as a package, behind a real `benchside up`."""

import json
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import httpx2
import pytest
from tests.fixtures.stack import until

from benchside_agent_sequencing.service import SequencingCore

EXAMPLE = Path(__file__).parents[2] / "examples/sequencing"
KEY = "k" * 32

pytestmark = pytest.mark.skipif(not shutil.which("uv"), reason="Needs uv on PATH, where ./test puts it.")


class Orders:
    def __init__(self, stack, core):
        self.stack, self.core = stack, core

    def place(self):
        """The client leaves once the order is placed. Gives the thread, the order and its callback."""
        done = self.stack.cli("ask", "Sequence LIB-1 to 8 million reads", "--yes", "--json")
        assert "is placed" in done.stdout, done.stdout + done.stderr
        order = list(self.core.orders)[-1]
        return json.loads(done.stdout)["thread"], order, self.core.orders[order]["callback"]

    def log(self, thread):
        headers = {"Authorization": f"Bearer {self.stack.token}"}
        return httpx2.get(f"{self.stack.url}/api/threads/{thread}/events", headers=headers, trust_env=False).text


def post(url, body):
    return httpx2.post(url, json=body, trust_env=False).status_code


def test_an_order_comes_back_by_its_callback_or_else_by_polling(start_stack, tmp_path):
    site, config = tmp_path / "site", tmp_path / "benchside.yaml"
    install = ["uv", "pip", "install", "--quiet", "--no-deps", "--python", sys.executable, "--target", site, EXAMPLE]
    subprocess.run(install, check=True)
    with SequencingCore(KEY) as core:
        core.stock("local", 3)
        config.write_text((EXAMPLE / "benchside.yaml").read_text().replace("http://127.0.0.1:8700", core.url))
        env = {"PYTHONPATH": str(site), "BENCHSIDE_CONFIG": str(config), "BENCHSIDE_SECRET_SEQUENCING_SIGNING_KEY": KEY}
        orders = Orders(start_stack(env=env, demo=False), core)
        thread, _, callback = orders.place()
        other_thread, other_order, other_callback = orders.place()
        address, secret = callback.split("?secret=")
        done = {"state": "COMPLETE"}

        # Only its own secret opens a job, and only to a well-formed event.
        assert post(address, done) == 404
        assert post(f"{address}?secret=é", done) == 404
        assert post(f"{address}?{other_callback.split('?')[1]}", done) == 404
        assert post(f"{orders.stack.url}/api/jobs/{uuid.uuid4()}/events?secret={secret}", done) == 404
        assert post(callback, {"state": "finished"}) == 400
        assert post(callback, {**done, "result": {"rows": "x" * 70_000}}) == 413
        assert "COMPLETE" not in orders.log(thread)

        # The service still says RUNNING to the poller, so what follows is the callback's doing.
        assert post(callback, {"state": "RUNNING", "sequence": 5, "message": "Lane 2 of 4"}) == 204
        assert "Lane 2 of 4" in orders.log(thread)
        other_job = other_callback.split("/")[-2]
        assert [post(callback, {**done, "job": other_job}) for _ in range(2)] == [204, 204]
        until(lambda: "gave 8,000,000 reads" in orders.log(thread))
        assert post(callback, {"state": "EXECUTOR_ERROR"}) == 204
        assert "COMPLETE" not in orders.log(other_thread)

        core.finish(other_order, notify=False)
        until(lambda: "gave 8,000,000 reads" in orders.log(other_thread))

        log = orders.log(thread)
        assert (log.count("gave 8,000,000 reads"), "EXECUTOR_ERROR" in log) == (1, False)
        assert secret not in log + (orders.stack.home / "logs/server.log").read_text()

        # The service's own way of calling back is one that the route takes.
        thread, order, _ = orders.place()
        core.call_back(order, {"state": "EXECUTOR_ERROR", "message": "The flow cell leaked."})
        assert "The flow cell leaked." in orders.log(thread)
