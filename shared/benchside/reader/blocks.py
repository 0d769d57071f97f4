"""Finds the fenced block of code in a message."""

import re
from dataclasses import dataclass
from textwrap import dedent

_FENCED = re.compile(r"(?P<fence>`{3,})(?:(?P<language>[\w+#-]*)[ \t]*\r?\n)?(?P<code>.*?)(?P=fence)", re.DOTALL)


@dataclass(frozen=True)
class Block:
    language: str
    """As the fence names it, or empty."""
    code: str
    around: str
    """The rest of the message."""


def find(text: str) -> Block | None:
    """The message's block, if it has just one."""
    match = _FENCED.search(text) if "```" in text else None
    if match is None or "```" in text[match.end() :] or not match["code"].strip():
        return None
    around = f"{text[: match.start()].strip()} {text[match.end() :].strip()}".strip()
    return Block((match["language"] or "").lower(), dedent(match["code"].replace("\r\n", "\n")).strip("\n"), around)
