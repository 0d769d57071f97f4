"""That the templates agree with each other, the code and the docs."""

import importlib.util
import json
import pkgutil
import re

import pytest
from pydantic import SecretStr
from tests.aws.stack import BUNDLE_OF, FUNCTIONS, ROOT, STACKS, TEMPLATE, handler, properties, variables

from benchside.platform.settings import Settings
from benchside.platform.store.plans import MOST_STEPS
from benchside_agents.supervisor.config import Config
from benchside_functions.aws.settings import PREFIX, FunctionSettings, JobSettings, ServiceJobSettings
from benchside_infra import bundle

DOCS = (ROOT / "docs/aws.md").read_text()
MOST = TEMPLATE["Mappings"]["Most"]
AURORA_CONNECTIONS = {4: 823, 8: 1669, 16: 3360}
"""By the greatest capacity in ACUs."""


def names(settings, prefix, which=lambda field: True):
    fields = settings.model_fields.items()
    return {field.validation_alias or f"{prefix}{name.upper()}" for name, field in fields if which(field)}


def test_every_handler_is_deployed_once_and_every_function_has_one():
    files = (ROOT / "functions/benchside_functions").glob("*.py")
    written = [f"benchside_functions.{file.stem}.handler" for file in files if "\ndef handler(" in file.read_text()]
    assert sorted(map(handler, FUNCTIONS)) == sorted(written)
    assert all(callable(pkgutil.resolve_name(name)) for name in written)


@pytest.mark.parametrize("function", sorted(FUNCTIONS.keys() - {"Compute", "Provision"}))
def test_a_function_has_the_settings_it_needs_and_no_secret(function):
    given = set(variables(function))
    assert names(FunctionSettings, PREFIX, lambda field: field.is_required()) <= given
    ours = {name for name in given if name.startswith("BENCHSIDE_")}
    assert ours <= names(FunctionSettings, PREFIX) | names(Settings, "BENCHSIDE_")
    secret = names(Settings, "BENCHSIDE_", lambda field: field.annotation == SecretStr | None)
    assert "OPENAI_API_KEY" in secret and not secret & given
    assert "resolve:" not in str(variables(function))


def test_each_limit_on_a_user_is_a_parameter_with_the_settings_default():
    limits = {name: field.default for name, field in Settings.model_fields.items() if name.startswith("user_")}
    given = {name: variables("Api")[f"BENCHSIDE_{name.upper()}"]["Ref"] for name in limits}
    assert limits and {name: TEMPLATE["Parameters"][given[name]]["Default"] for name in limits} == limits


def grants(function):
    return {each["Ref"] for each in properties(f"Roles.{function}")["ManagedPolicyArns"]}


def resources(kind):
    return {
        f"{stack}.{name}": resource["Properties"]
        for stack, template in STACKS.items()
        for name, resource in template["Resources"].items()
        if resource["Type"] == kind
    }


def test_no_parameter_is_required_and_each_is_documented():
    for name, parameter in TEMPLATE["Parameters"].items():
        assert "Default" in parameter and f"`{name}`" in DOCS, name


@pytest.mark.parametrize("stack", STACKS)
def test_a_nested_stack_gets_its_parameters_and_gives_what_is_asked_of_it(stack):
    assert properties(stack)["Parameters"].keys() == STACKS[stack]["Parameters"].keys()
    asked = re.findall(rf"\b{stack}\.Outputs\.(\w+)", (ROOT / "template.yaml").read_text())
    assert set(asked) == STACKS[stack].get("Outputs", {}).keys()
    assert "Transform" not in STACKS[stack]


def test_every_secret_reaches_a_function_and_all_that_follow_runs_can_reach_wes():
    assert names(FunctionSettings, PREFIX) <= {*variables("Api"), *variables("Worker"), *variables("Sweeper")}
    for function in FUNCTIONS:
        assert ("MayFollowJobs" in grants(function)) == (f"{PREFIX}WES_TOKEN_SECRET" in variables(function)), function


def test_each_function_has_a_role_of_its_own_within_iams_limit_of_policies():
    for function, each in FUNCTIONS.items():
        assert each["Role"] == {"Fn::GetAtt": ["Roles", f"Outputs.{function}"]}
        assert STACKS["Roles"]["Outputs"][function]["Value"] == {"Fn::GetAtt": [function, "Arn"]}
        in_vpc = "VpcConfig" not in TEMPLATE["Resources"][function].get("IgnoreGlobals", [])
        assert ("MayJoinNetwork" in grants(function)) == in_vpc and len(grants(function)) <= 10


