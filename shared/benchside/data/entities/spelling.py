"""Finds the words that a mistyped word may have been."""

from collections.abc import Iterable
from dataclasses import dataclass

from rapidfuzz.distance import OSA

from benchside.data.entities import keys
from benchside.platform.store.database import Database

SHORTEST = 4
SHORTEST_ALONE = 5
LONGEST = 40
TWO_EDITS_FROM = 9
MOST_PER_WORD = 3
_VOWELS = frozenset("aeiouy")


@dataclass(frozen=True)
class Respelling:
    typed: str
    word: str

    def is_slip(self, *, alone: bool) -> bool:
        """Whether this can be taken for a slip of the hand. `alone` means that no other word backs it up.

        Words with opposite meanings differ by a letter near the start (macro, micro; atypical, typical), and
        unrelated ones by a consonant (dysphagia, dysphasia).
        """
        if OSA.distance(self.typed, self.word) > 1 or self.typed[1:] == self.word or self.word[1:] == self.typed:
            return False
        changed = [i for i, pair in enumerate(zip(self.typed, self.word, strict=False)) if pair[0] != pair[1]]
        if len(self.typed) != len(self.word) or len(changed) == 2:
            return True
        [at] = changed
        return at > 2 and (not alone or {self.typed[at], self.word[at]} <= _VOWELS)


def respell(db: Database, source: str, words: Iterable[str]) -> dict[str, list[Respelling]]:
    """Near words, for each word that the source never uses. One query."""
    typed = sorted(
        {word for word in words if word.isalpha() and word.strip("ivx") and SHORTEST <= len(word) <= LONGEST}
    )
    if not typed:
        return {}
    # Two swapped letters spoil too many trigrams of a short word, so those forms are asked for by name.
    swapped = [w[:i] + w[i + 1] + w[i] + w[i + 2 :] for w in typed for i in range(len(w) - 1)]
    # So does one letter typed two places early or late.
    moved = {
        w: {w[:i] + w[i + by : i + 3] + w[i : i + by] + w[i + 3 :] for i in range(1, len(w) - 2) for by in (1, 2)}
        for w in typed
    }
    swapped += [form for forms in moved.values() for form in forms]
    rows = db.all(
        """SELECT word FROM entity_words WHERE source = %(source)s AND word = ANY(%(forms)s)
           UNION SELECT word FROM unnest(%(typed)s::text[]) typed, LATERAL (
             SELECT word FROM entity_words
             WHERE word %% typed AND source = %(source)s AND abs(length(word) - length(typed)) <= 2 OFFSET 0) near
           WHERE NOT EXISTS (SELECT FROM entity_words WHERE source = %(source)s AND word = typed)""",
        {"source": source, "typed": typed, "forms": [*typed, *swapped, *map(keys.singular, typed)]},
    )
    known = {row["word"] for row in rows}
    found: dict[str, list[Respelling]] = {}
    for word in typed:
        if word in known or keys.singular(word) in known:
            continue
        most = 2 if len(word) >= TWO_EDITS_FROM else 1
        near = sorted((edits, other) for other in known if (edits := OSA.distance(word, other)) <= most)
        near = near or sorted((2, other) for other in moved[word] & known)
        found[word] = [Respelling(word, other) for _, other in near]
        if len(word) < SHORTEST_ALONE:
            # A short word is near very many, so all are kept for the rest of the name to choose from.
            found[word] = [each for each in found[word] if len(each.word) >= SHORTEST and each.is_slip(alone=True)]
        else:
            del found[word][MOST_PER_WORD:]
    return found
