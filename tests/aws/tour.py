"""A deployment's life, through every frame, route, engine and job. Each part checks that it did what it set out to."""

import io
import json

import yaml
from tests.aws.rendering import arn
from tests.aws.stack import properties
from tests.fixtures.datasets import publish_simulated, simulated_counts

from benchside import Agent, Answer, Ask, Context, File, Ref, Wait
from benchside.platform.store import uploads
from benchside_agents.supervisor.config import Config
from benchside_agents.supervisor.roster import installed
from benchside_agents.supervisor.worker import Supervisor
from benchside_functions import wiring
from benchside_infra.local.gateway import lambdas

ENGINES = {
    "batch": {"engine": "snakemake"},
    "omics": {"engine": "healthomics", "engine_options": {"workflow_id": 1, "run_group_id": 2}},
    "ready": {"engine": "healthomics", "engine_options": {"workflow_id": 1, "workflow_type": "READY2RUN"}},
    "wes": {"engine": "wes"},
}
A1 = {"artifact": "a1"}
SNAKEFILE = 'rule copy:\n    output: "results/copy.txt"\n    shell: "ls inputs > {output}"\n'

probe = Agent("probe", "Does with files and jobs what a lab's agent may")


@probe.tool()
def copy(ctx: Context, file: Ref):
    """Copy a file, and embed a word."""
    ctx.embed(["word"])
    with ctx.open(file) as content:
        return File("copy.txt", io.BytesIO(content.read()), "text/plain")


@probe.tool()
def vanish(ctx: Context):
    """Make a file for a thread that has just been deleted."""
    ctx.sql("DELETE FROM threads WHERE id = %s", [ctx.thread])
    return File("late.txt", b"Late", "text/plain")


@probe.tool()
def pick(ctx: Context, shade: str = ""):
    """Pick a shade."""
    return shade or Ask("Which?", {"Red": {"shade": "red"}})


@probe.tool()
def slowly(ctx: Context, files: list[Ref]):
    """Read files in a job that has the services."""
    keys = [ctx._file_key(file) for file in files]
    return Wait(ctx._launch("Reading", "tests.aws.tour:read", {"keys": keys}, services=True), "finished")


@probe.continuation
def finished(ctx, job):
    return Answer("Read.")


def read(task):
    for key in task.payload["keys"]:
        with task.files.open(key):
            pass
    return {}


def write_pipelines(folder):
    for name, engine in ENGINES.items():
        (folder / name).mkdir()
        manifest = {"name": name, "description": "Copies", "outputs": [{"file": "copy.txt"}], **engine}
        manifest["inputs"] = {"counts": {"kind": "counts"}}
        (folder / name / "pipeline.yaml").write_text(yaml.safe_dump(manifest))
        (folder / name / "Snakefile").write_text(SNAKEFILE)


def set_up(aws, outside):
    def step(function, resource, request="Create", **given):
        event = {"RequestType": request, "ResourceType": f"Custom::{resource}", "ResourceProperties": given}
        event |= {"StackId": "s", "RequestId": "r", "LogicalResourceId": resource, "ResponseURL": outside.url}
        aws.invoke(function, event)
        assert (answer := json.loads(outside.heard[-1][1]))["Status"] == "SUCCESS", answer

    step("Migrate", "Migrations")
    step("Provision", "Image", Version=arn("lambda", f"function:{aws.stack.property('Compute', 'FunctionName')}:1"))
    step("Provision", "GatewayLogging", Role=aws.stack.value(properties("GatewayLogging")["Role"]))
    for request in ("Create", "Delete"):
        step("Provision", "Page", request, Bucket=aws.stack.value(properties("Page")["Bucket"]), Config={})
    with aws.instance("Worker"):
        wiring._supervisor = Supervisor(wiring.platform(), agents=[*installed(Config()), probe])
        wiring.platform().db.one("SELECT 1")
        aws.cloud.role = None  # Only the demo has data sets.
        publish_simulated(wiring.platform())
    aws.connect()


