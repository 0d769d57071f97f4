"""The launcher and the job's process, on ministack's S3 and EventBridge. Batch's answers are stubbed."""

import os
from datetime import UTC, datetime, timedelta

import pytest
from tests.aws.stack import stubbed

from benchside import Problem, Unavailable
from benchside.platform import tasks
from benchside.platform.tasks import SERVICES, Task
from benchside_functions.aws import runner
from benchside_functions.aws.bus import EventBridgeBus
from benchside_functions.aws.files import S3Files
from benchside_functions.aws.launcher import BatchLauncher
from benchside_functions.engines.record import LaunchRecord, Request, Submission


class Batch:
    def __init__(self, bucket, monkeypatch):
        self.launcher = BatchLauncher(bucket, ("queue", "definition"), ("service-queue", "service-definition"))
        self.stub, self._monkeypatch = stubbed(self.launcher), monkeypatch
        self.digest = Request(task="tests.aws.jobs:shout", payload={"text": "hi"}).digest()

    def launch(self, task, payload=None, **expected):
        task, payload = f"tests.aws.jobs:{task}", payload or {"text": "hi"}
        self.digest = Request(task=task, payload=payload).digest()
        request = {"jobName": "j", "jobQueue": "queue", "jobDefinition": "definition", **expected}
        request["parameters"] = {"job": "j", "digest": self.digest}
        self.stub.add_response("submit_job", {"jobName": "j", "jobId": "b1"}, request)
        self.launcher.launch("j", task, payload)

    def run(self, batch_id="b1"):
        self._monkeypatch.setenv("AWS_BATCH_JOB_ID", batch_id)
        runner.main("j", self.digest)

    def says(self, status, **more):
        job = {"jobName": "j", "jobId": "b1", "jobQueue": "queue", "jobDefinition": "definition", "startedAt": 0}
        jobs = [{**job, "status": status, **more}] if status else []
        self.stub.add_response("describe_jobs", {"jobs": jobs}, {"jobs": ["b1"]})
        return self.launcher


@pytest.fixture
def batch(bucket, name, delivered, monkeypatch):
    with monkeypatch.context() as changes:
        changes.setenv("BENCHSIDE_AWS_BUCKET", bucket)
        changes.setenv("BENCHSIDE_AWS_BUS", name)
        batch = Batch(bucket, changes)
        yield batch
    batch.stub.assert_no_pending_responses()


def states(events):
    return [event["detail"]["state"] for event in events]


def test_a_job_is_submitted_once_and_its_result_comes_back_both_ways(batch, bucket, delivered):
    assert batch.launcher.poll("j") is None
    batch.launch("shout", {"text": "long " * 5000})
    batch.launcher.launch("j", "tests.aws.jobs:die", {})
    assert batch.says("RUNNABLE").poll("j").state == "QUEUED"
    assert batch.says("STARTING").poll("j").state == "INITIALIZING"
    batch.run()
    assert states(delivered()) == ["RUNNING", "COMPLETE"]
    assert batch.launcher.poll("j").result == {"folder": "jobs/j"}
    with S3Files(bucket).open("jobs/j/loud.txt") as content:
        assert content.read() == b"LONG " * 5000


def test_a_second_container_for_the_same_job_does_nothing(batch, delivered):
    batch.launch("shout")
    batch.run("b2")
    assert delivered() == []


def test_a_job_runs_once_though_batchs_answer_to_its_launch_was_lost(batch, delivered):
    batch.stub.add_client_error("submit_job", "ServerException", http_status_code=500)
    with pytest.raises(Unavailable, match="not answering"):
        batch.launcher.launch("j", "tests.aws.jobs:shout", {"text": "hi"})
    batch.run()
    batch.launcher.launch("j", "tests.aws.jobs:shout", {"text": "hi"})
    batch.run()
    assert states(delivered()) == ["RUNNING", "COMPLETE"]


def test_a_result_that_the_bus_refuses_is_found_by_polling(batch, bucket, tmp_path):
    batch.launch("shout")
    files, bus = S3Files(bucket), EventBridgeBus("bus")
    events = stubbed(bus)
    for _ in ("progress", "ending"):
        events.add_client_error("put_events", "InternalException", http_status_code=500)
    reporter = runner.Reporter(LaunchRecord(files, "j"), bus)
    tasks.run("tests.aws.jobs:shout", Task("j", {"text": "hi"}, tmp_path, files, reporter))
    events.assert_no_pending_responses()
    assert batch.launcher.poll("j").state == "COMPLETE"


