"""Every AWS call that a handler or job makes is allowed by its role in the template, and no grant goes unused."""

import ast
import base64
import json
import os
import re
import threading
import uuid
from contextlib import closing

import boto3
import botocore.session
import pytest
from botocore import xform_name
from pydantic import TypeAdapter
from tests.aws import iam, tour
from tests.aws.acting import Deployment, outside
from tests.aws.cloud import Cloud
from tests.aws.rendering import REGION, Stack, arn
from tests.aws.stack import ROOT, TEMPLATE, variables
from tests.gateway.conftest import Issuer

from benchside.platform.protocol.frames import ClientFrame
from benchside.platform.store.database import Database
from benchside_functions import provision
from benchside_functions.routes.index import ROUTES
from benchside_infra.local.gateway.server import PAGE

USED_BY_LAMBDA = {
    "MayLog": {"logs:CreateLogStream", "logs:PutLogEvents"},
    "MayJoinNetwork": {"ec2"},
    "Worker": {"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"},
    "Feedback": {"sqs:SendMessage"},
}
"""By policy: the actions, or whole services, that Lambda itself calls in a function's role."""


@pytest.fixture(scope="module")
def toured(postgres, embedder, tmp_path_factory):
    """A stack that has every optional secret, after the tour."""
    url, folder = postgres.server.create_database(f"roles_{uuid.uuid4().hex}"), tmp_path_factory.mktemp("roles")
    (pipelines := folder / "pipelines").mkdir()
    tour.write_pipelines(pipelines)
    (folder / "supervisor.yaml").touch()
    with pytest.MonkeyPatch.context() as patch, outside() as server, Issuer() as issuer:
        threading.Thread(target=issuer.serve_forever, daemon=True).start()
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        made_up = {"ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test", "DEFAULT_REGION": REGION}
        made_up |= {"CONFIG_FILE": os.devnull, "SHARED_CREDENTIALS_FILE": os.devnull, "EC2_METADATA_DISABLED": "true"}
        for name, value in (made_up | {"ENDPOINT_URL": server.url}).items():
            patch.setenv(f"AWS_{name}", value)
        patch.setattr(boto3, "DEFAULT_SESSION", boto3.Session())
        patch.setattr(provision, "PAGE", PAGE)
        patch.chdir(folder)

        named = {
            name: arn("secretsmanager", f"secret:{name}-a1") for name in TEMPLATE["Parameters"] if "Secret" in name
        }
        webhook = {"url": f"{server.url}/hook", "secret": f"whsec_{base64.b64encode(bytes(24)).decode()}"}
        texts = {"DatabaseSecret": url, "AgentsSecret": "{}", "WebhookSecret": json.dumps(webhook)}
        stack = Stack(
            "lab",
            **named,
            OidcIssuer=issuer.url,
            OidcAudience="benchside",
            Curators="oidc:ada",
            Model="unused",
            ModelBaseUrl=server.url,
            WesUrl=server.url,
            Neo4jLoaderUser="loader",
            MaxRuns=1,
        )
        secrets = {secret: texts.get(name, "made-up") for name, secret in named.items()}
        cloud = Cloud(boto3.DEFAULT_SESSION, secrets, stack.value(variables("Api"))["BENCHSIDE_AWS_SOCKET_ENDPOINT"])
        added, token = {"BENCHSIDE_PIPELINES": pipelines}, issuer.token(sub="ada", exp=2**32)
        with closing(Database(url)) as db, closing(Deployment(stack, cloud, db, token, added)) as aws:
            tour.set_up(aws, server)
            for part in (tour.chat, tour.loads, tour.runs, tour.sweeps):
                part(aws)
        issuer.shutdown()
    assert "/hook" in dict(server.heard)
    return aws


def refused(aws, statements):
    return {
        (role.rpartition(".")[2], need.action, re.sub(r"[0-9a-f-]{32,}", "ID", need.resource))
        for role in aws.roles
        for held in [statements(role)]
        for need in aws.cloud.needs[role]
        if not iam.allows(held, need)
    }


def test_every_call_is_allowed_by_the_role_that_makes_it(toured):
    gaps = refused(toured, toured.stack.statements)
    assert not gaps, "\n".join(map(" ".join, gaps))


def grants(aws):
    """Each action that a statement allows, with what the roles that hold the statement have needed of it."""
    found = {}
    for role in aws.roles:
        for policy, statement in aws.stack.statements(role):
            for action in iam.listed(statement["Action"]):
                if not USED_BY_LAMBDA.get(policy, set()) & {action, action.partition(":")[0]}:
                    uses = [need for need in aws.cloud.needs[role] if iam.covers(statement | {"Action": action}, need)]
                    found.setdefault((policy, action, str(statement["Resource"])), {})[role] = uses
    return found


def test_every_action_that_is_granted_is_used(toured):
    assert [grant for grant, uses in grants(toured).items() if not any(uses.values())] == []


def test_no_role_holds_a_policy_that_it_has_no_use_for(toured):
    pairs = [((role, policy), used) for (policy, *_), uses in grants(toured).items() for role, used in uses.items()]
    assert {pair for pair, _ in pairs} == {pair for pair, used in pairs if used}


@pytest.mark.parametrize(
    ("policy", "action", "role"),
    [
        ("Api", "s3:PutObject", "Api"),  # Needed only by whoever is given a signed URL.
        ("MayStartRuns", "iam:PassRole", "Sweeper"),
        ("MayFollowJobs", "s3:ListBucket", "Feedback"),  # Needed only to be told that a key is missing.
        ("MayReport", "events:PutEvents", "JobRole"),
    ],
)
def test_a_statement_that_is_removed_is_missed(toured, policy, action, role):
    def without(role):
        held = toured.stack.statements(role)
        return [(name, each) for name, each in held if not (name == policy and action in iam.listed(each["Action"]))]

    assert (role, action) in {found[:2] for found in refused(toured, without)}


def test_the_tour_takes_every_route_and_frame(toured):
    assert toured.routes == ROUTES.keys()
    assert toured.frames == TypeAdapter(ClientFrame).json_schema()["discriminator"]["mapping"].keys()


def test_the_tour_makes_every_call_that_the_code_names(toured):
    """As a method, or as the text that names a paginator or a signed URL's operation."""
    code = [path.read_text() for part in ("functions", "shared", "agents") for path in (ROOT / part).rglob("*.py")]
    assert sum(bool(re.search(r"^\s*(import|from) boto3", text, re.MULTILINE)) for text in code) == 1
    calling = [text for text in code if "aws.clients import" in text]
    nodes = [node for text in calling for node in ast.walk(ast.parse(text))]
    words = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    words |= {node.value for node in nodes if isinstance(node, ast.Constant)}
    session, services = botocore.session.get_session(), set(re.findall(r'\bClient\("(\w+)"', "".join(calling)))
    operations = {xform_name(name) for each in services for name in session.get_service_model(each).operation_names}
    assert {"start_run", "list_objects_v2"} <= words & operations <= {name for _, name in toured.cloud.operations}
    assert services == {service for service, _ in toured.cloud.operations}
