"""Calculations in the `compute` function, so that no zip needs a numeric library."""

import base64
import json
import zlib
from collections.abc import Mapping
from typing import Any

from benchside.errors import BadArguments, Problem, TooLarge
from benchside_functions.aws.clients import Client

# Lambda takes 6 MiB. This holds half a million numbers at full precision, and several million short ones.
MOST_BYTES = 6_000_000
# The function's timeout, and its start.
_WAIT_SECONDS = 75


class LambdaCompute:
    def __init__(self, function: str) -> None:
        self._function = function
        self.client = Client("lambda", read_seconds=_WAIT_SECONDS)

    def run(self, function: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        packed = base64.b64encode(zlib.compress(json.dumps(arguments, separators=(",", ":")).encode())).decode()
        if len(packed) > MOST_BYTES:
            raise TooLarge(
                f"The values take {len(packed) / 1e6:.1f} MB compressed, and a calculation on AWS may have "
                f"{MOST_BYTES / 1e6:g} MB. Select fewer rows or variables."
            )
        request = json.dumps({"function": function, "arguments": packed})
        with self.client() as functions:
            answer = functions.invoke(FunctionName=self._function, Payload=request.encode())
            body = json.load(answer["Payload"])
        # A function that failed comes back with status 200. The same numbers would fail again, so this is not retried.
        if "FunctionError" in answer:
            raise Problem(f"The compute function failed ({body.get('errorType')}). Its log has the cause.")
        if "refused" in body:
            raise {BadArguments.code: BadArguments, TooLarge.code: TooLarge}.get(body["code"], Problem)(body["refused"])
        return dict(body["result"])