def chat(aws):
    upload = aws.upload("notes.txt", b"Notes")
    aws.request("message", text="copy", uploads=[upload], call={"agent": "probe", "tool": "pick"})
    thread, turn = aws.thread, aws.turn
    assert "red" in aws.request("choose", question=aws.shown().cards("question")[-1].id, option=0).text
    [file] = aws.call("probe", "copy", file=A1).artifacts
    table = aws.call("pipeline", "list_pipelines", about="quality control").artifacts[0]
    aws.call("probe", "slowly", files=[A1, {"artifact": "a2"}])
    assert aws.run_container()["state"] == "COMPLETE"
    for kind in ("unsubscribe", "subscribe", "cancel"):
        assert not aws.frame(kind, thread=thread)
    assert not aws.frame("watch") and not aws.frame("ping")
    assert not aws.frame("chunk", id="c", index=0, count=1, data='{"type": "ping"}')
    for path in ("me", "threads", "uploads", "catalogue", "completions?q=liv", "graphs", "runs"):
        aws.http("GET", f"/api/{path}")
    aws.http("PATCH", f"/api/threads/{thread}", {"title": "Notes"})
    aws.http("POST", f"/api/threads/{thread}/feedback", {"turn": turn, "rating": "good"})
    for path in ("", "/events", "/export", "/feedback", f"/messages/{turn}"):
        aws.http("GET", f"/api/threads/{thread}{path}")
    [attached] = uploads.attached(aws.db, thread)
    for path in (table.id, f"{table.id}/rows", *(f"{card.id}/download" for card in (table, file, attached))):
        aws.http("GET", f"/api/artifacts/{path}")
    fork = aws.http("POST", f"/api/threads/{thread}/forks", {"id": "f"})["id"]
    aws.http("DELETE", f"/api/threads/{thread}")
    assert [held for (_, key), held in aws.cloud.objects.items() if key.startswith(f"threads/{fork}/")] == [b"Notes"]
    aws.http("DELETE", f"/api/threads/{fork}")

    aws.thread = None
    aws.call("probe", "vanish", status=None)
    assert not [key for _, key in aws.cloud.objects if key.startswith("threads/")]


def loads(aws):
    upload = aws.upload("mice.csv", b"mouse,weight\nm1,20\nm2,22\n")
    job = aws.http("POST", "/api/atlas-imports", {"atlas": "zoo", "uploads": [upload]})["id"]
    assert aws.http("GET", f"/api/atlas-imports/{job}")["state"] == "INITIALIZING"
    aws.run_container()
    assert aws.http("GET", f"/api/atlas-imports/{job}")["state"] == "COMPLETE"
    for path in ("es", "-search?q=mice", "es/zoo", "es/zoo/table?q=mice"):
        aws.http("GET", f"/api/atlas{path}")
    for path in ("rows", "download"):
        aws.http("GET", f"/api/atlases/zoo/tables/mice/{path}")
    aws.http("PATCH", "/api/atlases/zoo", {"changes": [{"title": "Zoo"}]})
    aws.http("DELETE", "/api/atlases/zoo/tables/rats", status=[400, 404])
    aws.http("DELETE", "/api/atlases/zoo")
    aws.db.all("UPDATE atlas_readers SET retired_at = now() - interval '30 days'")

    change = {"action": "update", "graph": "absent", "vocabulary": upload}
    for body in (change, {"action": "load", "graph": "new", "nodes": [upload], "edges": [upload]}):
        job = aws.http("POST", "/api/graph-changes", body)["id"]
        aws.run_container()
        assert aws.http("GET", f"/api/graph-changes/{job}")["state"] == "EXECUTOR_ERROR", "There is no graph server"
    aws.http("GET", "/api/graphs/absent", status=[404])
    aws.http("POST", "/api/graphs/absent/links", {"mentions": ["TP53"]}, status=[404])


def start(aws, pipeline, counts="livers"):
    run = aws.call("pipeline", f"run_{pipeline}", counts=counts).cards("run")[-1].id
    if pipeline == "batch":
        aws.submitted()
    return run


def state(aws, run):
    return aws.http("GET", f"/api/runs/{run}")["state"]


def omics_says(aws, status):
    key, run = list(aws.cloud.runs.items())[-1]
    run["status"] = status
    aws.cloud.objects[aws.bucket, f"jobs/{run['name']}/{key}/out/copy.txt"] = b"counts.tsv"
    return "aws.omics", "Run Status Change", {"arn": arn("omics", f"run/{key}")}


