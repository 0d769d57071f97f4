"""Embeddings from the `compute` function, so that no zip needs a numeric library."""

import json
from collections.abc import Sequence

from benchside.errors import Unavailable
from benchside_functions.aws.clients import Client

# A response may have 6 MB. This many vectors of 1,024 numbers take half of that.
TEXTS_PER_CALL = 128
# The function's timeout, and its start.
_WAIT_SECONDS = 75


class LambdaEmbedder:
    def __init__(self, function: str) -> None:
        self._function = function
        self.client = Client("lambda", read_seconds=_WAIT_SECONDS)

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        vectors = []
        for start in range(0, len(texts), TEXTS_PER_CALL):
            request = json.dumps({"texts": list(texts[start : start + TEXTS_PER_CALL])})
            with self.client() as functions:
                answer = functions.invoke(FunctionName=self._function, Payload=request.encode())
                body = json.load(answer["Payload"])
            # A function that failed comes back with status 200.
            if "FunctionError" in answer:
                raise Unavailable(f"The embedding function failed ({body.get('errorType')}). Its log has the cause.")
            vectors += body["vectors"]
        return vectors
