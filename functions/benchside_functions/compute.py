"""Embeds texts and computes statistics for the worker. It runs from the compute image, which holds the model."""

import base64
import json
import zlib
from functools import cache

from aws_lambda_powertools.utilities.typing import LambdaContext

from benchside.errors import Problem
from benchside.platform.compute import LocalCompute
from benchside.platform.embedding import LocalEmbedder
from benchside.platform.settings import Settings
from benchside_functions.invocation import Json, observed


@observed
def handler(event: Json, context: LambdaContext) -> Json:
    if "texts" in event:
        return {"vectors": embedder().embed(event["texts"])}
    arguments = json.loads(zlib.decompress(base64.b64decode(event["arguments"])))
    try:
        return {"result": LocalCompute().run(event["function"], arguments)}
    except Problem as problem:
        return {"refused": str(problem), "code": problem.code}


@cache
def embedder() -> LocalEmbedder:
    settings = Settings.load()
    return LocalEmbedder(settings.embedding_model, settings.cache)
