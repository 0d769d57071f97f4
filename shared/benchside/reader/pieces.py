"""Cuts the words of questions, names and values into the same small pieces, and says when two are forms of one word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from benchside.reader import grammar, words
from benchside.wording import fold

__all__ = ["DATE", "ROMAN", "Piece", "american", "cut", "number", "root", "roots", "squashed"]

DATE = re.compile(r"\d{4}-\d\d-\d\d")
_RANGE = re.compile(r"(\d+(?:\.\d+)?)-(\d+(?:\.\d+)?)([a-z]*)")
_ROMAN_RANGE = re.compile(r"(?i)\b(i{1,3}|iv)[-–](i{2,3}|iv|v)\b")
_MEASURE = re.compile(r"(\d+(?:\.\d+)?)([^\W\d_]+)")
_PART = re.compile(r"\d+\.\d+|[^\W_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])")
_SPELLINGS = (
    (re.compile(r"(?<=\w{3})our(?=s?$|al)"), "or"),
    (re.compile(r"^oe|(?<=\w)ae(?=[mdst])"), "e"),
    (re.compile(r"(?<=\w{3})is(?=e[ds]?$|ation)"), "iz"),
    (re.compile(r"(?<=[tb])re(?=s?$)"), "er"),
)
_IRREGULAR = {"women": "woman", "men": "man", "children": "child", "mice": "mouse", "lost": "loss", "lose": "loss"}
# The stemmer would make each of these one with an unrelated word, as positive with position.
_WHOLE = (
    "positive",
    "negative",
    "general",
    "universit",
    "animal",
    "relative",
    "several",
    "overall",
    "former",
    "hospitali",
)
_ENDINGS = ("ific", "ifi", "ment", "er", "ic", "is", "al", "e", "i")
_NEGATED = re.compile(r"(is|are|was|were|do|does|did|has|have|had|could|would|should)nt")
_SHORTHAND = {"and/or": "or", "w/o": "without"}
_ORDINALS = {word: n for n, word in enumerate(grammar.ORDINALS, 1)}
ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5}


@dataclass(frozen=True)
class Piece:
    text: str
    folded: str
    root: str
    word: int
    """The index of the clause's word that it is part of."""
    pause: bool = False
    """Punctuation comes before it."""


def american(word: str) -> str:
    for pattern, spelling in _SPELLINGS:
        word = pattern.sub(spelling, word)
    return word


@lru_cache(maxsize=50_000)
def root(folded: str) -> str:
    """The same for smoker and smoking, tumour and tumors, amplified and amplification."""
    if not folded.isalpha() or len(folded) < 3:
        return folded
    if whole := next((word for word in _WHOLE if folded.startswith(word)), None):
        return whole
    # The stemmer leaves the s on an abbreviation with no vowel, as in SNPs.
    word = _IRREGULAR.get(folded, re.sub(r"^([^aeiouy]{3,})s$", r"\1", folded))
    word = american(word)
    stem = words.stem(word) if word != "ins" else word
    return next((stem.removesuffix(e) for e in _ENDINGS if stem.endswith(e) and len(stem) - len(e) >= 4), stem)


def number(folded: str) -> float | None:
    """Ordinals too."""
    if match := re.fullmatch(r"(\d+)(?:st|nd|rd|th)", folded):
        return int(match[1])
    return _ORDINALS.get(folded, grammar.number(folded))


def cut(text: str) -> list[Piece]:
    found: list[Piece] = []
    end = 0
    for index, word in enumerate(words.split(text)):
        if (
            word.text in "-–—"
            and text[word.start - 1 : word.start] == " "
            and not text[word.end :].lstrip()[:1].isdigit()
        ):
            continue
        if word.text == "/" and found and found[-1].folded == "w":
            found[-1] = Piece("with", "with", "with", found[-1].word)
            continue
        pause = bool(re.search(r"[-–—,;:.?()]", text[end : word.start]))
        for part in _parts(word.text):
            folded = fold(part)
            found.append(Piece(part, folded, root(folded), index, pause))
            pause = False
        end = word.end
    return found


def _parts(word: str) -> Iterator[str]:
    folded = fold(word)
    if number(folded) is not None or DATE.fullmatch(folded) or not re.search(r"\w", word):
        yield word
    elif match := _RANGE.fullmatch(folded):
        yield from filter(None, (match[1], "to", match[2], match[3]))
    elif match := _ROMAN_RANGE.fullmatch(word):
        yield from (match[1], "to", match[2])
    elif folded.endswith("n't"):
        yield from (word[:-3], "not")
    elif _NEGATED.fullmatch(folded):
        yield from (word[:-2], "not")
    elif folded.endswith("ties") and f"{folded[:-3]}y" in grammar.NUMBER_WORDS:
        yield from (str(grammar.NUMBER_WORDS[f"{folded[:-3]}y"]), "s")
    elif folded in _SHORTHAND:
        yield _SHORTHAND[folded]
    else:
        for part in _PART.findall(re.sub(r"['’](s|d|ve|re|m|ll)$", "", word)):
            measure = _MEASURE.fullmatch(part) if number(part) is None else None
            yield from measure.groups() if measure else [part]


@lru_cache(maxsize=50_000)
def roots(name: str) -> tuple[str, ...]:
    """Of a header, title or value, however its words are joined."""
    return tuple(piece.root for piece in cut(_CAMEL.sub(" ", name)))


@lru_cache(maxsize=5000)
def squashed(text: str) -> str:
    """The same for PD-L1, PDL1 and pd l1. A sign at the end is kept, since it tells A+ from A-."""
    text = _ROMAN_RANGE.sub(r"\1to\2", text)
    return re.sub(r"[^\w+%<>=-]|_|-(?=.)", "", text.casefold() if text.isascii() else fold(text))
