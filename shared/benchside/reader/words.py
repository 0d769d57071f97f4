"""Splits text into words, and says when two words are the same."""

import re
from dataclasses import dataclass
from functools import lru_cache

import snowballstemmer

from benchside.wording import fold

# Hyphens, colons and points stay inside a word, as in HLA-B, HP:0001250 and 2.5. Every other sign that could carry
# meaning is a word of its own, so that it is either read or reported.
_WORD = re.compile(r"(?:(?<![\w)])-(?=\.?\d))?(?:\.(?=\d))?\w+(?:(?:[-:./'’]|(?<=\d),(?=\d{3}\b))\w+)*|[<>!]=|[^\w\s]")
_PUNCTUATION = frozenset("?.,;:\"'“”‘’()[]`")


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int

    @property
    def folded(self) -> str:
        return fold(self.text)

    @property
    def stem(self) -> str:
        return stem(self.text)


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    if fold(word) in ("important", "importance"):
        return "important"  # The stemmer would make it one with the order "import".
    # A stemmer keeps state between calls, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(fold(word)))


def split(text: str) -> list[Word]:
    found = (Word(match[0], match.start(), match.end()) for match in _WORD.finditer(text))
    closing = len(text.rstrip("!?. "))
    return [word for word in found if word.text not in _PUNCTUATION and word.start < closing]


def spell_out(name: str) -> str:
    """An identifier as words: `hasPhenotype` and `HAS_PHENOTYPE` give "has phenotype"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).replace("_", " ").lower()


def stems(text: str) -> tuple[str, ...]:
    return tuple(word.stem for word in split(text))
