"""The steps of a deployment that CloudFormation has no resource for. Each is a `Custom::` type in template.yaml."""

import json
import mimetypes
from pathlib import Path

from aws_lambda_powertools.utilities.typing import LambdaContext
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_fixed

from benchside_functions import custom_resource
from benchside_functions.aws.clients import Client
from benchside_functions.aws.files import S3Files
from benchside_functions.invocation import Json, observed

PAGE = Path(__file__).parent.parent / "page"
"""Where the ingress bundle has it."""
_ROLE_ATTEMPTS = 12


@observed
def handler(event: Json, context: LambdaContext) -> None:
    def step() -> Json:
        given = event["ResourceProperties"]
        match event["ResourceType"], event["RequestType"]:
            case "Custom::Page", "Delete":
                _empty(given["Bucket"])
            case _, "Delete":
                pass
            case "Custom::Page", _:
                _publish(given["Bucket"], given["Config"])
            case "Custom::Image", _:
                with Client("lambda")() as functions:
                    return {"Uri": functions.get_function(FunctionName=given["Version"])["Code"]["ResolvedImageUri"]}
            case "Custom::GatewayLogging", _:
                _let_gateway_log(given["Role"])
            case unknown, _:
                raise ValueError(f"There is no step called {unknown}.")
        return {}

    custom_resource.answer(event, context, step)


def _publish(bucket: str, config: Json) -> None:
    """Earlier assets stay, for the tabs that are open. index.html goes last, so it never names a missing file."""
    files = {path.relative_to(PAGE).as_posix(): path.read_bytes() for path in PAGE.rglob("*") if path.is_file()}
    files["config.json"] = json.dumps(config).encode()
    files["index.html"] = files.pop("index.html")
    with Client("s3")() as s3:
        for key, content in files.items():
            kind = mimetypes.guess_type(key)[0] or "application/octet-stream"
            s3.put_object(
                Bucket=bucket,
                Key=key,
                Body=content,
                ContentType=f"{kind}; charset=utf-8" if kind.startswith("text/") else kind,
                # An asset's name has the hash of its content. CloudFront asks again for the rest, so none is stale.
                CacheControl="public, max-age=31536000, immutable" if key.startswith("assets/") else "no-cache",
            )


def _empty(bucket: str) -> None:
    """CloudFormation deletes only an empty bucket."""
    with Client("s3")() as s3:
        pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket)
        names = {found["Key"].partition("/")[0] for page in pages for found in page.get("Contents", [])}
    for name in names:
        S3Files(bucket).delete(name)


def _let_gateway_log(role: str) -> None:
    """A WebSocket API logs through one role for the whole account and region, so one that is set is left alone."""
    with Client("apigateway")() as gateway:
        if gateway.get_account().get("cloudwatchRoleArn"):
            return
        # IAM takes some seconds to tell other services of a new role.
        retrying = Retrying(
            retry=retry_if_exception_type(gateway.exceptions.BadRequestException),
            stop=stop_after_attempt(_ROLE_ATTEMPTS),
            wait=wait_fixed(5),
            reraise=True,
        )
        change = {"op": "replace", "path": "/cloudwatchRoleArn", "value": role}
        retrying(gateway.update_account, patchOperations=[change])
