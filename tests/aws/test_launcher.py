"""The launcher and the job's process, on ministack's S3 and EventBridge. Batch's answers are stubbed."""

from datetime import UTC, datetime, timedelta

import pytest
from tests.aws.stack import stubbed

from benchside import Unavailable, tasks
from benchside.sdk.task import Task
from benchside_functions.aws import runner
from benchside_functions.aws.bus import EventBridgeBus
from benchside_functions.aws.files import S3Files
from benchside_functions.aws.launch_record import LaunchRecord, Submission
from benchside_functions.aws.launcher import BatchLauncher


class Batch:
    def __init__(self, bucket, monkeypatch):
        self.launcher, self._monkeypatch = BatchLauncher(bucket, "queue", "definition"), monkeypatch
        self.stub = stubbed(self.launcher)

    def launch(self, task, payload=None):
        request = {"jobName": "j", "jobQueue": "queue", "jobDefinition": "definition", "parameters": {"job": "j"}}
        self.stub.add_response("submit_job", {"jobName": "j", "jobId": "b1"}, request)
        self.launcher.launch("j", f"tests.aws.jobs:{task}", payload or {"text": "hi"})

    def run(self, batch_id="b1"):
        self._monkeypatch.setenv("AWS_BATCH_JOB_ID", batch_id)
        runner.main("j")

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
    LaunchRecord(S3Files(bucket), "j").claim(Submission(batch_id="b1", at=datetime.now(UTC) - age))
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
