"""ministack on loopback, with made-up credentials. No client here has any other address."""

import json
import os
import socket
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import boto3
import pytest
from tests.aws.stack import ROOT, properties

from benchmarks.rig.packages import installed
from benchside_infra import bundle
from benchside_infra.local.children import Children, free_port

LOCK = Path(__file__).with_name("ministack.txt")


@contextmanager
def emulator(cache, folder, python=sys.executable):
    """ministack runs functions with its own Python."""
    port = free_port()
    env = {
        "PATH": os.defpath,
        "PYTHONPATH": str(installed(cache, LOCK, python)),
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "GATEWAY_PORT": str(port),
        "BIND_HOST": "127.0.0.1",
        "MINISTACK_HOST": "127.0.0.1",
        "IOT_MTLS_ENABLED": "0",
        "SFTP_ENABLED": "0",
        "AWS_EC2_METADATA_DISABLED": "true",
        # With a Docker daemon in reach, it would remove other ministacks' containers.
        "DOCKER_HOST": f"unix://{folder}/absent",
    }
    children = Children(folder / "logs")
    try:
        children.start("ministack", [python, "-S", "-m", "ministack"], env=env, cwd=folder)
        deadline = time.monotonic() + 60
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            assert not children.died("ministack") and time.monotonic() < deadline, children.last_words("ministack")
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}"
    finally:
        children.close()


@pytest.fixture(scope="session")
def ministack(slow, cache, tmp_path_factory):
    with emulator(cache, tmp_path_factory.mktemp("ministack")) as url:
        yield url


@pytest.fixture(scope="session")
def python(slow, cache):
    return bundle.lambda_python(cache)


@pytest.fixture(scope="session")
def built(python, once_per_run):
    """A folder with each bundle."""

    def build(folder):
        for name in bundle.BUNDLES:
            bundle.build(ROOT, name, folder / name, python)

    return once_per_run("bundles", build)


@pytest.fixture
def aws(ministack):
    """Makes clients. The environment is put back whole, since building a platform adds secrets to it."""
    before = dict(os.environ)
    for name in [name for name in before if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(
        AWS_ENDPOINT_URL=ministack,
        AWS_ACCESS_KEY_ID="test",
        AWS_SECRET_ACCESS_KEY="test",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_EC2_METADATA_DISABLED="true",
    )
    yield boto3.client
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture
def name():
    return f"test-{uuid.uuid4().hex}"


@pytest.fixture
def bucket(aws, name):
    aws("s3").create_bucket(Bucket=name)
    return name


@pytest.fixture
def delivered(aws, name):
    """Makes the bus `name`, with the template's rule. Gives the events that the rule has passed on."""
    events, sqs = aws("events"), aws("sqs")
    url = sqs.create_queue(QueueName=name)["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
    pattern = properties("Triggers.JobEvent")["EventPattern"]
    events.create_event_bus(Name=name)
    events.put_rule(Name=name, EventBusName=name, EventPattern=json.dumps(pattern))
    events.put_targets(Rule=name, EventBusName=name, Targets=[{"Id": "feedback", "Arn": arn}])

    def take():
        messages = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages", [])
        return [json.loads(message["Body"]) for message in messages]

    return take
