"""Batch's and HealthOmics' own events, through the template's rules and the feedback handler into a thread."""

import json
import re

import pytest
from tests.aws.stack import properties
from tests.engines.clouds import ROLE, Refusal
from tests.engines.rig import TASK

from benchside import Agent, Answer, Context, Job, Wait
from benchside.platform import jobs
from benchside.testing import Chat
from benchside_functions import feedback, wiring
from benchside_infra.local.gateway import lambdas

QUEUE = "arn:aws:batch:us-east-1:123456789012:job-queue/lab-pipelines"


def omics_event(run, status):
    arn = f"arn:aws:omics:us-east-1:123456789012:run/{run}"
    detail = {"omicsVersion": "1.0.0", "arn": arn, "status": status}
    return lambdas.bus_event("aws.omics", "Run Status Change", detail) | {"resources": [arn]}


def batch_event(job, status, key="batch-0", queue=QUEUE):
    arn = f"arn:aws:batch:us-east-1:123456789012:job/{key}"
    detail = {"jobArn": arn, "jobName": job, "jobId": key, "jobQueue": queue, "status": status, "attempts": []}
    return lambdas.bus_event("aws.batch", "Batch Job State Change", detail) | {"resources": [arn]}


def deliver(*events):
    for event in events:
        lambdas.invoke(feedback.handler, event)


@pytest.fixture
def started(database_url, embedder):
    chats = []

    def start(rig):
        agent = Agent("lab", "Shouts")

        @agent.tool(examples=["shout"])
        def shout(ctx: Context):
            """Shout."""
            return Wait(ctx._launch("Shouting", TASK, rig.payload()), "heard")

        @agent.continuation
        def heard(ctx: Context, job: Job):
            return Answer(f"{job.result['summary']['words']} words.")

        chats.append(
            chat := Chat(agent, database_url=database_url, embedder=embedder, launcher=rig.launcher, files=rig.files)
        )
        wiring.install(chat.platform)
        [card] = chat.say("shout").cards("run")
        return chat, card.id

    yield start
    wiring.install(None)
    for chat in chats:
        chat.close()


def logged(chat):
    return chat.platform.db.one("SELECT count(*) FROM events")["count"]


def test_healthomics_events_move_a_run_on_and_no_other_event_does(omics, started):
    chat, job = started(omics)
    deliver(omics_event(7000, "RUNNING"))
    assert jobs.find(chat.platform.db, job).event.message == "Shout"
    before = logged(chat)
    deliver(omics_event(7000, "RUNNING"), omics_event(7000, "PENDING"), omics_event(4242, "FAILED"))
    deliver(lambdas.bus_event("aws.omics", "Run Status Change", {}), lambdas.bus_event("aws.ec2", "Other", {}))
    assert logged(chat) == before

    omics.let("gate")
    deliver(omics_event(7000, "COMPLETED"))
    assert "3 words." in chat.wait().text
    before = logged(chat)
    deliver(omics_event(7000, "COMPLETED"), omics_event(7000, "RUNNING"), omics_event(7000, "DELETED"))
    assert logged(chat) == before


def test_batchs_event_ends_a_run_whose_container_died_and_no_other_event_does(batch, started):
    chat, job = started(batch)
    deliver(batch_event(job, "FAILED", key="a-duplicate"), batch_event("someone-elses", "FAILED"))
    assert jobs.find(chat.platform.db, job).event.state in ("INITIALIZING", "RUNNING")
    batch.lose(job)
    deliver(batch_event(job, "FAILED"))
    assert "container ended before the job did" in chat.wait().text
    before = logged(chat)
    deliver(batch_event(job, "FAILED"), batch_event(job, "STARTING"))
    assert logged(chat) == before


@pytest.mark.parametrize(
    ("rule", "event", "matches"),
    [
        ("OmicsEvent", omics_event(7000, "COMPLETED"), True),
        ("BatchEvent", batch_event("j", "FAILED"), True),
        ("BatchEvent", batch_event("j", "FAILED", queue=f"{QUEUE}-of-others"), False),
    ],
)
def test_the_rules_are_on_the_default_bus_and_match_the_documented_events(aws, rule, event, matches):
    given = properties(f"Triggers.{rule}")
    pattern = re.sub(r'{"Fn::Sub": (".+?")}', r"\1", json.dumps(given["EventPattern"]))
    for name, value in {"Partition": "aws", "Region": "us-east-1", "AccountId": "123456789012"}.items():
        pattern = pattern.replace(f"${{AWS::{name}}}", value)
    pattern = pattern.replace("${Name}", "lab")
    assert "EventBusName" not in given
    assert aws("events").test_event_pattern(EventPattern=pattern, Event=json.dumps(event))["Result"] is matches


def test_a_healthomics_run_gets_named_inputs_and_is_found_again_when_its_answer_is_lost(omics, bucket):
    omics.faults.append(Refusal(500, "InternalServerException"))
    job = omics.launch(engine_options={"workflow_id": 1234567, "parameters": {"genome": "GRCh38"}})
    assert omics.launcher.poll(job).state == "RUNNING"
    [run] = omics.runs.values()
    folder = f"s3://{bucket}/jobs/{job}/"
    assert run["request"] == {
        "requestId": job,
        "name": job,
        "workflowId": "1234567",
        "workflowType": "PRIVATE",
        "storageType": "DYNAMIC",
        "roleArn": ROLE,
        "parameters": {"control": str(omics.control), "text": f"{folder}inputs/text.txt", "genome": "GRCh38"},
        "outputUri": folder,
    }


def test_a_run_that_healthomics_cannot_start_ends_with_the_reason(omics):
    assert "workflow_id" in omics.launcher.poll(omics.launch(engine_options={})).message
    omics.faults.append(Refusal(400, "ValidationException"))
    ending = omics.launcher.poll(omics.launch())
    assert ending.state == "SYSTEM_ERROR" and "ValidationException" in ending.message
