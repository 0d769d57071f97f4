"""Which model serves which agent."""

import os
from dataclasses import replace

from benchside.errors import BadSettings
from benchside.model import endpoints
from benchside.model.client import Client
from benchside.model.types import Endpoint, Model, Retries
from benchside.platform.settings import Settings
from benchside_agents.supervisor.config import Config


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
