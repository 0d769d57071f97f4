"""The supervisor's YAML file, and the model that it gives each agent."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from benchside.errors import BadSettings
from benchside.mcp_servers import McpServer
from benchside.model import endpoints
from benchside.model.client import Client
from benchside.model.types import Endpoint, Model, Retries
from benchside.platform.settings import Settings
from benchside.wording import explain


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, protected_namespaces=())


class AgentConfig(_Section):
    enabled: bool = True
    model: str | None = None
    settings: dict[str, Any] = {}
    mcp: McpServer | None = None


class RetryConfig(_Section):
    attempts: int = Field(3, ge=1, le=10)
    first_delay: float = Field(0.5, ge=0)
    longest_delay: float = Field(20, ge=0)


class Fallback(_Section):
    """Without a base URL, another model at the same endpoint."""

    model: str
    base_url: str | None = None
    api: Literal["responses", "chat"] | None = None
    api_key_variable: str | None = None


class WorkflowParameter(_Section):
    description: str = ""
    default: str | int | float | bool | None = None


class WorkflowStep(_Section):
    name: str
    agent: str
    tool: str
    arguments: dict[str, Any] = {}
    needs: list[str] = []


class Workflow(_Section):
    description: str
    parameters: dict[str, WorkflowParameter] = {}
    steps: list[WorkflowStep] = Field(min_length=1)


class Config(_Section):
    agents: dict[str, AgentConfig] = {}
    max_rounds: int = Field(2, ge=1, le=10)
    max_tool_calls: int = Field(8, ge=1, le=50)
    token_budget: int = Field(200_000, ge=1)
    turn_timeout: float = Field(1800, gt=0, le=7200)
    # A turn may pass from one worker to the next, but a step must end within one's 15 minutes.
    step_timeout: float = Field(180, gt=0, le=780)
    model_timeout: float = Field(60, gt=0)
    retries: RetryConfig = RetryConfig()
    fallback: Fallback | None = None
    on_failure: Literal["continue", "stop"] = "continue"
    private_rows: bool = False
    workflows: dict[str, Workflow] = {}

    @model_validator(mode="after")
    def _delays_grow(self) -> Self:
        if self.retries.first_delay > self.retries.longest_delay:
            raise ValueError("retries.first_delay is longer than retries.longest_delay")
        return self

    def of(self, agent: str) -> AgentConfig:
        return self.agents.get(agent, AgentConfig())

    @classmethod
    def load(cls, path: Path | None) -> Self:
        if path is None:
            return cls()
        try:
            return cls.model_validate(yaml.load(path.read_bytes(), _Loader) or {})
        except OSError as error:
            raise BadSettings(f"Cannot read {path}: {error.strerror}.") from None
        except yaml.YAMLError as error:
            raise BadSettings(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
        except ValidationError as error:
            raise BadSettings(f"{path}: {explain(error)}") from None


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if key.value in keys[:position]:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


class Models:
    def __init__(self, settings: Settings, config: Config) -> None:
        retries = Retries(**config.retries.model_dump())
        self._config = config
        self._clients: dict[str | None, Model] = {}
        for name in {None, *(own.model for own in config.agents.values())}:
            if endpoint := endpoints.from_settings(settings, name):
                fallback = _fallback(settings, config)
                self._clients[name] = Client(replace(endpoint, stall_seconds=config.model_timeout), retries, fallback)

    def __bool__(self) -> bool:
        return bool(self._clients)

    def of(self, agent: str) -> Model:
        return self._clients[self._config.of(agent).model]


def _fallback(settings: Settings, config: Config) -> Endpoint | None:
    given = config.fallback
    if given is None:
        return None
    key = os.environ.get(given.api_key_variable) if given.api_key_variable else None
    if given.api_key_variable and not key:
        raise BadSettings(f"The fallback model's key should be in {given.api_key_variable}, which is not set.")
    endpoint = endpoints.fallback(settings, given.model, given.base_url, key)
    return endpoint and replace(endpoint, api=given.api or endpoint.api, stall_seconds=config.model_timeout)
