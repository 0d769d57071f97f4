"""template.yaml on ministack, running the real bundles on Lambda's version of Python, with real Postgres."""

import json
import os
import platform
import subprocess
import sys
import threading
import urllib.error
import urllib.request
import uuid
from concurrent.futures import Future
from types import SimpleNamespace

import pytest
from tests.aws.conftest import emulator
from tests.aws.deploying import IMAGE, Account, compute_function
from tests.aws.stack import ROOT, properties
from tests.fixtures.datasets import simulated_counts
from tests.fixtures.stack import until
from tests.gateway.conftest import Issuer
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect as open_socket

from benchside.client import connect
from benchside.platform.store.database import Database
from benchside_functions.engines.record import Request
from benchside_infra.local.gateway.server import PAGE

pytestmark = pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="Bundles are for Linux x86-64"
)
NAME = "lab"


@pytest.fixture(scope="module")
def deployment(slow, cache, python, built, postgres, embedder, tmp_path_factory):
    """ministack has no NAT gateway, and would run neither Aurora nor Cognito's issuer, so existing ones are given."""
    url = postgres.server.create_database(f"deployed_{uuid.uuid4().hex}")
    with compute_function() as compute, Issuer() as issuer:
        threading.Thread(target=issuer.serve_forever, daemon=True).start()
        with emulator(cache, tmp_path_factory.mktemp("deployment"), python) as endpoint:
            account = Account(endpoint)
            account.upload(built)
            network = account.client("ec2")
            vpc = network.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
            subnets = [network.create_subnet(VpcId=vpc, CidrBlock=f"10.0.{n}.0/24")["Subnet"]["SubnetId"] for n in "01"]
            outputs = account.deploy(
                NAME,
                account.packaged(),
                EmulatorUrl=endpoint,
                VpcId=vpc,
                SubnetIds=",".join(subnets),
                DatabaseSecret=account.client("secretsmanager").create_secret(Name="db", SecretString=url)["ARN"],
                OidcIssuer=issuer.url,
                OidcAudience="benchside",
                AlarmEmail="operator@example.org",
            )
            account.client("lambda").update_function_configuration(
                FunctionName=f"{NAME}-compute", Environment={"Variables": {"MINISTACK_LAMBDA_PROXY_URL": compute}}
            )
            # ministack's Batch says that a job has ended as soon as it is submitted, which a sweep would believe.
            [schedule] = [
                rule for rule in account.client("events").list_rules()["Rules"] if rule.get("ScheduleExpression")
            ]
            account.client("events").disable_rule(Name=schedule["Name"])
            buckets = [bucket["Name"] for bucket in account.client("s3").list_buckets()["Buckets"]]
            [page] = [bucket for bucket in buckets if "pagebucket" in bucket.lower()]
            [files] = [bucket for bucket in buckets if bucket.startswith("benchside-")]
            config = json.load(account.client("s3").get_object(Bucket=page, Key="config.json")["Body"])
            db = Database(url)
            yield SimpleNamespace(
                account=account, outputs=outputs, issuer=issuer, page=page, files=files, config=config, db=db
            )
            db.close()
        issuer.shutdown()


@pytest.fixture
def chat(deployment):
    """The client that scientists use. The page's bucket stands in for CloudFront."""
    token = deployment.issuer.token(sub=uuid.uuid4().hex)
    # ministack unzips a bundle for each new instance, which can take longer than that client waits.
    with open_socket(f"{deployment.config['socket']}?token={token}", open_timeout=120, proxy=None):
        return connect(f"{deployment.account.url}/{deployment.page}", token)


def test_deploying_migrates_an_empty_database(deployment):
    components = {row["component"] for row in deployment.db.all("SELECT component FROM migrations")}
    assert "platform" in components and any(name.startswith("agent:") for name in components)
    assert deployment.db.one("SELECT count(*) FROM checkpoint_migrations")["count"]


def test_deploying_publishes_the_page_with_its_addresses(deployment):
    s3 = deployment.account.client("s3")
    keys = {found["Key"] for found in s3.list_objects_v2(Bucket=deployment.page)["Contents"]}
    assert keys == {"config.json", *(path.relative_to(PAGE).as_posix() for path in PAGE.rglob("*") if path.is_file())}
    index = s3.head_object(Bucket=deployment.page, Key="index.html")
    assert (index["ContentType"], index["CacheControl"]) == ("text/html; charset=utf-8", "no-cache")
    script = s3.head_object(Bucket=deployment.page, Key=next(key for key in keys if key.endswith(".js")))
    assert script["ContentType"].startswith("text/javascript") and "immutable" in script["CacheControl"]
    sign_in = deployment.config["sign_in"]
    assert sign_in["issuer"] == deployment.issuer.url and sign_in["client_id"] == sign_in["audience"] == "benchside"


def test_deploying_finds_the_image_for_batch_and_lets_the_socket_log(deployment):
    [alias] = deployment.account.client("lambda").list_aliases(FunctionName=f"{NAME}-compute")["Aliases"]
    version = f"{alias['AliasArn'].rpartition(':')[0]}:{alias['FunctionVersion']}"
    assert step(deployment, "Create", "Custom::Image", Version=version)["Data"] == {"Uri": IMAGE}
    assert "GatewayLogging" in deployment.account.client("apigateway").get_account()["cloudwatchRoleArn"]


