"""Takes one frame from a client."""

from aws_lambda_powertools.utilities.data_classes import APIGatewayWebSocketEvent
from aws_lambda_powertools.utilities.typing import LambdaContext

from benchside.platform import ingress
from benchside_functions import wiring
from benchside_functions.invocation import Json, observed


@observed
def handler(event: Json, context: LambdaContext) -> Json:
    frame = APIGatewayWebSocketEvent(event)
    ingress.receive(wiring.platform(), frame.request_context.connection_id, frame.body or "")
    return {"statusCode": 200}
