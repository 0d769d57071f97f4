"""That template.yaml and the code agree."""

import importlib.util
import pkgutil
import re

import pytest
from pydantic import SecretStr
from tests.aws.stack import FUNCTIONS, ROOT, TEMPLATE, handler, properties, variables

from benchside.settings import Settings
from benchside_agents.supervisor.config import Config
from benchside_functions.aws.settings import PREFIX, FunctionSettings, JobSettings, ServiceJobSettings
from benchside_functions.routes import ROUTES
from benchside_infra import bundle


def names(settings, prefix, which=lambda field: True):
    fields = settings.model_fields.items()
    return {field.validation_alias or f"{prefix}{name.upper()}" for name, field in fields if which(field)}


def test_every_handler_is_deployed_once_and_every_function_has_one():
    files = (ROOT / "functions/benchside_functions").glob("*.py")
    written = [f"benchside_functions.{file.stem}.handler" for file in files if "\ndef handler(" in file.read_text()]
    assert sorted(map(handler, FUNCTIONS)) == sorted(written)
    assert all(callable(pkgutil.resolve_name(name)) for name in written)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_function_has_the_settings_it_needs_and_no_secret(function):
    given = set(variables(function))
    assert names(FunctionSettings, PREFIX, lambda field: field.is_required()) <= given
    ours = {name for name in given if name.startswith("BENCHSIDE_")}
    assert ours <= names(FunctionSettings, PREFIX) | names(Settings, "BENCHSIDE_")
    secret = names(Settings, "BENCHSIDE_", lambda field: field.annotation == SecretStr | None)
    assert "OPENAI_API_KEY" in secret and not secret & given
    assert "resolve:" not in str(variables(function))


def test_every_secret_reaches_a_function_and_all_that_follow_runs_can_reach_wes():
    assert names(FunctionSettings, PREFIX) <= {*variables("Worker"), *variables("Sweeper")}
    for function, each in FUNCTIONS.items():
        follows = {"Ref": "MayFollowJobs"} in each.get("Policies", [])
        assert follows == (f"{PREFIX}WES_TOKEN_SECRET" in variables(function)), function


def test_pipelines_get_no_secret_and_no_way_to_the_database():
    for resource in ("JobDefinition", "JobRole", "JobMachines", "OmicsRole"):
        assert not re.search("secret|database|neo4j|FunctionGroup", str(properties(resource)), re.IGNORECASE)
    assert properties("ServiceJobMachines")["ComputeResources"]["SecurityGroupIds"] == [{"Ref": "FunctionGroup"}]


@pytest.mark.parametrize(
    ("definition", "settings"), [("JobDefinition", JobSettings), ("ServiceJobDefinition", ServiceJobSettings)]
)
def test_a_job_runs_the_runner_with_its_settings(definition, settings):
    container = properties(definition)["ContainerProperties"]
    _, _, module, *arguments = container["Command"]
    assert importlib.util.find_spec(module) and arguments == ["Ref::job", "Ref::digest"]
    assert names(settings, PREFIX) <= {variable["Name"] for variable in container["Environment"]}
    assert container["Image"] == properties("Compute")["ImageUri"]
    assert variables("Worker")[f"{PREFIX}COMPUTE_FUNCTION"] == properties("Compute")["FunctionName"]


def test_a_wake_up_stays_hidden_for_as_long_as_a_worker_may_run():
    worker, queue = properties("Worker"), properties("Queue")
    assert Config().turn_timeout < worker["Timeout"] <= queue["VisibilityTimeout"]
    source = worker["Events"]["WakeUp"]["Properties"]
    assert queue["FifoQueue"] and source["BatchSize"] == 1
    assert source["FunctionResponseTypes"] == ["ReportBatchItemFailures"]


def test_each_method_of_the_api_is_routed_and_allowed_from_the_page():
    routed = {event["Properties"]["Method"] for event in properties("Api")["Events"].values()}
    assert routed == {method for method, _ in ROUTES} == set(properties("HttpApi")["CorsConfiguration"]["AllowMethods"])


@pytest.mark.parametrize(
    ("key", "module"), [("$connect", "connect"), ("$disconnect", "disconnect"), ("$default", "message")]
)
def test_each_socket_route_leads_to_its_handler(key, module):
    [route] = [
        each["Properties"] for each in TEMPLATE["Resources"].values() if each["Properties"].get("RouteKey") == key
    ]
    integration = properties(route["Target"]["Fn::Sub"].removeprefix("integrations/${").removesuffix("}"))
    [function] = [name for name in FUNCTIONS if f"${{{name}.Arn}}" in integration["IntegrationUri"]["Fn::Sub"]]
    assert handler(function) == f"benchside_functions.{module}.handler"
    assert route.get("AuthorizationType") == ("CUSTOM" if key == "$connect" else None)


def test_the_zips_and_the_image_are_for_the_same_python():
    assert {each["Runtime"] for each in FUNCTIONS.values() if "CodeUri" in each} == {f"python{bundle.PYTHON}"}
    assert f"aws-lambda-python:{bundle.PYTHON}\n" in (ROOT / "infra/compute.Dockerfile").read_text()
