"""Turns a bearer token into a user."""

import hmac
import json
import urllib.request
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache

import jwt

from benchside.errors import BadSettings, Unauthorized, Unavailable
from benchside.platform.settings import LOCAL_USER, Settings

LONGEST_CONNECTION = timedelta(hours=2)
_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
_ISSUER_SECONDS = 5
_INVALID = "The token is missing or not valid."


@dataclass(frozen=True)
class Identity:
    user: str
    expires_at: datetime
    """When a connection opened now must stop being served."""


def identify(settings: Settings, token: str) -> Identity:
    """With neither a token nor an issuer in the settings, everyone is refused."""
    latest = datetime.now(UTC) + LONGEST_CONNECTION
    given = token.encode(errors="replace")
    if given and settings.token and hmac.compare_digest(given, settings.token.get_secret_value().encode()):
        return Identity(LOCAL_USER, latest)
    if not (given and settings.oidc_issuer):
        raise Unauthorized(_INVALID)
    if not settings.oidc_audience:
        raise BadSettings("BENCHSIDE_OIDC_ISSUER is set, so BENCHSIDE_OIDC_AUDIENCE must be too.")
    subject, expiry = _verify(given, settings.oidc_issuer, settings.oidc_audience)
    # The prefix keeps an issuer's subject called "local" out of the local user's threads.
    return Identity(f"oidc:{subject}", datetime.fromtimestamp(min(expiry, latest.timestamp()), UTC))


def _verify(token: bytes, issuer: str, audience: str) -> tuple[str, int]:
    try:
        jwt.get_unverified_header(token)  # What is not a JWT costs no call to the issuer.
        key = _keys(issuer).get_signing_key_from_jwt(token)
        # A new token's `iat` is in the future if the issuer's clock is a little ahead.
        claims = jwt.decode(
            token, key, _ALGORITHMS, {"require": ["exp", "sub"], "verify_iat": False}, issuer=issuer, audience=audience
        )
    except jwt.PyJWKClientConnectionError:
        raise Unavailable("The sign-in service did not give its keys. Try again shortly.") from None
    except jwt.ExpiredSignatureError:
        raise Unauthorized("The token has expired. Sign in again.") from None
    except jwt.PyJWTError:
        raise Unauthorized(_INVALID) from None
    return claims["sub"], int(claims["exp"])


@cache
def _keys(issuer: str) -> jwt.PyJWKClient:
    address = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
    try:
        with urllib.request.urlopen(address, timeout=_ISSUER_SECONDS) as response:
            return jwt.PyJWKClient(json.load(response)["jwks_uri"], timeout=_ISSUER_SECONDS)
    except (OSError, ValueError, KeyError):
        raise Unavailable("The sign-in service did not give its configuration. Try again shortly.") from None
