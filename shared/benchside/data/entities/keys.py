"""The forms under which names are stored and compared. A change here needs every index rebuilt."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from benchside.wording import fold

# Postgres limits the size of an index entry.
LONGEST = 500

_TOKEN = re.compile(r"[^\W_]+|[+<>]|(?<=\w)-(?=\s|$|\))")
_POSSESSIVE = re.compile(r"(?<=\w\w)'s\b")
_ROMAN = {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "ix": "9", "xi": "11", "xii": "12"}
_ROMAN_AFTER_TYPE = _ROMAN | {"i": "1", "v": "5", "x": "10"}
_EMPTY = frozenset({"of", "the"})
# Around these the order carries meaning: "left to right" is not "right to left".
_ORDERING = frozenset({"to", "from", "without", "not", "no", "non", "than", "due", "induced", "over", "by"})
_BRITISH = re.compile(r"[ao](?=e[b-df-hj-np-tv-z]\w\w|ea$)|(?<=\w\wo)u(?=r(?:s|al)?$)")
_PREFIXES = frozenset({"non", "anti", "pre", "post", "co", "hyper", "hypo", "auto", "micro", "macro"})
_GREEK = re.compile("[\u03b1-\u03c9]")


def tokens(text: str) -> list[str]:
    plain = text.lower() if text.isascii() else fold(text)
    return _TOKEN.findall(_POSSESSIVE.sub("", plain))


def key(text: str) -> str:
    """Without case, accents or punctuation."""
    return " ".join(tokens(text))


def singular(word: str) -> str:
    """Short words and those with digits are left alone, since KRAS is no plural of KRA."""
    if len(word) < 4 or not word.isalpha() or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "shes", "xes")) else word.removesuffix("s")


def is_mark(word: str) -> bool:
    """A number, letter or symbol that tells one of a series from the next."""
    return len(word) < 2 or not word.isalpha()


def loose(words: Sequence[str]) -> str:
    """Also without plurals, Roman numerals or word order. Numbers keep their order."""
    kept = [
        (_ROMAN_AFTER_TYPE if before == "type" else _ROMAN if before else {}).get(word) or singular(word)
        for before, word in zip(["", *words], words, strict=False)
        if word not in _EMPTY
    ]
    if _ORDERING.intersection(kept):
        return " ".join(kept)
    return " ".join([*sorted(word for word in kept if not is_mark(word)), *filter(is_mark, kept)])


def variants(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """The same words in American spelling, with Greek letters written out, and with a compound written as one word."""
    american = [_BRITISH.sub("", word) if len(word) > 5 else word for word in words]
    greek = _GREEK.sub(lambda letter: f" {unicodedata.name(letter[0]).split()[-1].lower()} ", " ".join(words)).split()
    joined = [
        [*words[:i], words[i] + words[i + 1], *words[i + 2 :]]
        for i in range(len(words) - 1)
        if words[i] in _PREFIXES or (len(words) == 2 and min(map(len, words)) > 3)
    ]
    return (tuple(variant) for variant in (american, greek, *joined) if variant != list(words))
