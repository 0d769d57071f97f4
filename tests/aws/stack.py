"""template.yaml as data, and a stubber for the services that ministack cannot play."""

from pathlib import Path

from botocore.stub import Stubber
from cfnlint.decode import cfn_yaml

ROOT = Path(__file__).resolve().parents[2]
TEMPLATE = cfn_yaml.load(str(ROOT / "template.yaml"))
FUNCTIONS = {
    str(name): resource["Properties"]
    for name, resource in TEMPLATE["Resources"].items()
    if resource["Type"] == "AWS::Serverless::Function"
}


def properties(resource):
    return TEMPLATE["Resources"][resource]["Properties"]


def variables(function):
    own = FUNCTIONS[function].get("Environment", {}).get("Variables", {})
    return {**TEMPLATE["Globals"]["Function"]["Environment"]["Variables"], **own}


def handler(function):
    return FUNCTIONS[function].get("Handler") or FUNCTIONS[function]["ImageConfig"]["Command"][0]


def stubbed(adapter):
    """Requests and answers are both checked against AWS's own model of the service."""
    with adapter.client() as client:
        stubber = Stubber(client)
    stubber.activate()
    return stubber
