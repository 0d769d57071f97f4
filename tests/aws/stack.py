"""The templates as data, and a stubber for the services that ministack cannot play."""

import re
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
STACKS = {
    str(name): cfn_yaml.load(str(ROOT / resource["Properties"]["TemplateURL"]))
    for name, resource in TEMPLATE["Resources"].items()
    if resource["Type"] == "AWS::CloudFormation::Stack"
}
BUNDLE_OF = {
    function: bundle.lower()
    for bundle, functions in re.findall(r"^(\w+) = (.+)", (ROOT / "infra/stack/Makefile").read_text(), re.MULTILINE)
    for function in functions.split()
}


def properties(resource):
    """`Worker` is in template.yaml, and `Roles.Worker` in its nested stack `Roles`."""
    stack, _, name = resource.rpartition(".")
    return (STACKS[stack] if stack else TEMPLATE)["Resources"][name]["Properties"]


def variables(function):
    if "Environment" in TEMPLATE["Resources"][function].get("IgnoreGlobals", []):
        return {}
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
