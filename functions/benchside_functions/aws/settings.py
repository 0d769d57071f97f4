"""Where the stack's resources are, from the `BENCHSIDE_AWS_*` variables that template.yaml sets."""

from typing import Self

from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from benchside.errors import BadSettings

PREFIX = "BENCHSIDE_AWS_"


class _StackSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True, protected_namespaces=())

    bucket: str

    @classmethod
    def load(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            faults = (f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
            raise BadSettings("; ".join(faults)) from None


class FunctionSettings(_StackSettings):
    """Each `_secret` is the ARN of a secret, never its value."""

    queue_url: str
    socket_endpoint: str
    job_queue: str
    job_definition: str
    service_job_queue: str
    service_job_definition: str
    loader_job_definition: str | None = None
    compute_function: str
    database_secret: str
    model_key_secret: str | None = None
    neo4j_password_secret: str | None = None
    agents_secret: str | None = None
    wes_token_secret: str | None = None
    webhook_secret: str | None = None
    omics_role: str | None = None


class JobSettings(_StackSettings):
    bus: str


class ServiceJobSettings(JobSettings):
    database_secret: str
    neo4j_password_secret: str | None = None
    neo4j_loader_password_secret: str | None = None
    agents_secret: str | None = None
