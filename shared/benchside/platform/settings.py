"""Every setting, read from `BENCHSIDE_*` variables and checked once at start."""

import base64
import os
import re
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from benchside.errors import BadSettings
from benchside.platform import redaction

GRAPH_PASSWORD = re.compile(r"BENCHSIDE_(?!NEO4J_LOADER_|SECRET_)\w+_PASSWORD")
"""The variables that may hold a connected graph's password. No other secret is ever sent to a graph server."""
LOCAL_USER = "local"
PROFILE = "BENCHSIDE_SNAKEMAKE_PROFILE"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BENCHSIDE_", env_ignore_empty=True, populate_by_name=True, frozen=True, protected_namespaces=()
    )

    home: Path | None = Field(None, description="The data folder on a laptop.")
    cache: Path | None = Field(None, description="Where downloads are kept, outside the data folder.")
    config: Path | None = Field(None, description="The supervisor's YAML file.")
    pipelines: str | None = Field(
        None, description="Folders of a lab's own pipelines, separated as in PATH, besides the home's `pipelines`."
    )
    url: str | None = Field(None, description="The page of a deployment or lab server, for commands and the client.")
    token: SecretStr | None = Field(
        None, description="The bearer token of the single user named `local`; with `url`, the one to send there."
    )
    oidc_issuer: str | None = Field(None, description="The OpenID Connect issuer whose tokens are accepted.")
    oidc_audience: str | None = Field(None, description="The audience that its tokens must name. Required with it.")
    curators: str = Field("", description="The users who may change the workspace's data, with commas between.")
    oidc_client_id: str | None = Field(None, description="The page's public client. Defaults to the audience.")
    origins: str = Field("", description="Further origins whose pages may use the server, with commas between.")
    public_url: str | None = Field(
        None, pattern=r"^https?://[^\s?#]+$", description="Where browsers and outside systems reach the HTTP API."
    )

    user_requests_per_minute: int = Field(1200, ge=1, description="Each user's connections, frames and routes.")
    user_open_turns: int = Field(100, ge=1, description="Each user's unanswered messages, in all threads.")
    user_open_runs: int = Field(100, ge=1, description="Each user's runs and other jobs, going or waiting.")
    user_upload_gb_per_day: float = Field(50, gt=0, description="Each user's uploads.")
    user_tokens_per_day: int = Field(5_000_000, ge=1, description="Each user's model tokens, in and out.")

    max_runs: int = Field(2, ge=1, description="The most pipeline runs at once, of all users. Others wait.")
    webhook_url: SecretStr | None = Field(None, description="Where to POST a signed notice when a run ends.")
    webhook_secret: SecretStr | None = Field(
        None, validate_default=True, description="Signs the notices: `whsec_`, then 24 to 64 random bytes in base64."
    )

    database_url: SecretStr | None = Field(None, description="An existing Postgres.")
    database_pool: int = Field(20, ge=4, description="The most connections that one process opens.")

    neo4j_uri: str | None = Field(None, description="An existing Neo4j, as a Bolt URI.")
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr | None = None
    neo4j_database: str = "neo4j"
    neo4j_loader_user: str | None = Field(None, description="Its user who may write. Only a graph's load is given it.")
    neo4j_loader_password: SecretStr | None = None

    model: str | None = Field(None, description="The model's name. Required with a base URL other than OpenAI's.")
    model_api_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")
    model_base_url: str | None = Field(None, validation_alias="OPENAI_BASE_URL")
    model_api: Literal["responses", "chat"] | None = Field(
        None, description="Defaults to `responses` for OpenAI and `chat` for any other endpoint."
    )
    embedding_model: str = Field(
        "sentence-transformers/all-MiniLM-L6-v2", description="A Hugging Face name, or a folder with the same files."
    )

    engine: Literal["snakemake", "wes"] = Field("snakemake", description="Runs pipelines whose manifest names none.")
    snakemake_profile: str | None = Field(None, description="A Snakemake profile's folder or name, for a cluster.")
    pipeline_variables: str = Field(
        "", pattern=r"^[\w ,]*$", description="The environment variables that pipelines get, with commas between."
    )
    wes_url: str | None = Field(
        None, pattern=r"^https?://[^\s?#@]+$", description="A GA4GH WES server's address, up to `/runs`."
    )
    wes_token: SecretStr | None = Field(None, description="Its bearer token.")

    langsmith_api_key: SecretStr | None = Field(None, validation_alias="LANGSMITH_API_KEY")

    @field_validator("webhook_url")
    @classmethod
    def _is_an_address(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not re.fullmatch(r"https?://[^\s/]\S*", url.get_secret_value()):
            raise ValueError("it must be an http or https URL")
        return url

    @field_validator("webhook_secret")
    @classmethod
    def _can_sign(cls, secret: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        if "webhook_url" in info.data and bool(secret) != bool(info.data["webhook_url"]):
            raise ValueError("it and BENCHSIDE_WEBHOOK_URL are set together")
        key = re.fullmatch(r"whsec_([A-Za-z0-9+/]+)=*", secret.get_secret_value()) if secret else None
        if secret and not (key and 24 <= len(base64.b64decode(f"{key[1]}==")) <= 64):
            raise ValueError("it must be whsec_, then 24 to 64 random bytes in base64")
        return secret

    def model_post_init(self, _: object) -> None:
        redaction.keep(*(value.get_secret_value() for _, value in self if isinstance(value, SecretStr)))

    @property
    def has_model(self) -> bool:
        return bool(self.model_api_key or self.model_base_url)

    def database(self) -> str:
        """The URL, in a process that was given `of_services`."""
        if self.database_url is None:
            raise BadSettings("The job was not told where the database is.")
        return self.database_url.get_secret_value()

    def of_services(self) -> dict[str, str]:
        """The variables by which another process reaches the same database and graph server."""
        names = ("home", "cache", "database_url", "neo4j_uri", "neo4j_user", "neo4j_password", "neo4j_database")
        passwords = {name: value for name, value in os.environ.items() if GRAPH_PASSWORD.fullmatch(name)}
        # A job works in a folder of its own, where a relative path would mean another.
        folder = Path(self.embedding_model).expanduser()
        model = {"BENCHSIDE_EMBEDDING_MODEL": str(folder.resolve()) if folder.is_dir() else self.embedding_model}
        return (
            passwords
            | model
            | {
                f"BENCHSIDE_{name.upper()}": value.get_secret_value() if isinstance(value, SecretStr) else str(value)
                for name in names
                if (value := getattr(self, name)) is not None
            }
        )

    def of_loader(self) -> dict[str, str]:
        """The further variables of the job that loads or removes a graph."""
        password = self.neo4j_loader_password.get_secret_value() if self.neo4j_loader_password else ""
        return {
            "BENCHSIDE_NEO4J_LOADER_USER": self.neo4j_loader_user or "",
            "BENCHSIDE_NEO4J_LOADER_PASSWORD": password,
        }

    def is_curator(self, user: str) -> bool:
        return user == LOCAL_USER or user in filter(None, map(str.strip, self.curators.split(",")))

    def of_pipelines(self) -> dict[str, str]:
        """The variables that the operator gives to pipelines on this machine."""
        names = self.pipeline_variables.replace(",", " ").split()
        if unset := [name for name in names if name not in os.environ]:
            raise BadSettings(f"BENCHSIDE_PIPELINE_VARIABLES names {', '.join(unset)}, which is not set.")
        variables = {name: os.environ[name] for name in names}
        if profile := self.snakemake_profile:
            # A run has a working folder of its own. Snakemake looks a bare name up in its own places.
            path = Path(profile).expanduser()
            if not path.exists() and "/" in profile:
                raise BadSettings(f"BENCHSIDE_SNAKEMAKE_PROFILE: there is no {path}.")
            variables[PROFILE] = str(path.resolve()) if path.exists() else profile
        return variables

    @classmethod
    def load(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            faults = (f"BENCHSIDE_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
            raise BadSettings("; ".join(faults)) from None
