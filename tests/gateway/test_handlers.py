"""The handlers on events with all the fields that AWS sends, rather than those of the local gateway."""

import json
import subprocess
import sys
import uuid

import pytest
from tests.gateway.site import TOKEN

from benchside.platform import jobs
from benchside.platform.protocol.jobs import JobEvent
from benchside.platform.store import log
from benchside_functions import api, authorizer, connect, disconnect, feedback, message, worker
from benchside_infra.local.gateway.lambdas import invoke

ARN = "arn:aws:execute-api:eu-west-1:123456789012:a1b2c3d4e5/live/$connect"


def socket_event(route, kind, identity=None, **more):
    context = {
        "routeKey": route,
        "eventType": kind,
        "authorizer": identity,
        "extendedRequestId": "Kx3fJGb2DoEF7Qw=",
        "requestTime": "03/Mar/2026:09:15:02 +0000",
        "messageDirection": "IN",
        "stage": "live",
        "connectedAt": 1772529302000,
        "requestTimeEpoch": 1772529302004,
        "identity": {"userAgent": "Mozilla/5.0", "sourceIp": "192.0.2.1"},
        "requestId": "Kx3fJGb2DoEF7Qw=",
        "domainName": "chat.example.org",
        "connectionId": "Kx3fJdQ1joECHbg=",
        "apiId": "a1b2c3d4e5",
    }
    return {"requestContext": context, "isBase64Encoded": False, **more}


def record(name, body):
    return {
        "messageId": name,
        "receiptHandle": f"AQEB{name}==",
        "body": body,
        "attributes": {"ApproximateReceiveCount": "1", "SequenceNumber": "1884949646", "MessageGroupId": "group"},
        "messageAttributes": {},
        "eventSource": "aws:sqs",
        "eventSourceARN": "arn:aws:sqs:eu-west-1:123456789012:turns.fifo",
        "awsRegion": "eu-west-1",
    }


def test_a_socket_from_authorizer_to_disconnect(site):
    asked = socket_event("$connect", "CONNECT", type="REQUEST", methodArn=ARN, queryStringParameters=None)
    with pytest.raises(Exception, match=r"^Unauthorized$"):
        invoke(authorizer.handler, asked)
    policy = invoke(authorizer.handler, {**asked, "queryStringParameters": {"token": TOKEN}})
    assert policy["policyDocument"]["Statement"] == [
        {"Action": "execute-api:Invoke", "Effect": "Allow", "Resource": ARN}
    ]
    identity = {**policy["context"], "principalId": policy["principalId"], "integrationLatency": 41}
    invoke(connect.handler, socket_event("$connect", "CONNECT", identity))
    assert site.db.all("SELECT id, owner FROM connections") == [{"id": "Kx3fJdQ1joECHbg=", "owner": "local"}]
    invoke(disconnect.handler, socket_event("$disconnect", "DISCONNECT", identity))
    assert site.db.all("SELECT id FROM connections") == []
    invoke(connect.handler, socket_event("$connect", "CONNECT", identity))
    body = json.dumps({"type": "message", "id": "m", "text": "hello"})
    assert invoke(message.handler, socket_event("$default", "MESSAGE", identity, body=body)) == {"statusCode": 200}
    assert site.next_turn().request["text"] == "hello"


def test_a_failed_record_is_returned_with_all_that_follow_it(site):
    gone = json.dumps({"thread": str(uuid.uuid4())})
    result = invoke(worker.handler, {"Records": [record("a", gone), record("b", "{"), record("c", gone)]})
    assert result == {"batchItemFailures": [{"itemIdentifier": "b"}, {"itemIdentifier": "c"}]}


def test_a_route_under_a_named_stage_and_its_metric(site, capsys, monkeypatch):
    monkeypatch.setenv("POWERTOOLS_METRICS_DISABLED", "false")
    event = {
        "version": "2.0",
        "routeKey": "ANY /api/{proxy+}",
        "rawPath": "/live/api/uploads",
        "rawQueryString": "",
        "headers": {"authorization": f"Bearer {TOKEN}", "content-type": "application/json"},
        "requestContext": {"http": {"method": "POST", "path": "/live/api/uploads"}, "stage": "live"},
        "pathParameters": {"proxy": "uploads"},
        "body": '{"name": "é.csv", "size": 3}',
        "isBase64Encoded": False,
    }
    assert set(json.loads(invoke(api.handler, event)["body"])) == {"id", "url", "headers"}
    [metric] = [json.loads(line) for line in capsys.readouterr().out.splitlines() if '"service":"api"' in line]
    assert metric["_aws"]["CloudWatchMetrics"][0]["Metrics"][0]["Name"] == "Duration"


def test_a_jobs_events_reach_its_thread_from_eventbridge_and_from_the_local_bus(site):
    thread, job = site.new_turn().thread, str(uuid.uuid4())
    details = {"plan": job, "step": "s1", "agent": "pipeline", "title": "A run", "task": None, "payload": None}
    with log.writing(site.platform, thread) as writer:
        jobs.add(writer, jobs.JobRecord(id=job, thread=thread, event=JobEvent(job=job, state="QUEUED"), **details))
    client = site.client()
    client.follow(thread, after=2)
    event = {
        "version": "0",
        "id": str(uuid.uuid4()),
        "detail-type": "Job State Change",
        "source": "benchside.jobs",
        "account": "123456789012",
        "time": "2026-03-03T09:15:02Z",
        "region": "eu-west-1",
        "resources": [],
        "detail": {"job": job, "state": "RUNNING", "sequence": 1},
    }
    invoke(feedback.handler, event)
    site.gateway.bus.publish(JobEvent(job=job, state="COMPLETE", sequence=2))
    assert [client.receive(30).event["content"]["state"] for _ in range(2)] == ["RUNNING", "COMPLETE"]


def test_importing_the_handlers_loads_no_agent():
    code = (
        "import sys; from benchside_functions import api, authorizer, connect, disconnect, feedback, message, worker;"
        "print([name for name in ('benchside_agents', 'langgraph', 'openai', 'numpy') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