def attach_counts(aws):
    aws.thread = None
    upload = aws.upload("counts.tsv", simulated_counts().encode())
    aws.request("message", text="pick", uploads=[upload], call={"agent": "probe", "tool": "pick"})


def runs(aws):
    attach_counts(aws)
    done = start(aws, "batch", A1)
    aws.feedback("aws.batch", "Batch Job State Change", {"jobName": done})
    aws.sweep()
    assert aws.run_container()["state"] == "COMPLETE"
    aws.http("GET", f"/api/artifacts/{aws.shown().artifacts[-1].id}/download")

    for status, ending in (("COMPLETED", "COMPLETE"), ("FAILED", "EXECUTOR_ERROR")):
        told = start(aws, "omics", A1)
        aws.feedback(*omics_says(aws, status))
        polled = start(aws, "ready")
        omics_says(aws, status)
        aws.sweep()
        assert state(aws, told) == state(aws, polled) == ending
    fetched = start(aws, "wes", A1)
    aws.sweep()
    assert state(aws, fetched) == "COMPLETE"
    aws.http("GET", f"/api/runs/{done}/comparison/{fetched}")

    for pipeline in ("batch", "omics"):
        stops = [
            lambda run: aws.frame("cancel", thread=aws.thread, run=run),
            lambda run: aws.http("POST", f"/api/runs/{run}/cancel"),
            lambda run: aws.call("pipeline", "cancel_runs"),
            lambda run: cancelled_in_a_crash(aws, run) or aws.sweep(),
            lambda run: cancelled_in_a_crash(aws, run) or aws.feedback(*running(run)),
        ]
        for stop in stops:
            run = start(aws, pipeline)
            if pipeline == "omics":  # As if the answer to StartRun had been lost.
                del aws.cloud.objects[aws.bucket, f"launches/{run}/submission.json"]
            stop(run)
            aws.work()
            assert b"CANCELED" in aws.cloud.objects[aws.bucket, f"launches/{run}/ending.json"]
        name = aws.http("GET", f"/api/runs/{run}")["name"]
        assert "A line." in aws.http("GET", f"/api/runs/{run}/log")["text"]
        assert "A line" in str(aws.call("pipeline", "show_log", run=name).items)
        aws.call("pipeline", "delete_outputs", runs=[name])
    for run in (done, told):
        aws.http("DELETE", f"/api/runs/{run}/outputs")
    aws.http("DELETE", f"/api/threads/{aws.thread}")


def cancelled_in_a_crash(aws, run):
    ending = json.dumps({"job": run, "state": "CANCELED"})
    aws.db.all("UPDATE jobs SET ended = true, event = %s WHERE id = %s", [ending, run])


def running(run):
    return "benchside.jobs", "Job State Change", {"job": run, "state": "RUNNING"}


def sweeps(aws):
    """Runs that waited for a place are started by the sweeper, which must undo that if their thread has just gone."""
    for pipeline, launch in (("batch", "submit_job"), ("omics", "start_run"), ("wes", None)):
        attach_counts(aws)
        ahead = start(aws, "batch")
        waiting = aws.call("pipeline", f"run_{pipeline}", counts=A1).cards("run")[-1].id
        cancelled_in_a_crash(aws, ahead)
        if launch:
            aws.cloud.before[launch] = lambda: aws.db.all("DELETE FROM threads WHERE id = %s", [aws.thread])
        aws.sweep()
        assert not aws.cloud.before
        assert ((aws.bucket, f"launches/{waiting}/submission.json") in aws.cloud.objects) == (not launch)
    aws.sweep()

    ticket = aws.http("POST", "/api/uploads", {"name": "half.txt", "size": 9})
    aws.cloud.objects[half := (aws.bucket, f"uploads/{ticket['id']}")] = b"half"
    aws.db.all("UPDATE uploads SET created_at = now() - interval '2 days'")
    aws.db.all("UPDATE loads SET created_at = now() - interval '8 days'")
    aws.db.all("UPDATE connections SET expires_at = now() - interval '1 minute'")
    assert aws.frame("ping")["code"] == "unauthorized"
    aws.sweep()
    assert half not in aws.cloud.objects and not [key for _, key in aws.cloud.objects if key.startswith("atlases/")]
    assert not aws.db.all("SELECT id FROM loads")
    aws.invoke("Disconnect", lambdas.socket_event("$disconnect", "socket", 0, {}))
