"""Answers CloudFormation, which otherwise waits for a custom resource until its time is up, and then says no cause."""

import json
import threading
import urllib.request
from collections.abc import Callable
from concurrent.futures import Future, wait

from aws_lambda_powertools.utilities.typing import LambdaContext
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_fixed

from benchside_functions.invocation import Json, logger

_SPARE_SECONDS = 20
_ATTEMPTS = 4
_REASON_CHARACTERS = 300  # An answer may have 4,096 bytes, and JSON spells a character in up to 12.


def answer(event: Json, context: LambdaContext, work: Callable[[], Json]) -> None:
    """What `work` returns are the resource's attributes. If it fails or runs out of time, so does the deployment."""
    outcome: Future[Json] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            logger.exception("The deployment's step failed")
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    wait([outcome], max(context.get_remaining_time_in_millis() / 1000 - _SPARE_SECONDS, 0))
    body = {name: event[name] for name in ("StackId", "RequestId", "LogicalResourceId")}
    # It never changes, since CloudFormation follows a new one with a request to delete the old.
    body["PhysicalResourceId"] = event.get("PhysicalResourceId", event["LogicalResourceId"])
    if not outcome.done():
        body |= {"Status": "FAILED", "Reason": "It did not finish within the function's time."}
    elif error := outcome.exception():
        body |= {"Status": "FAILED", "Reason": f"{type(error).__name__}: {error}"[:_REASON_CHARACTERS]}
    else:
        body |= {"Status": "SUCCESS", "Data": outcome.result()}
    _send(event["ResponseURL"], json.dumps(body).encode())


@retry(retry=retry_if_exception_type(OSError), stop=stop_after_attempt(_ATTEMPTS), wait=wait_fixed(1), reraise=True)
def _send(url: str, body: bytes) -> None:
    # The address is signed for an empty content type.
    request = urllib.request.Request(url, body, {"Content-Type": ""}, method="PUT")
    urllib.request.urlopen(request, timeout=3).close()
