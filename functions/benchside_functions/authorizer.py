"""Decides who may open a socket. Browsers cannot set headers on one, so the token is in the query."""

from aws_lambda_powertools.utilities.data_classes.api_gateway_authorizer_event import APIGatewayAuthorizerRequestEvent
from aws_lambda_powertools.utilities.typing import LambdaContext

from benchside.errors import Forbidden, Unauthorized
from benchside.platform import auth, origins
from benchside_functions import wiring
from benchside_functions.invocation import Json, observed


@observed
def handler(event: Json, context: LambdaContext) -> Json:
    request = APIGatewayAuthorizerRequestEvent(event)
    token = (request.get("queryStringParameters") or {}).get("token", "")
    try:
        origins.check(wiring.platform().settings, request.get("headers") or {})
        identity = auth.identify(wiring.platform().settings, token)
    except (Unauthorized, Forbidden):
        # API Gateway answers 401 to this exact message, and 500 to any other.
        raise Unauthorized("Unauthorized") from None
    return {
        "principalId": identity.user,
        "policyDocument": {
            "Version": "2012-10-17",
            "Statement": [{"Action": "execute-api:Invoke", "Effect": "Allow", "Resource": request.method_arn}],
        },
        "context": {"user": identity.user, "expires_at": identity.expires_at.isoformat()},
    }
