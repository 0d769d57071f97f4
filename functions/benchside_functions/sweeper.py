"""Runs on a schedule, to find what a crash or a lost event left undone."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from benchside.data.tables import versions
from benchside.platform.store import uploads
from benchside_functions import wiring
from benchside_functions.invocation import Json, observed
from benchside_functions.routes import loads


@observed
def handler(event: Json, context: LambdaContext) -> Json:
    woken, platform = wiring.supervisor().sweep(), wiring.platform()
    versions.tidy(platform.db, platform.files)
    uploads.prune(platform)
    loads.prune(platform)
    return {"woken": woken}
