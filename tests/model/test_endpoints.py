from typing import get_args

import pytest
from pydantic import SecretStr

from benchside.errors import BadSettings
from benchside.model.endpoints import fallback, from_settings, host
from benchside.platform.settings import Settings

LOCAL = "http://localhost:11434/v1"


def settings(key=None, url=None, model=None):
    return Settings.model_construct(model_api_key=key and SecretStr(key), model_base_url=url, model=model)


def test_no_key_and_no_url_means_no_model():
    assert from_settings(settings(model="gpt-5.5")) is None


def test_a_key_alone_gives_a_model_that_the_sdk_lists():
    from openai.types import ChatModel

    endpoint = from_settings(settings("sk-1\n"))
    assert endpoint.model in get_args(ChatModel)
    assert (endpoint.api, endpoint.reasoning_effort, endpoint.api_key) == ("responses", "low", "sk-1")
    assert from_settings(settings("sk-1"), "gpt-4.1").reasoning_effort is None


def test_a_compatible_endpoint_needs_no_key():
    endpoint = from_settings(settings(url=LOCAL, model="qwen"))
    assert (endpoint.api, endpoint.api_key, endpoint.reasoning_effort) == ("chat", None, None)


@pytest.mark.parametrize(
    ("given", "named"),
    [
        (settings(url=LOCAL), "BENCHSIDE_MODEL"),
        (settings(url="localhost:11434", model="m"), "OPENAI_BASE_URL"),
        (settings("sk-…"), "OPENAI_API_KEY"),
    ],
)
def test_bad_settings_are_named(given, named):
    with pytest.raises(BadSettings, match=named):
        from_settings(given)


def test_only_a_fallback_at_the_same_endpoint_shares_the_key():
    assert fallback(settings("sk-1"), "gpt-5.4").api_key == "sk-1"
    assert fallback(settings("sk-1"), "qwen", LOCAL).api_key is None


def test_the_host_is_shown_without_credentials():
    assert host("https://me:secret@models.example:8443/v1?key=secret") == "models.example:8443"
