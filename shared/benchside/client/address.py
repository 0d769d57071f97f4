"""Which server a command or a script talks to."""

import importlib
import json
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Protocol
from urllib.parse import parse_qs, urldefrag

from benchside.client.transfer import check_private, fetch
from benchside.errors import BadSettings
from benchside.platform.settings import Settings


class Address(Protocol):
    @property
    def url(self) -> str: ...
    @property
    def socket(self) -> str: ...
    @property
    def token(self) -> str: ...


Locate = Callable[[], Address | None]


@dataclass(frozen=True)
class Remote:
    url: str
    socket: str
    token: str = field(repr=False)


def locator(url: str | None = None, token: str | None = None) -> Locate:
    """The server at `url`, else the one at BENCHSIDE_URL, else the one in this machine's home.

    Nothing is looked up until the result is called. BENCHSIDE_TOKEN is sent to no address but BENCHSIDE_URL.
    """

    @cache
    def chosen() -> Locate:
        settings = Settings.load()
        if not (page := url or settings.url):
            local: Locate = importlib.import_module("benchside_infra.local.home").Home.find(settings).server
            return local
        own = settings.token if page.rstrip("/") == (settings.url or "").rstrip("/") else None
        found = remote(page, token, own.get_secret_value() if own else None)
        return lambda: found

    return lambda: chosen()()


def remote(url: str, token: str | None, fallback: str | None = None) -> Remote:
    """`url` is the page's address, and may end in its `#token=…`."""
    page, fragment = urldefrag(url.strip())
    if not page.startswith(("http://", "https://")):
        raise BadSettings("Give the page's address, starting with https://, or with http:// on this machine.")
    check_private(page)
    token = (token or next(iter(parse_qs(fragment).get("token", [])), fallback) or "").strip()
    if not token:
        raise BadSettings(f"{page} needs a token. Set BENCHSIDE_TOKEN beside BENCHSIDE_URL, or give one to `connect`.")
    if not (token.isascii() and token.isprintable()):
        raise BadSettings("The token has a line break or another character that no token has. Copy it again.")
    try:
        config = json.loads(fetch(urllib.request.Request(f"{page.rstrip('/')}/config.json")))
        found = Remote(config["api"].rstrip("/"), config["socket"].strip(), token)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise BadSettings(f"{page} is not a Benchside page: it has no config.json with its addresses.") from None
    check_private(found.url)
    check_private(found.socket)
    return found
