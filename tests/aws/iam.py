"""What IAM would be asked for each call, after AWS's Service Authorization Reference, and what it would answer."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from tests.aws.rendering import ACCOUNT, REGION, arn


class Need(NamedTuple):
    action: str
    resource: str
    passed_to: str = ""


def needs(service, operation, given, endpoint):
    """An operation that is not known here is an error, so a new call cannot go unchecked."""
    if service == "s3":
        return _of_s3(operation, given)
    action, run = f"{service}:{operation}", arn("omics", f"run/{given.get('id', '*')}")
    match service, operation:
        case "sqs", "SendMessage" | "ChangeMessageVisibility":
            return [Need(action, arn("sqs", given["QueueUrl"].rpartition("/")[2]))]
        case "secretsmanager", "GetSecretValue":
            return [Need(action, given["SecretId"])]
        case "events", "PutEvents":
            return [Need(action, arn("events", f"event-bus/{entry['EventBusName']}")) for entry in given["Entries"]]
        case "lambda", "Invoke" | "GetFunction":
            name = given["FunctionName"]
            resource = name if name.startswith("arn:") else arn("lambda", f"function:{name}")
            return [Need("lambda:InvokeFunction" if operation == "Invoke" else action, resource)]
        case "apigatewaymanagementapi", "PostToConnection" | "DeleteConnection":
            address, verb = urlsplit(endpoint), "POST" if operation == "PostToConnection" else "DELETE"
            route = f"{address.hostname.partition('.')[0]}{address.path}/{verb}/@connections/{given['ConnectionId']}"
            return [Need("execute-api:ManageConnections", arn("execute-api", route))]
        case "apigateway", "GetAccount":
            return [Need("apigateway:GET", f"arn:aws:apigateway:{REGION}::/account")]
        case "apigateway", "UpdateAccount":
            passed = [Need("iam:PassRole", patch["value"], "apigateway") for patch in given["patchOperations"]]
            return [Need("apigateway:PATCH", f"arn:aws:apigateway:{REGION}::/account"), *passed]
        case "logs", "GetLogEvents":
            return [Need(action, arn("logs", f"log-group:{given['logGroupName']}:log-stream:{given['logStreamName']}"))]
        case ("batch", "DescribeJobs") | ("omics", "ListRuns"):
            return [Need(action, "*")]
        case "batch", "TerminateJob":
            return [Need(action, arn("batch", f"job/{given['jobId']}"))]
        case "batch", "SubmitJob":
            definition = f"job-definition/{given['jobDefinition']}"
            named = ["job/*", f"job-queue/{given['jobQueue']}", definition, f"{definition}:1"]
            actions = [action, *["batch:TagResource"] * ("tags" in given)]
            return [Need(each, arn("batch", name)) for each in actions for name in named]
        case "omics", "StartRun":
            workflow = arn("omics", f"workflow/{given['workflowId']}")
            named = [run, workflow.replace(ACCOUNT, "") if given["workflowType"] == "READY2RUN" else workflow]
            named += [arn("omics", f"runGroup/{given['runGroupId']}")] if "runGroupId" in given else []
            tagging = [Need("omics:TagResource", run)] * ("tags" in given)
            return [*(Need(action, name) for name in named), *tagging, Need("iam:PassRole", given["roleArn"], "omics")]
        case "omics", "GetRun" | "ListRunTasks" | "CancelRun" | "DeleteRun":
            return [Need(action, run)]
        case "omics", "GetRunTask":
            return [Need(action, run), Need(action, arn("omics", f"task/{given['taskId']}"))]
    raise NotImplementedError(f"Say here what IAM needs for {action}.")


def _of_s3(operation, given):
    bucket = f"arn:aws:s3:::{given['Bucket']}"
    key, listing = f"{bucket}/{given.get('Key')}", Need("s3:ListBucket", bucket)
    # A file on disk or a copy goes in parts once it is large, and is aborted if a part fails.
    in_parts = [Need("s3:PutObject", key), Need("s3:AbortMultipartUpload", key)]
    match operation:
        case "GetObject" | "HeadObject":
            return [Need("s3:GetObject", key)]
        case "ListObjectsV2" | "Missing":  # Whoever may not list is told 403 of a missing key, and not 404.
            return [listing]
        case "PutObject" if isinstance(given.get("Body", b""), bytes):
            return [Need("s3:PutObject", key)]
        case "PutObject" | "CreateMultipartUpload" | "UploadPart" | "CompleteMultipartUpload":
            return in_parts
        case "CopyObject" | "UploadPartCopy":
            return [Need("s3:GetObject", "arn:aws:s3:::{Bucket}/{Key}".format(**given["CopySource"])), *in_parts]
        case "DeleteObjects":
            return [Need("s3:DeleteObject", f"{bucket}/{each['Key']}") for each in given["Delete"]["Objects"]]
    raise NotImplementedError(f"Say here what IAM needs for s3:{operation}.")


def listed(value):
    return value if isinstance(value, list) else [value]


def _like(pattern, text):
    return re.fullmatch(re.escape(pattern).replace(r"\*", ".*"), text) is not None


def covers(statement, need):
    assert statement.keys() <= {"Effect", "Action", "Resource", "Condition"}
    if not any(_like(action, need.action) for action in listed(statement["Action"])):
        return False
    if condition := statement.get("Condition"):
        assert condition.keys() == {"StringEquals"} and condition["StringEquals"].keys() == {"iam:PassedToService"}
        if condition["StringEquals"]["iam:PassedToService"] != f"{need.passed_to}.amazonaws.com":
            return False
    return any(_like(resource, need.resource) for resource in listed(statement["Resource"]))


def allows(statements, need):
    return {statement["Effect"] for _, statement in statements if covers(statement, need)} == {"Allow"}
