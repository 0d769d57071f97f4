"""Brings the database up to date. CloudFormation calls it when the code changes, before any other function gets it."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from benchside_functions import custom_resource
from benchside_functions.invocation import Json, observed


@observed
def handler(event: Json, context: LambdaContext) -> None:
    def migrate() -> Json:
        if event["RequestType"] != "Delete" and not _is_rollback(event):
            from benchside_functions import wiring  # Here, so that a failure to import is answered too.

            wiring.prepare()
        return {}

    custom_resource.answer(event, context, migrate)


def _is_rollback(event: Json) -> bool:
    """The earlier code would refuse a database that the later has migrated, and the stack could not roll back."""
    if event["RequestType"] != "Update":
        return False
    (function, _, new), (before, _, old) = (
        event[properties]["Version"].rpartition(":") for properties in ("ResourceProperties", "OldResourceProperties")
    )
    return function == before and int(new) < int(old)
