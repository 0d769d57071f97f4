"""Forgets a connection. API Gateway may skip this call, so connections also expire."""

from aws_lambda_powertools.utilities.data_classes import APIGatewayWebSocketEvent
from aws_lambda_powertools.utilities.typing import LambdaContext

from benchside.platform.store import connections
from benchside_functions import wiring
from benchside_functions.invocation import Json, observed


@observed
def handler(event: Json, context: LambdaContext) -> Json:
    connections.disconnect(wiring.platform().db, APIGatewayWebSocketEvent(event).request_context.connection_id)
    return {"statusCode": 200}
