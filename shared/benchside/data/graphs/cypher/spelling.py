"""Finds the one name in a schema that a misspelt label, relationship type or property must mean."""

import re
from collections.abc import Callable, Collection

from rapidfuzz.distance import OSA

_SHORTEST_SLIP = 4


def meant(typed: str, known: Collection[str]) -> str | None:
    """The nearest tier decides. If two names are equally near, neither is taken."""
    tiers: list[Callable[[str], bool]] = [
        lambda name: name.casefold() == typed.casefold(),
        lambda name: _bare(name) == _bare(typed),
        lambda name: _bare(name.rpartition(":")[2]) == _bare(typed),
        lambda name: _plural(_bare(typed), _bare(name)) or _plural(_bare(name), _bare(typed)),
        lambda name: _slip(typed, name),
    ]
    for fits in tiers:
        if found := [name for name in known if fits(name)]:
            return found[0] if len(found) == 1 else None
    return None


def _bare(name: str) -> str:
    return re.sub(r"[\s_:.-]", "", name).casefold()


def _words(name: str) -> list[str]:
    return [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\s_:.-]", name)]


def _plural(many: str, one: str) -> bool:
    return len(one) > 2 and many in (one + "s", one + "es", one.removesuffix("y") + "ies")


def _slip(typed: str, name: str) -> bool:
    """One letter dropped, added or swapped, or changed in a long word.

    Opposites differ at a word's start (typical, atypical), in a short word (in, on; CuG, CdG), in a number, or by
    one changed letter among the first few (micro, macro), so none of those is a slip.
    """
    ours, theirs = _words(typed), _words(name)
    changed = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    if len(ours) != len(theirs) or len(changed) != 1:
        return False
    [(said, word)] = changed
    if not (said + word).isalpha() or len(word) < _SHORTEST_SLIP or said[0] != word[0] or OSA.distance(said, word) != 1:
        return False
    replaced = len(said) == len(word) and sorted(said) != sorted(word)
    return not replaced or (len(word) > 5 and said[:4] == word[:4] and said[-1] == word[-1])
