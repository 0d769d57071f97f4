"""Keeps text that comes from users or data from being read as Markdown."""

import re

_SPECIAL = re.compile(r"[\\`*\[\]<>|~&]|(?<![^\W_])_|_(?![^\W_])|^[#+-]")


def escape(text: object) -> str:
    return _SPECIAL.sub(r"\\\g<0>", " ".join(str(text).split()))
