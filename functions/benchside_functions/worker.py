"""Answers the open turns of each thread that the queue wakes."""

from aws_lambda_powertools.utilities.batch import SqsFifoPartialProcessor, process_partial_response
from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from benchside_functions import wiring
from benchside_functions.invocation import Json, logger, observed


@observed
def handler(event: Json, context: LambdaContext) -> PartialItemFailureResponse:
    def work(record: SQSRecord) -> None:
        thread = record.json_body["thread"]
        logger.thread_safe_append_keys(thread_id=thread)
        wiring.supervisor().work(
            thread,
            lambda seconds: wiring.platform().queue.keep(record.receipt_handle, seconds),
            lambda: context.get_remaining_time_in_millis() / 1000,
        )

    # A processor holds its batch's results, so invocations that run at once cannot share one.
    return process_partial_response(event, work, SqsFifoPartialProcessor(), context)
