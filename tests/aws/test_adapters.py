import io
import json
import urllib.error
import urllib.request
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from botocore.exceptions import ClientError
from tests.aws.stack import stubbed

from benchside.data.files import exports
from benchside.errors import NotFound, Unavailable
from benchside.platform.protocol.jobs import JobEvent
from benchside_functions import compute
from benchside_functions.aws.bus import EventBridgeBus
from benchside_functions.aws.embedder import TEXTS_PER_CALL, LambdaEmbedder
from benchside_functions.aws.files import S3Files
from benchside_functions.aws.queue import SqsQueue
from benchside_functions.aws.sockets import GatewaySockets


@pytest.fixture
def fifo(aws, name):
    sqs = aws("sqs")
    attributes = {"FifoQueue": "true", "VisibilityTimeout": "900"}
    url = sqs.create_queue(QueueName=f"{name}.fifo", Attributes=attributes)["QueueUrl"]

    def receive():
        found = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, AttributeNames=["MessageGroupId"])
        return found.get("Messages", [])

    return SqsQueue(url), receive


def test_two_wake_ups_of_a_thread_both_arrive_in_its_group(fifo):
    queue, receive = fifo
    for thread in ("a", "a", "b"):
        queue.wake(thread)
    arrived = [(message["Attributes"]["MessageGroupId"], json.loads(message["Body"])) for message in receive()]
    assert sorted(arrived, key=str) == [("a", {"thread": "a"}), ("a", {"thread": "a"}), ("b", {"thread": "b"})]


def test_keep_replaces_the_queues_long_visibility(fifo):
    queue, receive = fifo
    queue.wake("a")
    [message] = receive()
    assert receive() == []
    queue.keep(message["ReceiptHandle"], 0)
    assert [again["MessageId"] for again in receive()] == [message["MessageId"]]


def test_the_templates_rule_passes_on_a_published_event(delivered, name):
    event = JobEvent(job="j", state="COMPLETE", sequence=7, message="Fini ✓", result={"genes": 3})
    EventBridgeBus(name).publish(event)
    assert [JobEvent.model_validate(each["detail"]) for each in delivered()] == [event]


def test_an_event_that_the_bus_refuses_is_an_error(aws):
    bus = EventBridgeBus("bus")
    stubbed(bus).add_response("put_events", {"FailedEntryCount": 1, "Entries": [{"ErrorCode": "InternalFailure"}]})
    with pytest.raises(Unavailable, match="InternalFailure"):
        bus.publish(JobEvent(job="j", state="RUNNING"))


def test_only_a_410_means_that_a_connection_is_gone(aws, ministack):
    sockets = GatewaySockets(ministack)
    gateway = stubbed(sockets)
    gateway.add_response("post_to_connection", {}, {"ConnectionId": "c=", "Data": "β".encode()})
    for code, status in (("GoneException", 410), ("LimitExceededException", 429), ("ForbiddenException", 403)):
        gateway.add_client_error("post_to_connection", code, http_status_code=status)
    gateway.add_client_error("delete_connection", "GoneException", http_status_code=410)
    assert sockets.post("c=", "β") is True
    assert sockets.post("c=", "β") is False
    with pytest.raises(Unavailable):
        sockets.post("c=", "β")
    with pytest.raises(ClientError, match="Forbidden"):
        sockets.post("c=", "β")
    sockets.close("c=")
    gateway.assert_no_pending_responses()


def test_a_stored_file_reads_like_a_local_one(bucket, tmp_path):
    files, large = S3Files(bucket), tmp_path / "large"
    large.write_bytes(bytes(range(256)) * 40_000)  # Enough to go in parts.
    files.put("a/large", large)
    files.put("a/text", "gène\tn\nTP53\t1\n".encode())
    files.put("a/empty", b"")
    with files.open("a/large") as content:
        assert content.read() == large.read_bytes()
    with files.open("a/text") as content:
        assert list(io.TextIOWrapper(content, "utf-8")) == ["gène\tn\n", "TP53\t1\n"]
    assert [files.size(key) for key in ("a/large", "a/empty", "a", "b")] == [10_240_000, 0, None, None]
    with pytest.raises(NotFound), files.open("b"):
        pass


def test_deleting_a_folder_takes_all_its_pages_and_spares_its_namesakes(bucket):
    files = S3Files(bucket)
    for key in (*(f"jobs/1/{number:04}" for number in range(1001)), "jobs/10/a", "jobs/2", "jobs/2.csv"):
        files.put(key, b"x")
    for prefix in ("jobs/1", "jobs/2", "jobs/absent"):
        files.delete(prefix)
    with files.client() as s3:
        assert [found["Key"] for found in s3.list_objects_v2(Bucket=bucket)["Contents"]] == ["jobs/10/a", "jobs/2.csv"]


def test_an_upload_address_takes_exactly_its_size(bucket):
    files = S3Files(bucket)
    target = files.upload_target("uploads/u", 5)
    assert parse_qs(urlsplit(target.url).query)["X-Amz-SignedHeaders"] == ["content-length;host"]
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(urllib.request.Request(target.url, b"123456", target.headers, method="PUT"))
    assert files.size("uploads/u") is None
    urllib.request.urlopen(urllib.request.Request(target.url, b"12345", target.headers, method="PUT")).close()
    assert files.size("uploads/u") == 5


def test_a_download_is_an_attachment_with_the_users_name_for_it(bucket):
    files, name = S3Files(bucket), 'β "cells" & 50%.csv'
    files.put("threads/t/k", b"a,b")
    with urllib.request.urlopen(files.download_url("threads/t/k", name, "text/csv")) as response:
        assert response.read() == b"a,b"
        assert response.headers["Content-Disposition"] == exports.attachment(name)
        assert response.headers["Content-Type"] == "text/csv"


def test_the_compute_function_embeds_as_a_laptop_does(aws, embedder, cache, monkeypatch):
    monkeypatch.setenv("BENCHSIDE_CACHE", str(cache))
    remote, texts = LambdaEmbedder("compute"), [f"gène {number}" for number in range(TEXTS_PER_CALL + 1)]
    functions = stubbed(remote)
    for part in (texts[:-1], texts[-1:]):
        event = {"texts": part}
        payload = io.BytesIO(json.dumps(compute.handler(event, SimpleNamespace(aws_request_id="r"))).encode())
        request = {"FunctionName": "compute", "Payload": json.dumps(event).encode()}
        functions.add_response("invoke", {"StatusCode": 200, "Payload": payload}, request)
    assert remote.embed(texts) == [pytest.approx(vector, abs=1e-5) for vector in embedder.embed(texts)]


def test_a_failed_compute_function_is_an_error(aws):
    remote, payload = LambdaEmbedder("compute"), io.BytesIO(b'{"errorType": "Sandbox.Timedout"}')
    stubbed(remote).add_response("invoke", {"StatusCode": 200, "FunctionError": "Unhandled", "Payload": payload})
    with pytest.raises(Unavailable, match="Timedout"):
        remote.embed(["a"])
