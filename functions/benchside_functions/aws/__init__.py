"""The adapters for AWS. Nothing here connects to a service, or imports boto3, until it is used."""

import os

from benchside.platform.services import Platform
from benchside.platform.settings import Settings
from benchside_functions.aws import secrets
from benchside_functions.aws.compute import LambdaCompute
from benchside_functions.aws.database import SecretDatabase
from benchside_functions.aws.embedder import LambdaEmbedder
from benchside_functions.aws.files import S3Files
from benchside_functions.aws.launcher import BatchLauncher
from benchside_functions.aws.omics import HealthOmics
from benchside_functions.aws.queue import SqsQueue
from benchside_functions.aws.settings import FunctionSettings
from benchside_functions.aws.sockets import GatewaySockets
from benchside_functions.engines.remote import RemoteLauncher
from benchside_functions.engines.router import Router


def build_platform() -> Platform:
    aws = FunctionSettings.load()
    # Only this process's environment, where `Settings` and `Context.secret` look. Lambda's configuration has none.
    os.environ.update(secrets.variables(aws))
    settings = Settings.load()
    files = S3Files(aws.bucket)
    batch = BatchLauncher(
        aws.bucket,
        (aws.job_queue, aws.job_definition),
        (aws.service_job_queue, aws.service_job_definition),
        aws.loader_job_definition,
    )
    omics = RemoteLauncher(files, HealthOmics(aws.bucket, aws.omics_role))
    return Platform(
        settings=settings,
        db=SecretDatabase(aws.database_secret, settings.database_pool),
        queue=SqsQueue(aws.queue_url),
        sockets=GatewaySockets(aws.socket_endpoint),
        files=files,
        launcher=Router(batch, files, settings, healthomics=omics),
        embedder=LambdaEmbedder(aws.compute_function),
        compute=LambdaCompute(aws.compute_function),
    )
