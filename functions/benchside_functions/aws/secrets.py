"""Reads secrets from Secrets Manager. No error here repeats a secret's content."""

from collections.abc import Mapping
from typing import Any

from botocore.exceptions import ClientError
from psycopg import ProgrammingError
from psycopg.conninfo import make_conninfo
from pydantic import BaseModel, TypeAdapter, ValidationError

from benchside.errors import BadSettings
from benchside.platform.settings import GRAPH_PASSWORD
from benchside.platform.tasks import secrets_for
from benchside_functions.aws.clients import Client
from benchside_functions.aws.settings import FunctionSettings, ServiceJobSettings


class _RdsSecret(BaseModel):
    host: str
    port: int = 5432
    username: str
    password: str
    dbname: str = "postgres"


def variables(aws: FunctionSettings) -> dict[str, str]:
    """The variables that a laptop's user would export."""
    client = Client("secretsmanager")
    found = _object(client, aws.agents_secret)
    if webhook := _object(client, aws.webhook_secret):
        found |= {f"BENCHSIDE_WEBHOOK_{name.upper()}": webhook.get(name, "") for name in ("url", "secret")}
    single = {
        "OPENAI_API_KEY": aws.model_key_secret,
        "BENCHSIDE_NEO4J_PASSWORD": aws.neo4j_password_secret,
        "BENCHSIDE_WES_TOKEN": aws.wes_token_secret,
    }
    return found | {variable: _read(client, secret) for variable, secret in single.items() if secret}


def of_services(aws: ServiceJobSettings, payload: Mapping[str, Any]) -> dict[str, str]:
    """The variables by which an import or a slow query reaches the database and the graphs, and a task's secrets."""
    client = Client("secretsmanager")
    held = _object(client, aws.agents_secret)
    found = {name: text for name, text in held.items() if GRAPH_PASSWORD.fullmatch(name)} | secrets_for(payload, held)
    if aws.neo4j_password_secret:
        found["BENCHSIDE_NEO4J_PASSWORD"] = _read(client, aws.neo4j_password_secret)
    if aws.neo4j_loader_password_secret:  # Only the loader's job definition names it.
        found["BENCHSIDE_NEO4J_LOADER_PASSWORD"] = _read(client, aws.neo4j_loader_password_secret)
    return found | {"BENCHSIDE_DATABASE_URL": database_url(aws.database_secret)}


def _object(client: Client, secret: str | None) -> dict[str, str]:
    try:
        return TypeAdapter(dict[str, str]).validate_json(_read(client, secret)) if secret else {}
    except ValidationError:
        raise BadSettings(f"The secret {secret} must be a JSON object of strings.") from None


def database_url(secret: str) -> str:
    text = _read(Client("secretsmanager"), secret)
    try:
        if text.startswith(("postgresql://", "postgres://")):
            return make_conninfo(text)
        rds = _RdsSecret.model_validate_json(text)
    except (ProgrammingError, ValidationError):
        raise BadSettings(
            f"The secret {secret} must be a postgresql:// URL, or JSON with host, username and password."
        ) from None
    return make_conninfo(
        host=rds.host, port=rds.port, user=rds.username, password=rds.password, dbname=rds.dbname, sslmode="require"
    )


def _read(client: Client, secret: str) -> str:
    try:
        with client() as manager:
            text: str = manager.get_secret_value(SecretId=secret).get("SecretString", "")
    except ClientError as error:
        raise BadSettings(f"Could not read the secret {secret}: {error.response['Error']['Code']}.") from error
    if not text.strip():
        raise BadSettings(f"The secret {secret} holds no text.")
    return text.strip()
