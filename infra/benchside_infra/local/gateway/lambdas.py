"""Invokes handlers as Lambda would, with the events that AWS's services send."""

import base64
import hashlib
import json
import os
import time
import uuid
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import TypeVar

from aiohttp import web
from aws_lambda_powertools.utilities.typing import LambdaContext

from benchside.platform.store import turns
from benchside_functions import wiring, worker
from benchside_functions.invocation import Json

LONGEST_INVOCATION = 15 * 60
_REGION, _ACCOUNT, _API = "us-east-1", "000000000000", "local"
_Result = TypeVar("_Result")


class _Context(LambdaContext):
    def __init__(self, name: str, seconds: float) -> None:
        self._function_name = name
        self._function_version = "$LATEST"
        self._invoked_function_arn = f"arn:aws:lambda:{_REGION}:{_ACCOUNT}:function:{name}"
        self._memory_limit_in_mb = 1024
        self._aws_request_id = str(uuid.uuid4())
        self._deadline = time.monotonic() + seconds

    def get_remaining_time_in_millis(self) -> int:  # type: ignore[override]
        return max(0, int((self._deadline - time.monotonic()) * 1000))


def invoke(
    handler: Callable[[Json, LambdaContext], _Result], event: Json, seconds: float = LONGEST_INVOCATION
) -> _Result:
    return handler(event, _Context(handler.__module__.rpartition(".")[2], seconds))


def deliver(thread: str, receives: int) -> bool:
    """Run the worker handler on a wake-up. False if it must come again."""
    if receives > 1:
        # The queue has a thread with one worker at a time, so any lease is the failed delivery's.
        turns.break_lease(wiring.platform().db, thread)
    return not invoke(worker.handler, queue_event(thread, receives))["batchItemFailures"]


def prepare_environment() -> None:
    """Metrics are lines of output for CloudWatch to read. On a laptop they would only fill the log."""
    os.environ.setdefault("POWERTOOLS_METRICS_DISABLED", "true")


def socket_event(route: str, connection: str, connected_at: float, authorizer: Json, body: str | None = None) -> Json:
    now = time.time()
    context = {
        "routeKey": route,
        "eventType": {"$connect": "CONNECT", "$disconnect": "DISCONNECT"}.get(route, "MESSAGE"),
        "messageDirection": "IN",
        "connectionId": connection,
        "connectedAt": int(connected_at * 1000),
        "requestId": str(uuid.uuid4()),
        "requestTimeEpoch": int(now * 1000),
        "identity": {"sourceIp": "127.0.0.1"},
        "apiId": _API,
        "domainName": "127.0.0.1",
        "stage": "local",
        **({"authorizer": authorizer} if authorizer else {}),
    }
    return {"requestContext": context, "isBase64Encoded": False, **({} if body is None else {"body": body})}


def authorizer_event(connection: str, headers: Mapping[str, str], query: Mapping[str, str]) -> Json:
    return {
        "type": "REQUEST",
        "methodArn": f"arn:aws:execute-api:{_REGION}:{_ACCOUNT}:{_API}/local/$connect",
        "headers": dict(headers),
        "queryStringParameters": dict(query),
        "stageVariables": {},
        "requestContext": socket_event("$connect", connection, time.time(), {})["requestContext"],
    }


def http_event(request: web.Request, body: bytes) -> Json:
    path = request.rel_url.raw_path
    query = {name: ",".join(request.query.getall(name)) for name in request.query}
    return {
        "version": "2.0",
        "routeKey": "ANY /api/{proxy+}",
        "rawPath": path,
        "rawQueryString": request.rel_url.raw_query_string,
        "headers": {name.lower(): ",".join(request.headers.getall(name)) for name in request.headers},
        **({"queryStringParameters": query} if query else {}),
        "requestContext": {
            "accountId": _ACCOUNT,
            "apiId": _API,
            "domainName": request.host,
            "http": {"method": request.method, "path": path, "protocol": "HTTP/1.1", "sourceIp": "127.0.0.1"},
            "requestId": str(uuid.uuid4()),
            "stage": "$default",
            "timeEpoch": int(time.time() * 1000),
        },
        **({"body": base64.b64encode(body).decode()} if body else {}),
        "isBase64Encoded": bool(body),
    }


def queue_event(thread: str, receives: int) -> Json:
    body, message = json.dumps({"thread": thread}), str(uuid.uuid4())
    record = {
        "messageId": message,
        "receiptHandle": uuid.uuid4().hex,
        "body": body,
        "attributes": {
            "ApproximateReceiveCount": str(receives),
            "SentTimestamp": str(int(time.time() * 1000)),
            "MessageGroupId": thread,
            "MessageDeduplicationId": message,
        },
        "messageAttributes": {},
        "md5OfBody": hashlib.md5(body.encode(), usedforsecurity=False).hexdigest(),
        "eventSource": "aws:sqs",
        "eventSourceARN": f"arn:aws:sqs:{_REGION}:{_ACCOUNT}:turns.fifo",
        "awsRegion": _REGION,
    }
    return {"Records": [record]}


def bus_event(source: str, detail_type: str, detail: Json) -> Json:
    return {
        "version": "0",
        "id": str(uuid.uuid4()),
        "detail-type": detail_type,
        "source": source,
        "account": _ACCOUNT,
        "time": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "region": _REGION,
        "resources": [],
        "detail": detail,
    }
