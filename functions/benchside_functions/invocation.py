"""Logs and metrics for a handler.

On a laptop many invocations share one process, so nothing here is kept between them: log keys live in
the invocation's own context, and each has its own metrics. Events are never logged, since they hold tokens.
"""

import contextvars
import functools
import json
import time
from collections.abc import Callable
from typing import Any, TypeVar

from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit
from aws_lambda_powertools.utilities.typing import LambdaContext

from benchside.errors import Unauthorized
from benchside.platform import redaction

Json = dict[str, Any]
_Result = TypeVar("_Result")


def _line(entry: Json) -> str:
    return redaction.hide(json.dumps(entry, default=str, separators=(",", ":")))


logger = Logger(service="benchside", json_serializer=_line)
redaction.cover_root_logger()


def observed(handler: Callable[[Json, LambdaContext], _Result]) -> Callable[[Json, LambdaContext], _Result]:
    name = handler.__module__.rpartition(".")[2]

    def invoke(event: Json, context: LambdaContext) -> _Result:
        logger.thread_safe_append_keys(handler=name, request=context.aws_request_id)
        metrics = EphemeralMetrics(namespace="Benchside", service=name)
        started = time.monotonic()
        try:
            return handler(event, context)
        except Unauthorized:
            metrics.add_metric("Refused", MetricUnit.Count, 1)
            raise
        except Exception as error:
            logger.exception("The handler failed")
            metrics.add_metric("Failed", MetricUnit.Count, 1)
            # Lambda itself logs the message of what is raised.
            if (shown := redaction.hide(str(error))) != str(error):
                raise RuntimeError(shown) from None
            raise
        finally:
            metrics.add_metric("Duration", MetricUnit.Milliseconds, (time.monotonic() - started) * 1000)
            metrics.flush_metrics()

    @functools.wraps(handler)
    def isolated(event: Json, context: LambdaContext) -> _Result:
        return contextvars.copy_context().run(invoke, event, context)

    return isolated
