"""Takes a job's event from the bus."""

from aws_lambda_powertools.utilities.data_classes import EventBridgeEvent
from aws_lambda_powertools.utilities.typing import LambdaContext

from benchside import jobs
from benchside.protocol.jobs import JobEvent
from benchside_functions import wiring
from benchside_functions.invocation import Json, observed


@observed
def handler(event: Json, context: LambdaContext) -> None:
    jobs.record(wiring.platform(), JobEvent.model_validate(EventBridgeEvent(event).detail))
