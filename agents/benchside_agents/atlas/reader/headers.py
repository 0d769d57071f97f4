"""Matches words to headers that are made of the starts of words, such as tsize and horTh."""

import re
from collections.abc import Iterator, Mapping, Sequence

from benchside.reader.pieces import Piece, root
from benchside_agents.atlas.reader import english
from benchside_agents.atlas.reader.fields import Field

_ENDING = re.compile(r"(stat|status|score|lvl|cat)$")


def shortened(
    span: Sequence[Piece], headers: Mapping[str, Sequence[tuple[str, Field]]]
) -> Iterator[tuple[Field, bool]]:
    """Each column that the words may name, and whether they account for all its header. `headers` is by initial."""
    said = [piece for piece in span if piece.root not in english.JOINING]
    synonyms = [other for other in english.variants(tuple(piece.root for piece in said)) if len(other) > 1]
    for first, *rest in (tuple(piece.folded for piece in said), *synonyms):
        spelt = [re.sub(r"^oe", "e", first).replace("aem", "em"), *rest]
        yield from ((field, True) for short, field in headers.get(spelt[0][0], ()) if _abbreviates(short, spelt))
    if len(span) == 1 and len(word := span[0].root) > 3:
        for short, field in (each for group in headers.values() for each in group):
            if word == root(short[1:]):
                yield field, False
            elif len(start := _ENDING.sub("", short)) > 3 and word.startswith(start):
                yield field, True


def _abbreviates(short: str, spelt: Sequence[str], longest: int = 0) -> bool:
    if not spelt:
        return not short and longest >= 3
    if len(spelt) == 1 and len(short) < (2 if longest else 4) and not short.isdigit():
        return False
    return any(
        _abbreviates(short[size:], spelt[1:], max(longest, size))
        for size in range(1, min(len(short), len(spelt[0])) + 1)
        if short[:size] == spelt[0][:size] and (size == len(spelt[0]) or spelt[0].isalpha())
    )
