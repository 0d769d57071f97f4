"""The templates' values as CloudFormation would work them out, with made-up names for what AWS would name."""

import re

from tests.aws.stack import STACKS, TEMPLATE

REGION, ACCOUNT = "us-east-1", "123456789012"
_NOTHING = object()


def arn(service, resource):
    return f"arn:aws:{service}:{REGION}:{ACCOUNT}:{resource}"


class Stack:
    def __init__(self, name, template=TEMPLATE, root=None, **given):
        self.name, self.template, self.root = name, template, root or self
        self.resources, self._given, self._nested = template["Resources"], given, {}
        self.policies = root.policies if root else {}
        """Each managed policy that has been named, by ARN."""

    def nested(self, name):
        if name not in self._nested:
            given = self.resources[name]["Properties"]["Parameters"]
            lazy = {key: lambda value=value: self.value(value) for key, value in given.items()}
            self._nested[name] = Stack(name, STACKS[name], self.root, **lazy)
        return self._nested[name]

    def property(self, resource, name, default=None):
        return self.value(self.resources[resource]["Properties"].get(name, default))

    def value(self, node):
        if isinstance(node, list):
            return [found for each in node if (found := self.value(each)) is not _NOTHING]
        if not isinstance(node, dict):
            return node
        match list(node.items()):
            case [("Ref", name)]:
                return self._ref(name)
            case [("Fn::GetAtt", [resource, attribute])]:
                return self._attribute(resource, attribute)
            case [("Fn::Sub", str(text))]:
                return self._fill(text, {})
            case [("Fn::Sub", [text, own])]:
                return self._fill(text, self.value(own))
            case [("Fn::If", [condition, yes, no])]:
                return self.value(yes if self.value(self.template["Conditions"][condition]) else no)
            case [(function, arguments)] if function.startswith("Fn::"):
                return {
                    "Fn::Equals": lambda one, other: one == other,
                    "Fn::Not": lambda truth: not truth,
                    "Fn::Or": lambda *truths: any(truths),
                    "Fn::Join": lambda between, parts: between.join(parts),
                    "Fn::Split": lambda between, text: text.split(between),
                    "Fn::Select": lambda index, parts: parts[index],
                }[function](*self.value(arguments))
        return {key: self.value(each) for key, each in node.items()}

    def _fill(self, text, own):
        def part(match):
            name, _, attribute = match[1].partition(".")
            return str(own[name] if name in own else self._attribute(name, attribute) if attribute else self._ref(name))

        return re.sub(r"\$\{([^}]+)\}", part, text)

    def _ref(self, name):
        known = {
            "AWS::AccountId": ACCOUNT,
            "AWS::NoValue": _NOTHING,
            "AWS::Partition": "aws",
            "AWS::Region": REGION,
            "AWS::StackId": arn("cloudformation", f"stack/{self.name}/0001"),
            "AWS::StackName": self.name,
            "AWS::URLSuffix": "invalid",
        }
        if name in known:
            return known[name]
        if name in self._given:
            return given() if callable(given := self._given[name]) else given
        if name in self.template["Parameters"]:
            return self.template["Parameters"][name]["Default"]
        match self.resources[name]["Type"]:
            case "AWS::IAM::ManagedPolicy":
                self.policies[key := f"arn:aws:iam::{ACCOUNT}:policy/{name}"] = self.property(name, "PolicyDocument")
                return key
            case "AWS::SQS::Queue":
                return f"https://sqs.invalid/{ACCOUNT}/{self.property(name, 'QueueName')}"
            case "AWS::S3::Bucket":
                return self.property(name, "BucketName", name.lower())
            case "AWS::Logs::LogGroup":
                return self.property(name, "LogGroupName")
            case "AWS::Events::EventBus":
                return self.property(name, "Name")
        return name.lower()

    def _attribute(self, name, attribute):
        match self.resources[name]["Type"], attribute:
            case "AWS::CloudFormation::Stack", _:
                stack = self.nested(name)
                return stack.value(stack.template["Outputs"][attribute.removeprefix("Outputs.")]["Value"])
            case "AWS::IAM::Role", "Arn":
                return f"arn:aws:iam::{ACCOUNT}:role/{self.name}.{name}"
            case "AWS::SQS::Queue", "Arn":
                return arn("sqs", self.property(name, "QueueName"))
            case "AWS::CloudFront::Distribution", "DomainName":
                return "page.invalid"
        raise NotImplementedError(f"The attribute {attribute} of {name}")

    def statements(self, role):
        """Those of a role's own and managed policies, each with its policy's name."""
        stack, _, name = role.rpartition("/")[2].partition(".")
        stack = self.nested(stack)
        managed = stack.property(name, "ManagedPolicyArns", [])
        policies = [(key.rpartition("/")[2], self.policies[key]) for key in managed]
        policies += [(name, each["PolicyDocument"]) for each in stack.property(name, "Policies", [])]
        return [(policy, statement) for policy, document in policies for statement in document["Statement"]]
