"""Keeps secrets out of logs and traces. No code logs one on purpose, but an exception's text may quote anything."""

import json
import logging
import os
import re
from typing import Any
from urllib.parse import quote, unquote

HIDDEN = "[hidden]"
# A shorter value would be found in ordinary text.
_SHORTEST = 8
_SECRET_VARIABLE = re.compile(r"BENCHSIDE_SECRET_.+|.+_(?:PASSWORD|SECRET|TOKEN|KEY)")
_SHAPES = re.compile(
    r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
    r"|(?P<lead>\bBearer |[?&][\w-]{0,30}(?:token|secret|signature|password|key)=|\bpassword=)[^\s\"'&\\]{8,}"
    r"|(?P<user>://[^\s/:@\"]{1,100}:)[^\s/@\"]+(?=@)",
    re.IGNORECASE,
)
_known: frozenset[str] = frozenset()


def keep(*secrets: str) -> None:
    """Hide these from now on, besides the environment's secrets and what has the shape of one."""
    global _known
    passwords = [unquote(match[1]) for each in secrets if (match := re.search(r"://[^/:@]*:([^/@]+)@", each))]
    _known = _known.union(secrets, passwords)


def hide(text: str) -> str:
    given = (value for name, value in os.environ.items() if _SECRET_VARIABLE.fullmatch(name))
    for secret in sorted({*_known, *given}, key=len, reverse=True):
        if len(secret) >= _SHORTEST:
            for spelling in {secret, quote(secret, safe=""), json.dumps(secret)[1:-1]}:
                text = text.replace(spelling, HIDDEN)
    return _SHAPES.sub(lambda match: (match["lead"] or match["user"] or "") + HIDDEN, text)


def hide_within(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: hide_within(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [hide_within(inner) for inner in value]
    return hide(value) if isinstance(value, str) else value


class _Hiding(logging.Formatter):
    def __init__(self, inner: logging.Formatter) -> None:
        super().__init__()
        self._inner = inner

    def format(self, record: logging.LogRecord) -> str:
        return hide(self._inner.format(record))


def cover_root_logger() -> None:
    """Call it once logging is set up."""
    for handler in logging.root.handlers:
        if not isinstance(handler.formatter, _Hiding):
            handler.setFormatter(_Hiding(handler.formatter or logging.Formatter()))
