"""Text as answers and errors say it: plurals, counts, lists, and data that must not be read as Markdown."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from pydantic import ValidationError

__all__ = ["MOST_NAMED", "capitalised", "counted", "escape", "explain", "fold", "listed", "plural", "singular", "some"]

MOST_NAMED = 20
_IRREGULAR = {"mouse": "mice", "person": "people", "child": "children", "diagnosis": "diagnoses"}
_SPECIAL = re.compile(r"[\\`*\[\]<>|~&]|(?<![^\W_])_|_(?![^\W_])|^[#+-]")


def escape(text: object) -> str:
    return _SPECIAL.sub(r"\\\g<0>", " ".join(str(text).split()))


@lru_cache(maxsize=20_000)
def fold(text: str) -> str:
    """Without case or accents."""
    plain = unicodedata.normalize("NFKD", text.replace("’", "'").replace("≠", "!="))
    return "".join(
        c for c in plain if not unicodedata.combining(c) or c == "\N{COMBINING LONG SOLIDUS OVERLAY}"
    ).casefold()


def plural(noun: str) -> str:
    return _IRREGULAR.get(noun) or re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(ch|sh|s|x)$", r"\1e", noun)) + "s"


def singular(noun: str) -> str | None:
    """None unless it looks like a plural."""
    if irregular := {many: one for one, many in _IRREGULAR.items()}.get(noun):
        return irregular
    if len(noun) < 4 or not noun.isalpha() or not noun.endswith("s") or noun.endswith(("ss", "us", "is", "ics", "tes")):
        return noun[:-1] if noun.endswith(("ates", "ites", "otes", "ytes")) else None
    return re.sub(r"ies$", "y", noun) if noun.endswith("ies") else re.sub(r"(?<=ch|sh|ss)es$|(?<=x)es$|s$", "", noun)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves "TP53" as it is."""
    return text[:1].upper() + text[1:]


def listed(items: Sequence[str], joint: str = "and", most: int = 12) -> str:
    """For the middle of a sentence: "a, b and c"."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    comma = "; " if any(", " in item for item in items[:most]) else ", "
    return f" {joint} ".join(filter(None, [comma.join(shown[:-1]), *shown[-1:]]))


def some(names: Iterable[str], most: int = MOST_NAMED) -> str:
    """For after a colon: "a, b, c and 5 more"."""
    every = list(names)
    return ", ".join(every[:most]) + (f" and {len(every) - most:,} more" if len(every) > most else "")


def explain(error: ValidationError) -> str:
    """Name the first few faults, without echoing the input."""
    faults = [(".".join(map(str, fault["loc"])), fault["msg"]) for fault in error.errors()[:5]]
    named = [f"{where[:100]}: {what[:300]}" if where else what[:300] for where, what in faults]
    more = error.error_count() - len(faults)
    return "; ".join([*named, *([f"and {more} more"] if more else [])])
