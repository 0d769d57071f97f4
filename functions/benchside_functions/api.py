"""The HTTP API (payload format 2.0). It checks the bearer token itself, so it needs no authorizer."""

import base64
from collections.abc import Callable

import psycopg
from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response
from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2
from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import BaseModel

from benchside.errors import Problem
from benchside.platform import auth, limits, origins
from benchside.platform.protocol.routes import Failure, Health
from benchside_functions import wiring
from benchside_functions.invocation import Json, logger, observed
from benchside_functions.routes.calls import Call, Route
from benchside_functions.routes.index import ROUTES, report_job

STATUS = {
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "too_large": 413,
    "busy": 429,
    "bad_settings": 500,
    "unavailable": 503,
}


@observed
def handler(event: Json, context: LambdaContext) -> Json:
    request = APIGatewayProxyEventV2(event)
    # Powertools keeps the event on the resolver's class, where invocations that run at once would swap users.
    # So each has its own resolver, whose own attribute hides that one.
    app = APIGatewayHttpResolver()
    app.current_event = request
    app.get("/api/health")(_health)
    app.post("/api/jobs/<key>/events")(_served(request, report_job, signed_in=False))
    for (method, path), route in ROUTES.items():
        app.route(path, method)(_served(request, route))
    app.not_found(lambda _: _respond(Failure(code="not_found", message="There is no such route."), 404))
    app.exception_handler(Exception)(_failed)
    return app.resolve(event, context)


def _served(request: APIGatewayProxyEventV2, route: Route, *, signed_in: bool = True) -> Callable[..., Response[str]]:
    def serve(key: str = "", part: str = "") -> Response[str]:
        platform = wiring.platform()
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        bearer = token.strip() if scheme.lower() == "bearer" else ""
        origins.check(platform.settings, request.headers)
        user = auth.identify(platform.settings, bearer).user if signed_in else ""
        if signed_in:
            limits.admit_request(platform, user)
        body = request.body or ""
        content = base64.b64decode(body) if request.is_base64_encoded else body.encode()
        result = route(Call(platform, user, key, request.query_string_parameters, content, part))
        return Response(204, body="") if result is None else _respond(result)

    return serve


def _health() -> Response[str]:
    try:
        with wiring.platform().db.pool.connection(timeout=2):
            return _respond(Health(ready=True))
    except psycopg.OperationalError:
        return _respond(Health(ready=False), 503)


def _failed(error: Exception) -> Response[str]:
    if isinstance(error, Problem):
        failure = Failure(code=error.code, message=str(error), retry_after=error.retry_after)
        response = _respond(failure, STATUS.get(error.code, 400))
        if error.retry_after:
            response.headers["Retry-After"] = str(error.retry_after)
        return response
    logger.error("A route failed", exc_info=error)
    if isinstance(error, psycopg.OperationalError):
        return _respond(Failure(code="unavailable", message="The database is not answering. Try again shortly."), 503)
    return _respond(Failure(code="internal", message="The server failed. Its log has the cause."), 500)


def _respond(body: BaseModel, status: int = 200) -> Response[str]:
    return Response(status, "application/json", body.model_dump_json(), {"Cache-Control": "no-store"})