def step(deployment, request, kind, **given):
    """Calls `provision` as CloudFormation does, and returns its answer."""
    answer = f"answer-{uuid.uuid4().hex}"
    event = {"RequestType": request, "ResourceType": kind, "ResourceProperties": given}
    event |= {"StackId": "s", "RequestId": "r", "LogicalResourceId": "Step"}
    event["ResponseURL"] = f"{deployment.account.url}/code/{answer}"
    deployment.account.client("lambda").invoke(FunctionName=f"{NAME}-provision", Payload=json.dumps(event))
    return json.load(deployment.account.client("s3").get_object(Bucket="code", Key=answer)["Body"])


def test_a_logging_role_that_the_region_has_is_left_alone(deployment):
    gateway = deployment.account.client("apigateway")
    before = gateway.get_account()["cloudwatchRoleArn"]
    assert step(deployment, "Create", "Custom::GatewayLogging", Role=f"{before}-other")["Status"] == "SUCCESS"
    assert gateway.get_account()["cloudwatchRoleArn"] == before


def test_deleting_the_page_empties_its_bucket(deployment):
    s3 = deployment.account.client("s3")
    s3.create_bucket(Bucket="another-page")
    for request, has_files in (("Create", True), ("Delete", False)):
        assert step(deployment, request, "Custom::Page", Bucket="another-page", Config={})["Status"] == "SUCCESS"
        assert bool(s3.list_objects_v2(Bucket="another-page")["KeyCount"]) == has_files


def test_both_apis_refuse_a_token_for_another_audience(deployment):
    token = deployment.issuer.token(aud="elsewhere")
    with pytest.raises(InvalidStatus):  # 401 on AWS, and 500 on ministack.
        open_socket(f"{deployment.config['socket']}?token={token}", open_timeout=60, proxy=None)
    request = urllib.request.Request(f"{deployment.config['api']}/api/me", headers={"Authorization": f"Bearer {token}"})
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(request)


def test_a_question_is_answered_over_the_socket(chat):
    response = chat.ask("Which pipelines can I run?")
    assert response.status == "answered", response.text
    assert "differential-expression" in response.table.to_csv()


def test_a_pipelines_events_come_back_through_the_bus_into_the_chat(deployment, chat, tmp_path):
    (counts := tmp_path / "counts.tsv").write_text(simulated_counts())
    asked = in_background(lambda: chat.ask("Run count QC on counts.tsv", files=[counts], yes=True))
    batch = deployment.account.client("batch")
    until(lambda: asked.done() or batch.list_jobs()["jobSummaryList"], 120)
    assert not asked.done(), asked.result().text
    [listed] = batch.list_jobs()["jobSummaryList"]
    [job] = batch.describe_jobs(jobs=[listed["jobId"]])["jobs"]
    assert job["jobQueue"] == job["jobDefinition"] == f"{NAME}-pipelines"
    run_container(deployment, job, tmp_path)
    response = asked.result(120)
    assert response.status == "answered", response.text
    samples = simulated_counts().split("\n")[0].split("\t")[1:]
    assert set(samples) == set(response.table.iloc[:, 0])


def in_background(work):
    """Not in an executor, whose exit would wait for ever on a run that never reports."""
    outcome = Future()

    def run():
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


def run_container(deployment, job, folder):
    """The job definition's command, with this Python in place of the image."""
    stored = deployment.account.client("s3").get_object(
        Bucket=deployment.files, Key=f"launches/{job['jobName']}/request.json"
    )
    given = {"python": sys.executable, "Ref::job": job["jobName"]}
    given["Ref::digest"] = Request.model_validate_json(stored["Body"].read()).digest()
    command = [given.get(word, word) for word in properties("Jobs.JobDefinition")["ContainerProperties"]["Command"]]
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "OMP_NUM_THREADS": "1", "AWS_BATCH_JOB_ID": job["jobId"]}
    env |= {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_DEFAULT_REGION": "us-east-1"}
    env |= {"AWS_ENDPOINT_URL": deployment.account.url, "AWS_EC2_METADATA_DISABLED": "true"}
    env |= {"BENCHSIDE_AWS_BUCKET": deployment.files, "BENCHSIDE_AWS_BUS": f"{NAME}-jobs"}
    done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_sweep_runs(deployment):
    answer = deployment.account.client("lambda").invoke(FunctionName=f"{NAME}-sweeper")
    assert "woken" in json.load(answer["Payload"]) and "FunctionError" not in answer


def test_the_user_pool_lets_nobody_sign_up_and_its_client_has_no_secret(deployment):
    body = (ROOT / "infra/stack/sign-in.yaml").read_text()
    made = deployment.account.deploy("users", body, Name=NAME, Unique="1", Page=deployment.outputs["Page"])
    cognito = deployment.account.client("cognito-idp")
    pool = cognito.describe_user_pool(UserPoolId=made["UserPool"])["UserPool"]
    assert pool["AdminCreateUserConfig"]["AllowAdminCreateUserOnly"]
    client = cognito.describe_user_pool_client(UserPoolId=pool["Id"], ClientId=made["ClientId"])["UserPoolClient"]
    assert not client.get("ClientSecret") and client["AllowedOAuthFlows"] == ["code"]
    assert client["CallbackURLs"] == [f"{deployment.outputs['Page']}/"]
