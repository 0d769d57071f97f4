"""The shipped pipelines on a real Sapporo, and what a network does to a client."""

import threading
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
from tests.engines.rig import TASK, stored
from tests.engines.sapporo import WesRig
from tests.fixtures.datasets import DOWN, GENES, UP
from tests.pipeline.conftest import ctx  # noqa: F401
from tests.pipeline.watching import until

from benchside.data.runs import bundle
from benchside.errors import Problem, Unavailable
from benchside.platform.settings import Settings
from benchside.platform.tasks import SERVICES
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.plans import plan
from benchside_functions.engines.remote import RemoteLauncher
from benchside_functions.engines.wes import Wes


class Relay(BaseHTTPRequestHandler):
    """Passes requests to Sapporo. The server's `fault` is `down`, or loses a submission's `request` or `answer`."""

    def do_GET(self):
        server, body = self.server, self.rfile.read(int(self.headers.get("content-length", 0)))
        server.seen.append((self.command, self.path, self.headers["authorization"]))
        submitting = (self.command, self.path) == ("POST", "/runs")
        if server.fault == "down" or (submitting and server.fault == "request"):
            return
        headers = {"content-type": self.headers.get("content-type", "text/plain")}
        answer = httpx2.request(self.command, server.target + self.path, content=body, headers=headers, timeout=60)
        if not (submitting and server.fault == "answer"):
            self.send_response(answer.status_code)
            self.send_header("content-length", str(len(answer.content)))
            self.end_headers()
            self.wfile.write(answer.content)

    do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def relayed(rig, fault):
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        relay.target, relay.fault, relay.seen = rig.server.url, fault, []
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        rig.settings = Settings(wes_url=f"http://127.0.0.1:{relay.server_port}", wes_token="made-up")
        try:
            yield relay
        finally:
            relay.shutdown()


def impatient(rig):
    return RemoteLauncher(rig.files, Wes(rig.files, rig.settings), timedelta(0), timedelta(0))


def submissions(relay):
    return [request[:2] for request in relay.seen].count(("POST", "/runs"))


def test_the_shipped_pipelines_run_there_when_it_is_the_default_engine(ctx, sapporo, tmp_path):  # noqa: F811
    rig = WesRig(tmp_path, sapporo, ctx._platform.files)
    rig.settings = Settings(wes_url=sapporo.url, engine="wes")

    def payload(name, **arguments):
        return plan.make(ctx, catalogue.read().find(name), arguments).order().model_dump()

    quality = rig.launch(payload("count-qc", counts="livers"))
    tested = rig.ending(
        rig.launch(payload("differential-expression", counts="livers", design="batch", contrast="genotype,ko,wt"))
    )
    genes = rig.output(tested, "genes.tsv")
    assert {line.split("\t")[0] for line in genes.decode().splitlines()[1:26]} == {*UP, *DOWN}
    assert tested.result["engine"] == "wes" and tested.result["versions"]["pydeseq2"][0].isdigit()
    assert b"PC1" in rig.output(rig.ending(quality), "pca.tsv")

    enrichment = catalogue.read().find("enrichment")
    sets = "".join(f"{name}\t\t{chr(9).join(members)}\n" for name, members in {"UP": UP, "REST": GENES[50:90]}.items())
    inputs = {"genes": (genes, "genes.tsv"), "gene_sets": (sets.encode(), "gene_sets.gmt")}
    order = enrichment.model_dump(include={"steps", "outputs", "packages"}) | {
        "pipeline": enrichment.name,
        "workflow": bundle.store(rig.files, enrichment.name, enrichment.folder).model_dump(),
        "inputs": {name: stored(rig.files, content) | {"file": file} for name, (content, file) in inputs.items()},
        "parameters": {name: spec.default for name, spec in enrichment.parameters.items()},
    }
    assert rig.output(rig.ending(rig.launch(order)), enrichment.outputs[0].file).splitlines()[1].startswith(b"UP\t")


def test_a_submission_whose_answer_was_lost_is_found_by_its_tag_and_runs_once(wes):
    wes.let("gate")
    with relayed(wes, "answer") as relay:
        job = wes.launch(payload := wes.payload())
        wes.launcher.launch(job, TASK, payload)
        assert wes.output(wes.ending(job)) == b"THREE SMALL WORDS!\n"
    assert submissions(relay) == len(wes.tallies()) == 1
    assert {token for *_, token in relay.seen} == {"Bearer made-up"}


def test_a_run_is_cancelled_though_the_answer_to_its_submission_was_lost(wes):
    with relayed(wes, "answer"):
        wes.launcher.stop(job := wes.launch())
        until(lambda: (wes.server.run_of(job) / "state.txt").read_text().strip() == "CANCELED")


def test_a_submission_that_never_arrived_is_not_sent_again_and_is_given_up(wes):
    with relayed(wes, "request") as relay:
        job = wes.launch()
        assert "has not confirmed it" in wes.launcher.poll(job).message
        assert impatient(wes).poll(job).state == "SYSTEM_ERROR"
    assert submissions(relay) == 1


def test_a_server_that_is_down_delays_a_run_and_ends_it_only_after_a_long_silence(wes):
    with relayed(wes, "down") as relay:
        job = wes.launch()
        waiting = wes.launcher.poll(job)
        assert waiting.state == "QUEUED" and "did not answer" in waiting.message
        relay.fault = None
        wes.shouting(job)
        relay.fault = "down"
        unchecked = wes.launcher.poll(job)
        assert unchecked.state == "RUNNING" and "cannot be checked" in unchecked.message
        assert "may still be going" in impatient(wes).poll(job).message
        with pytest.raises(Unavailable, match="must be cancelled there"):
            wes.launcher.stop(job)
        relay.fault = None
        wes.launcher.stop(job)
        until(lambda: not wes.works())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workflow_engine": "make"}, "answered 400: Invalid workflow_engine"),
        ({"workflow_type": "GALAXY", "workflow_url": "a"}, "does not run GALAXY"),
        ({"workflow_typo": "WDL"}, "workflow_typo"),
    ],
)
def test_a_run_that_cannot_be_submitted_ends_with_the_reason(wes, options, message):
    ending = wes.launcher.poll(wes.launch(engine_options=options))
    assert ending.state == "SYSTEM_ERROR" and message in ending.message


def test_a_run_stays_with_its_engine_when_the_settings_change(wes):
    with relayed(wes, "down"):
        wes.settings = wes.settings.model_copy(update={"engine": "wes"})
        job = wes.launch(payload := wes.payload(engine=None))
    wes.settings = Settings()
    wes.launcher.launch(job, TASK, payload)
    assert wes.own.poll(job) is None and "BENCHSIDE_WES_URL is not set" in wes.launcher.poll(job).message


def test_imports_stay_on_the_platforms_own_launcher(wes):
    wes.settings = wes.settings.model_copy(update={"engine": "wes"})
    wes.launcher.launch("import", "tests.pipeline.jobs:surroundings", wes.payload() | {SERVICES: True})
    assert wes.own.poll("import") is not None


@pytest.mark.parametrize(("engine", "message"), [("wes", "BENCHSIDE_WES_URL"), ("healthomics", "has: snakemake, wes")])
def test_an_engine_that_is_not_set_up_is_named(local, engine, message):
    with pytest.raises(Problem, match=message):
        local.launch(engine=engine)
