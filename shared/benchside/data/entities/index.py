"""Stores the names of a source's entities, so that a cold worker has nothing to build."""

from collections import Counter
from collections.abc import Iterable, Iterator

from rapidfuzz import process
from rapidfuzz.distance import OSA

from benchside.data.entities import keys
from benchside.errors import Problem
from benchside.platform.store.database import Connection, storable

SYNONYM_KINDS = ("exact", "related", "broad", "subtype", "identifier")
RARE = 3
COMMON = 200


def build(
    tx: Connection,
    source_id: str,
    entities: Iterable[tuple[str, str, str]],
    synonyms: Iterable[tuple[str, str, str]],
) -> None:
    """Index `(id, type, name)` and `(id, synonym, kind)` rows, in the transaction that publishes the source.

    A synonym's kind says what it is to the entity: `broad` is wider than it and `subtype` narrower. Synonyms of
    unknown ids are skipped. Neither iterable may use `tx`, which is busy with a COPY while they are read.
    """
    tx.execute("DELETE FROM entity_terms WHERE source = %s", [source_id])
    tx.execute("DELETE FROM entity_words WHERE source = %s", [source_id])
    vocabulary: Counter[str] = Counter()
    with tx.cursor().copy(
        "COPY entity_terms (source, id, type, name, term, kind, key, loose, aliases) FROM STDIN"
    ) as copy:
        for entity, label, name, term, kind, aliases in _terms(entities, synonyms):
            words = keys.tokens(term)
            if not words or len(term) > keys.LONGEST:
                continue
            loose = None if kind in ("id", "identifier") else keys.loose(words)
            if loose:
                vocabulary.update(words)
            copy.write_row((source_id, entity, label, name, term, kind, " ".join(words), loose, aliases))
    with tx.cursor().copy("COPY entity_words (word, source, uses) FROM STDIN") as copy:
        for word in _well_spelt(vocabulary):
            copy.write_row((word, source_id, vocabulary[word]))
    # Until a vacuum, new rows would sit in lists that every search reads from end to end.
    tx.execute(
        "SELECT gin_clean_pending_list('entity_terms_trigrams'), gin_clean_pending_list('entity_words_trigrams')"
    )
    tx.execute("ANALYZE entity_terms, entity_words")


def drop(tx: Connection, source_id: str) -> None:
    tx.execute("DELETE FROM entity_terms WHERE source = %s", [source_id])
    tx.execute("DELETE FROM entity_words WHERE source = %s", [source_id])


def move(tx: Connection, old_id: str, new_id: str) -> None:
    tx.execute("UPDATE entity_terms SET source = %s WHERE source = %s", [new_id, old_id])
    tx.execute("UPDATE entity_words SET source = %s WHERE source = %s", [new_id, old_id])


def _well_spelt(vocabulary: Counter[str]) -> Iterator[str]:
    """Data has typos too. A rare word one edit from a common one is left out, so a user's same slip is corrected."""
    common = [word for word, uses in vocabulary.items() if uses >= COMMON]
    for word, uses in vocabulary.items():
        if word.isalpha() and (
            uses > RARE or not process.extractOne(word, common, scorer=OSA.distance, score_cutoff=1)
        ):
            yield word


def _terms(
    entities: Iterable[tuple[str, str, str]], synonyms: Iterable[tuple[str, str, str]]
) -> Iterator[tuple[str, str, str, str, str, int]]:
    aliases: Counter[str] = Counter()
    known: dict[str, list[tuple[str, str]]] = {}
    for given, label, called in entities:
        entity = storable(str(given))
        name = storable(str(called or given))
        known.setdefault(entity, []).append((label, name))
        yield entity, label, name, entity, "id", 0
    for given, synonym, kind in synonyms:
        if kind not in SYNONYM_KINDS:
            raise Problem(f"A synonym of {given} is of the kind {kind!r}. The kinds are {', '.join(SYNONYM_KINDS)}.")
        for label, name in known.get(str(given), ()):
            if synonym != name:
                aliases[str(given)] += 1
                yield str(given), label, name, storable(synonym), kind, 0
    for entity, own in known.items():
        yield from ((entity, label, name, name, "name", aliases[entity]) for label, name in own)
