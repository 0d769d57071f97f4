"""Brings the database up to date. Invoke it after each deployment; a second call changes nothing."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from benchside_functions import wiring
from benchside_functions.invocation import Json, observed


@observed
def handler(event: Json, context: LambdaContext) -> Json:
    wiring.prepare()
    return {"migrated": True}
