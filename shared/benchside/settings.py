"""Every setting, read from `BENCHSIDE_*` variables and checked once at start."""

import os
import re
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from benchside.errors import BadSettings

GRAPH_PASSWORD = re.compile(r"BENCHSIDE_\w+_PASSWORD")
"""The variables that may hold a connected graph's password. No other secret is ever sent to a graph server."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BENCHSIDE_", env_ignore_empty=True, populate_by_name=True, frozen=True, protected_namespaces=()
    )

    home: Path | None = Field(None, description="The data folder on a laptop.")
    cache: Path | None = Field(None, description="Where downloads are kept, outside the data folder.")
    config: Path | None = Field(None, description="The supervisor's YAML file.")
    token: SecretStr | None = Field(None, description="The bearer token of the single user named `local`.")
    oidc_issuer: str | None = Field(None, description="The OpenID Connect issuer whose tokens are accepted.")
    oidc_audience: str | None = Field(None, description="The audience that its tokens must name. Required with it.")
    public_url: str | None = Field(
        None, pattern=r"^https?://[^\s?#]+$", description="Where outside systems reach the HTTP API, to report on jobs."
    )

    database_url: SecretStr | None = Field(None, description="An existing Postgres.")
    database_pool: int = Field(20, ge=4, description="The most connections that one process opens.")

    neo4j_uri: str | None = Field(None, description="An existing Neo4j, as a Bolt URI.")
    neo4j_user: str = "neo4j"
    neo4j_password: SecretStr | None = None
    neo4j_database: str = "neo4j"

    model: str | None = Field(None, description="The model's name. Required with a base URL other than OpenAI's.")
    model_api_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")
    model_base_url: str | None = Field(None, validation_alias="OPENAI_BASE_URL")
    model_api: Literal["responses", "chat"] | None = Field(
        None, description="Defaults to `responses` for OpenAI and `chat` for any other endpoint."
    )
    embedding_model: str = Field(
        "sentence-transformers/all-MiniLM-L6-v2", description="A Hugging Face name, or a folder with the same files."
    )

    langsmith_api_key: SecretStr | None = Field(None, validation_alias="LANGSMITH_API_KEY")

    @property
    def has_model(self) -> bool:
        return bool(self.model_api_key or self.model_base_url)

    def of_services(self) -> dict[str, str]:
        """The variables by which another process reaches the same database and graph server."""
        names = ("home", "cache", "database_url", "neo4j_uri", "neo4j_user", "neo4j_password", "neo4j_database")
        passwords = {name: value for name, value in os.environ.items() if GRAPH_PASSWORD.fullmatch(name)}
        return passwords | {
            f"BENCHSIDE_{name.upper()}": value.get_secret_value() if isinstance(value, SecretStr) else str(value)
            for name in names
            if (value := getattr(self, name)) is not None
        }

    @classmethod
    def load(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            faults = (f"BENCHSIDE_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
            raise BadSettings("; ".join(faults)) from None
