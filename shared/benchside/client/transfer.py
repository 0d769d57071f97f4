"""HTTP for the client. Nothing goes unencrypted beyond this machine, and no redirect takes a token elsewhere."""

import ipaddress
import json
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPException
from typing import IO
from urllib.parse import urlsplit

from benchside.errors import BadSettings, Problem, Unavailable

_BLOCK = 1 << 20


class Refused(Problem):
    """The server turned a frame or a request down."""

    def __init__(self, code: str, message: str, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.code, self.retry_after = code, retry_after


class _Stay(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object) -> None:
        return None


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost" or host.endswith(".localhost")


def check_private(url: str) -> None:
    try:
        parts = urlsplit(url)
        sound = bool(parts.hostname) and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        sound = False
    if not sound:
        raise BadSettings("The server's address needs a host and a valid port, and no user or password in it.")
    if not (parts.scheme in ("https", "wss") or (parts.scheme in ("http", "ws") and is_loopback(url))):
        raise BadSettings(
            f"{parts.scheme}://{parts.netloc} is not encrypted, so no token or file is sent to it. "
            "Use its https address, or a tunnel to localhost."
        )


def fetch(request: urllib.request.Request) -> bytes:
    return b"".join(_blocks(request))


def download(url: str, target: IO[bytes]) -> None:
    target.writelines(_blocks(urllib.request.Request(url)))


def _blocks(request: urllib.request.Request) -> Iterator[bytes]:
    """The response's body. One that is cut short raises."""
    check_private(request.full_url)
    # A proxy from the environment could not reach loopback, and would be shown the token. It only tunnels HTTPS.
    proxies = urllib.request.ProxyHandler({} if is_loopback(request.full_url) else None)
    try:
        with urllib.request.build_opener(proxies, _Stay).open(request, timeout=35) as response:
            while block := response.read(_BLOCK):
                yield block
            if response.length:
                raise HTTPException("the answer was cut short")
    except urllib.error.HTTPError as error:
        with error, suppress(ValueError, KeyError, TypeError):
            body = json.load(error)
            raise Refused(body["code"], body["message"], body.get("retry_after")) from None
        moved = f" It points to {error.headers['Location']}." if "Location" in error.headers else ""
        raise Unavailable(f"The server answered with status {error.code}.{moved}") from None
    except (OSError, HTTPException) as error:
        raise Unavailable(f"Cannot reach the server at {urlsplit(request.full_url).netloc}: {error}") from None
