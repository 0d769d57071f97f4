"""Records a connection that the authorizer let in."""

from datetime import datetime

from aws_lambda_powertools.utilities.data_classes import APIGatewayWebSocketEvent
from aws_lambda_powertools.utilities.typing import LambdaContext

from benchside.errors import Busy
from benchside.platform import limits
from benchside.platform.store import connections
from benchside_functions import wiring
from benchside_functions.invocation import Json, observed


@observed
def handler(event: Json, context: LambdaContext) -> Json:
    request = APIGatewayWebSocketEvent(event).request_context
    identity = request["authorizer"]
    expires_at = datetime.fromisoformat(identity["expires_at"])
    try:
        limits.admit_request(wiring.platform(), identity["user"])
    except Busy as limit:
        return {"statusCode": 429, "body": str(limit)}
    connections.connect(wiring.platform().db, request.connection_id, identity["user"], expires_at)
    return {"statusCode": 200}