def test_pipelines_get_no_secret_and_no_way_to_the_database():
    for resource in ("Jobs.JobDefinition", "Jobs.JobRole", "Jobs.MayReport", "Jobs.JobMachines", "Grants.OmicsRole"):
        assert not re.search("secret|database|neo4j|FunctionGroup|MayServe", str(properties(resource)), re.IGNORECASE)
    assert properties("Jobs.ServiceJobMachines")["ComputeResources"]["SecurityGroupIds"] == [{"Ref": "FunctionGroup"}]


def test_only_the_loading_job_has_the_loaders_password_and_only_the_api_starts_it():
    def naming(text, template):
        return {name for name, each in template["Resources"].items() if text in str(each.get("Properties"))}

    assert naming("Neo4jLoaderPasswordSecret", TEMPLATE) == {"Jobs"} and "LoaderPass" not in str(TEMPLATE["Globals"])
    assert naming("Neo4jLoaderPasswordSecret", STACKS["Jobs"]) == {"LoaderJobDefinition", "MayLoad"}
    assert naming("MayLoad", STACKS["Jobs"]) == {"LoaderJobRole"}
    assert naming("LoaderJobRole", STACKS["Jobs"]) == {"LoaderJobDefinition"}
    assert naming("-loader", STACKS["Roles"]) == {"Api"} and not naming("-loader", STACKS["Grants"])


@pytest.mark.parametrize(
    ("definition", "variable", "settings"),
    [
        ("JobDefinition", "JOB_DEFINITION", names(JobSettings, PREFIX)),
        (
            "ServiceJobDefinition",
            "SERVICE_JOB_DEFINITION",
            {name for name in names(ServiceJobSettings, PREFIX) if "LOADER" not in name},
        ),
        ("LoaderJobDefinition", "LOADER_JOB_DEFINITION", names(ServiceJobSettings, PREFIX)),
    ],
)
def test_a_job_runs_the_runner_in_the_functions_image_with_its_settings(definition, variable, settings):
    given = properties(f"Jobs.{definition}")
    container = given["ContainerProperties"]
    _, _, module, *arguments = container["Command"]
    assert importlib.util.find_spec(module) and arguments == ["Ref::job", "Ref::digest"]
    assert settings <= {each["Name"] for each in container["Environment"]}
    name = given["JobDefinitionName"]["Fn::Sub"].replace("${Name}", "${AWS::StackName}")
    assert variables("Api")[PREFIX + variable] == {"Fn::Sub": name}
    assert container["Image"] == {"Ref": "Image"}
    assert properties("Jobs")["Parameters"]["Image"] == {"Fn::GetAtt": ["Image", "Uri"]}
    assert properties("Image")["Version"] == {"Ref": "Compute.Version"}


def test_functions_name_the_queues_that_batch_has():
    made = {each["JobQueueName"]["Fn::Sub"] for each in resources("AWS::Batch::JobQueue").values()}
    named = [variables("Worker")[f"{PREFIX}{name}JOB_QUEUE"]["Fn::Sub"] for name in ("", "SERVICE_")]
    assert {name.replace("AWS::StackName", "Name") for name in named} == made


def test_new_code_migrates_the_database_before_it_reaches_any_that_connects():
    assert properties("Migrations")["Version"] == {"Ref": "Migrate.Version"}
    for name in ("Jobs", *(function for function in FUNCTIONS if "MayUseDatabase" in grants(function))):
        assert name == "Migrate" or TEMPLATE["Resources"][name]["DependsOn"] == "Migrations"


def at_most(value, size):
    return MOST[size][value["Fn::FindInMap"][2]] if isinstance(value, dict) else value


@pytest.mark.parametrize("size", TEMPLATE["Parameters"]["DatabaseConnections"]["AllowedValues"])
def test_everything_at_its_cap_leaves_a_quarter_of_the_databases_connections(size):
    atlas_logins = {"Worker": MOST_STEPS, "Api": 1}
    held = reserved = 0
    for function in (function for function in FUNCTIONS if "MayUseDatabase" in grants(function)):
        instances = at_most(FUNCTIONS[function]["ReservedConcurrentExecutions"], size)
        held += instances * (int(variables(function)["BENCHSIDE_DATABASE_POOL"]) + atlas_logins.get(function, 0))
        reserved += instances
    jobs = [properties(f"Jobs.{name}JobDefinition")["ContainerProperties"] for name in ("Service", "Loader")]
    cpus = min(int(need["Value"]) for job in jobs for need in job["ResourceRequirements"] if need["Type"] == "VCPU")
    pool = max(int(each["Value"]) for job in jobs for each in job["Environment"] if each["Name"].endswith("_POOL"))
    held += at_most(properties("Jobs")["Parameters"]["ServiceCpus"], size) // cpus * (pool + 1)
    assert held <= 0.75 * int(size)

    capacity = STACKS["Database"]["Mappings"]["Capacity"][size]
    assert int(size) <= min(AURORA_CONNECTIONS[capacity["Most"]], 2000 if capacity["Least"] < 1 else 5000)
    assert 2 <= MOST[size]["Threads"] < MOST[size]["Worker"]
    assert re.search(rf"^\| {size} \|.*\| {held:,} \| {reserved} \|", DOCS, re.MULTILINE)


