"""The HTTP routes, through the real handler."""

import httpx2
import pytest

from benchside_functions import wiring
from benchside_infra.local.gateway.server import Gateway


@pytest.fixture
def chat(bench):
    return bench("local", token="the-local-token")


@pytest.fixture
def http(chat, tmp_path):
    gateway = Gateway(tmp_path, 0, sweep_seconds=600)
    wiring.install(chat.platform)
    wiring.prepare()
    gateway.start()
    with httpx2.Client(
        base_url=gateway.url, headers={"Authorization": "Bearer the-local-token"}, trust_env=False
    ) as made:
        yield made
    gateway.stop()


def test_runs_can_be_listed_read_compared_cancelled_and_emptied(chat, engine, http):
    chat.start(", with FDR 0.01 and 0.05, tagged screen")
    engine.finish("r1")
    engine.finish("r2")
    chat.wait()
    chat.start()

    def listed(**query):
        body = http.get("/api/runs", params=query).json()
        return [run["name"] for run in body["runs"]], body["total"]

    assert listed(tag="Screen", limit=1, offset=1) == (["r1"], 2)
    assert listed(state="QUEUED,RUNNING", thread=chat.thread, pipeline="differential-expression") == (["r3"], 1)
    assert listed(thread="no thread") == listed(pipeline="other") == ([], 0)
    assert http.get("/api/runs", params={"state": "busy"}).status_code == 400
    run = http.get("/api/runs/r1").json()
    assert (run["parameters"]["alpha"], run["versions"]) == (0.01, {"pydeseq2": "0.5"})
    assert http.get(f"/api/runs/{run['id']}").json() == run
    assert http.get("/api/runs/r3/log", params={"lines": 1}).json() == {"text": "line 100 of **the log**"}
    overlaps = http.get("/api/runs/r1/comparison/r2").json()["overlaps"]
    assert [(o["both"], o["only_second"]) for o in overlaps if o["subset"] == "significant"] == [(1, 2)]

    assert http.delete("/api/runs/r3/outputs").status_code == 400
    assert http.post("/api/runs/r3/cancel").json()["state"] == "CANCELED"
    assert http.post("/api/runs/r1/cancel").json()["state"] == "COMPLETE"
    assert engine.stopped == {engine.run("r3").id}
    assert [http.delete("/api/runs/r1/outputs").status_code for _ in range(2)] == [204, 204]
    assert http.get("/api/runs/r1").json()["outputs_deleted_at"]
    assert "were deleted" in http.get("/api/runs/r1/log").json()["message"]


def test_another_users_run_is_not_found_even_by_its_id(chat, bench, engine, http):
    [card] = bench("bob").start().cards("run")
    chat.start()
    assert http.get("/api/runs").json()["total"] == 1
    for method, path in [("GET", ""), ("GET", "/log"), ("POST", "/cancel"), ("DELETE", "/outputs")]:
        assert http.request(method, f"/api/runs/{card.id}{path}").status_code == 404
    assert http.get(f"/api/runs/r1/comparison/{card.id}").status_code == 404
    assert not engine.stopped
