"""Loads the reader's English: its closed classes of words, its synonyms and its units."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from benchside.reader import grammar
from benchside.reader.pieces import american, cut, roots
from benchside.wording import fold

Phrase = tuple[str, ...]
# These end the subject of a sentence.
_VERBS = frozenset(
    [
        "is",
        "are",
        "was",
        "were",
        "be",
        "been",
        "being",
        "do",
        "does",
        "did",
        "has",
        "have",
        "had",
        "having",
        "get",
        "give",
        "show",
        "see",
        "find",
        "list",
    ]
)


@dataclass(frozen=True)
class Unit:
    name: str
    dimension: str
    size: float
    """In the usual smallest unit of its dimension."""


def _lines(name: str) -> Iterator[str]:
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return (line for line in text.splitlines() if line and not line.startswith("# "))


def _shared() -> Iterator[tuple[str, str, str]]:
    """The shared grammar's words, each with its part here. "Than" and "or more" are read apart."""
    yield from (("verb" if word in _VERBS else "filler", "", f"!{word}") for word in grammar.FILLER)
    yield from (("except", "", phrase) for phrase in grammar.EXCEPT if phrase != "other than")
    yield from (("not", "", f"!{word}") for word in grammar.NEGATION if word.isalpha() and word not in grammar.EXCEPT)
    yield from (("onwards", ">=", phrase) for phrase in grammar.AFTER_NUMBER[">="] if "up" in phrase)
    for operator, phrases in grammar.BEFORE_NUMBER.items():
        kind, which = {"=": ("is", ""), "!=": ("not", "")}.get(operator, ("more", operator))
        for phrase in (each for each in phrases if kind != "more" or not each.endswith(" than")):
            yield kind, which, f"!{phrase}" if phrase.isalpha() else phrase


def _own() -> Iterator[tuple[str, str, str]]:
    for line in _lines("english.txt"):
        part, _, phrases = line.partition(": ")
        kind, _, which = part.partition(" ")
        yield from ((kind, which, phrase) for phrase in phrases.split(", "))


def _classes() -> tuple[dict[Phrase, list[tuple[str, str]]], dict[str, list[tuple[str, str]]], set[str]]:
    loose: dict[Phrase, list[tuple[str, str]]] = defaultdict(list)
    exact: dict[str, list[tuple[str, str]]] = defaultdict(list)
    spelt: set[str] = set()
    for kind, which, phrase in (*_own(), *_shared()):
        spelt.update(piece.folded for piece in cut(phrase))
        literal = phrase.isalpha() and kind in ("link", "present", "missing")
        if literal or (phrase.startswith("!") and phrase != "!="):
            exact[phrase.lstrip("!")].append((kind, which))
        elif (kind, which) not in loose[roots(phrase)]:
            loose[roots(phrase)].append((kind, which))
    return dict(loose), dict(exact), spelt


def _synonyms() -> dict[Phrase, list[Phrase]]:
    found: dict[Phrase, list[Phrase]] = defaultdict(list)
    for line in _lines("synonyms.txt"):
        group = list(dict.fromkeys(map(roots, line.split(", "))))
        for phrase in group:
            found[phrase] += [other for other in group if other != phrase]
    return dict(found)


def rooted(text: str) -> frozenset[str]:
    return frozenset(roots(text))


def _bare(word: str) -> str:
    word = re.sub(r"ie[sd]$", "y", american(word))
    return re.sub(r"(.)\1$", r"\1", re.sub(r"(ing|es|ed|s|e)$", "", word))


def inflects(word: str, kind: str) -> bool:
    """Whether it differs from a word of the class only in number or tense, as "responded" and "respondent" do not."""
    return (kind, _bare(word)) in _FORMS


PHRASES, EXACT, _SPELT = _classes()
_FORMS = frozenset((kind, _bare(fold(phrase.lstrip("!")))) for kind, _, phrase in _own())
SYNONYMS = _synonyms()
SPELT = frozenset(_SPELT | {fold(w) for line in _lines("synonyms.txt") for w in line.replace(",", "").split()})

_SIZES: dict[str, dict[str, float]] = {
    "time": {
        "hours, hrs": 1 / 24,
        "days": 1,
        "weeks, wks, wk": 7,
        "months, mo, mos": 30.4375,
        "years, yrs, yr, y, yo, years old, years of age": 365.25,
    },
    "length": {"mm, millimetres": 1, "cm, centimetres": 10, "metres": 1000, "inches": 25.4},
    "mass": {"mg": 0.001, "g, grams": 1, "kg, kilograms, kilos": 1000, "pounds, lb, lbs": 453.59237},
    "percent": {"%, percent, per cent": 1},
    "energy": {"kcal": 1},
    "count per volume": {"cells, cells mm3, cells ul": 1},
    "pressure": {"mmhg": 1},
    "mg/dl": {"mg dl": 1},
    "mmol/l": {"mmol l, mmol": 1},
    "ng/ml": {"ng ml": 1},
    "per megabase": {"mut mb, mutations mb, mutations per mb, mutations per megabase, per mb, per megabase": 1},
}
UNITS = {
    roots(spelling): Unit(spellings.split(", ")[0], dimension, size)
    for dimension, sizes in _SIZES.items()
    for spellings, size in sizes.items()
    for spelling in spellings.split(", ")
}

# Adjectives that name their quantity: more, less, most and least of it.
ADJECTIVES = {
    "age": ("older", "younger", "oldest", "youngest"),
    "weight": ("heavier", "lighter", "heaviest", "lightest"),
    "height": ("taller", "shorter", "tallest", "shortest"),
    "size": ("larger", "smaller", "largest", "smallest"),
}
# Each pair with the names of the category that it makes up.
OPPOSITES = {("male", "female"): ("sex", "gender"), ("dead", "alive"): ("vital status", "survival status")}
# Any length of time may be called one of these.
INTERVAL = rooted("time duration interval delay lag elapsed")
YES = frozenset({"yes", "y", "true", "t", "1", "ever", "positive", "pos", "present", "+"})
NO = frozenset({"no", "n", "false", "f", "0", "never", "negative", "neg", "absent", "none", "-"})

# Within a name these join its words, and need not be said.
JOINING = rooted("a an the of in on at to for with by per or and is was if from than")
# These say little of what a column holds, so a name may be said without them.
GENERIC = rooted(
    "status type score level value code group class category number count total indicator flag index detailed short "
    "days weeks months years kg g mg cm mm percent % history use"
)
# Alone these are said of anything, so they do not name a value that they are part of.
MODIFIERS = rooted("high low new old early late large small long short normal good poor full major minor first other")
# A name without one of these is the name of something else, as weight is not weight loss.
DECISIVE = rooted(
    "not non no never without un loss gain change free rate ratio difference family father mother parent partner "
    "spouse donor date time duration lines normal off other pre post anti"
)


def variants(phrase: Phrase) -> Iterator[Phrase]:
    """The phrase with one part of it replaced by a synonym."""
    for start in range(len(phrase)):
        for stop in range(start + 1, min(start + 5, len(phrase)) + 1):
            for other in SYNONYMS.get(phrase[start:stop], ()):
                yield (*phrase[:start], *other, *phrase[stop:])


@lru_cache(maxsize=20_000)
def kinds(folded: str, root: str) -> frozenset[str]:
    """The closed classes that one word is in."""
    return frozenset(kind for kind, _ in (*EXACT.get(folded, ()), *PHRASES.get((root,), ())))
