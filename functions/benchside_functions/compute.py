"""Embeds texts for the worker. It runs from the compute image, which holds the model."""

from functools import cache

from aws_lambda_powertools.utilities.typing import LambdaContext

from benchside.embedding import LocalEmbedder
from benchside.settings import Settings
from benchside_functions.invocation import Json, observed


@observed
def handler(event: Json, context: LambdaContext) -> Json:
    return {"vectors": embedder().embed(event["texts"])}


@cache
def embedder() -> LocalEmbedder:
    settings = Settings.load()
    return LocalEmbedder(settings.embedding_model, settings.cache)
