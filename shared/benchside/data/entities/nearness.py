"""Names that share words with a mention, look like it, or that it may abbreviate. Only ever suggestions."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from rapidfuzz import fuzz
from rapidfuzz.distance import Prefix

from benchside.data.entities import keys, lookup
from benchside.data.entities.lookup import How, Match, Node
from benchside.platform.store.database import Database, storable

NEAR_ENOUGH = 42
LONGEST_ABBREVIATION = 5
_SEARCHED_WORDS = 4
_STEM = 6
_OF_TYPE = "source = %(source)s AND (cardinality(%(types)s::text[]) = 0 OR type = ANY(%(types)s))"

Row = Mapping[str, Any]


def near(db: Database, source: str, mention: str, types: Sequence[str] = (), limit: int = 8) -> list[Match]:
    mention = storable(mention[: keys.LONGEST])
    words = keys.loose(keys.tokens(mention)).split()
    if not words:
        return []
    scope = {"source": source, "types": list(types)}
    rows = _sharing(db, scope, words)
    weights = _weights(db, source, {*words, *(word for row in rows for word in row["loose"].split())})
    scored = [(row, _likeness(words, row, weights)) for row in rows]
    if _may_abbreviate(mention):
        scored += [(row, _as_abbreviation(words[0], row)) for row in _spelt_out(db, scope, keys.key(mention))]
    scored += [(row, 100 if row["kind"] == "name" else 94) for row in _swapped(db, scope, keys.key(mention))]
    matches = (
        Match(Node(row["id"], row["type"], row["name"]), row["term"], row["kind"], How.NEAR, score)
        for row, score in scored
        if score >= NEAR_ENOUGH
    )
    return lookup.ranked(matches)[:limit]


def abbreviated(db: Database, source: str, mention: str, types: Sequence[str]) -> list[Match]:
    """The names whose initials the mention is."""
    if not _may_abbreviate(mention.upper()):
        return []
    letters = keys.key(mention)
    return lookup.ranked(
        Match(Node(row["id"], row["type"], row["name"]), row["term"], row["kind"], How.NEAR, score)
        for row in _spelt_out(db, {"source": source, "types": list(types)}, letters)
        if _initials(row) == letters and (score := _as_abbreviation(letters, row))
    )


def _initials(row: Row) -> str:
    return "".join(word[0] for word in row["key"].split() if word not in ("of", "the", "and"))


def _sharing(db: Database, scope: Row, words: Sequence[str]) -> list[Row]:
    """Terms like the whole mention, and the shortest that have the start of one of its longer words."""
    loose = " ".join(words)
    stems = [word[:_STEM] for word in sorted(words, key=len, reverse=True)[:_SEARCHED_WORDS] if len(word) > 3]
    # A short symbol shares too few trigrams with one that has a letter more in front.
    ending = f"_{loose}" if loose.isalnum() and len(loose) > 2 else None
    return [
        *db.all(
            f"""(SELECT * FROM entity_terms
                 WHERE {_OF_TYPE} AND (loose %% %(loose)s OR loose %%> %(loose)s OR loose LIKE %(ending)s)
                 ORDER BY similarity(loose, %(loose)s) + word_similarity(%(loose)s, loose) DESC, id LIMIT 150)
                UNION SELECT found.* FROM unnest(%(stems)s::text[]) stem, LATERAL (
                  SELECT * FROM entity_terms WHERE {_OF_TYPE} AND loose LIKE '%%' || stem || '%%'
                  ORDER BY length(loose), id LIMIT 40) found""",
            {**scope, "loose": loose, "ending": ending, "stems": stems},
        )
    ]


def _swapped(db: Database, scope: Row, key: str) -> list[Row]:
    """Two swapped letters leave a symbol few of its trigrams, yet no other slip is as likely."""
    forms = [key[:i] + key[i + 1] + key[i] + key[i + 2 :] for i in range(len(key) - 1) if key[i] != key[i + 1]]
    if " " in key or len(key) < 4:
        return []
    return [*db.all(f"SELECT * FROM entity_terms WHERE {_OF_TYPE} AND key = ANY(%(forms)s)", {**scope, "forms": forms})]


def _weights(db: Database, source: str, words: set[str]) -> dict[str, float]:
    """A word that few terms use says most. One that none uses counts as a rare one."""
    rows = db.all("SELECT word, uses FROM entity_words WHERE source = %s AND word = ANY(%s)", [source, list(words)])
    uses = {row["word"]: row["uses"] for row in rows}
    return {
        word: (0.3 if keys.is_mark(word) and len(word) < 3 else 1) / math.log(8 + uses.get(word, 3)) for word in words
    }


def _alike(one: str, other: str) -> float:
    if one == other:
        return 1
    shared, shorter = Prefix.similarity(one, other), min(len(one), len(other))
    by_stem = 0.85 if shared >= 5 and shared >= 0.7 * shorter else 0
    by_part = 0.7 if shorter >= 6 and (one in other or other in one) else 0
    ratio: float = fuzz.ratio(one, other) / 100
    return max(by_stem, by_part, ratio * ratio if ratio >= 0.75 else 0)


def _likeness(words: Sequence[str], row: Row, weights: Mapping[str, float]) -> float:
    """From 0 to 100: how much of each side the other covers, by weight, with a little for the spelling as a whole."""

    def covered(these: Sequence[str], by: Sequence[str]) -> float:
        return sum(weights[w] * max(_alike(w, other) for other in by) for w in these) / sum(
            map(weights.__getitem__, these)
        )

    term = row["loose"].split()
    one, other = covered(words, term), covered(term, words)
    spelling = fuzz.ratio("".join(words), "".join(term)) / 100
    by_words = 0.45 * math.sqrt(one * other) + 0.3 * max(one, other) + 0.25 * spelling
    return 100 * max(by_words, 0.85 * spelling * spelling) - (0 if row["kind"] == "name" else 6)


def _may_abbreviate(mention: str) -> bool:
    return (
        mention.isascii()
        and mention.isalpha()
        and 1 < len(mention) <= (3 if mention.islower() else LONGEST_ABBREVIATION)
    )


def _spelt_out(db: Database, scope: Row, letters: str) -> list[Row]:
    """Terms with these initials, and the best-known names that have these letters in order."""
    return [
        *db.all(
            f"""(SELECT * FROM entity_terms WHERE {_OF_TYPE} AND key LIKE %(letters)s AND loose IS NOT NULL
                 AND key ~ %(initials)s ORDER BY aliases DESC, id LIMIT 40)
                UNION (SELECT * FROM entity_terms WHERE {_OF_TYPE} AND key LIKE %(letters)s AND kind = 'name'
                       AND length(key) > %(size)s + 2 ORDER BY aliases DESC, id LIMIT 100)""",
            {
                **scope,
                "letters": "%".join([*letters, ""]),
                "initials": "^" + r"\w* (?:(?:of|the|and) )*".join(letters) + r"\w*$",
                "size": len(letters),
            },
        )
    ]


def _as_abbreviation(letters: str, row: Row) -> float:
    words = [word for word in row["key"].split() if word not in ("of", "the", "and")]
    known = min(math.log1p(row["aliases"]) * 2, 9)
    if _initials(row) == letters:
        return 78 + known
    if row["key"].startswith(letters) and len(letters) > 2:
        return 72 + known
    # Two letters occur in order in too many names to say anything.
    return (62 if len(letters) > 2 else 45) + known - 3 * (len(words) - 1)