def test_a_dead_container_ends_its_job_with_batchs_reason(batch):
    batch.launch("die")
    with pytest.raises(SystemExit):
        batch.run()
    assert batch.says("RUNNING").poll("j").message == "Fitting"
    ending = batch.says("FAILED", container={"reason": "OutOfMemoryError"}).poll("j")
    assert (ending.state, [step.state for step in ending.steps]) == ("SYSTEM_ERROR", ["stopped"])
    assert "OutOfMemoryError" in ending.message
    assert batch.launcher.poll("j") == ending


@pytest.mark.parametrize(("age", "state"), [(timedelta(0), "QUEUED"), (timedelta(days=8), "SYSTEM_ERROR")])
def test_a_job_that_batch_does_not_list_is_lost_unless_it_is_new(batch, bucket, age, state):
    LaunchRecord(S3Files(bucket), "j").claim(Submission(id="b1", at=datetime.now(UTC) - age))
    assert batch.says(None).poll("j").state == state


def test_a_stopped_job_never_runs_and_can_be_forgotten(batch, aws, bucket, delivered):
    batch.launcher.stop("never-launched")
    batch.launch("shout")
    batch.says("STARTING")
    batch.stub.add_response("terminate_job", {}, {"jobId": "b1", "reason": "Cancelled in Benchside."})
    batch.launcher.stop("j")
    batch.run()
    assert batch.launcher.poll("j").state == "CANCELED"
    batch.launcher.forget("j")
    batch.run()
    assert delivered() == []
    assert aws("s3").list_objects_v2(Bucket=bucket)["KeyCount"] == 0


def test_stopping_a_finished_job_leaves_its_result(batch):
    batch.launch("shout")
    batch.run()
    batch.launcher.stop("j")
    assert batch.launcher.poll("j").state == "COMPLETE"


@pytest.mark.parametrize(
    ("cores", "memory", "size"),
    [(1, 4000, "1 4096"), (3, None, "4 12288"), (1, 20000, "4 20480"), (8, 17000, "8 20480"), (64, 100, "16 32768")],
)
def test_a_manifests_resources_become_a_size_that_fargate_has(batch, cores, memory, size):
    needs = [{"type": kind, "value": value} for kind, value in zip(("VCPU", "MEMORY"), size.split(), strict=True)]
    payload = {"resources": {"cores": cores, "memory_mb": memory}}
    batch.launch("shout", payload, containerOverrides={"resourceRequirements": needs})
    assert batch.says("RUNNABLE").poll("j").state == "QUEUED"


def test_a_job_that_cannot_be_placed_is_refused_with_the_reason(batch):
    with pytest.raises(Problem, match="200,000 MB of memory"):
        batch.launcher.launch("j", "tests.aws.jobs:shout", {"resources": {"memory_mb": 200_000}})
    batch.stub.add_client_error("submit_job", "ClientException", "JobQueue is not ENABLED", 400)
    with pytest.raises(Problem, match="refused the job: JobQueue is not ENABLED"):
        batch.launcher.launch("j", "tests.aws.jobs:shout", {})


def test_only_a_job_that_asks_for_services_gets_their_queue_and_settings(batch, aws, name, database_url):
    create = aws("secretsmanager").create_secret
    passwords = '{"BENCHSIDE_LAB_PASSWORD": "made-up", "LANGSMITH_API_KEY": "made-up"}'
    os.environ["BENCHSIDE_AWS_DATABASE_SECRET"] = create(Name=name, SecretString=database_url)["ARN"]
    os.environ["BENCHSIDE_AWS_AGENTS_SECRET"] = create(Name=f"{name}-agents", SecretString=passwords)["ARN"]
    batch.launch("count_threads", {SERVICES: True}, jobQueue="service-queue", jobDefinition="service-definition")
    batch.run()
    assert batch.launcher.poll("j").result == {"count": 0}
    assert "BENCHSIDE_LAB_PASSWORD" in os.environ and "LANGSMITH_API_KEY" not in os.environ


def test_a_request_that_was_changed_in_the_bucket_is_not_run(batch, bucket, delivered):
    batch.launch("shout")
    changed = Request(task="tests.aws.jobs:shout", payload={"text": "other"})
    S3Files(bucket).put("launches/j/request.json", changed.model_dump_json().encode())
    batch.run()
    assert "changed in storage" in batch.launcher.poll("j").message
    assert S3Files(bucket).size("jobs/j/loud.txt") is None
