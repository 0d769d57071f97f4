"""Works out origins, and which pages may use the server."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from benchside.errors import BadSettings, Forbidden
from benchside.platform.settings import Settings

REFUSAL = "Pages from other origins may not use this server."
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_DEFAULT_PORTS = {"http": 80, "https": 443}


def of(url: str) -> str:
    """As a browser writes it: in lower case, and without a default port. Raises ValueError."""
    parts = urlsplit(url)
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname:
        raise ValueError("it must be an http or https address")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname.encode("idna").decode()
    return f"{parts.scheme}://{host}" + ("" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}")


def of_setting(name: str, url: str) -> str:
    try:
        if "*" in url:
            raise ValueError("name each host in full")
        return of(url)
    except ValueError as error:
        raise BadSettings(f"BENCHSIDE_{name} has {url[:100]}: {error}.") from None


def same(url: str, other: str) -> bool:
    try:
        return of(url) == of(other)
    except ValueError:
        return False


def host(origin: str) -> str:
    """With its port, as in a Host header."""
    return origin.partition("://")[2]


def listed(settings: Settings) -> set[str]:
    public = {of_setting("PUBLIC_URL", settings.public_url.rstrip("/"))} if settings.public_url else set()
    return public | {of_setting("ORIGINS", each) for each in settings.origins.replace(",", " ").split()}


def on_loopback(port: int) -> set[str]:
    return {of(f"http://{name}:{port}") for name in _LOOPBACK}


def check(settings: Settings, headers: Mapping[str, str]) -> None:
    """Refuse another site's page. A client that is not a browser sends no Origin. The gateway has checked the Host."""
    named = {name.lower(): value for name, value in headers.items()}
    if (origin := named.get("origin")) is None:
        return
    if origin.lower() not in listed(settings) and _unaliased(host(origin)) != _unaliased(named.get("host", "?")):
        raise Forbidden(REFUSAL)


def _unaliased(host: str) -> str:
    name = next((name for name in _LOOPBACK if f"{host}:".startswith(f"{name}:")), None)
    return host.replace(name, _LOOPBACK[0], 1) if name else host
