"""Takes a job's event from the bus: one of ours, or one that Batch or HealthOmics sent."""

import re

from aws_lambda_powertools.utilities.data_classes import EventBridgeEvent
from aws_lambda_powertools.utilities.typing import LambdaContext

from benchside.platform import jobs
from benchside.platform.protocol.jobs import EVENT_DETAIL_TYPE, EVENT_SOURCE, FINAL_STATES, JobEvent
from benchside.platform.services import Platform
from benchside_functions import wiring
from benchside_functions.invocation import Json, observed


@observed
def handler(event: Json, context: LambdaContext) -> None:
    platform, given = wiring.platform(), EventBridgeEvent(event)
    if (given.source, given.detail_type) == (EVENT_SOURCE, EVENT_DETAIL_TYPE):
        jobs.record(platform, JobEvent.model_validate(given.detail))
        return
    # AWS's own events come late, twice, and for the whole account, so one only says when to ask the engine.
    named = _job_named(platform, given)
    job = jobs.find(platform.db, named) if named else None
    if job and job.task and job.event.state not in FINAL_STATES and (latest := platform.launcher.poll(job.id)):
        jobs.record(platform, latest)


def _job_named(platform: Platform, event: EventBridgeEvent) -> str | None:
    match event.source, event.detail_type, event.detail:
        case "aws.batch", "Batch Job State Change", {"jobName": str(name)}:
            return name
        case "aws.omics", "Run Status Change", {"arn": str(arn)} if run := re.search(r":run/([0-9]+)$", arn):
            from benchside_functions.aws import omics  # A laptop has no botocore.

            return omics.job_of(platform.files, run[1])
    return None
