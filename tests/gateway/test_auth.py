from datetime import UTC, datetime, timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from benchside.errors import BadSettings, Unauthorized
from benchside.platform.auth import identify
from benchside.platform.settings import Settings


@pytest.fixture
def settings(issuer):
    return Settings(oidc_issuer=issuer.url, oidc_audience="benchside")


def test_with_nothing_configured_everyone_is_refused(issuer):
    for token in ("", "None", "é\ud800", issuer.token()):
        with pytest.raises(Unauthorized):
            identify(Settings(), token)


@pytest.mark.parametrize(
    "change",
    [
        {"iss": "another"},
        {"aud": "another"},
        {"aud": None},
        {"exp": 1},
        {"exp": None},
        {"sub": None},
        {"key": rsa.generate_private_key(65537, 2048)},
        {"key": "a shared secret" * 3, "algorithm": "HS256"},
        {"key": "", "algorithm": "none"},
    ],
)
def test_a_jwt_with_one_thing_wrong_is_refused(issuer, settings, change):
    with pytest.raises(Unauthorized):
        identify(settings, issuer.token(**change))


def test_a_long_lived_token_gives_a_connection_two_hours(issuer, settings):
    identity = identify(settings, issuer.token(exp=10**15))
    assert identity.user == "oidc:other"
    assert timedelta(hours=1) < identity.expires_at - datetime.now(UTC) <= timedelta(hours=2)


def test_an_issuer_needs_an_audience(issuer):
    with pytest.raises(BadSettings, match="BENCHSIDE_OIDC_AUDIENCE"):
        identify(Settings(oidc_issuer=issuer.url), issuer.token())