def test_a_wake_up_stays_hidden_for_as_long_as_a_worker_may_run():
    worker, queue, source = properties("Worker"), properties("Storage.Queue"), properties("Triggers.WakeUps")
    assert Config().step_timeout < worker["Timeout"] <= queue["VisibilityTimeout"]
    assert worker["RecursiveLoop"] == "Allow"
    assert queue["FifoQueue"] and source["BatchSize"] == 1
    assert source["FunctionResponseTypes"] == ["ReportBatchItemFailures"]


def test_every_rule_has_a_dead_letter_queue_that_admits_it():
    admitted = str(properties("Triggers.LostEventsPolicy"))
    for name, rule in resources("AWS::Events::Rule").items():
        assert [target["DeadLetterConfig"] for target in rule["Targets"]] == [{"Arn": {"Ref": "LostEvents"}}]
        assert f"'{name.partition('.')[2]}'" in admitted


def test_both_apis_are_throttled_and_log_nothing_that_can_hold_a_token():
    stages = resources("AWS::ApiGatewayV2::Stage").values()
    assert len(stages) == 2
    for stage in stages:
        assert stage["DefaultRouteSettings"]["ThrottlingRateLimit"] > 0
        assert not re.search("path|query|header|message", stage["AccessLogSettings"]["Format"], re.IGNORECASE)
        assert "DataTraceEnabled" not in str(stage)


def test_what_is_stored_is_encrypted_and_private_and_logs_expire():
    for kind, wanted in {
        "AWS::S3::Bucket": ["BucketEncryption", "PublicAccessBlockConfiguration"],
        "AWS::SQS::Queue": ["SqsManagedSseEnabled"],
        "AWS::SNS::Topic": ["KmsMasterKeyId"],
        "AWS::RDS::DBCluster": ["StorageEncrypted"],
        "AWS::Logs::LogGroup": ["RetentionInDays"],
    }.items():
        assert resources(kind) and all(each.get(name) for each in resources(kind).values() for name in wanted), kind


def test_each_alarm_reaches_the_topic_and_the_docs_say_what_to_do():
    alarms = resources("AWS::CloudWatch::Alarm").values()
    assert alarms and all(alarm["AlarmActions"] == [{"Ref": "Topic"}] for alarm in alarms)
    documented = re.findall(r"^\| `([\w-]+)` \|", DOCS.partition("## Alarms")[2].partition("\n## ")[0], re.MULTILINE)
    assert set(documented) == {alarm["AlarmName"]["Fn::Sub"].removeprefix("${Name}-") for alarm in alarms}


def test_the_dashboard_is_json():
    body, _ = properties("Alarms.Dashboard")["DashboardBody"]["Fn::Sub"]
    assert all(widget["properties"]["metrics"] for widget in json.loads(body)["widgets"])


@pytest.mark.parametrize(
    ("key", "function"), [("$connect", "Connect"), ("$disconnect", "Disconnect"), ("$default", "Message")]
)
def test_each_socket_route_leads_to_its_handler(key, function):
    [route] = [each for each in resources("AWS::ApiGatewayV2::Route").values() if each["RouteKey"] == key]
    integration = properties("Routes." + route["Target"]["Fn::Sub"].removeprefix("integrations/${").removesuffix("}"))
    assert f"${{{function}}}" in integration["IntegrationUri"]["Fn::Sub"]
    assert properties("Routes")["Parameters"][function] == {"Fn::GetAtt": [function, "Arn"]}
    assert route.get("AuthorizationType") == ("CUSTOM" if key == "$connect" else None)


def test_sam_builds_every_zip_by_the_makefile_and_for_the_images_python():
    zipped = {name for name, each in TEMPLATE["Resources"].items() if "BuildMethod" in each.get("Metadata", {})}
    assert zipped == BUNDLE_OF.keys() == FUNCTIONS.keys() - {"Compute"}
    assert set(BUNDLE_OF.values()) == bundle.BUNDLES.keys()
    assert TEMPLATE["Globals"]["Function"]["Runtime"] == f"python{bundle.PYTHON}"
    dockerfile = ROOT / TEMPLATE["Resources"]["Compute"]["Metadata"]["Dockerfile"]
    assert f"aws-lambda-python:{bundle.PYTHON}\n" in dockerfile.read_text()


def test_the_bundles_keep_the_model_of_every_service_that_the_code_calls():
    code = "".join(path.read_text() for path in (ROOT / "functions").rglob("*.py"))
    assert {"s3", "apigateway"} <= set(re.findall(r'\bClient\("(\w+)"', code)) <= bundle.SERVICES
