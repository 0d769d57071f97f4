"""Which endpoint the settings name, and what is known about it."""

import re
from typing import Literal
from urllib.parse import urlsplit

from benchside.errors import BadSettings
from benchside.model.types import Endpoint
from benchside.platform.settings import Settings

DEFAULT_MODEL = "gpt-5.6-sol"
OPENAI_URL = "https://api.openai.com/v1"


def from_settings(settings: Settings, model: str | None = None) -> Endpoint | None:
    """The configured endpoint, if any. `model` takes the place of BENCHSIDE_MODEL."""
    if not settings.has_model:
        return None
    url = settings.model_base_url
    _check_url(url, "OPENAI_BASE_URL")
    key = _key(settings.model_api_key.get_secret_value() if settings.model_api_key else None, "OPENAI_API_KEY")
    name = model or settings.model
    if is_openai(url) and not key:
        raise BadSettings("OPENAI_BASE_URL names OpenAI, which needs a key. Set OPENAI_API_KEY.")
    if not is_openai(url) and not name:
        raise BadSettings(f"OPENAI_BASE_URL names {host(url)}. Set BENCHSIDE_MODEL to a model that it serves.")
    name = name or DEFAULT_MODEL
    return Endpoint(name, settings.model_api or _usual_api(url), url, key, reasoning_effort=_effort(name))


def fallback(
    settings: Settings, model: str, base_url: str | None = None, api_key: str | None = None
) -> Endpoint | None:
    """Another model at the configured endpoint or, given a URL or a key, an endpoint that shares nothing with it."""
    if not base_url and not api_key:
        return from_settings(settings, model)
    _check_url(base_url, "The fallback's base URL")
    key = _key(api_key, "The fallback's key")
    url = base_url or settings.model_base_url
    return Endpoint(model, _usual_api(url), url, key, reasoning_effort=_effort(model))


def is_openai(url: str | None) -> bool:
    return f".{urlsplit(url or OPENAI_URL).hostname}".endswith(".api.openai.com")


def host(url: str | None) -> str:
    """Safe to show: a URL's user part, path and query can all hold a secret."""
    return urlsplit(url or OPENAI_URL).netloc.rpartition("@")[2]


def reasons(model: str) -> bool:
    """Whether the name is one of OpenAI's reasoning models. Its other models refuse the reasoning parameters."""
    return bool(re.match(r"gpt-[5-9]|o\d", model)) and "-chat" not in model


def _usual_api(url: str | None) -> Literal["responses", "chat"]:
    return "responses" if is_openai(url) else "chat"


def _effort(model: str) -> str | None:
    # The pro models have no low setting.
    return "low" if reasons(model) and "-pro" not in model else None


def _key(key: str | None, setting: str) -> str | None:
    key = (key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise BadSettings(f"{setting} holds a character that no key has. Copy it again.")
    return key or None


def _check_url(url: str | None, setting: str) -> None:
    try:
        parts = urlsplit(url or OPENAI_URL)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise BadSettings(f"{setting} must be an http or https URL, such as http://localhost:11434/v1.")
