"""Where the server is reached, and which hosts and pages it answers."""

import errno
import json
import socket
import urllib.request
from contextlib import suppress
from typing import Any

from benchside.errors import BadSettings, Problem
from benchside.platform import origins
from benchside.platform.settings import Settings

LOOPBACK = "127.0.0.1"
_SCOPE = "openid profile email"
_ENDPOINTS = ("token_endpoint", "revocation_endpoint", "jwks_uri")


def is_loopback(host: str) -> bool:
    return host in (LOOPBACK, "localhost", "::1")


def listen(host: str, port: int) -> list[socket.socket]:
    """Always on loopback too, where the machine's own commands find the server."""
    try:
        if host in ("0.0.0.0", "::"):
            family = socket.AF_INET6 if host == "::" else socket.AF_INET
            return [socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")]
        own = socket.create_server((LOOPBACK, port))
        if host in (LOOPBACK, "localhost"):
            return [own]
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            return [own, socket.create_server((host, own.getsockname()[1]), family=family)]
        except OSError:
            own.close()
            raise
    except (OSError, OverflowError) as error:
        number = error.errno if isinstance(error, OSError) else None
        if isinstance(error, socket.gaierror) or number == errno.EADDRNOTAVAIL or (number or 0) < 0:
            raise Problem(f"{host} is not an address of this machine. Choose another with --host.") from None
        reason = "is already in use" if number == errno.EADDRINUSE else f"cannot be used ({error})"
        raise Problem(f"Port {port} {reason}. Choose another with --port.") from None


class Address:
    def __init__(self, port: int, settings: Settings) -> None:
        self.local = f"http://{LOOPBACK}:{port}"
        self.public = (settings.public_url or self.local).rstrip("/")
        self._settings = settings
        self._socket = f"ws{self.public.removeprefix('http')}/ws"
        self._own = origins.of_setting("PUBLIC_URL", self.public)
        self.origins = origins.listed(settings) | origins.on_loopback(port)
        self._hosts = set(map(origins.host, self.origins))
        self._issuer = {origins.of_setting("OIDC_ISSUER", settings.oidc_issuer)} if settings.oidc_issuer else set()
        self.knows_issuer = not settings.oidc_issuer
        if settings.oidc_issuer and not settings.oidc_audience:
            raise BadSettings("BENCHSIDE_OIDC_ISSUER is set, so BENCHSIDE_OIDC_AUDIENCE must be too.")

    def answers_as(self, host: str) -> bool:
        """Some proxies write the default port out."""
        return host.lower().removesuffix(":443").removesuffix(":80") in self._hosts or host.lower() in self._hosts

    def config(self) -> dict[str, Any]:
        found: dict[str, Any] = {"socket": self._socket, "api": self.public}
        if issuer := self._settings.oidc_issuer:
            audience = self._settings.oidc_audience
            client = self._settings.oidc_client_id or audience
            found["sign_in"] = {"issuer": issuer, "client_id": client, "audience": audience, "scope": _SCOPE}
        return found

    def policy(self) -> str:
        """The page's Content-Security-Policy."""
        reached = " ".join([self._own, f"ws{self._own.removeprefix('http')}", *sorted(self._issuer)])
        return (
            "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
            f"img-src 'self' {self._own} data: blob:; connect-src 'self' {reached}; "
            "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        )

    def ask_issuer(self) -> None:
        """The page must be let through to these endpoints, which some issuers keep on other hosts."""
        address = f"{str(self._settings.oidc_issuer).rstrip('/')}/.well-known/openid-configuration"
        with suppress(OSError, ValueError, TypeError), urllib.request.urlopen(address, timeout=3) as response:
            named = dict(json.load(response))
            self._issuer = self._issuer | {origins.of(str(named[name])) for name in _ENDPOINTS if named.get(name)}
            self.knows_issuer = True
